"""The test collections that `benchmark` knows, and where their public files are."""

import re
from datetime import date

from msgspec import Struct

from trialsieve.common.errors import TrialsieveError
from trialsieve.evaluation.downloads import PublicFile
from trialsieve.evaluation.judgments import ELIGIBLE, RELEVANT

_NIST = "https://trec.nist.gov/data"
_ORGANISERS = "https://www.trec-cds.org"
_NLM = "https://ceb.nlm.nih.gov"
_TRIALGPT_SIGIR = "https://raw.githubusercontent.com/ncbi-nlp/TrialGPT/main/dataset/sigir"


class Corpus(Struct, frozen=True):
    files: tuple[PublicFile, ...]
    size: int
    """Documents in the track's whole corpus."""
    date: date
    """When it was taken. Ages and time windows are counted to it."""


class Track(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    topics: PublicFile
    judgments: PublicFile
    corpus: Corpus
    level: int = ELIGIBLE
    trained_on: bool = False
    """Whether the shipped ranker learnt from these judgments."""
    articles: bool = False
    """Its documents are articles, not trials."""


# The MD5 sums are those that ir_datasets publishes.
_CORPUS_2021 = Corpus(
    tuple(
        PublicFile(
            f"{_ORGANISERS}/2021_data/ClinicalTrials.2021-04-27.part{part}.zip", f"md5:{md5}"
        )
        for part, md5 in enumerate(
            (
                "e12eb9a0d21452503b0ef8874c69f490",
                "f6986125506434887a162f144ca4d9a2",
                "9b7fb528b22edfcf4535154cc3d98111",
                "4fd98d209e7b62cee87af211c0c281f6",
                "a747f09ac5d4f3cd0cc75957ad9f32d8",
            ),
            1,
        )
    ),
    375_580,
    date(2021, 4, 27),
)
_CORPUS_2023 = Corpus(
    tuple(
        PublicFile(f"{_ORGANISERS}/2023_data/ClinicalTrials.2023-05-08.trials{part}.zip")
        for part in range(6)
    ),
    451_538,
    date(2023, 5, 8),
)
_CORPUS_2017 = Corpus(
    (
        PublicFile(
            "https://bionlp.nlm.nih.gov/trec2017precisionmedicine/clinicaltrials_xml.tar.gz",
            "md5:e5d333ceed0cbbbe513504c96148ab1a",
        ),
    ),
    241_006,
    date(2017, 4, 30),
)
# TrialGPT's copy holds the judged trials alone.
_CORPUS_SIGIR = Corpus(
    (PublicFile(f"{_TRIALGPT_SIGIR}/corpus.jsonl"),), 204_855, date(2015, 12, 16)
)
_CORPUS_PMC_2014 = Corpus(
    tuple(
        PublicFile(f"{_NLM}/~simpsonmatt/pmc-text-0{part}.tar.gz", f"md5:{md5}")
        for part, md5 in enumerate(
            (
                "3448bc2967913dd46c771d55b3b3ccae",
                "6f4bee841dcf307ce1f4cd137f65e822",
                "03375c91a74220c59071c7aa5f78deee",
                "270648367547f746cf1e2e4323a46aa9",
            )
        )
    ),
    733_111,
    date(2014, 1, 21),
)
_CORPUS_PMC_2016 = Corpus(
    tuple(
        PublicFile(f"{_NLM}/~robertske/pmc-0{part}.tar.gz", f"md5:{md5}")
        for part, md5 in enumerate(
            (
                "d66f2e243cb697138753e622f0a1867a",
                "e59422e5d21ef7e1be307a0de61626f7",
                "145d194643818ea09a4947ba6b1c91c7",
                "231de843bb5334c3c885d75f2ca3240b",
            )
        )
    ),
    1_255_260,
    date(2016, 3, 28),
)


def _cds(year: int, topics: PublicFile, corpus: Corpus, judgments_pin: str | None = None) -> Track:
    return Track(
        name=f"cds-{year}",
        title=f"TREC Clinical Decision Support {year}",
        topics=topics,
        judgments=PublicFile(f"{_NIST}/clinical/qrels-sampleval-{year}.txt", judgments_pin),
        corpus=corpus,
        level=RELEVANT,
        trained_on=year < 2016,  # Those years' cases are SIGIR's topics.
        articles=True,
    )


TRACKS = (
    Track(
        name="2021",
        title="TREC Clinical Trials 2021",
        topics=PublicFile(f"{_ORGANISERS}/topics2021.xml", "md5:6d842b40387d760274447c1f8d7396a8"),
        judgments=PublicFile(
            f"{_NIST}/trials/qrels2021.txt",
            "sha256:ba7a2cddc90285e75cd76adcd483394a6c9bacf7017113222058ba6537e6d8ac",
        ),
        corpus=_CORPUS_2021,
        trained_on=True,
    ),
    Track(
        name="2022",
        title="TREC Clinical Trials 2022",
        topics=PublicFile(f"{_ORGANISERS}/topics2022.xml", "md5:73bcb3985a17fd60d786f5d8f5a0bb2e"),
        judgments=PublicFile(
            f"{_NIST}/trials/qrels2022.txt",
            "sha256:e569a531489e03f7b1fab03fe169c8ea66f4a59e8180fa9858b1a6e4bdcb0c5c",
        ),
        corpus=_CORPUS_2021,
    ),
    Track(
        name="2023",
        title="TREC Clinical Trials 2023",
        topics=PublicFile(f"{_NIST}/trials/topics2023.xml"),
        judgments=PublicFile(f"{_NIST}/trials/qrels2023.txt"),
        corpus=_CORPUS_2023,
        trained_on=True,
    ),
    Track(
        name="sigir-2016",
        title="SIGIR 2016",
        topics=PublicFile(f"{_TRIALGPT_SIGIR}/queries.jsonl"),
        judgments=PublicFile(f"{_TRIALGPT_SIGIR}/qrels/test.tsv"),
        corpus=_CORPUS_SIGIR,
        trained_on=True,
    ),
    Track(
        name="pm-2017",
        title="TREC Precision Medicine 2017",
        topics=PublicFile(f"{_NIST}/precmed/topics2017.xml"),
        judgments=PublicFile(
            f"{_NIST}/precmed/qrels-final-trials.txt", "md5:3c35f9e62abf64c873250ac8022d5a51"
        ),
        corpus=_CORPUS_2017,
        level=RELEVANT,
        trained_on=True,
    ),
    Track(
        name="pm-2018",
        title="TREC Precision Medicine 2018",
        topics=PublicFile(f"{_NIST}/precmed/topics2018.xml"),
        judgments=PublicFile(
            f"{_NIST}/precmed/qrels-treceval-clinical_trials-2018-v2.txt",
            "md5:a6c9efbecb5f32a19c5ac37f1f98c951",
        ),
        corpus=_CORPUS_2017,
        level=RELEVANT,
        trained_on=True,
    ),
    _cds(
        2014,
        PublicFile(f"{_ORGANISERS}/topics2014.xml", "md5:4924e2a3bb539feac6cbb967f4875926"),
        _CORPUS_PMC_2014,
    ),
    _cds(
        2015,
        PublicFile(f"{_NIST}/clinical/topics-2015-A.xml", "md5:462d9804257e7ad0128f16324c9ec06d"),
        _CORPUS_PMC_2014,
        "md5:65fdda45276b81fbfd72d31b22301404",
    ),
    _cds(
        2016,
        PublicFile(f"{_NIST}/clinical/topics2016.xml", "md5:22ccb3412931efe1ea084330737e41bc"),
        _CORPUS_PMC_2016,
    ),
)


def find_track(name: str) -> Track:
    """`trec-ct-2021` is `2021`, and `sigir` is `sigir-2016`."""
    wanted = _letters_and_digits(name).removeprefix("trec").removeprefix("ct")
    fits = [track for track in TRACKS if _letters_and_digits(track.name).startswith(wanted)]
    if len(fits) != 1:
        raise TrialsieveError(f"the track must be one of: {', '.join(t.name for t in TRACKS)}")
    return fits[0]


def _letters_and_digits(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
