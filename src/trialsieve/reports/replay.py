"""What each shortlist policy would have kept, as tables."""

from rich.console import Console

from trialsieve.common.text import counted
from trialsieve.evaluation.replay import Replay
from trialsieve.reports.drawing import print_notes, print_table

_COLUMNS = (
    *("Threshold", "Mean depth", "Recall", "Fixed"),
    *("Gain", "Error", "From depth", "Selection"),
)


def print_replay(console: Console, replay: Replay) -> None:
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
        print_table(console, policy, _COLUMNS, rows, words=0)
    notes = [
        f"Recall of grade ≥ {replay.level} (official), over {counted(replay.topics, 'topic')} in "
        f"{counted(replay.folds, 'fold')}. The candidates hold {replay.candidate_recall:.3f}.",
        "Gain: over a fixed depth with the same mean, with its standard error. From depth: what "
        f"that fixed depth adds to the {replay.baseline_recall:.3f} of depth "
        f"{replay.baseline_depth}. Selection: over as many candidates in the order of retrieval.",
        f"Best policy: {replay.winner}.",
    ]
    if replay.unscored_topics:
        notes.append(f"{replay.unscored_topics} topics have no scores, so take the fixed depth.")
    print_notes(console, notes)
