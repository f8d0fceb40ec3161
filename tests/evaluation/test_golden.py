"""Agreement with what NIST's own programs print, for every topic and for the mean."""

import pytest

from trialsieve.evaluation.judgments import read_judgments
from trialsieve.evaluation.reading import read_run
from trialsieve.evaluation.scoring import evaluate

NAMES = {
    "Rprec": "R-precision",
    "recip_rank": "MRR",
    "recall_1000": "Recall(rel=2)@1000",
    "infAP": "infAP",
    "infNDCG": "infNDCG",
    **{f"P_{k}": f"P@{k}" for k in (5, 10, 20)},
    **{f"ndcg_cut_{k}": f"nDCG@{k}" for k in (5, 10, 20)},
}
CDS, PM = ("TUW1", "TUW4", "TUW5"), ("hpictall", "hpictbase")
CASES = [
    *((f"cds2015.{run}.trec_eval", "cds/qrels-treceval-2015.txt", None) for run in CDS),
    *((f"cds2015.{run}.sample_eval", "cds/qrels-sampleval-2015.txt", None) for run in CDS),
    *((f"pm2018.{run}.trec_eval", "pm/qrels-treceval-trials-2018.txt", 1) for run in PM),
    *((f"pm2018.{run}.sample_eval", "pm/qrels-sampleval-trials-2018.txt", None) for run in PM),
    ("pm2018.hpictall.trec_eval", "pm/qrels-sampleval-trials-2018.txt", None),
    ("ct2023.arthur.l1.trec_eval", "ct/qrels2023.txt", 1),
    ("ct2023.arthur.l2.trec_eval", "ct/qrels2023.txt", None),
]


@pytest.mark.parametrize(("golden", "qrels", "level"), CASES)
def test_every_topic_agrees_with_nist_to_four_decimals(shared_data, golden, qrels, level):
    trec = shared_data / "trec"
    track, run = golden.split(".")[:2]
    result = evaluate(
        read_run(trec / "runs" / track / f"{run}.gz"), read_judgments(trec / qrels), level=level
    )
    ours = result.per_topic | {"all": result.mean}

    lines = (trec / "golden" / golden).read_text().splitlines()
    rows = [line.split() for line in lines if line.strip()]
    wanted = {(topic, NAMES[name]): value for name, topic, value in rows if name in NAMES}

    assert {topic for topic, _ in wanted} == set(ours)
    assert {(topic, name): f"{ours[topic][name]:.4f}" for topic, name in wanted} == wanted
