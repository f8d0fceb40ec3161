"""The stretches of a note that are true of the patient, for building a search."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from trialsieve.patients.facts import Section
from trialsieve.patients.model import Passage
from trialsieve.patients.notes.note import Note


def read_passages(note: Note, left_out: Iterable[tuple[int, int]]) -> Iterator[Passage]:
    """`left_out` holds further token ranges that are not true of the patient."""
    keys: list[tuple[Section, bool, bool, int] | None] = [
        None
        if context.negated
        or context.hypothetical
        or context.other_person
        or section is Section.ALLERGIES
        else (section, context.past, context.uncertain, note.sentence(index)[0])
        for index, (context, section) in enumerate(zip(note.contexts, note.sections, strict=True))
    ]
    for first, last in (*left_out, *note.headings(), *_labels_of_private(note)):
        keys[first:last] = [None] * (last - first)
    tokens, offset, first = note.tokens, note.origin.offset, 0
    for key, run in groupby(keys):
        last = first + len(list(run))
        if key and any(word[0].isalpha() for word in note.words[first:last]):
            start, end = tokens.starts[first], tokens.ends[last - 1]
            text = " ".join(tokens.text[start:end].split())
            yield Passage(text, offset + start, offset + end, *key[:3])
        first = last


def _labels_of_private(note: Note) -> Iterator[tuple[int, int]]:
    """ "Date of birth:" is no search term."""
    for index in (index for index, word in enumerate(note.words) if word == ":"):
        ahead = slice(note.tokens.ends[index], note.tokens.ends[index] + 3)
        if not note.tokens.text[ahead].strip() and note.written[ahead].strip():
            first = index
            while first > index - 3 and note.word(first - 1).isalpha():
                first -= 1
            yield first, index
