"""The size of the base install, in a clean environment."""

import os
import sys
from pathlib import Path

from benchmarks.data import ROOT
from benchmarks.speed.bench import Bench, bytes_in
from benchmarks.timing import megabytes, run


def measure(bench: Bench) -> None:
    os.environ.pop("PYTHONPYCACHEPREFIX", None)  # It would put the bytecode out of the count.
    folder = bench.scratch / "environment"
    python = new_environment(folder)
    empty = bytes_in(folder)
    run(python, "-m", "pip", "install", "--constraint", ROOT / "constraints.txt", ROOT)
    run(python, "-m", "trialsieve", "demo")
    added = megabytes(bytes_in(folder) - empty)
    bench.row("Base install", f"{added} with bytecode, on top of {megabytes(empty)} for pip")


def new_environment(folder: Path) -> Path:
    """Its Python."""
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin" / "python"
