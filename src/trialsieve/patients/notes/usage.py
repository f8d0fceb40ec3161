"""Whether a treatment is being given, was given, will be, or never was."""

from trialsieve.clinical.vocabulary import Kind
from trialsieve.patients.facts import Response, Section, Use
from trialsieve.patients.notes.blankets import is_for_relapse
from trialsieve.patients.notes.cues import Cue, word_set
from trialsieve.patients.notes.events import Event, is_anticancer
from trialsieve.patients.notes.note import Note, concept_named, is_a

_TIME_WORDS = frozenset({"day", "week", "month", "year"})
_NEGATORS = frozenset({"no", "not", "never", "without", "none", "denies"})
_PLAIN = word_set("or and nor any a of for to")
_THE_DRUG = word_set(
    "it them this these either any of the her his prescription script medication medicine drug "
    "tablets pills yet"
)
_REASONS = word_set(") because due owing as and")
_DOSES = word_set("cycle cycles dose doses refill course extra")
_TO_THE_DRUG = word_set("to on of after despite")
_GIVEN_ONCE = ("vaccine", "contrast agent", "gadolinium", "anesthetic")
_NOW = word_set("is has now currently still remains continues")
_BEFELL = word_set("had developed suffered")
_PASSED = word_set("resolved recovered settled")
_RESULT_WORDS = ("neg", "-ve", "absent", "unremarkable", "nonreactive")


