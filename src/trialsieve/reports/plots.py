"""Pictures of a comparison and of a replay."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from trialsieve.common.errors import require_extra
from trialsieve.evaluation.comparison import Comparison
from trialsieve.evaluation.measures import RECALL_CUTOFFS, RECALL_LEVELS, at_level
from trialsieve.evaluation.scoring import Evaluation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from trialsieve.evaluation.replay import Replay

_DPI = 130
_LONGEST_LABEL = 36
_MARKERS = "osD^vP*X"
_GOLDEN_RATIO = 0.618
"""Its multiples spread points evenly, and the same way every time."""


def save_plots(comparison: Comparison, folder: Path) -> list[Path]:
    """Recall against depth, and the spread over topics."""
    require_extra("eval", "matplotlib")
    from matplotlib import rc_context

    runs = [comparison.baseline, *comparison.runs]
    measures = list(dict.fromkeys(difference.measure for difference in comparison.differences))
    folder.mkdir(parents=True, exist_ok=True)
    # A run's name is not a formula, even with dollar signs in it.
    with rc_context({"text.parse_math": False}):
        figures = {
            folder / "recall-by-depth.png": _recall_by_depth(runs),
            folder / "spread-by-topic.png": _spread_by_topic(runs, measures),
        }
        for path, figure in figures.items():
            figure.savefig(path, dpi=_DPI)
    return list(figures)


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
    figure.savefig(path, dpi=_DPI)


def _recall_by_depth(runs: Sequence[Evaluation]) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure((10, 4 + 0.2 * len(runs)), layout="constrained")
    for axes, level in zip(figure.subplots(1, 2, sharey=True), RECALL_LEVELS, strict=True):
        for place, run in enumerate(runs):
            means = [run.mean[at_level("Recall", level, k)] for k in RECALL_CUTOFFS]
            marker = _MARKERS[place % len(_MARKERS)]
            axes.plot(RECALL_CUTOFFS, means, "-" if place else "--", marker=marker, markersize=4)
        axes.set(
            title=f"Grade ≥ {level} (official)", xlabel="Depth", ylim=(0, 1.02), xlim=(0, None)
        )
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel(f"Mean recall over {runs[0].topics} topics")
    figure.legend(figure.axes[0].lines, _labels(runs), loc="outside lower center", frameon=False)
    return figure


def _spread_by_topic(runs: Sequence[Evaluation], measures: Sequence[str]) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure((9, len(measures) * (0.7 + 0.45 * len(runs)) + 0.3), layout="constrained")
    panels = figure.subplots(len(measures), squeeze=False)[:, 0]
    for axes, measure in zip(panels, measures, strict=True):
        values = [list(run.values(measure).values()) for run in runs]
        axes.boxplot(
            values,
            orientation="horizontal",
            tick_labels=_labels(runs),
            widths=0.65,
            showfliers=False,
            showmeans=True,
            medianprops={"color": "black", "linewidth": 2},
            meanprops={"marker": "D", "markerfacecolor": "white", "markeredgecolor": "black"},
        )
        for row, topics in enumerate(values, 1):
            rows = [row + (at * _GOLDEN_RATIO % 1 - 0.5) / 2 for at in range(len(topics))]
            axes.scatter(topics, rows, s=12, alpha=0.55, linewidths=0)
        axes.update_datalim([(0, 1), (1, 1)])
        axes.autoscale_view(scaley=False)
        axes.invert_yaxis()
        axes.set_title(f"{measure} ({runs[0].measures[measure].convention})", loc="left")
    figure.supxlabel("A dot is a topic, the bar is the median, the diamond is the mean", size=9)
    return figure


def _labels(runs: Sequence[Evaluation]) -> list[str]:
    names = [r.run if len(r.run) <= _LONGEST_LABEL else f"…{r.run[-_LONGEST_LABEL:]}" for r in runs]
    return [f"{names[0]} (baseline)", *names[1:]]
