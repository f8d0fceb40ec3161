"""The second reader as programs use it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from trialsieve.eligibility.results import Assessment, Decider, Verdict
from trialsieve.eligibility.screening import check
from trialsieve.matching.api import DEEP, Index
from trialsieve.matching.filters import Filters
from trialsieve.matching.problems import named_problem
from trialsieve.matching.reader.asking import Asker, Model
from trialsieve.matching.reader.blending import blend
from trialsieve.matching.reader.excerpts import Record
from trialsieve.matching.reader.judging import Reading
from trialsieve.matching.reader.prompts import problems_prompt
from trialsieve.matching.reader.questions import Questioner
from trialsieve.matching.reader.replies import NamedProblems, Reply
from trialsieve.matching.reader.report import Failure, ReaderError, ReaderReport, Usage
from trialsieve.matching.reader.settings import ReaderSettings, Task
from trialsieve.matching.reader.wording import as_data
from trialsieve.matching.results import Matches, Origin, Problem
from trialsieve.matching.settings import Settings
from trialsieve.matching.shortlist import Decision, Policy, choose_shortlist
from trialsieve.patients.model import Patient
from trialsieve.search.terms import terms_of_text
from trialsieve.trials.model import Trial

OnProgress = Callable[[int, int, Usage], None]
"""Told the trials read, the trials to read, and the cost so far, for one patient."""

_FIRST_PROBLEM_WEIGHT = 0.5
"""Ours add up to 1. Each later problem of the model's weighs half as much as the one before."""
_SEARCH_TERM_WEIGHT = 0.03


class SecondReader:
    """Its budget covers all its calls. A failed request is reported and never raises."""

    def __init__(self, settings: ReaderSettings, on_progress: OnProgress = lambda *_: None) -> None:
        self.settings = settings
        self._model = Model(settings)
        self._on_progress = on_progress

    def match(
        self,
        index: Index,
        patient: Patient,
        top: int = 20,
        any_status: bool = False,
        *,
        policy: Policy | None = None,
        filters: Filters | None = None,
        problems: Sequence[str | Problem] = (),
        whole_ranking: bool | None = None,
        settings: Settings | None = None,
    ) -> Matches:
        """`Index.match`, with the shortlist read. `Matches.reader` says what the model did."""
        settings = settings or Settings()

        def search(given: Sequence[str | Problem]) -> Matches:
            return index.match(
                patient,
                max(top, settings.candidates),
                any_status,
                filters=filters or Filters(),
                problems=given,
                whole_ranking=top >= DEEP if whole_ranking is None else whole_ranking,
                settings=settings,
            )

        found = search(problems)
        if patient.deceased or not found.searched:
            return found
        asker, failures = Asker(self._model, patient.text), []
        record = Record(patient, (quote for p in found.problems for quote in p.evidence))
        if Task.PROBLEMS in self.settings.tasks and not problems:
            try:
                found = search(self._name_problems(asker, record))
            except ReaderError as error:
                failures.append(Failure("", error.fault))

        ids, decision = choose_shortlist({m.id: m.score for m in found}, policy or Policy())
        pairs = [(match.trial, match.assessment) for match in found[: len(ids)]]
        readings = self._read(asker, record, pairs)
        ranked = blend(found, dict(zip(ids, readings, strict=True)), self.settings.weight)
        report = self._report(asker, readings, decision, failures)
        return replace(found, matches=tuple(ranked[:top]), reader=report)

    def check(
        self, patient: Patient, trials: Sequence[Trial]
    ) -> tuple[list[Reading], ReaderReport]:
        """`check`, with each trial read. `Reading.assessment` is the result."""
        asker = Asker(self._model, patient.text)
        pairs = [(trial, check(patient, trial)) for trial in trials]
        readings = self._read(asker, Record(patient), pairs)
        return readings, self._report(asker, readings)

    def _name_problems(self, asker: Asker, record: Record) -> list[Problem]:
        prompt = problems_prompt(record, self.settings.context)
        key = asker.key(prompt)
        reply: Reply | None = asker.recall(key, NamedProblems)
        if reply is None:
            asker.remember(key, reply := asker.ask(prompt))
        assert isinstance(reply, NamedProblems)
        weights: dict[str, float] = {}
        for place, name in enumerate(reply.problems):
            weights.setdefault(as_data(name), _FIRST_PROBLEM_WEIGHT / 2**place)
        for name in reply.search_terms:
            weights.setdefault(as_data(name), _SEARCH_TERM_WEIGHT)
        return [
            named_problem(name, weight, Origin.MODEL)
            for name, weight in weights.items()
            if len(terms_of_text(name))
        ]

    def _read(
        self, asker: Asker, record: Record, pairs: Sequence[tuple[Trial, Assessment]]
    ) -> list[Reading]:
        readings = [Reading(trial, assessment) for trial, assessment in pairs]
        Questioner(self.settings, asker, record).fill(
            readings, lambda done: self._on_progress(done, len(readings), asker.usage)
        )
        return readings

    def _report(
        self,
        asker: Asker,
        readings: Sequence[Reading],
        decision: Decision | None = None,
        failures: Sequence[Failure] = (),
    ) -> ReaderReport:
        results = [(reading, reading.assessment) for reading in readings]
        failed = (Failure(r.trial.id, fault) for r in readings for fault in r.faults)
        return ReaderReport(
            model=self.settings.model,
            usage=asker.usage,
            shortlist=tuple(reading.trial.id for reading in readings),
            decision=decision,
            scores={r.trial.id: r.score for r in readings if r.score is not None},
            criteria_decided=sum(
                c.decided_by is Decider.MODEL for _, result in results for c in result.criteria
            ),
            ruled_out=tuple(
                reading.trial.id
                for reading, result in results
                if result.verdict is Verdict.RULED_OUT is not reading.by_rules.verdict
            ),
            disagreements=tuple(found for r in readings for found in r.disagreements),
            failures=tuple(dict.fromkeys((*failures, *failed))),
        )
