"""The lines of a form, in which the answer governs the label before it."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from trialsieve.patients.notes.cues import Cue
from trialsieve.patients.notes.note import Note
from trialsieve.patients.notes.people import pattern

_BOX = pattern(r"(?P<empty>\[\ ?\]|☐) | \[\ ?[x✓✔]\ ?\] | [☒☑]")
_CHOICE = pattern(r"\b(?:yes|no)\b")


def mark_answers(note: Note) -> None:
    """ "Fever: none", "diabetes: unknown", and the same in two columns."""
    for answer in note.cues.all("answer"):
        for index in _label_of(note, answer):
            if note.words[index] == "for":  # "Treatment for asthma: none" denies no asthma.
                break
            note.contexts[index] = replace(
                note.contexts[index],
                negated=answer.value != "unknown",
                uncertain=False,
                hypothetical=answer.value == "unknown",
                cue=" ".join(note.words[answer.first : answer.last]),
            )


def _label_of(note: Note, answer: Cue) -> range:
    if note.word(answer.first - 1) in (":", "=", "?") and note.ends_field(answer.last):
        closes = answer.first - 1
    elif _is_in_own_column(note, answer):
        closes = answer.first
    else:
        return range(0)
    opens = note.clause(closes)[0]
    earlier = [i for i in range(opens, closes) if note.words[i] in (":", "|", "\n")]
    if earlier:  # "cough: yes, fever: no"
        commas = [i for i in range(earlier[-1], closes) if note.words[i] in (",", "/")]
        opens = max(earlier + commas) + 1
    return range(opens, closes)


def _is_in_own_column(note: Note, answer: Cue) -> bool:
    """Straight after a name, so that the "No" of an unanswered "Yes  No" is not one."""
    if not answer.first or note.word(answer.last) not in ("", "\n"):
        return False
    gap = note.written[note.tokens.ends[answer.first - 1] : note.tokens.starts[answer.first]]
    is_plain = note.words[answer.first] in ("no", "never", "denies", "denied", "absent", "unknown")
    return is_plain and gap.isspace() and gap != " " and bool(note.named[answer.first - 1])


def mark_boxes(note: Note) -> None:
    """Boxes that follow their labels, "Diabetes [ ] Asthma [x]", and those for yes and no."""
    start = 0
    for line in note.tokens.text.split("\n"):
        if ("[" in line or "☐" in line) and (boxes := list(_BOX.finditer(line))):
            for opens, closes, is_true in _ticks(line, boxes):
                _tick(note, note.token_at(start + opens), note.token_at(start + closes), is_true)
        start += len(line) + 1


def _ticks(line: str, boxes: list[re.Match[str]]) -> Iterator[tuple[int, int, bool | None]]:
    """Each label's place in the line, and its answer. An empty box may only be unanswered."""
    choices = [word.lower() for word in _CHOICE.findall(line)]
    if len(boxes) == 2 and sorted(choices) == ["no", "yes"]:
        ticked = [word for word, box in zip(choices, boxes, strict=True) if not box["empty"]]
        yield 0, len(line), ticked == ["yes"] if len(ticked) == 1 else None
    elif not choices and boxes[-1].end() == len(line.rstrip()) and line[: boxes[0].start()].strip():
        for box, opens in zip(boxes, [0, *(box.end() for box in boxes)], strict=False):
            yield opens, box.end(), None if box["empty"] else True


def _tick(note: Note, first: int, last: int, is_true: bool | None) -> None:
    for index in range(first, last):
        if note.contexts[index].cue.lower() in ("[ ]", "☐", "no"):  # Another label's answer.
            note.contexts[index] = replace(note.contexts[index], negated=False, cue="")
    if is_true is None:
        note.leave_unsaid(first, last, "[ ]")
    elif not is_true:
        note.deny(first, last, "no")
