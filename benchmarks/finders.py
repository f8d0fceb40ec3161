"""Processor time of each finder on real criteria, a line at a time: `python -m benchmarks.finders`.

No line is read twice, and the tables load and the word caches fill within the time.
"""

import json
import re
from collections import Counter
from itertools import islice
from time import process_time

from benchmarks.data import registry
from trialsieve.clinical.context import token_contexts
from trialsieve.clinical.doses import find_doses
from trialsieve.clinical.marker_finder import find_markers
from trialsieve.clinical.mentions import find_mentions
from trialsieve.clinical.quantities import find_quantities
from trialsieve.clinical.readings import find_readings
from trialsieve.clinical.stage_finder import find_stages
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.windows import find_windows
from trialsieve.common.parallel import batched

# Later ones build on the quantities and readings, which are kept with the tokens.
FINDERS = (
    find_mentions, find_quantities, find_readings, find_markers, find_stages, find_windows,
    find_doses, token_contexts,
)  # fmt: skip
BULLET = re.compile(r"^\s*(?:[*-]|\d+\.)\s")
EVERY = 10


def criteria_lines() -> list[str]:
    with (registry("partial") / "partial-with-criteria.jsonl").open(encoding="utf-8") as stream:
        records = map(json.loads, islice(stream, 0, None, EVERY))
        texts = [r["protocolSection"]["eligibilityModule"]["eligibilityCriteria"] for r in records]
    lines = (line for text in texts for line in re.split("[\n~]", text.replace("\\", "")))
    return list(dict.fromkeys(BULLET.sub("", line) for line in lines))


def main() -> None:
    lines, seconds, count = criteria_lines(), Counter(), 0
    for batch in batched(lines, 200):
        started = process_time()
        texts = list(map(Tokens, batch))
        seconds["Tokens"] += process_time() - started
        count += sum(map(len, texts))
        for find in FINDERS:
            started = process_time()
            for tokens in texts:
                find(tokens)
            seconds[find.__name__] += process_time() - started
    print(f"{len(lines):,} distinct lines, {count:,} tokens")
    for name, spent in seconds.items():
        print(f"{name:16}{spent / count * 1e6:5.2f} µs a token")


if __name__ == "__main__":
    main()
