"""A track's topics, answered by each system and scored against the baseline's answers."""

import platform
import statistics
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from trialsieve.common.errors import InputError, require_extra
from trialsieve.evaluation.comparison import Comparison, compare
from trialsieve.evaluation.conventions import Convention
from trialsieve.evaluation.downloads import checksum
from trialsieve.evaluation.judgments import Judgments, read_judgments
from trialsieve.evaluation.results_folder import Recipe, answer_topics
from trialsieve.evaluation.runs import Answer, Run
from trialsieve.evaluation.systems import System
from trialsieve.evaluation.topics import match_topics
from trialsieve.evaluation.tracks import Track
from trialsieve.patients.model import Patient
from trialsieve.patients.reading import read_patients

_CORPUS_SIZE_TOLERANCE = 0.01
"""Copies of a corpus differ by a few records that are broken or doubled."""


class Searched(Protocol):
    """What a benchmark records of a corpus, be it of trials or of articles."""

    @property
    def ids(self) -> Collection[str]: ...
    @property
    def checksums(self) -> Mapping[str, str]: ...


class Coverage(Struct, frozen=True):
    """The share of the judgments whose document is in the corpus."""

    judged: float
    relevant: float | None


class Report(Struct, frozen=True, kw_only=True):
    format: int = 1
    title: str
    folder: str
    """Where the first system's run and this report are."""
    recipe: Recipe
    coverage: Coverage
    held_out: bool | None
    """Whether the ranker never saw these judgments; None for a ranker that the user trained."""
    median_seconds: float
    comparison: Comparison
    notes: list[str]


@dataclass(frozen=True)
class Benchmark:
    track: Track
    topics_file: Path
    judgments_file: Path
    field: str = "description"
    """Which wording of a topic to read, where it has several."""

    @cached_property
    def judgments(self) -> Judgments:
        return read_judgments(self.judgments_file)

    @cached_property
    def patients(self) -> dict[str, Patient]:
        """The judged topics, under the judgments' names for them."""
        read = read_patients(self.topics_file, as_of=self.track.corpus.date, field=self.field)
        # SIGIR's copy of the CDS cases calls topic 7 of 2015 "20157".
        year = self.track.name.removeprefix("cds-") if self.track.articles else ""
        by_id = {patient.id.removeprefix(year): patient for patient in read}
        if not (names := match_topics(self.judgments.grades, by_id)):
            raise InputError(
                str(self.topics_file), f"has no topic that {self.judgments.name} judges"
            )
        return {topic: by_id[name] for topic, name in names.items()}

    def run(
        self,
        corpus: Searched,
        baseline: System,
        systems: Sequence[System],
        folder: Path,
        *,
        convention: Convention | None = None,
        tell: Callable[[str], None] = lambda _: None,
        advance: Callable[[int], None] = lambda _: None,
    ) -> Report:
        """Each system's results go in a folder of its own, under `folder`."""
        require_extra("eval", "ir_measures", "scipy")
        base, *runs = (
            self._answer(system, corpus, folder, tell, advance) for system in (baseline, *systems)
        )
        recipe = self._recipe(systems[0], corpus)
        usual = (
            Convention.OFFICIAL
            if recipe.whole_corpus or self.track.articles
            else Convention.CONDENSED
        )
        coverage = self._coverage(corpus)
        held_out = None if systems[0].own_ranker else not self.track.trained_on
        return Report(
            title=self.track.title,
            folder=str(folder / systems[0].name),
            recipe=recipe,
            coverage=coverage,
            held_out=held_out,
            median_seconds=statistics.median(a.seconds or 0 for a in runs[0].answers.values()),
            comparison=compare(base, runs, self.judgments, convention or usual, self.track.level),
            notes=list(_cautions(self.track, held_out, recipe, coverage)),
        )

    def _answer(
        self,
        system: System,
        corpus: Searched,
        folder: Path,
        tell: Callable[[str], None],
        advance: Callable[[int], None],
    ) -> Run:
        def search(patient: Patient) -> Answer:
            answer = system.search(patient)
            advance(1)
            return answer

        searches = {topic: partial(search, patient) for topic, patient in self.patients.items()}
        return answer_topics(folder / system.name, self._recipe(system, corpus), searches, tell)

    def _recipe(self, system: System, corpus: Searched) -> Recipe:
        size, whole = len(corpus.ids), self.track.corpus
        return Recipe(
            track=self.track.name,
            corpus_size=size,
            whole_corpus=abs(size / whole.size - 1) < _CORPUS_SIZE_TOLERANCE,
            settings={**system.settings, "topic field": self.field, "as of": str(whole.date)},
            versions=_versions(),
            checksums={
                f"topics: {self.topics_file.name}": checksum(self.topics_file),
                f"judgments: {self.judgments_file.name}": checksum(self.judgments_file),
                **corpus.checksums,
                "program": _program_checksum(),
            },
        )

    def _coverage(self, corpus: Searched) -> Coverage:
        pairs = [pair for grades in self.judgments.grades.values() for pair in grades.items()]
        relevant = [name in corpus.ids for name, grade in pairs if grade >= self.track.level]
        judged = statistics.fmean(name in corpus.ids for name, _ in pairs)
        return Coverage(judged, statistics.fmean(relevant) if relevant else None)


def _cautions(
    track: Track, held_out: bool | None, recipe: Recipe, coverage: Coverage
) -> Iterator[str]:
    if held_out is None:
        yield "The index has its own ranker. If it learnt from this track, this is not held out."
    elif track.articles and not held_out:
        yield "NOT HELD OUT: the defaults were chosen on these cases, with judgments of trials."
    elif not held_out:
        yield (
            "NOT HELD OUT: the shipped ranker was trained on this track's judgments, so its "
            "figures here are too high. docs/ranking.md has the cross-validated ones."
        )
    if not recipe.whole_corpus:
        yield (
            "This is not the track's whole corpus, so the figures cannot be compared with "
            "published ones. Compare them with the baseline's."
        )
    if coverage.judged < 1:
        yield (
            "The corpus lacks some judged documents. They still count in recall and in the "
            "ideal ranking, and if those that are present were chosen by grade, any figure "
            "can mislead."
        )


def _versions() -> dict[str, str]:
    packages = ("trialsieve", "numpy", "ir_measures", "scipy")
    return {name: version(name) for name in packages} | {"python": platform.python_version()}


@cache
def _program_checksum() -> str:
    """Code, tables and models can all change while the version number stays."""
    return checksum(Path(__file__).parents[1])
