"""Thresholds and comparators against the Chia corpus: `python -m benchmarks.thresholds`.

Chia marks the words of each value, not their meaning. So the reference is read from those words by
the small pattern here, which shares nothing with the compiler; values that it cannot read are left
out. A value counts as found if some leaf of its criterion's rule has its numbers.
"""

import re
from collections import Counter
from collections.abc import Iterator

from benchmarks.chia import bounds, corpus_files
from trialsieve.clinical.amounts import Amount
from trialsieve.eligibility.grammar.items import item_rule
from trialsieve.eligibility.outlining.nesting import Item
from trialsieve.eligibility.tree import AgeIs, Measured, leaves

NUMBER = r"(\d+(?:,\d{3})*(?:\.\d+)?)"
COMPARATORS = {
    ">=": r"≥|>=|at least|greater than or equal to",
    "<=": r"≤|<=|at most|less than or equal to|no more than",
    ">": r">|greater than|more than|above|over|older than",
    "<": r"<|less than|below|under|younger than",
}


def reference(words: str) -> Amount | None:
    if found := re.fullmatch(rf"(?:between )?{NUMBER} ?(?:-|to|and) ?{NUMBER}\D*", words):
        return Amount(*(float(number.replace(",", "")) for number in found.groups()))
    for sign, spellings in COMPARATORS.items():
        if found := re.fullmatch(rf"(?:{spellings}) ?{NUMBER}\D*", words):
            return Amount.bound(sign, float(found[1].replace(",", "")))
    return None


def marked_values() -> Iterator[tuple[str, bool, str]]:
    """The line, whether it is an inclusion, and the words of each value of a measure or an age."""
    files = corpus_files()
    for name in sorted(name for name in files if name.endswith(".ann")):
        text = files[name.removesuffix("ann") + "txt"]
        things = {
            found[1]: found.groups()[1:]
            for found in re.finditer(r"^(T\d+)\t(\w+) (\d+) \d+\t(.*?)\r?$", files[name], re.M)
        }
        for owner, value in re.findall(r"Has_value Arg1:(T\d+) Arg2:(T\d+)", files[name]):
            if value in things and things.get(owner, "-")[0] in ("Measurement", "Person"):
                _, start, words = things[value]
                lines = re.finditer(rf"^.*{re.escape(words)}.*$", text, re.M)
                if line := min(lines, key=lambda m: abs(m.start() - int(start)), default=None):
                    yield line[0].strip(), "_inc" in name, words.lower()


def main() -> None:
    counts = Counter()
    for line, wanted, words in marked_values():
        expected = reference(words)
        counts["marked"] += 1
        if expected is None:
            continue
        found = leaves(item_rule(Item(line), wanted))
        ours = set().union(*(bounds(f.amount) for f, _ in found if isinstance(f, Measured | AgeIs)))
        counts["readable"] += 1
        counts["threshold"] += set(expected.numbers) <= {number for number, _ in ours}
        counts["comparator"] += bounds(expected) <= ours
    print(f"{counts['readable']} of {counts['marked']} marked values have a plain reference")
    print(f"threshold found: {counts['threshold'] / counts['readable']:.1%}")
    print(f"comparator right, where found: {counts['comparator'] / counts['threshold']:.1%}")


if __name__ == "__main__":
    main()