class Usage:
    """The words around one treatment, from `floor` to `ceiling`, which its neighbours bound.

    `said` is the value of the `use` cue before it, and `then` that of the `then` cue after it.
    """

    def __init__(self, note: Note, event: Event, floor: int, ceiling: int) -> None:
        self.note, self.event, self.floor, self.ceiling = note, event, floor, ceiling
        self.opens, self.closes = note.clause(event.first)
        self.context = note.context(event)
        self.is_drug = event.mentions[0].kind is Kind.DRUG
        self.against_cancer = is_anticancer(event.mentions[0].concept)
        self.lasts = self.is_drug or self._goes_on()
        self.said = self._leading()
        self.then = self._trailing()
        self.response = self._response()

    def use(self, previous: "tuple[Event, Use] | None", *, untreated: bool) -> Use:
        """`untreated`: the note says elsewhere that no treatment has been given."""
        if self.context.other_person:
            return Use.MENTIONED
        if untaken := self._untaken():
            return untaken
        is_naive = self.note.cues.at(
            "naive", self.event.last + (self.note.word(self.event.last) == "-")
        )
        if is_naive or (self.then == "never" and not self.said and not self.event.when.began):
            return Use.NEVER
        if self.context.negated and not self._was_given_despite_negation():
            return self._denied()
        if self.context.uncertain or "mentioned" in (self.said, self.then):
            return Use.MENTIONED
        return self._as_stated() or self._inherited(previous) or self._by_default(untreated)

    def _untaken(self) -> Use | None:
        """ "Prescribed, but never took it": not "never took it with food", nor another drug."""
        note, last = self.note, self.event.last
        reach = 5 if self.said in ("current", "kept") else 14
        cues = note.cues.within("untaken", last, min(self.ceiling, last + reach))
        if not (cues and self.is_drug):
            return None
        after = cues[0].last
        while note.word(after) in _THE_DRUG:
            after += 1
        if not (note.ends_field(after) or note.word(after) in _REASONS):
            return None
        is_one_dose = not _DOSES.isdisjoint(note.words[self.opens : after])
        is_ahead = "planned" in (self.said, self.then)
        return Use.MENTIONED if is_one_dose else None if is_ahead else Use(cues[0].value)

    def _goes_on(self) -> bool:
        """Dialysis does until it is stopped; a ventilator only if it was begun lately."""
        is_new = self._is_within(7) and not self.event.bygone
        return any(kind != "for days" or is_new for kind in self._lasting())

    def _is_within(self, days: int) -> bool:
        began = self.event.when.began
        return began is not None and (self.note.origin.anchor - began.earliest).days <= days

    def _lasting(self) -> list[str]:
        cues = self.note.cues.within("lasting", self.event.first - 1, self.event.last)
        return [cue.value for cue in cues]

    def _was_given_despite_negation(self) -> bool:
        """As in "no longer on insulin", "no response to steroids" and "MRI negative"."""
        if "stopped" in (self.said, self.then) and self.note.word(self.event.last) != "not":
            return "never" not in self.context.cue.lower()
        if self.note.cues.within(
            "response", max(self.floor, self.event.first - 5), self.event.first
        ):
            return self.response is not None
        return not self.is_drug and self.context.cue.lower().startswith(_RESULT_WORDS)

    def _denied(self) -> Use:
        note, event = self.note, self.event
        if (
            "mentioned" in (self.said, self.then)
            or self._is_narrowed()
            or is_for_relapse(note, event.last)
        ):
            return Use.MENTIONED
        # From the negator that governs it to the next one.
        negators = [i for i in range(self.opens, self.closes) if note.words[i] in _NEGATORS]
        first = max((i for i in negators if i < event.first), default=self.opens)
        last = min(
            (i for i in negators if i > event.last and note.words[i - 1] in (",", "and", "but")),
            default=self.closes,
        )
        ever = note.cues.within("ever", first, last) or "never" in self.context.cue.lower()
        ahead = [cue.value for cue in note.cues.within("then", first, last)]
        if not ever and "planned" in (self.said, *ahead):
            lately = note.cues.within("lately", first, last)
            return Use.NOT_NOW if lately else Use.MENTIONED
        has_limit = any(word.rstrip("s") in _TIME_WORDS for word in note.words[event.last : last])
        is_recent = note.cues.within("lately", first, min(last, event.last + 4))
        if has_limit or event.when.began or is_recent:
            return Use.NEVER if note.words[first] == "never" and not has_limit else Use.NOT_NOW
        comes_in_courses = not self.lasts or self.against_cancer
        is_about_now = self.said == "current" or note.words[first] == "without"
        return Use.NEVER if ever or (comes_in_courses and not is_about_now) else Use.NOT_NOW

    def _is_narrowed(self) -> bool:
        """ "No foot surgery" does not deny all surgery."""
        note, first = self.note, self.event.first
        if first == self.opens or self.event.mentions[0].concept != concept_named("surgery"):
            return False
        before = note.words[first - 1]
        is_cue = any(
            note.cues.within(role, first - 1, first) for role in ("ever", "lately", "other", "use")
        )
        return before.isalpha() and not is_cue and before not in _NEGATORS | _PLAIN

    def _as_stated(self) -> Use | None:
        when, anchor = self.event.when, self.note.origin.anchor
        said, then = self.said, self.then
        has_ended = when.ended is not None and when.ended.earliest <= anchor
        ran_its_course = has_ended and when.began != when.ended
        if when.began and when.began.earliest > anchor:
            return Use.PLANNED
        if then == "planned" or (
            said == "planned" and not (when.ended and when.ended.latest < anchor)
        ):
            return Use.PLANNED
        if when.ended and not has_ended:
            return Use.CURRENT
        if then in ("stopped", "prior") or said == "stopped":
            return Use.PRIOR
        if self.response is Response.FAILED and self.against_cancer:
            return Use.PRIOR
        if self._tells_of_side_effect():
            return Use.PRIOR
        can_go_on = self.lasts or self.against_cancer
        if said in ("current", "kept") and (then == "last" or not ran_its_course):
            return Use.CURRENT if self.lasts or (said == "kept" and can_go_on) else Use.PRIOR
        if can_go_on and (then == "current" or (when.ongoing and said != "prior")):
            return Use.CURRENT
        # "Pacemaker in 2019" and "dialysis yesterday" go on, and "dialysis in 2019" does not.
        is_dated = has_ended and not said and not self.is_drug
        stays = is_dated and ("fitted" in self._lasting() or self._is_within(31))
        is_begun = self.lasts and (stays or said == "started")
        if is_begun and not (self.response or ran_its_course):
            return Use.CURRENT
        is_over = said == "prior" or then in ("last", "once") or has_ended or self.response
        return Use.PRIOR if is_over else None

    def _inherited(self, previous: "tuple[Event, Use] | None") -> Use | None:
        """As in "takes aspirin 81 mg, ramipril" and "recommend surgery, then radiotherapy"."""
        if self.said or previous is None or previous[0].last < self.opens:
            return None
        event, use = previous
        gap = self.note.words[event.last : self.event.first]
        if use in (Use.NEVER, Use.NOT_NOW) or (event.when.ended and use is not Use.PLANNED):
            return None
        if use in (Use.PLANNED, Use.MENTIONED):
            return None if self.note.context(event).other_person or "but" in gap else use
        same_kind = event.mentions[0].kind is self.event.mentions[0].kind
        is_list = sum(len(word) > 5 for word in gap) <= 2
        return use if is_list and (same_kind or self.against_cancer) else None

    def _by_default(self, untreated: bool) -> Use:
        note, event, context = self.note, self.event, self.context
        section = note.sections[event.first]
        if context.hypothetical:
            return Use.PLANNED if context.planned else Use.MENTIONED
        lead_in = note.words[self.opens : event.first]
        if (
            lead_in[:1] == ["for"]
            and len(lead_in) <= 2
            and lead_in[-1].isalpha()
            and (self.closes - event.last <= 3 or not (self.is_drug or self.said))
        ):
            return Use.MENTIONED  # "For palliative radiotherapy."
        if context.ended or section is Section.PROCEDURES:
            return Use.PRIOR
        if section is Section.MEDICATIONS:
            return Use.CURRENT
        if section is Section.PLAN:
            return Use.PLANNED
        if untreated and self.against_cancer and not self.said:
            return Use.MENTIONED
        if (
            not self.lasts
            or event.bygone
            or self._was_a_course()
            or (context.past and section is not Section.HISTORY)
        ):
            return Use.PRIOR
        manners = note.cues.within("manner", event.first - 2, event.last + 3)
        in_courses = self.against_cancer or any(
            is_a(event.mentions[0].concept, name) for name in _GIVEN_ONCE
        )
        is_maintained = any(cue.value == "maintenance" for cue in manners)
        return Use.PRIOR if in_courses and not is_maintained else Use.CURRENT

    def _was_a_course(self) -> bool:
        """ "Three months of warfarin", "needed insulin for a day", "A, B and C all failed"."""
        note, event = self.note, self.event
        outcomes = note.cues.within("response", event.last, self.closes)
        if any(cue.value == "failed" and note.words[cue.first - 1] == "all" for cue in outcomes):
            return True
        opens, closes = note.phrase(event)
        if note.word(opens) == "when" and not _BEFELL.isdisjoint(note.words[opens : event.first]):
            return True
        if "taken" in note.words[opens : event.first] and note.word(event.last) == "before":
            return True
        length = note.words[max(self.opens, event.first - 2) : event.first]
        is_measured_out = length[1:] == ["of"] and length[0].rstrip("s") in _TIME_WORDS
        was_needed = length[-1:] in (["needed"], ["required"]) and length[0] not in ("has", "as")
        is_closed = was_needed or "only" in note.words[event.last : closes]
        return is_measured_out or (is_closed and event.when.duration is not None)

    def _tells_of_side_effect(self) -> bool:
        """ "Had neuropathy on paclitaxel, resolved" does not say that it is still given."""
        note, first = self.note, self.event.first
        if note.word(first - 1) != "on" or not _NOW.isdisjoint(note.words[self.opens : first]):
            return False
        after = note.words[self.event.last : min(self.ceiling, self.event.last + 5)]
        before = note.words[note.phrase(self.event)[0] : first]
        has_passed = not _PASSED.isdisjoint(after) and after[0] in (",", "but", "(")
        is_dated = self.event.bygone and note.word(self.event.last) in ("in", "last", "during")
        return has_passed or is_dated or (self.against_cancer and not _BEFELL.isdisjoint(before))

    def _leading(self) -> str:
        note, first = self.note, self.event.first
        cues = [cue for cue in note.cues.within("use", self.floor, first) if cue.last <= first]
        while cues and not self._reaches(cues[-1]):
            cues.pop()
        if not cues:
            earlier = note.words[max(self.opens, first - 10) : first]
            is_switch = earlier[-1:] == ["to"] and not {"switched", "changed"}.isdisjoint(earlier)
            return "started" if is_switch else ""
        # In "plan to start on", "declined to take" and "stopped taking", the outer cue decides.
        inner = cues.pop()
        for outer in reversed(cues):
            gap = note.words[outer.last : inner.first]
            if len(gap) > 2 or "," in gap or "and" in gap:
                break
            if _overrules(outer.value, inner.value):
                inner = outer
        return inner.value

    def _reaches(self, cue: Cue) -> bool:
        gap = self.note.words[cue.last : self.event.first]
        if cue.value == "prior" and gap[-2:] == ["and", "was"]:
            return False  # "Failed high-flow and was intubated"
        near = self.note.cues.at("near", cue.first)
        if near and near.last == cue.last:
            is_date = cue.value == "current" and gap and gap[0][0].isdigit() and "mg" not in gap
            return len(gap) <= 3 and "," not in gap and not is_date
        if cue.value in ("planned", "mentioned"):
            return len(gap) <= 14 and ":" not in gap[1:]
        return len(gap) <= 9 and ("," not in gap or cue.value not in ("prior", "stopped"))

    def _trailing(self) -> str:
        note, last = self.note, self.event.last
        for cue in reversed(note.cues.within("then", last, min(self.ceiling, last + 18))):
            heads_next = cue.last + 1 >= self.ceiling < self.closes and note.word(cue.last) != ","
            if cue.value == "replaced":
                return "stopped" if cue.first - last <= 1 else ""
            before = note.word(cue.first - 1)
            if (before, cue.value) == ("be", "stopped"):
                return ""  # "Can be held" and "to be stopped" are still taken.
            is_denied = before in ("no", "not", "change", "none") and not self.context.negated
            is_close = cue.first - last <= 6 and "," not in note.words[last : cue.first - 1]
            if is_denied and is_close and (before, cue.value) == ("not", "planned"):
                return "mentioned"  # "Surgery is not planned"
            if not (heads_next or is_denied) and (is_close or cue.value in ("stopped", "last")):
                return cue.value
        return ""

    def _response(self) -> Response | None:
        note, event = self.note, self.event
        before = note.cues.within("response", max(self.floor, event.first - 7), event.first)
        for cue in reversed(before):
            is_tied = cue.last == event.first or note.word(cue.last) in _TO_THE_DRUG
            if is_tied and not (note.words[cue.first] == "failure" and self._is_in_name(cue)):
                return Response(cue.value)
        after = note.cues.within("response", event.last, self.ceiling)
        own = [cue for cue in after if self._is_own_outcome(cue)]
        return Response(own[-1].value) if own and (self.is_drug or self.against_cancer) else None

    def _is_in_name(self, cue: Cue) -> bool:
        name = self.note.named[cue.first]
        return name is not None and name.last - name.first > cue.last - cue.first

    def _is_own_outcome(self, cue: Cue) -> bool:
        """Not "heart failure", "PD-L1", "no progression" or "then progressed on the next drug"."""
        note = self.note
        following = note.word(cue.last)
        upcoming = [m for m in note.named[cue.last : min(self.closes, cue.last + 3)] if m]
        if following == "-" or not {"no", "without"}.isdisjoint(
            note.words[cue.first - 2 : cue.first]
        ):
            return False
        if self._is_in_name(cue):
            return False
        return (
            not (upcoming and upcoming[0].kind is Kind.DRUG) and note.words[cue.first] != "despite"
        )


def _overrules(outer: str, inner: str) -> bool:
    if outer == "mentioned":
        return True
    if outer == "planned":
        return inner not in ("kept", "stopped")
    return (outer, inner) in {
        ("prior", "current"),
        ("stopped", "current"),
        ("started", "current"),
        ("current", "treated"),
    }
