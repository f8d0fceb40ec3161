"""What a benchmark measures: ways of answering a topic."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from trialsieve.common.errors import TrialsieveError
from trialsieve.evaluation.corpus import TrialCorpus
from trialsieve.evaluation.runs import RUN_DEPTH, Answer
from trialsieve.matching.filters import Filters
from trialsieve.matching.ranker import LOCAL_FILE
from trialsieve.matching.reader.api import SecondReader
from trialsieve.matching.reader.report import EXPLANATIONS, SERVER_FAULTS, Fault, ReaderReport
from trialsieve.matching.settings import Settings, Stage
from trialsieve.matching.shortlist import Policy, choose_shortlist
from trialsieve.patients.model import Patient
from trialsieve.search.terms import terms_of_text


@dataclass(frozen=True)
class System:
    name: str
    """Of its result folder."""
    settings: Mapping[str, str]
    """All that changes its answers. They are recorded, and other settings start a new run."""
    search: Callable[[Patient], Answer]
    own_ranker: bool = False
    """It ranks with a model that the user trained, on judgments that are not known here."""


def matcher(
    corpus: TrialCorpus,
    settings: Settings,
    policy: Policy | None = None,
    reader: SecondReader | None = None,
) -> System:
    """The same `match` that users call. Test collections judge closed trials too."""
    filters, policy = Filters(ids=corpus.pool), policy or Policy()
    match = partial(reader.match, corpus.index, policy=policy) if reader else corpus.index.match

    def search(patient: Patient) -> Answer:
        matches = match(
            patient,
            RUN_DEPTH,
            any_status=True,
            filters=filters,
            whole_ranking=True,
            settings=settings,
        )
        candidates: dict[str, float | None] = {str(t): s for t, s in matches.candidates.items()}
        ranking = {found.id: found.score for found in matches}
        if read := matches.reader:
            _stop_if_unread(read)
            shortlist, decision = list(read.shortlist), read.decision
        else:
            shortlist, decision = choose_shortlist(ranking, policy)
        return Answer(ranking, candidates, shortlist, decision=decision, reader=read)

    off = sorted(settings.off)
    recorded = {"stages off": ", ".join(off) or "none", "candidates": str(settings.candidates)}
    recorded["shortlist"] = str(policy)
    if reader:
        recorded["second reader"] = str(reader.settings)
    name = "-no-".join(["trialsieve-llm" if reader else "trialsieve", *off])
    folder = corpus.index.store.folder
    own_ranker = bool(settings.ranker or (folder and (folder / LOCAL_FILE).exists()))
    return System(name, recorded, search, own_ranker)


def _stop_if_unread(report: ReaderReport) -> None:
    """A topic that is saved is never done again, so one that was cut short must not be saved."""
    faults = {failure.fault for failure in report.failures}
    answered = report.usage.tokens or report.usage.cached_replies
    if Fault.OVER_BUDGET in faults or Fault.GAVE_UP in faults or (faults and not answered):
        causes = faults & {*SERVER_FAULTS, Fault.OVER_BUDGET} or faults
        raise TrialsieveError(
            f"{'; '.join(EXPLANATIONS[fault] for fault in sorted(causes))}. "
            "Run it again to go on from here"
        )


def ablations(settings: Settings) -> list[Settings]:
    """Each with one more stage off."""
    on = (stage for stage in Stage if stage not in settings.off)
    return [replace(settings, off=settings.off | {stage}) for stage in on]


def bm25(corpus: TrialCorpus) -> System:
    """The whole note as a bag of words, with no clinical knowledge."""
    trials = corpus.index.store.collection
    allowed = trials.has_id(corpus.ids)

    def search(patient: Patient) -> Answer:
        terms, counts = np.unique(terms_of_text(patient.text), return_counts=True)
        scores = trials.score(terms, counts * trials.idf(terms))
        best = trials.best(scores, allowed & (scores > 0), RUN_DEPTH)
        return Answer({trials.ids[number].decode(): float(scores[number]) for number in best})

    return System("bm25", {"query": "the whole note"}, search)
