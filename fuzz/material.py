"""Seeds and dictionaries, drawn from the project's own cases and tables."""

import json
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "src" / "trialsieve"

MARKS = [*"\n\t ()[]{}<>=≥±%/\\^*-–—+.,;:?!'\"#|&_~×µ°²½٣İßﬁ0129", "\n\n", "\n  - ", "\n1. "]
NUMBERS = ["0", "-1", "0.0", "1e999", "nan", "9" * 30, "1,000", "1/0", "10^400", "x10^9/L"]
DATES = ["31/02/2026", "0000-00-00", "0001-01-01", "9999-12-31", "99999 years ago", "2/29"]


def case_texts(field: str) -> list[str]:
    """The `note` or the `criteria` of each eligibility case."""
    files = sorted((ROOT / "tests" / "eligibility" / "cases").glob("*.jsonl"))
    lines = (line for file in files for line in file.read_text("utf-8").splitlines())
    return list(dict.fromkeys(json.loads(line)[field] for line in lines))


def demo_notes() -> list[str]:
    return [file.read_text("utf-8") for file in sorted(PACKAGE.glob("demo/patients/*.txt"))]


def phrases(*packages: str) -> list[str]:
    """Each phrase in these packages' tables, between spaces; and odd marks, numbers and dates."""
    files = sorted(file for name in packages for file in (PACKAGE / name).rglob("*.tsv"))
    lines = (line for file in files for line in file.read_text("utf-8").splitlines())
    cells = (cell for line in lines if not line.startswith("#") for cell in line.split("\t"))
    found = {phrase for cell in cells for phrase in cell.split("|") if 0 < len(phrase) < 30}
    return [*MARKS, *(f" {phrase} " for phrase in (*NUMBERS, *DATES, *sorted(found)))]
