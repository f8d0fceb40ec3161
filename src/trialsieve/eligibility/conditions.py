"""Whether the patient has a condition, in the state and at the time that a rule asks about."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.times import Window
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.eligibility import doubts
from trialsieve.eligibility.chart import OVER, Chart, Coded
from trialsieve.eligibility.kinship import (
    anchor,
    is_kind_of,
    lineage,
    origins_of,
    seats_of,
)
from trialsieve.eligibility.logic import (
    NO,
    PRESUMED_NO,
    UNKNOWN,
    YES,
    Finding,
    Scope,
    level_of,
    when_silent,
)
from trialsieve.eligibility.states import denied_by, fit_states, implied_by
from trialsieve.eligibility.tree import HasCondition
from trialsieve.eligibility.wording import count_given, quote_has, states_in
from trialsieve.patients import facts
from trialsieve.patients.facts import Activity, Condition, Fact, Section, Treatment

_NOT_BY_BLOOD = re.compile(
    r"\b(?:husband|wife|spouse|partner|(?:boy|girl)?friend|in-law|adopt\w+)\b", re.IGNORECASE
)


def find_condition(chart: Chart, leaf: HasCondition, wanted: bool, scope: Scope) -> Finding:
    if leaf.in_family:
        return _in_family(chart, leaf, wanted)
    if candidates := _candidates(chart, leaf, wanted, scope):
        level, fact = most_telling(candidates, lambda fact: _fit(chart, fact, leaf, wanted))
        if level == YES and not wanted and _may_be_under_study(chart, fact, leaf, scope):
            level = UNKNOWN
        return Finding(level, (fact.evidence,), lambda: _working(fact, leaf))
    if not leaf.concept or (wanted and ("suspected",) in leaf.states):
        return when_silent(leaf, wanted)
    if implied := chart.implied.under(leaf.concept):
        plain = (
            not (leaf.states or leaf.unread or scope.excepted)
            and implied[0].concept == leaf.concept
        )
        working = f"This suggests {implied[0].name}"
        return Finding(YES if plain else UNKNOWN, (implied[0].evidence,), working)
    return _absence(chart, leaf, wanted, scope) or when_silent(leaf, wanted)


def speaks_of(chart: Chart, concept: str) -> bool:
    if not concept or concept in chart.conditions.kinds or concept in chart.implied.kinds:
        return True
    kinds = lineage(concept)
    return bool(
        not kinds.isdisjoint(chart.vague_diagnoses.named)
        or not kinds.isdisjoint(chart.denied.named)
        or (seats_of(concept) and chart.rival(concept))
        or chart.blanket(facts.Scope.CONDITIONS, concept)
    )


def depends_on_studied(chart: Chart, leaf: HasCondition, wanted: bool) -> bool:
    """The diseases under study may excuse a rival of what is wanted, or a thing that is barred."""
    if not leaf.concept:
        return True
    if leaf.concept in chart.conditions.kinds:
        return not wanted
    return wanted and chart.rival(leaf.concept) is not None


def _in_family(chart: Chart, leaf: HasCondition, wanted: bool) -> Finding:
    for fact in chart.family.under(leaf.concept):
        if not fact.context.negated:
            is_sure = not leaf.unread and not _NOT_BY_BLOOD.search(fact.evidence.quote)
            return Finding(YES if is_sure else UNKNOWN, (fact.evidence,))
    for fact in chart.family.over(leaf.concept):
        if fact.context.negated:
            return Finding(NO, (fact.evidence,))
    return when_silent(leaf, wanted)


def _candidates(
    chart: Chart, leaf: HasCondition, wanted: bool, scope: Scope
) -> Sequence[Condition]:
    if not leaf.concept:
        return _under_study(chart, leaf, wanted, scope)
    found = chart.conditions.under(leaf.concept)
    if found and not wanted:
        found = _other_than(chart, found, _not_barred(found, leaf, scope))
    if scope.excepted:
        found = [
            fact
            for fact in found
            if lineage(fact.concept).isdisjoint(scope.excepted)
            and fact.concept not in chart.conditions.narrowed
        ]
    denials = chart.denied.exactly.get(leaf.concept)
    is_denied_since = found and denials and denials[-1].start > found[-1].start
    return () if is_denied_since and all(fact.context.uncertain for fact in found) else found


def _under_study(chart: Chart, leaf: HasCondition, wanted: bool, scope: Scope) -> list[Condition]:
    if scope.studied or not wanted:
        kin = _kin_among(chart.conditions.named, scope.studied)
        return [fact for fact in chart.diagnoses if fact.concept in kin]
    if leaf.window:
        return [fact for fact in chart.diagnoses if fact.began and _is_ongoing(fact)]
    return chart.diagnoses[:1]


def _not_barred(found: Sequence[Condition], leaf: HasCondition, scope: Scope) -> list[str]:
    """A trial of one cancer that bars "malignancy" means the others."""
    concept, studied = leaf.concept, scope.studied
    if leaf.other:
        is_cancer_trial = not studied and is_kind_of(concept, "cancer")
        return [_main(found).concept] if is_cancer_trial else list(studied)
    if narrower := [own for own in studied if own != concept and concept in lineage(own)]:
        return narrower
    is_of_tumors = concept in anchor("cancer") and not anchor("tumor").isdisjoint(studied)
    return [_main(found).concept] if is_of_tumors else []


def _main(found: Sequence[Condition]) -> Condition:
    return next((f for f in found if not f.context.past and f.activity not in OVER), found[0])


def _other_than(chart: Chart, found: Sequence[Condition], own: list[str]) -> Sequence[Condition]:
    """Without the mentions of the trial's own diseases."""
    if not own:
        return found
    named = {fact.concept for fact in found}
    cancers = {concept for concept in named if is_kind_of(concept, "cancer")}
    same = _kin_among(named - cancers, own)
    if cancers and (own := [concept for concept in own if is_kind_of(concept, "cancer")]):
        # Where the trial takes many cancers, or not this patient's, their main one is no "other".
        taken = _kin_among(filter(seats_of, chart.cancer_concepts), own)
        taken = taken or set(filter(origins_of, chart.cancer_concepts))
        main = _main([f for f in chart.cancers if f.concept in taken]).concept if taken else ""
        same.update(
            concept
            for concept in cancers
            if not (main and origins_of(concept)) or origins_of(concept) & origins_of(main)
        )
    return [fact for fact in found if fact.concept not in same]


