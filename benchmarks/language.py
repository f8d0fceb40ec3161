"""Speed of the vocabulary, mention finding and context: `python -m benchmarks.language`."""

import json
from collections.abc import Callable
from itertools import islice
from time import process_time

from benchmarks.data import registry
from trialsieve.clinical.context import token_contexts
from trialsieve.clinical.mentions import find_mentions
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import FOLDER, vocabulary


def criteria_texts() -> list[Tokens]:
    with (registry("partial") / "partial-with-criteria.jsonl").open(encoding="utf-8") as lines:
        studies = (json.loads(line)["protocolSection"] for line in islice(lines, 0, None, 6))
        return [Tokens(study["eligibilityModule"]["eligibilityCriteria"]) for study in studies]


def report(label: str, reader: Callable[[Tokens], object], texts: list[Tokens]) -> None:
    started = process_time()
    for tokens in texts:
        reader(tokens)
    count = sum(map(len, texts))
    print(f"{label}: {(process_time() - started) / count * 1e6:.2f} µs a token, {count:,} tokens")


def main() -> None:
    started = process_time()
    vocabulary().lookup("asthma")
    print(f"open and first look-up: {(process_time() - started) * 1e3:.1f} ms")
    print(f"on disk: {sum(path.stat().st_size for path in FOLDER.iterdir()) / 1e6:.1f} MB")
    texts = criteria_texts()
    report("mentions, from a cold start", find_mentions, texts)
    report("mentions, same texts again", find_mentions, texts)
    report("context", token_contexts, texts[:1000])


if __name__ == "__main__":
    main()
