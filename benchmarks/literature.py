"""Speed and memory of `literature index` and `literature search`, on generated articles.

python -m benchmarks.literature [SMALLER CORPUS SIZE]
"""

import gzip
import io
import json
import os
import re
import statistics
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from xml.sax.saxutils import escape

import numpy as np

from benchmarks.data import DATA, registry
from trialsieve.literature.indexing import KIND, article_folder
from trialsieve.literature.library import Library
from trialsieve.literature.techniques import BASELINE, DEFAULTS, Technique
from trialsieve.patients.reading import read_patients
from trialsieve.search.store import write_store

SEARCHED = 100_000
WHOLE_CORPUS = 1_255_260
REPLACED_PROSE = re.compile(r"(?<=>)[^<>]{40,}")
PMC_NUMBER = re.compile(r'(?<=pub-id-type="pmc">)\d+')


def generated(count: int) -> Iterator[tuple[str, bytes]]:
    """The real articles' markup and length, filled with stretches of trial summaries."""
    with (registry("partial") / "partial-summaries.jsonl").open(encoding="utf-8") as stream:
        modules = (json.loads(line)["protocolSection"].get("descriptionModule") for line in stream)
        prose = " ".join(module.get("briefSummary", "") for module in modules if module)
    prose = " ".join(prose.replace("--", " ").split())  # Some goes in comments, which bar "--".
    templates = [file.read_text() for file in sorted((DATA / "literature").glob("*.nxml"))]
    random = Random(0)

    def stretch(old: re.Match[str]) -> str:
        start = random.randrange(len(prose) - len(old[0]))
        return escape(prose[start : start + len(old[0])].partition(" ")[2].rpartition(" ")[0]) + " "

    for number, template in zip(range(1, count + 1), cycle(templates)):
        start = template.index("<title-group")
        front = PMC_NUMBER.sub(str(number), template[:start])
        yield f"{number}.nxml", (front + REPLACED_PROSE.sub(stretch, template[start:])).encode()


def write_package(count: int, path: Path) -> None:
    with gzip.open(path, "wb", 1) as stream, tarfile.open(fileobj=stream, mode="w") as archive:
        for name, content in generated(count):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def index(source: Path, folder: Path, count: int, what: str) -> int:
    """Returns the peak memory of the largest process, in bytes."""
    command = ["literature", "index", source, "--index", folder, "--workers", "2"]
    started = perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "trialsieve", *command])
    _, status, used = os.wait4(process.pid, 0)
    wall, cpu = perf_counter() - started, used.ru_utime + used.ru_stime
    if status:
        sys.exit("indexing failed")
    size = sum(file.stat().st_size for file in article_folder(folder).iterdir())
    print(
        f"{count:,} {what}: {count / wall:.0f} a second; {1000 * cpu / count:.2f} ms of CPU "
        f"and {size / count / 1000:.1f} kB each; peak memory {used.ru_maxrss * 1024 / 1e6:.0f} MB",
        flush=True,
    )
    return used.ru_maxrss * 1024


def index_full_texts(count: int, folder: Path) -> int:
    package = folder / "articles.tar.gz"
    # Made apart, since a child's peak memory starts from its parent's.
    subprocess.run([sys.executable, "-m", __spec__.name, str(count), package], check=True)
    return index(package, folder / str(count), count, "full texts")


def index_titles(count: int, folder: Path) -> int:
    """Text is held only until the next commit. This shows what is held for every article."""
    file = folder / "titles.jsonl"
    with file.open("w") as stream:
        stream.writelines(f'{{"doc_id": "{n}", "title": "Gout"}}\n' for n in range(count))
    return index(file, folder / f"titles-{count}", count, "titles")


def repeat(source: Path, target: Path) -> None:
    """The same analysed articles under new IDs."""
    segments = cycle(Library.open(source).articles.segments)
    documents = (d for segment in segments for d in segment.documents(np.arange(len(segment))))
    with write_store(article_folder(target), KIND) as store:
        for number, document in enumerate(islice(documents, SEARCHED)):
            store.add(document._replace(id=str(number)))
        store.commit()


def time_queries(library: Library) -> None:
    settings = {"BM25": BASELINE, "defaults": DEFAULTS, "all": frozenset(Technique)}
    for field in ("summary", "description", "note"):
        patients = list(read_patients(DATA / "trec" / "cds" / "topics2016.xml", field=field))
        for name, techniques in settings.items():
            search = partial(library.search, techniques=techniques)
            search(patients[0])
            times = []
            for patient in patients:
                started = process_time()
                list(search(patient).hits())
                times.append(1000 * (process_time() - started))
            print(
                f"{field}, {name}: median {statistics.median(times):.0f} ms of CPU, "
                f"slowest {max(times):.0f} ms"
            )


def main(small: int = 2000) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        peak = max(index_full_texts(count, folder) for count in (small, 5 * small, 10 * small))
        low, high = (index_titles(count, folder) for count in (5 * small, 50 * small))
        each = (high - low) / (45 * small)
        print(
            f"{each:.0f} bytes an article: {(peak + each * WHOLE_CORPUS) / 1e9:.1f} GB for CDS 2016"
        )
        repeat(folder / str(10 * small), folder / "repeated")
        print(f"Ten articles with passages, among {SEARCHED:,}:")
        time_queries(Library.open(folder / "repeated"))


if __name__ == "__main__":
    if len(sys.argv) == 3:
        write_package(int(sys.argv[1]), Path(sys.argv[2]))
    else:
        main(*map(int, sys.argv[1:]))
