"""Scores and comparisons of runs, as tables and as rows for a spreadsheet."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import Console

from trialsieve.common.text import counted, printable
from trialsieve.evaluation.comparison import Comparison, Difference, significance_mark
from trialsieve.evaluation.funnel import CANDIDATE_RECALL
from trialsieve.evaluation.measures import RECALL_CUTOFFS, RECALL_LEVELS, at_level
from trialsieve.evaluation.scoring import Evaluation
from trialsieve.evaluation.submission import Fault
from trialsieve.reports.drawing import print_notes, print_table, say
from trialsieve.reports.rows import Row

FIGURE_COLUMNS = ("run", "topic", "measure", "convention", "level", "value")
DIFFERENCE_COLUMNS = (
    *("baseline", "run", "measure", "convention", "level", "baseline_mean", "mean", "delta"),
    *("ci95_low", "ci95_high", "wins", "losses", "ties", "p", "p_holm"),
)

_CURVES = {"Recall": "Recall of the ranking", CANDIDATE_RECALL: "Recall of the candidates"}
_SUMMARY = ("Mean", "Median", "95% interval")
_BY_TOPIC = ("infNDCG", "infAP", "nDCG@10", "P@10", "R-precision", "MRR", "Judged@10")
_FAULTS_SHOWN = 100
_MARKS = (
    "W/L/T: topics won, lost and tied. Paired t-test: * significant at 95%, ** at 98%. "
    "Holm: corrected for the runs compared."
)


def number(value: float | None, form: str = ".4f") -> str:
    """Counts, such as a shortlist's size, need one decimal only."""
    return "-" if value is None else format(value, ".1f" if abs(value) >= 10 else form)


def print_evaluation(console: Console, result: Evaluation, per_topic: bool = False) -> None:
    for track in result.tracks:
        print_evaluation(console, track, per_topic)
        console.line(2)
    say(console, f"{result.run} against {result.judgments}", "bold")
    topics = counted(result.topics, "topic") + (", pooled" if result.tracks else "")
    say(console, f"{topics}; relevance level {result.level} (grade ≥ {result.level})")
    print_measures(console, result)
    if per_topic and not result.tracks:
        names = [name for name in _BY_TOPIC if name in result.measures]
        header = [f"{name}\n{result.measures[name].convention}" for name in names]
        rows = ([t, *(number(values[n]) for n in names)] for t, values in result.per_topic.items())
        print_table(console, "By topic", ["Topic", *header], rows)
    print_notes(console, result.notes)


def print_measures(console: Console, result: Evaluation) -> None:
    on_curves = {
        at_level(c, rel, k) for c in _CURVES for rel in RECALL_LEVELS for k in RECALL_CUTOFFS
    }
    single = [name for name in result.measures if name not in on_curves]
    funnel = [name for name in single if "_" in name]
    rows = [
        (name, meaning.convention, _grades(meaning.level), *_summary(result, name))
        for name, meaning in result.measures.items()
        if name in single and name not in funnel
    ]
    print_table(console, "Ranking", ("Measure", "Convention", "Grade", *_SUMMARY), rows, words=3)
    for curve in _CURVES:
        print_recall(console, result, curve)
    if funnel:
        stages = [(n, str(result.measures[n].topics), *_summary(result, n)) for n in funnel]
        print_table(console, "Funnel (official)", ("Measure", "Topics", *_SUMMARY), stages)


def print_recall(console: Console, result: Evaluation, curve: str = "Recall") -> None:
    meaning = result.measures.get(at_level(curve, RECALL_LEVELS[0], RECALL_CUTOFFS[0]))
    if meaning and meaning.topics:
        header = [f"{_grades(level)}\n{name}" for level in RECALL_LEVELS for name in _SUMMARY]
        rows = (
            [
                str(k),
                *(c for rel in RECALL_LEVELS for c in _summary(result, at_level(curve, rel, k))),
            ]
            for k in RECALL_CUTOFFS
        )
        title = f"{_CURVES[curve]} ({meaning.convention}), by grade"
        print_table(console, title, ["\nDepth", *header], rows)


def print_comparison(console: Console, comparison: Comparison, per_topic: bool = False) -> None:
    baseline = comparison.baseline
    header = ("Run", "Mean", "Change", "95% interval", "W/L/T", "p", "Holm")
    for measure, group in groupby(comparison.differences, lambda difference: difference.measure):
        differences = list(group)
        level = differences[0].level
        title = f"{measure} ({differences[0].convention}{f', grade ≥ {level}' if level else ''})"
        rows = [(baseline.run, number(baseline.mean[measure]), "baseline"), *map(_row, differences)]
        print_table(console, f"{title}, {counted(baseline.topics, 'topic')}", header, rows)
        for difference in differences if per_topic else ():
            changes = sorted(difference.by_topic.items(), key=lambda pair: -pair[1])
            listed = ", ".join(f"{topic} ({change:+.3f})" for topic, change in changes if change)
            print_notes(console, [f"{difference.run}, by topic: {listed or 'no change'}"])
    print_notes(console, [_MARKS, *comparison.notes])


def fault_lines(run: str, faults: Sequence[Fault]) -> Iterator[str]:
    for fault in sorted(faults, key=lambda fault: fault.warning)[:_FAULTS_SHOWN]:
        place = f"{run}, line {fault.line}" if fault.line else run
        yield printable(f"{place}: {'warning: ' if fault.warning else ''}{fault.cause}")
    if len(faults) > _FAULTS_SHOWN:
        yield f"and {len(faults) - _FAULTS_SHOWN:,} more; --format csv lists them all"
    if all(fault.warning for fault in faults):
        yield printable(f"{run}: valid for submission")


def figure_rows(result: Evaluation, kinds: tuple[str, ...] = ("",)) -> Iterator[Row]:
    """For the measures whose names start with one of `kinds`: each topic, then the summaries."""
    for track in result.tracks:
        yield from figure_rows(track, kinds)
    for name, meaning in result.measures.items():
        if not name.startswith(kinds):
            continue
        low, high = result.ci95[name] or (None, None)
        values = (
            [] if result.tracks else [(t, found[name]) for t, found in result.per_topic.items()]
        )
        values += [("mean", result.mean[name]), ("median", result.median[name])]
        for topic, value in [*values, ("ci95_low", low), ("ci95_high", high)]:
            yield result.run, topic, name, meaning.convention, meaning.level, value


def difference_rows(comparison: Comparison) -> Iterator[Row]:
    for d in comparison.differences:
        yield (
            *(comparison.baseline.run, d.run, d.measure, d.convention, d.level, d.baseline_mean),
            *(d.mean, d.delta, *(d.ci95 or (None, None)), d.wins, d.losses, d.ties, d.p, d.p_holm),
        )


def _row(difference: Difference) -> tuple[str, ...]:
    return (
        difference.run,
        number(difference.mean),
        number(difference.delta, "+.4f"),
        _interval(difference.ci95),
        f"{difference.wins}/{difference.losses}/{difference.ties}",
        *(_p_value(p) for p in (difference.p, difference.p_holm)),
    )


def _p_value(p: float | None) -> str:
    shown = "<.001" if p is not None and p < 0.001 else number(p, ".3f")
    return significance_mark(p) + shown


def _summary(result: Evaluation, name: str) -> tuple[str, str, str]:
    return number(result.mean[name]), number(result.median[name]), _interval(result.ci95[name])


def _interval(bounds: tuple[float, float] | None) -> str:
    return ", ".join(number(bound, ".3f") for bound in bounds) if bounds else "-"


def _grades(level: int | None) -> str:
    return f"≥ {level}" if level else "all"
