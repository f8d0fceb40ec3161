"""TrialMatchAI's published tables, worked out again from the results that it deposited."""

import stat
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath

from msgspec import Struct, structs

from trialsieve.common.errors import InputError, TrialsieveError
from trialsieve.common.files import Source, find_sources
from trialsieve.common.knowledge import load_table
from trialsieve.evaluation import trialmatchai
from trialsieve.evaluation.conventions import Convention
from trialsieve.evaluation.downloads import Downloader, PublicFile, checksum
from trialsieve.evaluation.funnel import recall
from trialsieve.evaluation.judgments import ELIGIBLE, Judgments, read_judgments, relevant_in
from trialsieve.evaluation.measures import (
    RECALL_CUTOFFS,
    RECALL_LEVELS,
    Figure,
    at_level,
    ranking_figures,
)
from trialsieve.evaluation.runs import RUN_DEPTH, Answer, Run
from trialsieve.evaluation.saved import read_json
from trialsieve.evaluation.scoring import Evaluation, evaluate, pool, summarise
from trialsieve.evaluation.topics import match_topics
from trialsieve.evaluation.tracks import find_track
from trialsieve.evaluation.trialmatchai import Files

ARCHIVE = PublicFile(
    "https://zenodo.org/records/15045515/files/matching_results.zip?download=1",
    "sha256:dbfd11f19ffbfd78acfeaeee634c3e7e7ca8cb4d72b526ff8d191f9e880312c8",
)
BOTH_YEARS = "all"

_YEAR_FOLDERS = {"2021": "TREC21", "2022": "TREC22"}
_TOLERANCE = 0.00005 + 1e-12
"""The published figures are rounded to four decimals."""


class Check(Struct, frozen=True):
    track: str
    measure: str
    statistic: str
    """`mean`, `median`, `count`, `share`, or the topic of a saved value."""
    expected: float | None
    """None for a value that the archive should have saved, and did not."""
    recomputed: float
    agrees: bool


class Reproduction(Struct, frozen=True, kw_only=True):
    format: int = 1
    agrees: bool
    sha256: dict[str, str]
    published: list[Check]
    saved_values: int
    """How many of the archive's own per-topic values and averages were compared."""
    saved_disagreements: list[Check]
    paper: dict[str, Evaluation]
    """By year, and for both together."""
    other_conventions: dict[Convention, dict[str, Evaluation]]
    notes: list[str]


class _Published(Struct):
    track: str
    measure: str
    statistic: str
    value: float


def reproduce(
    downloader: Downloader,
    archive: Path | None = None,
    qrels_folder: Path | None = None,
    pins: Mapping[str, str] | None = None,
) -> Reproduction:
    """`pins` replaces the SHA-256 of some of the three files, by their names."""
    pins = pins or {}
    paths = _verified_files(downloader, archive, qrels_folder, pins)
    archive = paths[ARCHIVE.name]
    _refuse_unsafe_members(archive)
    folders = trialmatchai.by_folder(find_sources([archive]))
    years = [
        _Year(year, read_judgments(paths[find_track(year).judgments.name]), folders, archive)
        for year in _YEAR_FOLDERS
    ]
    paper = _with_both({year.name: year.paper for year in years})
    published = list(_against_published(paper, [year.judgments for year in years]))
    saved = [check for year in years for check in year.against_saved()]
    notes = [note for year in years for note in year.paper.notes]
    if pins:
        notes.append(f"Not the published files: other checksums were given for {', '.join(pins)}.")
    return Reproduction(
        agrees=all(check.agrees for check in (*published, *saved)),
        sha256={name: checksum(path) for name, path in paths.items()},
        published=published,
        saved_values=len(saved),
        saved_disagreements=[check for check in saved if not check.agrees],
        paper=paper,
        other_conventions={
            convention: _with_both(
                {y.name: evaluate(y.run, y.judgments, convention, ELIGIBLE) for y in years}
            )
            for convention in (Convention.OFFICIAL, Convention.CONDENSED)
        },
        notes=notes,
    )