def _kin_among(concepts: Iterable[str], others: Sequence[str]) -> set[str]:
    wider = frozenset[str]().union(*map(lineage, others))
    return {c for c in concepts if c in wider or not lineage(c).isdisjoint(others)}


def _may_be_under_study(chart: Chart, fact: Condition, leaf: HasCondition, scope: Scope) -> bool:
    """A trial does not bar its own disease outright, so it means another or an earlier one."""
    if leaf.other and not is_kind_of(fact.concept, "cancer"):
        is_unnamed = scope.studied and not _kin_among([leaf.concept], scope.studied)
        if is_unnamed or fact in chart.diagnoses[:1]:  # Other than what is not known.
            return True
    if leaf.states or leaf.count or (leaf.window and (fact.began or fact.ended)):
        return False
    recurs = is_kind_of(leaf.concept, "cancer") or is_kind_of(leaf.concept, "event")
    if leaf.tense == "ever" and recurs and _is_ongoing(fact):
        return not lineage(leaf.concept).isdisjoint(scope.studied)
    return leaf.concept in scope.studied


def most_telling(
    mentions: Sequence[Coded],
    fit: Callable[[Coded], int],
    is_detailed: Callable[[Coded], object] = bool,
) -> tuple[int, Coded]:
    """The best fit, but a detailed mention that does not fit outweighs vague ones of the same."""
    judged = []
    for fact in mentions:
        level = fit(fact)
        if level == YES or len(mentions) == 1:
            return level, fact
        judged.append((level, fact))
    settled = {fact.concept for level, fact in judged if level == NO and is_detailed(fact)}
    telling = (pair for pair in judged if pair[0] == NO or pair[1].concept not in settled)
    return max(telling, key=lambda pair: pair[0])


def _fit(chart: Chart, fact: Condition, leaf: HasCondition, wanted: bool) -> int:
    states = leaf.states and tuple(g for g in leaf.states if g not in (("suspected",), ("onset",)))
    levels = [YES]
    if fact.context.uncertain and ("suspected",) not in leaf.states:
        levels.append(UNKNOWN)
    if not wanted and fact.concept != leaf.concept and _is_stretch(fact, leaf):
        levels.append(UNKNOWN)
    if states:
        is_live = _is_ongoing(fact) and not _is_dated_in_the_past(chart, fact)
        levels.append(fit_states(states, _states_of(chart, fact, wanted), is_live))
    if leaf.window:
        levels.append(_fit_window(chart, fact, leaf, leaf.window, wanted))
    elif leaf.tense != "ever" and not (states and any("remission" in group for group in states)):
        levels.append(_fit_present(fact, leaf, wanted))
    if leaf.unread and not quote_has(fact.evidence, leaf.unread):
        levels.append(UNKNOWN)
    if leaf.count:
        levels.append(fit_count(chart, fact, leaf.count))
    level = min(levels)
    if wanted:
        return max(level, PRESUMED_NO) if fact.context.uncertain else level
    return UNKNOWN if level == YES and _may_no_longer_hold(chart, fact, leaf) else level


