"""Time trialsieve and its peers, and print a Markdown table. Run it on a quiet machine.

Corpora and indexes stay in the cache folder: leave out `build` to time the last index again.
"""

import argparse
import compileall
import os
import sys

from benchmarks.data import ROOT
from benchmarks.speed import bm25, building, commands, install, library, serving, trialmatchai
from benchmarks.speed.bench import SPAWN, Bench, run_part
from benchmarks.speed.corpus import FULL_SET

ONCE = {
    "install": install.measure,
    "tools": commands.time_without_index,
    "trialmatchai": trialmatchai.compare,
}
AT_EACH_SIZE = {
    "corpus": building.make_corpus,
    "build": building.time_build,
    "python": library.time_interface,
    "commands": commands.time_with_index,
    "update": building.time_changes,
    "server": serving.time_server,
    "bm25s": bm25.time_peer,
}
PARTS = ONCE | AT_EACH_SIZE


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[FULL_SET, 600_000], metavar="N")
    parser.add_argument("--trialmatchai-size", type=int, default=3000, metavar="N")
    parser.add_argument("--notes", type=int, metavar="N", help="the most notes for one row")
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="of a short command")
    return parser.parse_args()


def main() -> None:
    chosen = arguments()
    sizes = {"trialmatchai": chosen.trialmatchai_size}
    jobs = [(name, sizes.get(name, 0)) for name in chosen.parts if name in ONCE]
    jobs += [(name, size) for size in chosen.sizes for name in chosen.parts if name not in ONCE]

    # An installed package has its bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    compileall.compile_dir(ROOT / "src", quiet=1)

    print("| Job | Trials | Result |\n|---|---|---|", flush=True)
    failed = False
    for name, size in jobs:
        # In a process of its own, a part that fails or runs out of memory ends no other.
        bench = Bench(size, chosen.notes, chosen.repeats)
        part = SPAWN.Process(target=run_part, args=(PARTS[name], bench))
        part.start()
        part.join()
        if part.exitcode:
            bench.row(f"Part `{name}`", f"FAILED with status {part.exitcode}")
            failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
