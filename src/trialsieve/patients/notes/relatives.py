"""What a note says of relatives, where that runs past a semicolon or into the next sentence."""

from collections.abc import Iterator

from msgspec.structs import replace

from trialsieve.patients.facts import Section
from trialsieve.patients.notes.cues import Cue, word_set
from trialsieve.patients.notes.note import Note
from trialsieve.patients.notes.people import CHILD, KIN, NEARBY, PLAIN_FEMALE, PLAIN_MALE, pattern

_PRONOUN_OF = {
    **dict.fromkeys([*PLAIN_FEMALE.split("|"), "she", "her", "mrs"], "she"),
    **dict.fromkeys([*PLAIN_MALE.split("|"), "he", "his"], "he"),
}
_BEFORE_KIN = word_set(
    "his her their my the a one two three four both 2 3 4 older younger elder twin maternal "
    "paternal - *"
)
_TELLS = word_set("has have had was is died with : developed suffers suffered also became tested")
_GOES_ON = word_set("had died also who later diagnosed")
_PATIENT = word_set("pmh pmhx personal patient pt he she i you but himself herself")
_NEW_CLAUSE = word_set(
    ", ; : - ( his her him their so because when while since however although whereas "
    "presents presented"
)
_DEATH = word_set("died passed")
_SOMEONE_ELSE = rf"\b(?:{KIN}|(?:his|her|their)\ (?:{CHILD})|twin|family|dog|cat|pet|widow\w*)\b"


def mark_relatives(note: Note) -> None:
    theirs = Section.FAMILY
    family = [index for index, section in enumerate(note.sections) if section is theirs]
    for index in [*family, *_stories(note), *_birth_mothers(note)]:
        note.contexts[index] = replace(note.contexts[index], other_person=True)


def has_died(note: Note) -> bool:
    """The patient, and not a relative: "he died" counts only where no one else could be meant."""
    patient = _patients_pronoun(note)
    for cue in note.cues.all("death"):
        start = note.tokens.starts[cue.first]
        is_alone = not pattern(_SOMEONE_ELSE).search(
            note.tokens.text[max(0, start - 3 * NEARBY) : start]
        )
        is_patients = {
            "death": True,
            "pronoun": is_alone and note.words[cue.first] == patient,
            "date": is_alone and note.word(cue.last)[:1].isdigit(),
        }
        if is_patients.get(cue.value) and note.context(cue).affirmed:
            return True
    return False


def _patients_pronoun(note: Note) -> str:
    return next((_PRONOUN_OF[word] for word in note.words if word in _PRONOUN_OF), "")


def _birth_mothers(note: Note) -> Iterator[int]:
    """ "Born to a woman with lupus"."""
    for birth in note.cues.all("birth"):
        rest = note.words[birth.last : note.clause(birth.first)[1]]
        mother = rest.index("woman") if "woman" in rest else 0
        if "to" in rest[:mother]:
            end = rest.index(",", mother) if "," in rest[mother:] else len(rest)
            yield from range(birth.last + rest.index("to"), birth.last + end)


def _stories(note: Note) -> Iterator[int]:
    words = note.words
    patient, pronoun = _patients_pronoun(note), ""
    for first, last in note.sentences:
        kin = _subject(note, first, last)
        if kin and (kin.value == "they" or note.contexts[kin.last].other_person):
            turns = _PATIENT - {kin.value} if patient not in ("", kin.value) else _PATIENT
            yield from _rest(words, kin, last, turns)
            # A note that opens with "her son" may well be about him.
            may_be_patient = first == 0 and words[kin.first] in ("son", "daughter")
            is_only_subject = turns.isdisjoint(words[kin.last : last])
            pronoun = kin.value if is_only_subject and not may_be_patient else ""
        elif words[first] == pronoun and (
            patient not in ("", pronoun) or not _DEATH.isdisjoint(words[first + 1 : first + 3])
        ):
            yield from range(first, last)
        else:
            pronoun = ""


def _subject(note: Note, first: int, last: int) -> Cue | None:
    words = note.words
    for kin in note.cues.within("kin", first, min(first + 4, last - 2))[:1]:
        is_told_of = kin.last < last and words[kin.last] in _TELLS
        if is_told_of and _BEFORE_KIN.issuperset(words[first : kin.first]):
            return kin
    return None


def _rest(words: list[str], kin: Cue, last: int, turns: frozenset[str]) -> Iterator[int]:
    """To the end of the sentence, or to one of the words that may turn it to the patient."""
    verb = words[kin.last]
    is_theirs = kin.value == "they" and verb != ":"
    in_main_clause = verb != ":"
    for index in range(kin.last, last - 1):
        word, following = words[index], words[index + 1]
        if word in turns or following in turns:
            return
        in_main_clause = (
            in_main_clause and following not in _NEW_CLAUSE and (word, following) != ("and", "the")
        )
        if word == ";":
            if following not in _GOES_ON and (verb != ":" or ":" in words[index : index + 5]):
                return
            is_theirs = True
        is_theirs = is_theirs or word in ("who", kin.value)
        if is_theirs or in_main_clause:
            yield index + 1
