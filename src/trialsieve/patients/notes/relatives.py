"""A relative's story where it runs on: past a semicolon, or into the next sentence."""

from collections.abc import Iterator, Sequence

from trialsieve.clinical.context import Context
from trialsieve.patients.notes.cues import Cue, Cues, word_set
from trialsieve.patients.notes.people import PLAIN_FEMALE, PLAIN_MALE

_PRONOUN_OF = {
    **dict.fromkeys([*PLAIN_FEMALE.split("|"), "she", "her", "mrs"], "she"),
    **dict.fromkeys([*PLAIN_MALE.split("|"), "he", "his"], "he"),
}
_BEFORE_KIN = word_set("his her their my the a one older younger elder twin maternal paternal - *")
_TELLS = word_set("has had was is died with : developed suffers suffered also")
_GOES_ON = word_set("had died also who later diagnosed")
_PATIENT = word_set("pmh pmhx personal patient pt he she i you but himself herself")
_DEATH = word_set("died passed")


def relatives_stories(
    words: list[str], cues: Cues, contexts: Sequence[Context], spans: Sequence[tuple[int, int]]
) -> Iterator[int]:
    """The tokens that are about a relative. `spans` are the sentences."""
    patient = next((_PRONOUN_OF[word] for word in words if word in _PRONOUN_OF), "")
    pronoun = ""
    for first, last in spans:
        kin = _subject(words, cues, first, last)
        if kin and (kin.value == "they" or contexts[kin.last].other_person):
            yield from _rest(words, kin, last)
            # A note that opens with "her son" may well be about him.
            may_be_patient = first == 0 and words[kin.first] in ("son", "daughter")
            is_only_subject = _PATIENT.isdisjoint(words[kin.last : last])
            pronoun = kin.value if is_only_subject and not may_be_patient else ""
        elif words[first] == pronoun and (
            patient not in ("", pronoun) or not _DEATH.isdisjoint(words[first + 1 : first + 3])
        ):
            yield from range(first, last)
        else:
            pronoun = ""


def _subject(words: list[str], cues: Cues, first: int, last: int) -> Cue | None:
    for kin in cues.within("kin", first, min(first + 4, last - 2))[:1]:
        is_told_of = kin.last < last and words[kin.last] in _TELLS
        if is_told_of and _BEFORE_KIN.issuperset(words[first : kin.first]):
            return kin
    return None


def _rest(words: list[str], kin: Cue, last: int) -> Iterator[int]:
    """To the end of the sentence, or to where it may turn to the patient."""
    verb = words[kin.last]
    is_theirs = kin.value == "they" and verb != ":"
    for index in range(kin.last, last - 1):
        word, following = words[index], words[index + 1]
        if word in _PATIENT or following in _PATIENT:
            return
        if word == ";":
            if following not in _GOES_ON and (verb != ":" or ":" in words[index : index + 5]):
                return
            is_theirs = True
        is_theirs = is_theirs or word == "who"
        if is_theirs:
            yield index + 1
