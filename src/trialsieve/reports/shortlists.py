"""The reports of `replay` and of `benchmark criteria`."""

from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

from trialsieve.common.errors import require_extra
from trialsieve.matching.reader.report import EXPLANATIONS
from trialsieve.reports.drawing import print_notes, print_table

if TYPE_CHECKING:
    from trialsieve.evaluation.criterion_labels import LabelReport
    from trialsieve.evaluation.replay import Replay

_REPLAY_COLUMNS = (
    *("Threshold", "Mean depth", "Recall", "Fixed"),
    *("Gain", "Error", "From depth", "Selection"),
)


def print_replay(console: Console, replay: "Replay") -> None:
    for policy in dict.fromkeys(point.policy for point in replay.points):
        rows = (
            (
                *(f"{p.threshold:.3g}", f"{p.mean_depth:.1f}"),
                *(f"{p.recall:.3f}", f"{p.fixed_recall:.3f}"),
                *(f"{p.gain:+.3f}", f"{p.gain_error:.3f}"),
                *(f"{p.depth_gain:+.3f}", f"{p.selection_delta:+.3f}"),
            )
            for p in replay.points
            if p.policy is policy
        )
        print_table(console, policy, _REPLAY_COLUMNS, rows, words=0)
    notes = [
        f"Recall of grade ≥ {replay.level} (official), over {replay.topics} topics in "
        f"{replay.folds} folds. The candidates hold {replay.candidate_recall:.3f}.",
        "Gain: over a fixed depth with the same mean, with its standard error. From depth: what "
        f"that fixed depth adds to the {replay.baseline_recall:.3f} of depth "
        f"{replay.baseline_depth}. Selection: over as many candidates in the order of retrieval.",
        f"Best policy: {replay.winner}.",
    ]
    if replay.unscored_topics:
        notes.append(f"{replay.unscored_topics} topics have no scores, so take the fixed depth.")
    print_notes(console, notes)


def save_replay_plot(replay: "Replay", path: Path) -> None:
    require_extra("eval", "matplotlib")
    from matplotlib.figure import Figure

    figure = Figure((10, 4.2), layout="constrained")
    curves, gains = figure.subplots(1, 2, sharex=True)
    fixed = sorted((point.mean_depth, point.fixed_recall) for point in replay.points)
    curves.plot(*zip(*fixed, strict=True), "--", color="grey", label="fixed")
    gains.axhline(0, linestyle="--", color="grey")
    for policy, marker in zip(dict.fromkeys(p.policy for p in replay.points), "os", strict=False):
        points = [point for point in replay.points if point.policy is policy]
        depths = [point.mean_depth for point in points]
        curves.plot(depths, [point.recall for point in points], marker=marker, label=policy)
        errors = [point.gain_error for point in points]
        gains.errorbar(depths, [point.gain for point in points], errors, marker=marker, capsize=3)
    curves.set(title=f"Recall of grade ≥ {replay.level} (official), {replay.topics} topics")
    gains.set(title="Gain over fixed (± standard error)")
    for axes in (curves, gains):
        axes.set(xlabel="Mean depth", xlim=(0, None))
        axes.grid(alpha=0.3)
    curves.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=130)


def print_label_report(console: Console, report: "LabelReport") -> None:
    rows = (
        (
            name,
            f"{found.agreed}/{found.labels} ({found.agreed / found.labels:.1%})",
            f"{found.fails_found}/{found.fails}",
            str(found.false_fails),
        )
        for name, found in report.systems.items()
    )
    header = ("Judged by", "Agreement", "Fails found", "False fails")
    print_table(console, "Against the physicians' labels", header, rows)
    notes = [f"The second reader used {report.usage}."] if report.usage else []
    notes += (f"It failed on {n} labels: {EXPLANATIONS[f]}." for f, n in report.failures.items())
    print_notes(console, notes)
