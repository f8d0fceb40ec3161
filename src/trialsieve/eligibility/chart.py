"""A patient's facts, indexed for the questions that rules ask."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Generic, TypeVar

from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.comparing import implied_finding
from trialsieve.clinical.staging import Stage
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.eligibility.kinship import (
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
        present = [fact for fact in own if not fact.context.negated]
        self.conditions = Shelf([*present, *_sited_cancers(present)])
        self.denied = Shelf([*(f for f in own if f.context.negated), *self._disproved_conditions()])
        self.family = Shelf(fact for fact in patient.conditions if fact.context.other_person)
        given = (Use.CURRENT, Use.PRIOR, Use.PLANNED)
        self.treatments = Shelf(fact for fact in patient.treatments if fact.use in given)
        self.withheld = Shelf(f for f in patient.treatments if f.use in (Use.NEVER, Use.NOT_NOW))
        self.implied = Shelf(self._implied_conditions())
        self.diagnoses = [fact for fact in self.conditions.facts if not fact.context.uncertain]
        self.allergic_conditions = [f for f in self.diagnoses if "allergy" in f.name.lower()]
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
        sex, age = self.patient.sex, self.patient.age_years
        name = implied_finding(value.measure, amount, normal=value.normal, sex=sex, age_years=age)
        concept = vocabulary().lookup(name) if name else None
        return _shown_by(value, concept) if concept else None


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
