"""A small archive in the deposited one's layout. Its values are worked out by formula."""

import csv
import hashlib
import io
import json
import stat
import zipfile
from math import log2

import pytest
from pytest import approx

from trialsieve.common.errors import TrialsieveError
from trialsieve.evaluation import reproduction

QRELS = {
    "qrels2021.txt": "1 0 A 2\n1 0 B 1\n1 0 C 0\n1 0 D 2\n11 0 A 1\n11 0 E 2\n",
    "qrels2022.txt": "1 0 A 0\n1 0 F 2\n",
}
# Without the unjudged X, the rankings' grades are (1, 0, 2), (1) and (0).
RANKED = {"TREC21/trec-20211": "BXCA", "TREC21/trec-202111": "XA", "TREC22/trec-20221": "A"}
NDCG = dict(zip(RANKED, [(1 + 2 / log2(4)) / (2 + 1 / log2(3)), 1, 0], strict=True))
PRECISION_TIMES_K = dict(zip(RANKED, [3 / 2, 1 / 1, 0], strict=True))


def saved_values(*topics):
    return {
        name: sum(values[topic] for topic in topics) / len(topics) / (k if name[0] == "p" else 1)
        for k in (5, 10, 20)
        for name, values in ((f"ndcg@{k}", NDCG), (f"p@{k}", PRECISION_TIMES_K))
    }


def members():
    files = {"TREC21/trec-20211/nct_ids_10.txt": "B\n"}
    for year in ("TREC21", "TREC22"):
        topics = [topic for topic in RANKED if topic.startswith(year)]
        files[f"{year}/average_metrics.json"] = json.dumps(saved_values(*topics))
    for topic, ids in RANKED.items():
        ranked = [{"TrialID": name} for name in ids]
        shape = ranked if "TREC21" in topic else {"RankedTrials": ranked}
        files[f"{topic}/ranked_trials.json"] = json.dumps(shape)
        files[f"{topic}/nct_ids.txt"] = "\n".join(ids + "F")
        files[f"{topic}/evaluation_metrics.json"] = json.dumps(saved_values(topic))
    return {f"matching_results/{name}": text for name, text in files.items()}


@pytest.fixture
def serve(write, mirror, tmp_path):
    """Puts the three files on the mirror, and gives the command that takes them."""

    def words(changes=None):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, text in (members() | (changes or {})).items():
                if text is not None:
                    archive.writestr(name, text)
        pins = []
        for name, content in (QRELS | {"matching_results.zip": packed.getvalue()}).items():
            sha256 = hashlib.sha256(write(f"served/{name}", content).read_bytes()).hexdigest()
            pins.append(f"--sha256={name}={sha256}")
        return ["reproduce-paper", "--workdir", tmp_path / "work", "--mirror", mirror.url, *pins]

    return words


def test_every_table_is_recomputed_from_the_downloaded_archive(serve, command, mirror, tmp_path):
    words = serve()

    report = json.loads(command(*words, "--json").stdout)

    assert report == json.loads((tmp_path / "work" / "reproduction-report.json").read_text())
    assert (report["saved_values"], report["saved_disagreements"]) == (30, [])
    ours = {
        (c["track"], c["measure"], c["statistic"]): c["recomputed"] for c in report["published"]
    }
    assert ours["all", "nDCG@10", "mean"] == approx(sum(NDCG.values()) / 3)
    assert ours["2021", "P@20", "median"] == approx((1.5 + 1) / 2 / 20)
    assert ours["2021", "Recall(rel=2)@1000", "mean"] == approx((1 / 2 + 0) / 2)
    assert ours["all", "Recall(rel=1)@1000", "median"] == approx(2 / 3)
    assert [ours[year, "judged trials", "count"] for year in ("2021", "2022", "all")] == [5, 2, 6]
    assert ours["all", "trials judged in both years", "count"] == 1
    official = report["other_conventions"]["official"]["2021"]["per_topic"]["11"]["nDCG@10"]
    assert official == approx((1 / log2(3)) / (2 + 1 / log2(3)))

    def table(name):
        rows = csv.DictReader((tmp_path / "work" / name).read_text().splitlines())
        return {(r["run"], r["topic"], r["measure"], r["convention"]): r["value"] for r in rows}

    assert float(table("ranking-metrics.csv")["TREC21", "1", "P@5", "paper"]) == approx(0.3)
    assert float(table("recall.csv")["TREC21", "1", "Recall(rel=1)@10", "paper"]) == approx(1 / 3)

    assert command(*words, "--no-download", "--json").stdout
    assert len(mirror.asked) == 3


