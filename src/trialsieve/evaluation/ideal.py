"""Ideal candidates: patients written to fit one trial, and where that trial is ranked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path

from msgspec import Struct

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source, text_lines
from trialsieve.common.tables import Table, column_key, read_table
from trialsieve.evaluation.corpus import TrialCorpus
from trialsieve.evaluation.rows import bad_line, one_file
from trialsieve.evaluation.saved import read_json
from trialsieve.evaluation.systems import System
from trialsieve.patients.model import Patient

Ranks = Sequence[int | None]
"""Of each patient's source trial; None where it was not returned."""

_RANK_COLUMNS = (
    "rank",
    "ranking",
    "position",
    "trial_rank",
    "source_rank",
    "source_trial_rank",
    "ground_truth_rank",
    "true_rank",
)
_SUMMARY_ROWS = frozenset(["total", "sum", "mean", "average", "median"])
_NOT_FOUND = frozenset(["", "-", "na", "n/a", "nan", "none", "null", "not found"])


class Case(Struct, frozen=True):
    trial: str
    note: str


class RankSummary(Struct, frozen=True, kw_only=True):
    patients: int
    first: int
    top_2: int
    top_10: int
    not_found: int
    worst: int | None
    """Among those that were found. None if there are none, or it was not published."""


class IdealReport(Struct, frozen=True, kw_only=True):
    summaries: dict[str, RankSummary]
    ranks: dict[str, Ranks]
    trials: list[str] = []
    corpus_size: int | None = None
    notes: list[str]


_PAPER = RankSummary(patients=100, first=92, top_2=95, top_10=100, not_found=0, worst=None)
_PAPER_NOTE = "The paper's patients and corpus are its own, so its row is a guide, not a baseline."


def read_cases(path: Path) -> list[Case]:
    source = one_file(path)
    cases = []
    for number, line in enumerate(text_lines(source), 1):
        if line.strip():
            place = Source.of_bytes(f"{source.name}, line {number}", line.encode())
            cases.append(case := read_json(place, Case))
            if not case.note.strip():
                raise bad_line(source, number, "the note is empty")
    if not cases:
        raise InputError(source.name, "holds no patients")
    return cases


def rank_sources(
    cases: Sequence[Case],
    corpus: TrialCorpus,
    systems: Sequence[System],
    as_of: date | None,
    advance: Callable[[int], None] = lambda _: None,
) -> IdealReport:
    ranks: dict[str, list[int | None]] = {system.name: [] for system in systems}
    for case in cases:
        patient = Patient.from_note(case.note, as_of)
        for system in systems:
            ranked = list(system.search(patient).ranking)
            ranks[system.name].append(
                ranked.index(case.trial) + 1 if case.trial in ranked else None
            )
        advance(1)
    notes = [_PAPER_NOTE]
    if absent := sum(case.trial not in corpus.ids for case in cases):
        notes.append(f"The corpus lacks {absent} of the source trials; they count as not found.")
    return IdealReport(
        summaries=_summaries(ranks),
        ranks=dict(ranks),
        trials=[case.trial for case in cases],
        corpus_size=len(corpus.ids),
        notes=notes,
    )


def summarise_table(path: Path, column: str | None = None) -> IdealReport:
    """Ranks that another system found: a row for each patient."""
    wanted = [column] if column else _RANK_COLUMNS
    table = read_table(one_file(path), wanted)
    named = [key for key in map(column_key, wanted) if key in table.columns]
    if len(named) > 1:
        raise InputError(table.name, f"has ranks in {' and '.join(named)}: choose with --column")
    ranks = {path.name: list(_ranks(table, named[0]))}
    if not ranks[path.name]:
        raise InputError(table.name, "holds no ranks")
    return IdealReport(summaries=_summaries(ranks), ranks=dict(ranks), notes=[_PAPER_NOTE])


def _ranks(table: Table, column: str) -> Iterator[int | None]:
    for row in table.rows():
        if column_key(row[0]) in _SUMMARY_ROWS:
            continue
        rank = row.number(column)
        if row.overflows:
            raise InputError(row.place, "has more cells than the header")
        if rank is not None and rank >= 1 and rank.is_integer():
            yield int(rank)
        elif row[column].lower() in _NOT_FOUND:
            yield None
        else:
            raise InputError(row.place, "a rank is a whole number from 1, or empty if not found")


def _summaries(ranks: Mapping[str, Ranks]) -> dict[str, RankSummary]:
    return {name: _summary(own) for name, own in ranks.items()} | {"TrialMatchAI's paper": _PAPER}


def _summary(ranks: Ranks) -> RankSummary:
    found = [rank for rank in ranks if rank]
    return RankSummary(
        patients=len(ranks),
        first=found.count(1),
        top_2=sum(rank <= 2 for rank in found),
        top_10=sum(rank <= 10 for rank in found),
        not_found=len(ranks) - len(found),
        worst=max(found, default=None),
    )
