"""The articles that a CDS track searches, and the techniques that it compares."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from trialsieve.common.errors import OnError
from trialsieve.evaluation.downloads import checksum
from trialsieve.evaluation.results_folder import digest
from trialsieve.evaluation.runs import RUN_DEPTH, Answer
from trialsieve.evaluation.systems import System
from trialsieve.literature.indexing import index_articles
from trialsieve.literature.library import Library
from trialsieve.literature.techniques import BASELINE, Technique, Techniques
from trialsieve.patients.model import Patient
from trialsieve.search.store import MANIFEST

_FINISHED = "finished"


@dataclass(frozen=True)
class ArticleCorpus:
    library: Library
    checksums: Mapping[str, str]

    @classmethod
    def open(cls, index: Path | None) -> "ArticleCorpus":
        """An index that the user has made. Any change to it changes its manifest."""
        library = Library.open(index)
        return cls(library, {"index": checksum(library.folder / MANIFEST)})

    @classmethod
    def index(
        cls,
        sources: Sequence[Path],
        workdir: Path,
        *,
        on_error: OnError,
        advance: Callable[[int], None] = lambda _: None,
        workers: int | None = None,
    ) -> "ArticleCorpus":
        sums = {f"corpus {n}: {file.name}": checksum(file) for n, file in enumerate(sources, 1)}
        folder = workdir / "indexes" / digest(["articles", *sums.values()])
        if not (folder / _FINISHED).exists():
            index_articles(sources, folder, on_error=on_error, advance=advance, workers=workers)
        library = Library.open(folder)
        (folder / _FINISHED).touch()
        return cls(library, sums)

    def keep_only(self, pool: Collection[str]) -> None:
        """Return no other article. The index on disk does not change."""
        articles = self.library.articles
        articles.live &= articles.has_id(pool)

    @cached_property
    def ids(self) -> frozenset[str]:
        articles = self.library.articles
        return frozenset(name.decode() for name in articles.ids[articles.live].tolist())

    def systems(self, chosen: Techniques, ablate: bool = False) -> list[System]:
        """BM25; the chosen techniques together; each technique alone; then all but each."""
        runs = {"bm25": BASELINE, "trialsieve": chosen}
        runs |= {f"bm25-{technique}": frozenset([technique]) for technique in Technique}
        runs |= {f"trialsieve-no-{t}": chosen - {t} for t in Technique if ablate and t in chosen}
        return [self._system(name, techniques) for name, techniques in runs.items()]

    def _system(self, name: str, techniques: Techniques) -> System:
        def search(patient: Patient) -> Answer:
            return Answer(self.library.search(patient, RUN_DEPTH, techniques=techniques).ranking)

        return System(name, {"techniques": ", ".join(sorted(techniques)) or "none"}, search)
