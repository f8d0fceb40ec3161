"""Whether the patient has a condition, in the state and at the time that a rule asks about."""

import re
from collections.abc import Iterator

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.times import Window
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.eligibility.chart import Chart
from trialsieve.eligibility.kinship import (
    anchor,
    are_kin,
    is_kind_of,
    lineage,
    origins_of,
    seats_of,
)
from trialsieve.eligibility.logic import (
    NO,
    NO_SCOPE,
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
from trialsieve.eligibility.wording import count_given, is_narrowed, quote_has, states_in
from trialsieve.patients import facts
from trialsieve.patients.facts import Activity, Condition, Fact, Section, Treatment, Use

_OVER = (Activity.REMISSION, Activity.RESOLVED)
_NOT_BY_BLOOD = re.compile(
    r"\b(?:husband|wife|spouse|partner|(?:boy|girl)?friend|in-law|adopt\w+)\b", re.IGNORECASE
)


def find_condition(chart: Chart, leaf: HasCondition, wanted: bool, scope: Scope) -> Finding:
    if leaf.in_family:
        return _in_family(chart, leaf, wanted)
    candidates = list(_candidates(chart, leaf, wanted, scope))
    if candidates and all(fact.context.uncertain for fact in candidates):
        ruled_out = chart.denied.exactly.get(leaf.concept, [])
        if ruled_out and ruled_out[-1].start > candidates[-1].start:
            candidates = []
    if candidates:
        judged = [(_fit(chart, fact, leaf, wanted), fact) for fact in candidates]
        level, fact = _deciding(judged)
        if level == YES and not wanted and _may_be_under_study(chart, fact, leaf, scope):
            level = UNKNOWN
        return Finding(level, (fact.evidence,), _working(fact, leaf))
    if not leaf.concept:
        return when_silent(leaf, wanted)
    if wanted and ("suspected",) in leaf.states:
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
    if not concept or concept in chart.spoken_kinds:
        return True
    if not chart.spoken_concepts.isdisjoint(lineage(concept)):
        return True
    has_rival = bool(chart.seats) and any(group in chart.seats for group, _ in seats_of(concept))
    return has_rival or chart.blanket(facts.Scope.CONDITIONS, concept) is not None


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
) -> Iterator[Condition]:
    if not leaf.concept:
        studied = [f for f in chart.diagnoses if any(are_kin(f.concept, s) for s in scope.studied)]
        dated_ones = [fact for fact in chart.diagnoses if fact.began and _is_ongoing(fact)]
        main = dated_ones if leaf.window else chart.diagnoses[:1]
        yield from studied if scope.studied or not wanted else main
        return
    found = chart.conditions.under(leaf.concept)
    # A trial of one cancer that bars "malignancy" means the others.
    own = [
        s for s in scope.studied if leaf.other or (s != leaf.concept and leaf.concept in lineage(s))
    ]
    if found and leaf.other and not any(leaf.concept in lineage(concept) for concept in own):
        is_cancer_trial = not scope.studied and is_kind_of(leaf.concept, "cancer")
        own += [_main(found).concept] if is_cancer_trial else []
    elif found and not own and leaf.concept in anchor("cancer"):
        own = [_main(found).concept] if not anchor("tumor").isdisjoint(scope.studied) else []
    for fact in found:
        if not lineage(fact.concept).isdisjoint(scope.excepted):
            continue
        if not wanted and own and _is_same_disease(chart, fact, own, leaf):
            continue
        if scope.excepted and _is_vague_repeat(chart, fact):
            continue
        yield fact


def _main(found: list[Condition]) -> Condition:
    return next(
        (fact for fact in found if not fact.context.past and fact.activity not in _OVER), found[0]
    )


def _is_same_disease(chart: Chart, fact: Condition, own: list[str], leaf: HasCondition) -> bool:
    if not is_kind_of(fact.concept, "cancer"):
        return any(are_kin(fact.concept, concept) for concept in own)
    own = [concept for concept in own if is_kind_of(concept, "cancer")]
    if not own:
        return False
    # Where the trial takes many cancers, or not this patient's, their main one is still no "other".
    matching = [
        f for f in chart.cancers if seats_of(f.concept) and any(are_kin(f.concept, c) for c in own)
    ]
    main = _main(matching or [f for f in chart.cancers if origins_of(f.concept)] or [fact])
    origins = origins_of(fact.concept)
    return not origins or not origins.isdisjoint(origins_of(main.concept)) or fact is main


def _is_vague_repeat(chart: Chart, fact: Condition) -> bool:
    """ "The cancer", in a record that names it elsewhere."""
    return any(other.concept != fact.concept for other in chart.conditions.under(fact.concept))


def _may_be_under_study(chart: Chart, fact: Condition, leaf: HasCondition, scope: Scope) -> bool:
    """A trial does not bar its own disease outright, so it means another or an earlier one."""
    if leaf.other and fact in chart.diagnoses[:1] and fact not in chart.cancers:
        return True
    is_unnamed = scope.studied and not any(are_kin(leaf.concept, own) for own in scope.studied)
    if leaf.other and is_unnamed and fact not in chart.cancers:  # Other than what is not known.
        return True
    if leaf.states or leaf.count or (leaf.window and (fact.began or fact.ended)):
        return False
    recurs = is_kind_of(leaf.concept, "cancer") or is_kind_of(leaf.concept, "event")
    if leaf.tense == "ever" and recurs and _is_ongoing(fact):
        return not lineage(leaf.concept).isdisjoint(scope.studied)
    return leaf.concept in scope.studied


