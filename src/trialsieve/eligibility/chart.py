"""A patient's facts, indexed for the questions that rules ask."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, wraps
from typing import Any, Generic, TypeVar

from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.comparing import implied_finding
from trialsieve.clinical.staging import Stage
from trialsieve.clinical.times import Interval
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.eligibility.kinship import (
    Seat,
    anchor,
    conditions_shown_by,
    is_kind_of,
    lineage,
    origins_of,
    seats_of,
    stages_from_tnm,
)
from trialsieve.eligibility.wording import Wording
from trialsieve.patients.facts import (
    Activity,
    Blanket,
    Condition,
    Fact,
    Measurement,
    Scope,
    Staging,
    Treatment,
    Use,
)
from trialsieve.patients.model import Patient

OVER = (Activity.REMISSION, Activity.RESOLVED)
LIVE = (Activity.ACTIVE, Activity.UNCONTROLLED)
_CURED_DAYS = 5 * 365
_WORSE = frozenset({"progressive", "relapsed", "refractory"})
Coded = TypeVar("Coded", Condition, Treatment)
AnyFact = TypeVar("AnyFact", bound=Fact)
Result = TypeVar("Result")


class Shelf(Generic[Coded]):
    """Facts found by what they are a kind of, or by what is a kind of them."""

    def __init__(self, facts: Iterable[Coded]) -> None:
        self.facts: list[Coded] = [fact for fact in facts if fact.concept]
        self.exactly: dict[str, list[Coded]] = defaultdict(list)
        self.kinds: dict[str, list[Coded]] = defaultdict(list)
        for fact in self.facts:
            self.exactly[fact.concept].append(fact)
            for kind in lineage(fact.concept):
                self.kinds[kind].append(fact)
        self.named = frozenset(self.exactly)
        self.narrowed = {wider for named in self.named for wider in lineage(named) - {named}}
        """Such as "the cancer", in a record that also says which."""

    def under(self, concept: str) -> Sequence[Coded]:
        return self.kinds.get(concept, ())

    def over(self, concept: str) -> Sequence[Coded]:
        wider = self.named & lineage(concept)
        return [fact for kind in sorted(wider) for fact in self.exactly[kind]] if wider else ()


class Chart:
    def __init__(self, patient: Patient) -> None:
        self.patient = patient
        self.age_years = patient.age_years
        self.latest: dict[str, Measurement] = {}
        self.measurements: dict[str, list[Measurement]] = defaultdict(list)
        for value in patient.measurements:
            self.measurements[value.measure].append(value)
            if not value.earlier or value.measure not in self.latest:
                self.latest[value.measure] = value
        self._blankets: dict[Scope, dict[str, Blanket]] = {}
        for blanket in patient.blankets:
            self._blankets.setdefault(blanket.scope, {}).setdefault(blanket.concept, blanket)

        given = (Use.CURRENT, Use.PRIOR, Use.PLANNED)
        self.treatments = Shelf(fact for fact in patient.treatments if fact.use in given)
        self.withheld = Shelf(f for f in patient.treatments if f.use in (Use.NEVER, Use.NOT_NOW))
        had = [fact for fact in self.treatments.facts if fact.use is not Use.PLANNED]
        self.vague_drugs = Shelf(
            fact
            for fact in had
            if fact.kind is Kind.DRUG
            and not (fact.regimen or fact.concept in self.treatments.narrowed)
        )
        """Those of which the record names no particular kind."""
        self.current_drug_starts = sorted(
            fact.start for fact in had if fact.kind is Kind.DRUG and fact.use is Use.CURRENT
        )

        own = [
            f for f in patient.conditions if not (f.context.other_person or f.context.hypothetical)
        ]
        present = [fact for fact in own if not fact.context.negated]
        self.conditions = Shelf([*present, *_sited_cancers(present)])
        self.disproved = {fact.concept: fact for fact in self._disproved_conditions()}
        self.denied = Shelf([*(f for f in own if f.context.negated), *self.disproved.values()])
        self.family = Shelf(fact for fact in patient.conditions if fact.context.other_person)
        self.implied = Shelf(self._implied_conditions())
        self.diagnoses = [fact for fact in self.conditions.facts if not fact.context.uncertain]
        self.vague_diagnoses = Shelf(
            fact for fact in self.diagnoses if fact.concept not in self.conditions.narrowed
        )
        self.allergic_conditions = [f for f in self.diagnoses if "allergy" in f.name.lower()]
        self.cancers = [fact for fact in self.diagnoses if is_kind_of(fact.concept, "cancer")]
        self.cancer_concepts = {fact.concept for fact in self.cancers}
        self.cancer_therapies = [
            fact for fact in had if self.cancers and is_kind_of(fact.concept, "cancer_therapy")
        ]
        self.remembered: dict[tuple[object, int], Any] = {}
        """What `once_for_a_fact` keeps."""
        self._seats: dict[Seat, Condition] = {}
        for fact in self.conditions.facts:
            for seat in seats_of(fact.concept):
                self._seats.setdefault(seat, fact)
        self._rivals: dict[frozenset[Seat], list[tuple[set[Seat], Condition]]] = {}

    def rival(self, concept: str, welcome: Iterable[str] = ()) -> Condition | None:
        """A diagnosis that stands in the concept's place, unless the patient's is `welcome` too."""
        asked = seats_of(concept)
        if asked not in self._rivals:
            self._rivals[asked] = list(self._other_seats(asked))
        for held, fact in self._rivals[asked]:
            if all(map(held.isdisjoint, map(seats_of, welcome))):
                return fact
        return None

    def _still_stands(self, fact: Condition) -> bool:
        """A cancer of long ago does not say what today's mass is."""
        if fact.context.uncertain or fact.activity in OVER:
            return False
        if is_kind_of(fact.concept, "incidental") and len(self.cancer_concepts) > 1:
            return False
        may_end = fact.concept in self.cancer_concepts or is_kind_of(fact.concept, "short_lived")
        is_live = fact.activity in LIVE or self.has_progressed
        return is_live or not may_end or self.days_since(fact.began) < _CURED_DAYS

    def _other_seats(self, asked: frozenset[Seat]) -> Iterator[tuple[set[Seat], Condition]]:
        for group in sorted({group for group, _ in asked}):
            held = {seat: fact for seat, fact in self._seats.items() if seat[0] == group}
            sure = [fact for fact in held.values() if self._still_stands(fact)]
            if sure and asked.isdisjoint(held):
                yield set(held), sure[0]

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.patient)

    @cached_property
    def stages(self) -> list[Staging]:
        """With the stage group that T, N and M0 imply, where the record gives none."""
        given = list(self.patient.stages)
        latest = {fact.stage.axis: fact for fact in given if fact.stage.present}
        if "stage" in latest or not self.cancers or not {"T", "N", "M"} <= latest.keys():
            return given
        t, n, m = (latest[axis].stage.values[0] for axis in ("T", "N", "M"))
        stages = stages_from_tnm(latest["T"].disease or self.cancers[0].concept, t, n)
        return (
            [replace(latest["T"], stage=Stage("stage", stages)), *given]
            if stages and m == "0"
            else given
        )

    @cached_property
    def staged_diseases(self) -> set[str]:
        return {fact.disease for fact in self.stages if fact.disease}

    @cached_property
    def has_progressed(self) -> bool:
        courses = [fact.stage for fact in self.patient.stages if fact.stage.axis == "course"]
        return any(course.present and _WORSE.intersection(course.values) for course in courses)

    @cached_property
    def origins_by_clause(self) -> dict[int, set[int]]:
        """Where the cancers that a clause names arose, by the clause's start."""
        found: dict[int, set[int]] = {}
        for fact in self.cancers:
            if origins := origins_of(fact.concept):
                found.setdefault(fact.evidence.start, set()).update(origins)
        return found

    @cached_property
    def test_dates(self) -> dict[int, Interval | None]:
        """By where the result begins, as does the condition that it shows or denies."""
        return {fact.start: fact.began for fact in self.patient.markers}

    @cached_property
    def _starts(self) -> dict[type, list[int]]:
        starts = defaultdict(list)
        for fact in self.patient.facts:
            starts[type(fact)].append(fact.start)
        return {sort: sorted(places) for sort, places in starts.items()}

    def next_start(self, fact: Fact, sort: type[Fact]) -> int:
        """Where in the text the next fact of that sort begins."""
        starts = self._starts.get(sort, [])
        at = bisect_left(starts, fact.end)
        return starts[at] if at < len(starts) else len(self.patient.text)

    def days_since(self, when: Interval | None) -> int:
        """At the least; 0 where there is no date."""
        return (self.patient.as_of - when.latest).days if when else 0

    def has_blanket(self, *scopes: Scope) -> bool:
        return not self._blankets.keys().isdisjoint(scopes)

    def blanket(self, scope: Scope, concept: str = "") -> Blanket | None:
        """A statement that there is nothing more of this scope, which covers the concept."""
        stated = self._blankets.get(scope)
        if not stated:
            return None
        for kind, fact in stated.items():
            if kind in lineage(concept):
                return fact
        return stated.get("")

    def _implied_conditions(self) -> Iterator[Condition]:
        """Such as anemia from a low hemoglobin, or coronary disease from a stent."""
        yield from filter(None, (self._finding(v, v.amount) for v in self.latest.values()))
        for treatment, condition in conditions_shown_by().items():
            for fact in self.treatments.under(treatment)[:1]:
                yield _shown_by(fact, condition)

    def _disproved_conditions(self) -> Iterator[Condition]:
        """Such as anemia, which a normal hemoglobin rules out."""
        for value in self.latest.values():
            for extreme in (0.2, 3) if self._finding(value, value.amount) is None else ():
                finding = self._finding(
                    value, value.amount.mapped(float(extreme).__mul__, value.amount.unit)
                )
                if finding and finding.concept in anchor("measured"):
                    yield finding

    def _finding(self, value: Measurement, amount: Amount) -> Condition | None:
        sex, age = self.patient.sex, self.age_years
        name = implied_finding(value.measure, amount, normal=value.normal, sex=sex, age_years=age)
        concept = vocabulary().lookup(name) if name else None
        return _shown_by(value, concept) if concept else None