def _may_no_longer_hold(chart: Chart, fact: Condition, leaf: HasCondition) -> bool:
    if leaf.tense == "ever" or (leaf.window and (fact.began or fact.ended)):
        return False
    if leaf.states and doubts.is_said_to_have_changed(chart, fact):
        return True
    # With no tense, "stroke" and "cancer" bar a past one too.
    leaves_a_mark = is_kind_of(fact.concept, "cancer") or is_kind_of(fact.concept, "scarring")
    return not (leaves_a_mark and not (leaf.tense or leaf.states)) and doubts.may_have_passed(
        chart, fact
    )


def fit_count(chart: Chart, fact: Fact, asked: Amount) -> int:
    count = count_given(chart.patient.text, fact)
    return UNKNOWN if count is None else level_of(count.within(asked))


def _is_ongoing(fact: Condition) -> bool:
    return not (fact.context.past or fact.section is Section.HISTORY or fact.ended)


def _is_dated_in_the_past(chart: Chart, fact: Condition) -> bool:
    """Diagnosed long ago, or a "recent" event: it may well be over."""
    is_old = chart.days_since(fact.began) > 730
    is_recent_event = is_kind_of(fact.concept, "event") and "recent" in states_in(
        fact.evidence.quote
    )
    return is_old or is_recent_event


def _states_of(chart: Chart, fact: Condition, wanted: bool) -> frozenset[str]:
    key = id(fact), wanted
    if key not in chart.states:
        chart.states[key] = frozenset(_read_states(chart, fact, wanted))
    return chart.states[key]


def _read_states(chart: Chart, fact: Condition, wanted: bool) -> set[str]:
    stated = {*fact.qualifiers, *filter(None, (fact.severity, fact.activity))}
    reach = min(fact.evidence.end, fact.end + 40)
    drugs = chart.current_drug_starts
    if bisect_left(drugs, fact.end) < bisect_left(drugs, reach):
        stated.add("under_treatment")
    if "treated" not in stated and _is_ongoing(fact):
        if (
            chart.cancer_therapies
            and not fact.context.uncertain
            and fact.concept in chart.cancer_concepts
        ):
            stated |= set() if "untreated" in stated else {"treated"}
        elif chart.blanket(facts.Scope.TREATMENT):
            stated.add("untreated")
    if fact.activity is None and chart.has_progressed and chart.cancers[:1] == [fact]:
        stated.add("active")
    if wanted:  # Reading the whole clause can only help the patient.
        stated |= states_in(fact.evidence.quote) - denied_by(stated) - {"mild"}
    return stated


def _fit_present(fact: Condition, leaf: HasCondition, wanted: bool) -> int:
    is_lifelong = fact.activity is Activity.REMISSION and not is_kind_of(fact.concept, "tumor")
    if is_lifelong and not leaf.tense:
        return YES
    if fact.activity in OVER:
        return UNKNOWN if wanted or (not leaf.tense and fact.activity is Activity.REMISSION) else NO
    passes = fact.kind is Kind.FINDING or is_kind_of(fact.concept, "passing")
    passes = passes or (leaf.tense == "now" and is_kind_of(fact.concept, "event"))
    is_past = not _is_ongoing(fact) and fact.activity is None
    if is_past and not wanted and (passes or (leaf.tense == "now" and fact.ended)):
        return UNKNOWN
    return YES


