"""Speed and memory of `literature index` and `literature search`, on generated articles.

python -m benchmarks.literature [ARTICLES]
"""

import gzip
import io
import json
import re
import sys
import tarfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

import numpy as np

from benchmarks.data import DATA, registry
from benchmarks.timing import TRIALSIEVE, cpu_seconds, megabytes, run, spread
from trialsieve.literature.indexing import KIND, article_folder
from trialsieve.literature.library import Library
from trialsieve.literature.techniques import BASELINE, DEFAULTS, Technique
from trialsieve.patients.reading import read_patients
from trialsieve.search.store import write_store

INDEXED, SEARCHED = 30_000, 100_000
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
    """Returns the peak memory, in bytes."""
    used = run(*TRIALSIEVE, "literature", "index", source, "--index", folder, "--workers", 2)
    size = sum(file.stat().st_size for file in article_folder(folder).iterdir())
    print(
        f"{count:,} {what}: {used}; {1000 * used.cpu_seconds / count:.2f} ms of CPU "
        f"and {size / count / 1000:.1f} kB each",
        flush=True,
    )
    return used.peak_bytes


def index_full_texts(count: int, folder: Path) -> int:
    write_package(count, package := folder / "articles.tar.gz")
    return index(package, folder / str(count), count, "full texts")


def index_titles(count: int, folder: Path) -> int:
    """Text is held only until the next commit. This shows what is held for every article."""
    file = folder / "titles.jsonl"
    with file.open("w") as stream:
        stream.writelines(f'{{"doc_id": "{n}", "title": "Gout"}}\n' for n in range(count))
    return index(file, folder / f"titles-{count}", count, "titles")


def repeat(source: Path, target: Path, count: int) -> None:
    """The same analysed articles under new IDs."""
    segments = cycle(Library.open(source).articles.segments)
    documents = (d for segment in segments for d in segment.documents(np.arange(len(segment))))
    with write_store(article_folder(target), KIND) as store:
        for number, document in enumerate(islice(documents, count)):
            store.add(document._replace(id=str(number)))
        store.commit()


def time_queries(library: Library) -> None:
    def search(patient, techniques):
        return list(library.search(patient, techniques=techniques).hits())

    settings = {"BM25": BASELINE, "defaults": DEFAULTS, "all": frozenset(Technique)}
    for field in ("summary", "description", "note"):
        patients = list(read_patients(DATA / "trec" / "cds" / "topics2016.xml", field=field))
        for name, techniques in settings.items():
            search(patients[0], techniques)
            times = (cpu_seconds(search, patient, techniques) for patient in patients)
            print(f"{field}, {name}: CPU {spread(times)}")


def main(count: int = INDEXED) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        peak = index_full_texts(count, folder)
        low, high = (index_titles(titles, folder) for titles in (count, 4 * count))
        each = (high - low) / (3 * count)
        print(f"{each:.0f} bytes an article: {megabytes(peak + each * WHOLE_CORPUS)} for CDS 2016")
        repeat(folder / str(count), folder / "repeated", SEARCHED * count // INDEXED)
        print("Ten articles with passages:")
        time_queries(Library.open(folder / "repeated"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