def once_for_a_fact(read: Callable[[Chart, AnyFact], Result]) -> Callable[[Chart, AnyFact], Result]:
    """Hundreds of leaves ask the same of one fact, and it is slow to hash."""

    @wraps(read)
    def recall(chart: Chart, fact: AnyFact) -> Result:
        key = read, id(fact)
        if key not in chart.remembered:
            chart.remembered[key] = read(chart, fact)
        result: Result = chart.remembered[key]
        return result

    return recall


def _shown_by(fact: Fact, concept: str) -> Condition:
    name = vocabulary().name(concept)
    return Condition(
        evidence=fact.evidence, start=fact.start, end=fact.end, concept=concept, name=name
    )


def _sited_cancers(present: list[Condition]) -> Iterator[Condition]:
    """ "Cervical biopsy: squamous cell carcinoma" is cervical cancer, if no other is named."""
    cancers = [fact for fact in present if is_kind_of(fact.concept, "cancer")]
    if any(origins_of(fact.concept) for fact in cancers):
        return
    lookup = vocabulary().lookup
    for fact in cancers[:5]:
        words = Tokens(fact.evidence.quote).words
        sites = {
            word: site
            for word in words
            if word.isalpha() and (site := lookup(f"{word} cancer")) and origins_of(site)
        }
        if len(set(sites.values())) == 1 and not any(word.startswith("metasta") for word in words):
            word, site = sites.popitem()
            if not is_kind_of(site, "often_secondary"):
                concept = lookup(f"{word} {fact.name}") or site
                yield replace(fact, concept=concept, name=vocabulary().name(concept))
