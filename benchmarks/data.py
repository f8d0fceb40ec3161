"""Where the real data is, and a cache for what is made from it."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("TRIALSIEVE_DATA", ROOT.parent / "shared" / "data"))
CACHE = Path(os.environ.get("TRIALSIEVE_CACHE", ROOT / ".cache")).absolute()
TREC = DATA / "trec"
IDEAL_CANDIDATES = DATA.parent / "cases" / "ideal-candidates.jsonl"


def registry(part: str) -> Path:
    """The folder of the `full` or the `partial` registry records, unpacked on first use."""
    folder = CACHE / "registry"
    if len(list(folder.glob("*/*"))) < 4:
        tool = DATA.parent / "tools" / "unpack-registry"
        subprocess.run([sys.executable, tool, folder], check=True, stdout=sys.stderr)
    return folder / part
