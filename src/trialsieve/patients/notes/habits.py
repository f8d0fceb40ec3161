"""Smoking, alcohol and drug use; pregnancy, breastfeeding, menopause and contraception."""

from collections.abc import Iterator, Sequence

from trialsieve.clinical.dates import Time
from trialsieve.patients.facts import Section, Status, Topic, Use
from trialsieve.patients.notes.cues import Cue
from trialsieve.patients.notes.note import Note, When, starting_in

_FLUIDS = frozenset(["litres", "liters", "water", "fluids"])
_HABITS = (Topic.SMOKING, Topic.ALCOHOL, Topic.DRUG_USE)


def read_statuses(note: Note, times: Sequence[Time]) -> Iterator[Status]:
    is_postmenopausal = any(cue.value == "current" for cue in note.cues.all("menopause"))
    for topic in Topic:
        for cue in note.cues.all(topic.value):
            context = note.context(cue)
            if cue.value == "none" or context.other_person or context.uncertain:
                continue
            if context.hypothetical and cue.value != "planned":
                continue
            if cue.value == "last":
                menstruates = not is_postmenopausal and _is_within_a_year(note, cue, times)
                use = Use.NOT_NOW if menstruates else None
            elif topic in _HABITS:
                use = _habit(note, cue)
                use = Use.MENTIONED if use is Use.CURRENT and _is_bygone(note, cue, times) else use
            else:
                use = _reproductive(note, topic, cue)
            if use is not None:
                when = _quitting_day(note, cue, times) if use is Use.PRIOR else None
                heavy = _is_heavy(note, cue) if topic in (Topic.ALCOHOL, Topic.DRUG_USE) else None
                yield Status(topic=topic, use=use, heavy=heavy, **note.basis(cue, when))


def _habit(note: Note, cue: Cue) -> Use | None:
    context = note.context(cue)
    if cue.value in ("never", "not_now"):
        return Use(cue.value)
    if note.words[cue.first] in ("drinks", "drinking") and _is_about_fluids(note, cue):
        return None
    if (
        cue.value == "prior"
        and note.word(cue.first - 1) == "to"
        and note.cues.within("wish", cue.first - 2, cue.first)
    ):
        return Use.CURRENT  # "Wants to quit smoking"
    if cue.value == "prior" and (note.words[cue.first] != "smoked" or not context.negated):
        return (
            Use.CURRENT
            if note.word(cue.first - 1) == "has" and not _has_quit(note, cue)
            else Use.PRIOR
        )
    if context.negated:
        if cue.value == "heavy":  # "No alcohol abuse" says nothing of drinking.
            return None
        earlier = note.cues.within("earlier", note.clause(cue.first)[0], cue.last + 1)
        ever = cue.value == "ever" or earlier or "never" in context.cue.lower()
        return Use.NEVER if ever else Use.PRIOR if _has_quit(note, cue) else Use.NOT_NOW
    if _has_quit(note, cue):
        return Use.PRIOR
    # Pack-years and "a history of smoking" leave open whether it goes on.
    is_listed = note.sections[cue.first] in (Section.SOCIAL, Section.HISTORY)
    return Use.MENTIONED if cue.value == "ever" or (context.past and not is_listed) else Use.CURRENT


def _is_about_fluids(note: Note, cue: Cue) -> bool:
    """ "Drinking 2 litres a day". Any beer or wine that follows is a cue of its own."""
    return not _FLUIDS.isdisjoint(note.words[cue.last : cue.last + 2])


def _is_bygone(note: Note, cue: Cue, times: Sequence[Time]) -> bool:
    """ "Cocaine use in 1998" leaves open whether it goes on; "took up smoking in 1998" does not."""
    lead_in = note.words[note.phrase(cue)[0] : cue.first]
    if not {"started", "began", "took", "resumed", "restarted"}.isdisjoint(lead_in):
        return False
    return any(
        time.kind in ("at", "between")
        and time.ended
        and (note.origin.anchor - time.ended.latest).days > 365
        and {"use", "abuse", "in", "from"}.issuperset(note.words[cue.last : time.first])
        for time in starting_in(times, cue.last, min(note.clause(cue.first)[1], cue.last + 3))
    )


def _has_quit(note: Note, cue: Cue) -> bool:
    """Not "wants to quit", "stopped aspirin" or "for the past ten years"."""
    first = max(note.phrase(cue)[0], cue.first - 4)
    for quit in note.cues.within("quit", first, min(note.sentence(cue.first)[1], cue.last + 12)):
        is_wish = note.cues.within("wish", quit.first - 3, quit.first)
        other = note.named[quit.last] if quit.last < len(note.words) else None
        is_of_another = other is not None and other.first != cue.first
        if (same := note.cues.at("smoking", quit.last)) and note.cues.at("smoking", cue.first):
            is_of_another = same.value == "none"  # Not in "previously smoked 2 packs a day".
        is_adjective = (
            quit.value == "former"
            and quit.first > cue.first
            and not note.ends_field(quit.last)
            and note.word(quit.first - 1) != ":"
        )
        if not (is_wish or is_of_another or is_adjective):
            return True
    return False


def _reproductive(note: Note, topic: Topic, cue: Cue) -> Use | None:
    context = note.contexts[cue.last - 1 if topic is Topic.BREASTFEEDING else cue.first]
    has_stopped = note.word(cue.last) in ("until", "removed")
    if topic is Topic.MENOPAUSE and cue.value == "not_now" and (has_stopped or context.past):
        return None  # "Regular periods until 2022"
    if cue.value != "current":
        return None if context.negated and cue.value == "planned" else Use(cue.value)
    if topic is Topic.PREGNANCY and (context.past or _is_earlier_pregnancy(note, cue)):
        return None
    if context.negated:
        return None if topic is Topic.STERILITY else Use.NOT_NOW
    can_end = topic in (Topic.BREASTFEEDING, Topic.CONTRACEPTION)
    was_last = note.word(note.phrase(cue)[0]) == "last"  # "Last took the pill in 2022"
    return Use.PRIOR if can_end and (context.past or has_stopped or was_last) else Use.CURRENT


def _is_within_a_year(note: Note, cue: Cue, times: Sequence[Time]) -> bool:
    """The menopause is twelve months without a period."""
    days = (time.began for time in starting_in(times, cue.last, cue.last + 3))
    return any(day and (note.origin.as_of - day.earliest).days < 365 for day in days)


def _is_earlier_pregnancy(note: Note, cue: Cue) -> bool:
    after_word = {"during", "after", "in"}.intersection(
        note.words[max(0, cue.first - 3) : cue.first]
    )
    is_aside = note.words[cue.first] == "pregnancy" and bool(after_word)
    return is_aside or bool(note.cues.within("birth", *note.clause(cue.first)))


def _is_heavy(note: Note, cue: Cue) -> bool | None:
    if note.context(cue).negated:
        return None
    if cue.value == "heavy":
        return True
    return False if note.cues.within("light", *note.phrase(cue)) else None


def _quitting_day(note: Note, cue: Cue, times: Sequence[Time]) -> When | None:
    for time in starting_in(times, cue.first, min(note.sentence(cue.first)[1], cue.last + 16)):
        if time.kind in ("until", "between"):
            return When(ended=time.ended)
        quits = note.cues.within("quit", time.first - 3, time.first)
        if time.began and quits and not (time.kind == "for" and quits[-1].value == "former"):
            return When(ended=time.began)
    return None