class _Year:
    """One year's part of the archive."""

    def __init__(
        self, name: str, judgments: Judgments, folders: Mapping[PurePosixPath, Files], archive: Path
    ) -> None:
        self.name = name
        self.judgments = judgments
        folder = _YEAR_FOLDERS[name]
        self.own_files = next((files for at, files in folders.items() if at.name == folder), {})
        found = {at.name: files for at, files in folders.items() if at.parent.name == folder}
        self.topics = {t: found[name] for t, name in match_topics(judgments.grades, found).items()}
        if not self.topics:
            raise InputError(str(archive), f"has no folders like {folder}/trec-{name}1")
        answers = {topic: trialmatchai.read_answer(files) for topic, files in self.topics.items()}
        self.run = Run(folder, answers, whole_corpus=False)
        rankings = {topic: answers.get(topic, Answer()).ranking for topic in judgments.grades}
        figures = ranking_figures(rankings, judgments.grades, Convention.PAPER, ELIGIBLE)
        self.ranking = [figure for figure in figures if figure.convention is Convention.PAPER]
        self.paper = summarise(
            [*self.ranking, *self._recall_figures()],
            folder,
            judgments.name,
            Convention.PAPER,
            ELIGIBLE,
            list(self._gaps()),
        )

    def against_saved(self) -> Iterator[Check]:
        averages = self.own_files.get("average_metrics.json")
        yield from self._checks(averages, "mean", self.paper.mean)
        for topic, files in self.topics.items():
            saved = files.get("evaluation_metrics.json")
            yield from self._checks(saved, f"topic {topic}", self.paper.per_topic[topic])

    def _checks(
        self, source: Source | None, statistic: str, ours: Mapping[str, float | None]
    ) -> Iterator[Check]:
        saved = read_json(source, dict[str, object]) if source else {}
        for figure in self.ranking:
            value = saved.get(figure.name.lower())
            expected = value if isinstance(value, int | float) else None
            yield _check(self.name, figure.name, statistic, expected, ours[figure.name])

    def _recall_figures(self) -> Iterator[Figure]:
        """The paper's recall is that of the candidates, with unjudged trials left in."""
        lists = {k: {t: self._candidates(t, k) for t in self.topics} for k in RECALL_CUTOFFS}
        for level in RECALL_LEVELS:
            relevant = {
                t: relevant_in(grades, level) for t, grades in self.judgments.grades.items()
            }
            for k, found in lists.items():
                values = {t: recall(found.get(t, ()), wanted) for t, wanted in relevant.items()}
                yield Figure(at_level("Recall", level, k), Convention.PAPER, level, values)

    def _candidates(self, topic: str, depth: int) -> list[str]:
        saved = trialmatchai.candidates_at(self.topics[topic], depth)
        return list(self.run.answers[topic].candidates or ())[:depth] if saved is None else saved

    def _gaps(self) -> Iterator[str]:
        for topic in self.judgments.grades:
            answer = self.run.answers.get(topic, Answer())
            stages = {"ranking": answer.ranking, "candidates": answer.candidates}
            if lacking := " and no ".join(name for name, stage in stages.items() if not stage):
                yield f"{self.name}, topic {topic}: the archive has no {lacking}; scored 0."


def _verified_files(
    downloader: Downloader, archive: Path | None, qrels_folder: Path | None, pins: Mapping[str, str]
) -> dict[str, Path]:
    judgments = [find_track(year).judgments for year in _YEAR_FOLDERS]
    local = {file: qrels_folder / file.name if qrels_folder else None for file in judgments}
    local[ARCHIVE] = archive
    names = [file.name for file in local]
    if not set(pins) <= set(names):
        raise TrialsieveError(f"a checksum can be given only for {', '.join(names)}")
    paths = {}
    for file, path in local.items():
        if file.name in pins:
            file = structs.replace(file, pin=f"sha256:{pins[file.name].lower()}")
        paths[file.name] = file.verify(path) if path else downloader.fetch(file)
    return paths


def _refuse_unsafe_members(archive: Path) -> None:
    """Nothing is unpacked here, but an archive that tries to reach outside is not to be trusted."""
    if archive.suffix.lower() != ".zip" or not zipfile.is_zipfile(archive):
        raise InputError(str(archive), "is not a .zip archive")
    with zipfile.ZipFile(archive) as opened:
        for member in opened.infolist():
            path = PureWindowsPath(member.filename)  # It knows both kinds of slash, and drives.
            if path.anchor or ".." in path.parts or stat.S_ISLNK(member.external_attr >> 16):
                raise InputError(str(archive), f"has an unsafe member: {member.filename}")


def _with_both(years: dict[str, Evaluation]) -> dict[str, Evaluation]:
    return years | {BOTH_YEARS: structs.replace(pool(list(years.values())), tracks=[])}


def _against_published(paper: Mapping[str, Evaluation], judged: list[Judgments]) -> Iterator[Check]:
    first, second = (judgments.documents for judgments in judged)
    trials = dict(zip(paper, (first, second, first | second), strict=True))
    for row in load_table(Path(__file__).parent / "data" / "paper_figures.tsv", _Published):
        ours: Mapping[str, Mapping[str, float | None]] = {
            "mean": paper[row.track].mean,
            "median": paper[row.track].median,
            "count": {
                "topics": paper[row.track].topics,
                "judged trials": len(trials[row.track]),
                "trials judged in both years": len(first & second),
            },
            "share": {row.measure: min(1, RUN_DEPTH / len(trials[row.track]))},
        }
        recomputed = ours[row.statistic][row.measure]
        yield _check(row.track, row.measure, row.statistic, row.value, recomputed)


def _check(
    track: str, measure: str, statistic: str, expected: float | None, ours: float | None
) -> Check:
    recomputed = ours or 0.0
    agrees = expected is not None and abs(expected - recomputed) <= _TOLERANCE
    return Check(track, measure, statistic, expected, recomputed, agrees)