def test_disagreement_with_saved_and_published_values_is_said_plainly(serve, command):
    wrong = json.dumps(saved_values("TREC21/trec-202111") | {"p@10": 0.1002})
    done = command(
        *serve(
            {
                "matching_results/TREC21/trec-202111/evaluation_metrics.json": wrong,
                "matching_results/TREC22/average_metrics.json": None,
            }
        )
    )

    assert done.exit_code == 1
    rows = [line.split() for line in done.stdout.splitlines()]
    assert ["2021", "P@10", "topic", "11", "0.1002", "0.1000", "DIFFERS"] in rows
    assert ["2022", "P@10", "mean", "-", "0.0000", "MISSING"] in rows
    assert ["2021", "judged", "trials", "count", "26,162", "5", "DIFFERS"] in rows
    assert "DISAGREES" in done.stdout
    assert "Not the published files" in done.stdout


def test_it_succeeds_when_the_table_and_the_saved_values_agree(serve, command, monkeypatch):
    rounded = round(sum(NDCG.values()) / 3, 4)
    table = [reproduction._Published("all", "nDCG@10", "mean", rounded)]
    monkeypatch.setattr(reproduction, "load_table", lambda *_: table)

    done = command(*serve())

    assert done.exit_code == 0
    assert "\nAGREES: 0 of 1 published figures and 0 of 30" in done.stdout


def test_a_download_with_the_wrong_checksum_stops_it_and_is_not_kept(serve, command, tmp_path):
    with pytest.raises(TrialsieveError, match=r"matching_results\.zip has the wrong checksum"):
        command(*serve()[:-1])

    assert {path.name for path in (tmp_path / "work").rglob("*")} == {"downloads", *QRELS}


def test_local_files_are_held_to_the_checksums_too(serve, command, mirror, tmp_path):
    served = tmp_path / "served"
    local = ("--archive", served / "matching_results.zip", "--qrels-dir", served, "--no-download")

    assert command(*serve(), *local).stdout
    with pytest.raises(TrialsieveError, match="wrong checksum"):
        command(*serve()[:-1], *local)
    assert mirror.asked == []


def test_a_missing_file_is_named(serve, command, tmp_path):
    words = serve()
    (tmp_path / "served" / "qrels2021.txt").unlink()

    with pytest.raises(TrialsieveError, match=r"qrels2021\.txt: is missing, and downloads are off"):
        command(*words, "--no-download")
    with pytest.raises(TrialsieveError, match=r"qrels2021\.txt: HTTP 404"):
        command(*words)


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = stat.S_IFLNK << 16
    return member


@pytest.mark.parametrize("member", ["../out", "/out", "a\\..\\..\\out", "C:out", link("out")])
def test_an_unsafe_member_stops_it(serve, command, tmp_path, member):
    with pytest.raises(TrialsieveError, match="unsafe member"):
        command(*serve({member: "text"}))

    assert not (tmp_path / "work" / "reproduction-report.json").exists()


def test_the_published_count_of_2021s_trials_is_that_of_the_pinned_judgments(shared_data):
    path = shared_data / "trec" / "ct" / "qrels2021.txt"

    judgments = reproduction.read_judgments(reproduction.find_track("2021").judgments.verify(path))

    assert len(judgments.documents) == 26_162
