"""What the shortlist keeps and what reading it costs: `python -m benchmarks.shortlist [PART...]`.

It reads the cross-validated run on the 2021 pool that `python -m benchmarks.ranking` saves.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import requests

from benchmarks.data import CACHE
from tests.reader.mock import judgement, running
from training.judged import judged_store, judgments_file, load_topics
from trialsieve import Index
from trialsieve.evaluation.judgments import ELIGIBLE, RELEVANT, read_judgments
from trialsieve.evaluation.reading import read_run
from trialsieve.evaluation.replay import read_topics, replay
from trialsieve.matching.reader.api import SecondReader
from trialsieve.matching.reader.report import Usage
from trialsieve.matching.reader.settings import ReaderSettings
from trialsieve.matching.reader.wording import estimated_tokens
from trialsieve.matching.shortlist import Policy, choose_shortlist

DEPTHS = (50, 200)
EVERY_NTH_TOPIC = 3
WAYS = {
    "default": {},
    "every criterion": {"all_criteria": True},
    "every criterion, a request for each trial": {"all_criteria": True, "batch": 1},
}
REPLY = judgement("unknown", [1], reason="The record does not say whether this is so.")


def recall(options: argparse.Namespace) -> None:
    judgments = read_judgments(judgments_file("2021"))
    for level in (ELIGIBLE, RELEVANT):
        topics = read_topics(options.run, judgments, level)
        result = replay(str(options.run), topics, level, DEPTHS, Policy())
        print(f"\nGrade >= {level}: the candidates hold {result.candidate_recall:.3f}")
        print("| Policy | Threshold | Mean depth | Recall | Kept | Gain | Selection delta |")
        for p in result.points:
            print(
                f"| `{p.policy}` | {p.threshold:.2g} | {p.mean_depth:.0f} | {p.recall:.3f} |",
                f"{p.recall / result.candidate_recall:.1%} | {p.gain:+.3f} ± {p.gain_error:.3f} |",
                f"{p.selection_delta:+.3f} |",
            )


def tokens(options: argparse.Namespace) -> None:
    """Real prompts go to a stand-in server, which gives every criterion the same short reply."""

    def count(text: str) -> int:
        if not options.llama_server:
            return estimated_tokens(text)
        reply = requests.post(
            f"{options.llama_server}/tokenize", json={"content": text}, timeout=60
        )
        return len(reply.json()["tokens"])

    def completion(request: dict) -> dict:
        reply = answer(request)
        sent = "\n".join(message["content"] for message in request["messages"])
        said = reply["choices"][0]["message"]["content"]
        return reply | {"usage": {"prompt_tokens": count(sent), "completion_tokens": count(said)}}

    index, answers = Index(judged_store("whole")), read_run(options.run).answers
    patients = [topic.patient for topic in load_topics() if topic.track == "2021"]
    used: dict[tuple[str, str], Usage] = defaultdict(Usage)
    trials: Counter[str] = Counter()
    with running() as server:
        answer, server.completion, server.judge = server.completion, completion, lambda *_: REPLY
        for patient in patients[::EVERY_NTH_TOPIC]:
            ids, _ = choose_shortlist(answers[patient.id].ranking, Policy())
            whole = list(map(index.trial, ids))
            groups = {"all": whole, "with criteria": [t for t in whole if t.criteria]}
            for group, shortlist in groups.items():
                trials[group] += len(shortlist)
                for way, changes in WAYS.items():
                    settings = ReaderSettings(server.url, "stand-in", use_cache=False, **changes)
                    used[group, way] += SecondReader(settings).check(patient, shortlist)[1].usage
    for (group, way), usage in used.items():
        ours = used[group, "default"]
        print(
            f"{trials[group]} trials ({group}), {way}: {usage.tokens / trials[group]:.0f} tokens",
            f"a trial; the default takes {ours.tokens / usage.tokens:.0%} of that",
            f"({ours.prompt_tokens / usage.prompt_tokens:.0%} of the prompts alone)",
        )


PARTS = {part.__name__: part for part in (recall, tokens)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--run", type=Path, default=CACHE / "cross-validated" / "2021")
    parser.add_argument("--llama-server", metavar="URL", help="count with its tokenizer")
    chosen = parser.parse_args()
    for name in chosen.parts or PARTS:
        PARTS[name](chosen)
