"""The stretches of a note that are true of the patient, for building a search."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from trialsieve.clinical.tokens import places_of
from trialsieve.patients.facts import Section
from trialsieve.patients.model import Passage
from trialsieve.patients.notes.note import Note

_LETTER = re.compile(r"[^\W\d_]")


def read_passages(note: Note, left_out: Iterable[tuple[int, int]]) -> Iterator[Passage]:
    """`left_out` holds further token ranges that are not true of the patient."""
    standings = [
        None if c.negated or c.hypothetical or c.other_person else (section, c.past, c.uncertain)
        for c, section in zip(note.contexts, note.sections, strict=True)
    ]
    for first, last in (*left_out, *note.headings(), *_labels_of_private(note)):
        standings[first:last] = [None] * (last - first)
    tokens, offset = note.tokens, note.origin.offset
    for first, closes in note.sentences:
        for standing, run in groupby(standings[first:closes]):
            last = first + len(list(run))
            start, end = tokens.starts[first], tokens.ends[last - 1]
            has_words = _LETTER.search(tokens.text, start, end)
            if has_words and standing and standing[0] is not Section.ALLERGIES:
                text = " ".join(tokens.text[start:end].split())
                yield Passage(text, offset + start, offset + end, *standing)
            first = last


def _labels_of_private(note: Note) -> Iterator[tuple[int, int]]:
    """ "Date of birth:" is no search term."""
    for index in places_of((":",), note.words):
        ahead = slice(note.tokens.ends[index], note.tokens.ends[index] + 3)
        if not note.tokens.text[ahead].strip() and note.written[ahead].strip():
            first = index
            while first > index - 3 and note.word(first - 1).isalpha():
                first -= 1
            yield first, index
