"""Processor time that the quantity, measure, window, marker and stage finders take on criteria."""

import json
import re
from itertools import islice
from time import process_time

from benchmarks.data import registry
from trialsieve.clinical.marker_finder import find_markers
from trialsieve.clinical.quantities import find_doses
from trialsieve.clinical.readings import find_readings
from trialsieve.clinical.stage_finder import find_stages
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.windows import find_windows

FINDERS = (find_readings, find_markers, find_stages, find_windows, find_doses)
BULLET = re.compile(r"^\s*(?:[*-]|\d+\.)\s")
EVERY = 15
TOKENS_IN_A_TRIAL = 350


def main() -> None:
    with (registry("partial") / "partial-with-criteria.jsonl").open(encoding="utf-8") as stream:
        records = map(json.loads, islice(stream, 0, None, EVERY))
        texts = [r["protocolSection"]["eligibilityModule"]["eligibilityCriteria"] for r in records]
    lines = (line for text in texts for line in re.split("[\n~]", text.replace("\\", "")))
    criteria = [Tokens(BULLET.sub("", line)) for line in lines if line.strip()]

    started = process_time()
    for find in FINDERS:
        find(Tokens("ALT ≤ 3 × ULN within 7 days; stage IV; EGFR+; 10 mg daily"))
    print(f"Loading the tables: {1000 * (process_time() - started):.0f} ms")

    started = process_time()
    for tokens in criteria:
        for find in FINDERS:
            find(tokens)
    each = (process_time() - started) / sum(map(len, criteria)) * TOKENS_IN_A_TRIAL
    print(f"{len(texts):,} trials: {1000 * each:.2f} ms for {TOKENS_IN_A_TRIAL} tokens")


if __name__ == "__main__":
    main()
