"""A patient's facts, indexed for the questions that rules ask."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Generic, TypeVar

from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.comparing import implied_finding
from trialsieve.clinical.staging import Stage
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.eligibility.kinship import anchor, is_kind_of, lineage, seats_of, stages_from_tnm
from trialsieve.eligibility.wording import Wording
from trialsieve.patients.facts import (
    Blanket,
    Condition,
    Measurement,
    Scope,
    Staging,
    Treatment,
    Use,
)
from trialsieve.patients.model import Patient

_WORSE = frozenset({"progressive", "relapsed", "refractory"})
Coded = TypeVar("Coded", Condition, Treatment)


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

        self._named = frozenset(self.exactly)

    def under(self, concept: str) -> list[Coded]:
        return self.kinds.get(concept, [])

    def over(self, concept: str) -> list[Coded]:
        wider = self._named & lineage(concept)
        return [fact for kind in sorted(wider) for fact in self.exactly[kind]]

    def touches(self, concept: str) -> bool:
        return concept in self.kinds or not self._named.isdisjoint(lineage(concept))


class Chart:
    def __init__(self, patient: Patient) -> None:
        self.patient = patient
        own = [
            fact
            for fact in patient.conditions
            if not fact.context.other_person and not fact.context.hypothetical
        ]
        self.latest: dict[str, Measurement] = {}
        for value in patient.measurements:
            if not value.earlier or value.measure not in self.latest:
                self.latest[value.measure] = value
        self.conditions = Shelf(fact for fact in own if not fact.context.negated)
        self.implied = Shelf(self._implied_conditions())
        self.denied = Shelf([*(f for f in own if f.context.negated), *self._disproved_conditions()])
        self.family = Shelf(fact for fact in patient.conditions if fact.context.other_person)
        given = (Use.CURRENT, Use.PRIOR, Use.PLANNED)
        self.treatments = Shelf(fact for fact in patient.treatments if fact.use in given)
        self.withheld = Shelf(f for f in patient.treatments if f.use in (Use.NEVER, Use.NOT_NOW))
        self.diagnoses = [fact for fact in self.conditions.facts if not fact.context.uncertain]
        self.cancers = [fact for fact in self.diagnoses if is_kind_of(fact.concept, "cancer")]
        self.cancer_therapies = [
            fact
            for fact in self.treatments.facts
            if self.cancers
            and fact.use is not Use.PLANNED
            and is_kind_of(fact.concept, "cancer_therapy")
        ]
        self.spoken_kinds = {*self.conditions.kinds, *self.implied.kinds}
        self.spoken_concepts = frozenset({*self.conditions.exactly, *self.denied.exactly})
        self.seats: dict[str, dict[int, Condition]] = defaultdict(dict)
        for fact in self.conditions.facts:
            for group, seat in seats_of(fact.concept):
                self.seats[group].setdefault(seat, fact)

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
    def has_progressed(self) -> bool:
        courses = [fact.stage for fact in self.patient.stages if fact.stage.axis == "course"]
        return any(course.present and _WORSE.intersection(course.values) for course in courses)

    def has_blanket(self, scope_ending: str) -> bool:
        return any(fact.scope.endswith(scope_ending) for fact in self.patient.blankets)

    def blanket(self, scope: Scope, concept: str = "") -> Blanket | None:
        """A statement that there is nothing more of this scope, which covers the concept."""
        if not self.patient.blankets:
            return None
        covering = (
            fact
            for fact in self.patient.blankets
            if fact.scope is scope and (not fact.concept or fact.concept in lineage(concept))
        )
        return max(covering, key=lambda fact: bool(fact.concept), default=None)

    def _implied_conditions(self) -> Iterator[Condition]:
        """Such as anemia, from a low hemoglobin."""
        return filter(None, (self._finding(value, value.amount) for value in self.latest.values()))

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
        sex, age = self.patient.sex, self.patient.age_years
        name = implied_finding(value.measure, amount, normal=value.normal, sex=sex, age_years=age)
        concept = vocabulary().lookup(name) if name else None
        if not name or not concept:
            return None
        return Condition(
            evidence=value.evidence,
            start=value.start,
            end=value.end,
            concept=concept,
            name=name,
            kind=Kind.FINDING,
        )
