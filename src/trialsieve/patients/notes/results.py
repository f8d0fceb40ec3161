"""The patient's own measurements, markers and stages, each with its date."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from trialsieve.clinical.context import Context
from trialsieve.clinical.dates import Time
from trialsieve.clinical.marker_finder import MarkerMention
from trialsieve.clinical.mentions import Mention
from trialsieve.clinical.reading_model import Reading
from trialsieve.clinical.staging import StageMention
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.patients.facts import Condition, MarkerResult, Measurement, Staging
from trialsieve.patients.notes.conditions import SITELESS
from trialsieve.patients.notes.cues import word_set
from trialsieve.patients.notes.gestation import is_earlier_birth
from trialsieve.patients.notes.note import (
    REACH,
    Note,
    concept_named,
    is_a,
    starting_in,
)
from trialsieve.patients.notes.result_dates import date_of, date_of_episode

_AIMS = word_set("goal target aim aiming keep maintain threshold if unless")
_CHANGES = word_set("lost lose losing gained gain gaining")
_NEEDS = word_set("need needs require requires")
_OTHER_PRESSURES = word_set("pa pulmonary rv eye intraocular exercise")
_BACK_THEN = word_set("previously initially baseline formerly prior previous nadir peak")
_ENDS_ASIDE = frozenset([",", ".", ";", "(", "\n"])
_OF_MRI = word_set("weighted lesions hyperintense hyperintensity hypointense signal flair")
_EXTREMES = word_set("nadir peak peaked")
_BEFORE_VALUE = word_set(", ; / is and but to now today currently repeat recheck")
_AFTER_VALUE = word_set("now today since on after with off mg ng g mmol umol")
_UNBORN = word_set("fetus foetus fetal foetal embryo")


def read_measurements(
    note: Note, readings: Sequence[Reading], times: Sequence[Time]
) -> Iterator[Measurement]:
    for reading in readings:
        context = note.context(reading)
        lead_in = note.words[max(note.phrase(reading)[0], reading.first - 3) : reading.first]
        if context.other_person or not _AIMS.isdisjoint(lead_in):
            continue
        # A plain value is a result even in "no fever, Hb 12"; a bound there is only a threshold.
        if (
            (context.hypothetical or context.negated)
            and reading.amount.value is None
            and reading.amount.unit != "normal"
        ):
            continue
        if _is_something_else(note, reading, lead_in):
            continue
        if not reading.known and starting_in(times, reading.last - 1, reading.last):
            continue  # "EGD 12/03"
        when = date_of(note, reading, readings, times)
        when = when if when.began else date_of_episode(note, reading, readings, times)
        yield Measurement(
            measure=reading.measure,
            amount=reading.amount,
            normal=reading.normal,
            earlier=reading.earlier
            or _is_superseded(note, reading, readings, times)
            or (when.began is None and _is_back_then(note, reading, lead_in)),
            **note.basis(reading, when, Context(past=context.past)),
        )


def _is_superseded(
    note: Note, reading: Reading, readings: Sequence[Reading], times: Sequence[Time]
) -> bool:
    """A newer value follows that was not read: "186/104 in 2022, now 128/82"."""
    closes = min(note.sentence(reading.first)[1], reading.last + 16)
    if not note.cues.within("newer", reading.last, closes):
        return False
    closes = next((r.first for r in starting_in(readings, reading.last, closes) if r.known), closes)
    for cue in note.cues.within("newer", reading.last + 1, closes):
        before = cue.first - 1 - (note.words[cue.first - 1] in ("%", "on"))
        for at in (before, cue.last):
            is_date = any(time.last > at for time in starting_in(times, at - 4, at + 1))
            is_bare = not note.word(at + 1).isalpha() or note.word(at + 1) in _AFTER_VALUE
            is_value = note.word(at)[:1].isdigit() and note.word(at - 1) in _BEFORE_VALUE
            if reading.last < at < closes and is_value and is_bare and not is_date:
                return True
    return False


def _is_back_then(note: Note, reading: Reading, lead_in: list[str]) -> bool:
    """ "(was 196/104)", "a creatinine peak of 3.4", "165/100 at diagnosis"."""
    if reading.measure == "vo2":  # "Peak" is part of its name.
        return False
    if (
        reading.measure == "weight"
        and "born" in note.words[note.phrase(reading)[0] : reading.first]
    ):
        return True
    if lead_in == ["was"] or lead_in[-2:] == ["(", "was"]:
        return True
    if not _BACK_THEN.isdisjoint(lead_in) or not _EXTREMES.isdisjoint(
        note.words[reading.first : reading.last]
    ):
        return True
    cues = note.cues.within("bygone", reading.last, reading.last + 7)
    return bool(cues) and _ENDS_ASIDE.isdisjoint(note.words[reading.last : cues[0].first])


def _is_something_else(note: Note, reading: Reading, lead_in: list[str]) -> bool:
    """ "Lost 10 kg weight", "PA pressure 60/25", "needs platelets above 50"."""
    if note.word(reading.last - 2) == "," and note.word(reading.last) == "-":
        return note.word(reading.last + 1).isalpha()  # "Prolactin, 17-OHP"
    if reading.measure == "gestational_age":
        return is_earlier_birth(note, reading)
    if reading.measure == "heart_rate":
        return not _UNBORN.isdisjoint(note.words[note.clause(reading.first)[0] : reading.first])
    if reading.amount.value is None and not _NEEDS.isdisjoint(lead_in):
        return True
    if reading.measure in ("sbp", "dbp"):
        return not _OTHER_PRESSURES.isdisjoint(lead_in)
    return reading.measure == "weight" and not _CHANGES.isdisjoint(lead_in)


def read_markers(
    note: Note, found: Sequence[MarkerMention], times: Sequence[Time]
) -> Iterator[MarkerResult | Condition]:
    for mention in found:
        context, marker = note.context(mention), mention.marker
        if context.other_person or context.uncertain or context.hypothetical:
            continue
        if not {"false", "falsely"}.isdisjoint(
            note.words[max(0, mention.first - 2) : mention.first]
        ):
            continue
        is_denied = not mention.stated or note.word(mention.first - 1) in ("no", "not", "without")
        if context.negated and is_denied and marker.state == "positive":
            marker = marker.negated()
        when = date_of(note, mention, found, times)
        yield MarkerResult(marker=marker, **note.basis(mention, when, Context(past=context.past)))
        concept = concept_named(mention.condition) if mention.condition else None
        if concept and marker.state in ("positive", "negative"):
            basis = note.basis(mention, None, replace(context, negated=marker.state == "negative"))
            yield Condition(concept=concept, name=vocabulary().name(concept), **basis)


def read_stages(
    note: Note, found: Sequence[StageMention], times: Sequence[Time]
) -> Iterator[Staging]:
    if not found:
        return
    problems = (m for m in note.mentions if m.kind in (Kind.CONDITION, Kind.FINDING))
    diseases = [m for m in problems if "metastas" not in vocabulary().name(m.concept)]
    has_tumour = any(is_a(mention.concept, "tumor") for mention in diseases)
    for mention in found:
        context, stage = note.context(mention), mention.stage
        if context.other_person or context.uncertain or context.hypothetical:
            continue
        if (test := note.cues.at("tail", mention.last)) and test.value in ("test", "tests"):
            continue  # "Metastatic screen"
        if (
            stage.axis == "T"
            and note.word(mention.last + (note.word(mention.last) == "-")) in _OF_MRI
        ):
            continue
        if context.negated and stage.present and note.words[mention.last - 1] != "free":
            if stage.axis not in ("extent", "site", "course"):
                continue
            stage = stage.negated()
        disease = _disease_of(note, mention, diseases)
        is_everyday_word = stage.axis == "grade" or stage.values == ("localized",)
        if disease or has_tumour or not is_everyday_word:
            when = date_of(note, mention, found, times)
            yield Staging(
                stage=stage,
                disease=disease,
                **note.basis(mention, when, Context(past=context.past)),
            )


def _disease_of(note: Note, stage: StageMention, diseases: Sequence[Mention]) -> str:
    """The condition that the words stand beside, or else the nearest tumour of the sentence."""
    opens, closes = note.sentence(stage.first)
    near = starting_in(diseases, max(opens, stage.first - REACH), min(closes, stage.last + 6))

    def distance(mention: Mention) -> float:
        return max(mention.first - stage.last, stage.first - mention.last + 0.5, 0)

    def fits(mention: Mention) -> bool:
        if any(mention.concept == concept_named(name) for name in SITELESS):
            return False
        if is_a(mention.concept, "tumor"):
            return not note.context(mention).negated
        gap = note.words[stage.last : mention.first]
        is_beside = distance(mention) < 1 or (
            0 < len(gap) <= 2 and all(len(word) > 4 for word in gap)
        )
        return is_beside and stage.stage.axis in ("stage", "grade", "course", "extent")

    fitting = list(filter(fits, near))
    return min(fitting, key=distance).concept if fitting else ""