def _deciding(judged: list[tuple[int, Condition]]) -> tuple[int, Condition]:
    """Of two mentions of one disease, the one that says more counts."""
    settled = {fact.concept for level, fact in judged if level == NO}
    return max(
        (pair for pair in judged if pair[0] in (NO, YES) or pair[1].concept not in settled),
        key=lambda pair: pair[0],
    )


def _fit(chart: Chart, fact: Condition, leaf: HasCondition, wanted: bool) -> int:
    states = tuple(group for group in leaf.states if group not in (("suspected",), ("onset",)))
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
    elif leaf.tense != "ever" and not any("remission" in group for group in states):
        levels.append(_fit_present(fact, leaf, wanted))
    if leaf.unread and not quote_has(fact.evidence, leaf.unread):
        levels.append(UNKNOWN)
    if leaf.count:
        levels.append(fit_count(chart, fact, leaf.count))
    if not wanted and leaf.tense != "ever" and _has_run_its_course(chart, fact):
        levels.append(UNKNOWN)
    level = min(levels)
    return max(level, PRESUMED_NO) if wanted and fact.context.uncertain else level


def _has_run_its_course(chart: Chart, fact: Condition) -> bool:
    """Problem lists keep a pneumonia "active" for years."""
    is_old = fact.began is not None and (chart.patient.as_of - fact.began.latest).days > 365
    return is_old and is_kind_of(fact.concept, "short_lived") and "chronic" not in fact.qualifiers


def fit_count(chart: Chart, fact: Fact, asked: Amount) -> int:
    count = count_given(chart.patient.text, fact)
    return UNKNOWN if count is None else level_of(count.within(asked))


def _is_ongoing(fact: Condition) -> bool:
    return not (fact.context.past or fact.section is Section.HISTORY or fact.ended)


def _is_dated_in_the_past(chart: Chart, fact: Condition) -> bool:
    """Diagnosed long ago, or a "recent" event: it may well be over."""
    is_old = fact.began is not None and (chart.patient.as_of - fact.began.latest).days > 730
    is_recent_event = is_kind_of(fact.concept, "event") and "recent" in states_in(
        fact.evidence.quote
    )
    return is_old or is_recent_event


def _states_of(chart: Chart, fact: Condition, wanted: bool) -> set[str]:
    stated = {*fact.qualifiers, *filter(None, (fact.severity, fact.activity))}
    reach = min(fact.evidence.end, fact.end + 40)
    drugs = (given for given in chart.treatments.facts if given.kind is Kind.DRUG)
    if any(fact.end <= given.start < reach and given.use is Use.CURRENT for given in drugs):
        stated.add("under_treatment")
    if "treated" not in stated and _is_ongoing(fact):
        if chart.cancer_therapies and fact in chart.cancers:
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
    if fact.activity in _OVER:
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
    if fact.ended or fact.activity in _OVER:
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
    concept, name = leaf.concept, vocabulary().name(leaf.concept)
    wider = [
        fact
        for fact in chart.conditions.over(concept)
        if fact.concept != concept
        and not fact.context.uncertain
        and not _is_vague_repeat(chart, fact)
    ]
    for fact in chart.denied.over(concept):
        is_sure = not fact.context.uncertain and not (wanted and is_narrowed(fact))
        if is_sure and _denial_covers(fact, leaf) and _reaches(chart, fact.concept, leaf, wanted):
            return Finding(NO, (fact.evidence,))
    if wanted and (rival := _rival(chart, concept, scope)):
        return Finding(NO, (rival.evidence,), f"The record gives {rival.name}, not {name}")
    near = [fact for fact in wider if wanted or _is_close(concept, fact.concept)]
    if near and not _rival(chart, concept, NO_SCOPE):
        working = f"The record gives {near[0].name}, but not whether it is {name}"
        return Finding(UNKNOWN, (near[0].evidence,), working, only_wider=True)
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
    own = chart.conditions.under(denied)
    if not own or wanted:
        return not own
    return denied == leaf.concept or not any(are_kin(fact.concept, leaf.concept) for fact in own)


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


def _rival(chart: Chart, concept: str, scope: Scope) -> Condition | None:
    asked = seats_of(concept)
    for group in sorted({group for group, _ in asked}):
        held = chart.seats.get(group, {})
        welcome = {seat for c in (concept, *scope.studied) for g, seat in seats_of(c) if g == group}
        if held and welcome.isdisjoint(held):
            sure = [f for f in held.values() if not f.context.uncertain and f.activity not in _OVER]
            if sure:
                return sure[0]
    return None


def _working(fact: Condition, leaf: HasCondition) -> str:
    steps = [counts_as(fact, leaf.concept), dated(fact, leaf.window) if leaf.window else ""]
    return "; ".join(filter(None, steps))


def counts_as(fact: Condition | Treatment, concept: str) -> str:
    is_other = concept and fact.concept != concept
    return f"{fact.name} counts as {vocabulary().name(concept)}" if is_other else ""


def dated(fact: Fact, window: Window) -> str:
    when = fact.began if window.kind == "lasting" else fact.ended or fact.began
    return f"{f'dated {when}' if when else 'no date is given'}, and the criterion says {window}"


def _is_stretch(fact: Condition, leaf: HasCondition) -> bool:
    """A bruise is no bleeding disorder, and few who bar "vascular disease" mean hypertension."""
    if leaf.concept not in anchor("vague"):
        return False
    is_sign = fact.kind is Kind.FINDING or fact.section in (Section.EXAM, Section.REVIEW)
    return is_sign or leaf.concept in anchor("vaguest")
