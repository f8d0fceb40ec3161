"""`benchmark` on each track's judged pool, and `ideal-candidates`, from the local data.

Name some to run only those: python -m benchmarks.tracks sigir-2016 ideal
"""

import subprocess
import sys
from pathlib import Path

from benchmarks.data import CACHE, IDEAL_CANDIDATES, TREC, registry
from benchmarks.timing import TRIALSIEVE

POOLS = {
    "2021": ("ct/topics2021.xml", "pools/2021.qrels"),
    "sigir-2016": ("sigir2016/topics-2014_2015-description.topics", "pools/sigir.qrels"),
    "2023": ("ct/topics2023.xml", "ct/qrels2023.txt"),
    "pm-2017": ("pm/topics2017.xml", "pm/qrels-treceval-trials-2017.txt"),
    "pm-2018": ("pm/topics2018.xml", "pm/qrels-sampleval-trials-2018.txt"),
}


def arguments(name: str) -> list[str | Path]:
    if name == "ideal":
        return ["ideal-candidates", IDEAL_CANDIDATES, "--as-of", "2027-01-02"]
    topics, qrels = POOLS[name]
    local = ["--topics", TREC / topics, "--qrels", TREC / qrels, "--no-download"]
    partial = [] if name == "2023" else ["--corpus", registry("partial")]
    return ["benchmark", name, "--pool", *local, *partial]


def main() -> None:
    for name in sys.argv[1:] or [*POOLS, "ideal"]:
        shared = ["--corpus", registry("full"), "--workdir", CACHE / "tracks"]
        subprocess.run([*TRIALSIEVE, *arguments(name), *shared], check=True)


if __name__ == "__main__":
    main()