def _fit_window(
    chart: Chart, fact: Condition, leaf: HasCondition, window: Window, wanted: bool
) -> int:
    as_of = chart.patient.as_of
    if window.kind == "lasting":
        is_free = any("remission" in group or "controlled" in group for group in leaf.states)
        since = (fact.ended or fact.began) if is_free else fact.began
        if since:
            return level_of(window.holds(since, as_of))
        return level_of(window.lasted(fact.duration)) if fact.duration else UNKNOWN
    asks_onset = ("onset",) in leaf.states or window.amount.low is not None
    when = (fact.began or fact.ended) if asks_onset else (fact.ended or fact.began)
    level = level_of(window.holds(when, as_of)) if when else UNKNOWN
    if asks_onset or level == YES or not window.anchored:
        return level
    if fact.ended or fact.activity in OVER:
        return level
    if when and is_kind_of(fact.concept, "event"):
        return UNKNOWN if wanted and when.latest.year > when.earliest.year else level
    # It has not ended, so it falls in any window that reaches today.
    is_live = (
        fact.activity in (Activity.ACTIVE, Activity.UNCONTROLLED) or "acute" in fact.qualifiers
    )
    is_lasting = not is_kind_of(fact.concept, "event")
    may_be_over = not states_in(fact.evidence.quote).isdisjoint(("remission", "treated"))
    return YES if (is_live or (is_lasting and not may_be_over)) and _is_ongoing(fact) else UNKNOWN


def _absence(chart: Chart, leaf: HasCondition, wanted: bool, scope: Scope) -> Finding | None:
    concept = leaf.concept
    for fact in chart.denied.over(concept):
        if (
            not fact.context.uncertain
            and _reaches(chart, fact.concept, leaf, wanted)
            and _denial_covers(fact, leaf)
            and not (wanted and (leaf.unread or doubts.is_partial_denial(chart, fact)))
        ):
            return Finding(NO, (fact.evidence,))
    if wanted and (rival := chart.rival(concept, scope.studied)):
        return Finding(
            NO, (rival.evidence,), f"The record gives {rival.name}, not {_name(concept)}"
        )
    for fact in () if chart.rival(concept) else chart.vague_diagnoses.over(concept):
        if fact.concept != concept and (wanted or _is_close(concept, fact.concept)):
            working = f"The record gives {fact.name}, but not whether it is {_name(concept)}"
            return Finding(UNKNOWN, (fact.evidence,), working, only_wider=True)
    blanket = chart.blanket(facts.Scope.CONDITIONS, concept)
    if blanket is None:
        return None
    if blanket.concept:
        reaches = _reaches(chart, blanket.concept, leaf, wanted)
    else:  # "Healthy" is said of people with one known disease, too.
        reaches = not wanted or not (
            chart.conditions.facts or quote_has(blanket.evidence, ["healthy"])
        )
    return Finding(NO, (blanket.evidence,)) if reaches else None


def _reaches(chart: Chart, denied: str, leaf: HasCondition, wanted: bool) -> bool:
    """ "No other cancer" does not tell which cancer the patient's own is."""
    if denied not in chart.conditions.kinds:
        return True
    if wanted or denied == leaf.concept:
        return not wanted
    is_possible = any(
        denied in lineage(own) for own in chart.conditions.named & lineage(leaf.concept)
    )
    return not is_possible and leaf.concept not in chart.conditions.kinds


def _is_close(concept: str, wider: str) -> bool:
    parents = vocabulary().parents(concept)
    return wider in parents and len(lineage(wider)) > 2


def _denial_covers(denial: Condition, leaf: HasCondition) -> bool:
    """ "No active infection" says nothing of an infection in the past."""
    narrowed = {*denial.qualifiers, *filter(None, (denial.severity, denial.activity))}
    if not narrowed:
        return True
    asked = implied_by(state for group in leaf.states for state in group)
    return narrowed <= asked | ({"active"} if leaf.tense != "ever" else set())


def _name(concept: str) -> str:
    return vocabulary().name(concept)


def _working(fact: Condition, leaf: HasCondition) -> str:
    steps = [counts_as(fact, leaf.concept), dated(fact, leaf.window) if leaf.window else ""]
    return "; ".join(filter(None, steps))


def counts_as(fact: Condition | Treatment, concept: str) -> str:
    is_other = concept and fact.concept != concept
    return f"{fact.name} counts as {_name(concept)}" if is_other else ""


def dated(fact: Fact, window: Window) -> str:
    when = fact.began if window.kind == "lasting" else fact.ended or fact.began
    return f"{f'dated {when}' if when else 'no date is given'}, and the criterion says {window}"


def _is_stretch(fact: Condition, leaf: HasCondition) -> bool:
    """A bruise is no bleeding disorder, and few who bar "vascular disease" mean hypertension."""
    if leaf.concept not in anchor("vague"):
        return False
    is_sign = fact.kind is Kind.FINDING or fact.section in (Section.EXAM, Section.REVIEW)
    return is_sign or leaf.concept in anchor("vaguest")
