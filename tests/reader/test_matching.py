import json
from functools import partial

import pytest
from msgspec.structs import replace

from tests.reader.cases import CRITERIA, FAILS, NOTE, OPEN, patient, trial
from tests.reader.mock import judgement
from trialsieve import Index, TrialsieveError, Verdict
from trialsieve.index.writer import update_index
from trialsieve.matching.reader.settings import Task
from trialsieve.matching.results import Origin
from trialsieve.matching.shortlist import Policy, PolicyName

TRIALS = [*(trial(name) for name in "ABCDEF"), trial("P", "sarcoidosis"), trial("G", "gout")]
THREE = Policy(PolicyName.FIXED, depth=3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("index")
    update_index(path, TRIALS, workers=1)
    return path


@pytest.fixture
def index(folder):
    return Index.open(folder)


def rows(matches):
    return [(match.id, match.score, match.verdict) for match in matches]


def test_the_score_reorders_the_shortlist_and_the_rest_keep_their_places(server, reader, index):
    plain = index.match(patient(), whole_ranking=True)
    server.score = lambda prompt: 100 * (f"Drug {plain[2].id} " in prompt)
    read = reader().match(index, patient(), policy=THREE, whole_ranking=True)
    assert [match.id for match in read[:3]] == [plain[at].id for at in (2, 0, 1)]
    assert rows(read[3:]) == rows(plain[3:])
    assert read.reader.shortlist == tuple(match.id for match in plain[:3])


def test_a_trial_that_the_model_rules_out_goes_below_the_others_on_its_problem(
    server, reader, index
):
    first = index.match(patient())[0].id
    server.score = lambda _: 100
    server.judge = lambda _, prompt: FAILS if f"Drug {first} " in prompt else judgement("unknown")
    read = reader().match(index, patient(), policy=THREE)
    assert (read[5].id, read[5].verdict) == (first, Verdict.RULED_OUT)
    assert any(first in notice for notice in read.notices)


def test_a_dead_server_changes_no_result(server, reader, index):
    server.respond = lambda handler, _: handler.send({}, 500)
    read = reader().match(index, patient(), 4)
    assert rows(read) == rows(index.match(patient(), 4))
    assert "failed on the list of problems" in " ".join(read.notices)


def test_problems_that_the_model_names_join_ours(server, reader, index):
    server.problems, server.search_terms = ["Sarcoidosis", "the", "sarcoidosis"], ["bird fancier"]
    read = reader(tasks=frozenset({Task.PROBLEMS})).match(index, patient())
    about = {match.id: match.problem for match in read}
    assert (about["A"].origin, about["P"].origin) == (Origin.STATED, Origin.MODEL)
    assert "bird fancier" in [problem.name for problem in read.problems]
    assert len(server.requests) == 1


def test_problems_that_the_user_names_are_not_added_to(server, reader, index):
    server.problems = ["sarcoidosis"]
    read = reader().match(index, patient(), problems=["gout"])
    assert [problem.name for problem in read.problems] == ["gout"]


def test_nothing_is_sent_for_a_patient_who_has_died(server, reader, index):
    assert not reader().match(index, replace(patient(), deceased=True))
    assert not server.requests


@pytest.fixture
def llm(server):
    return "--llm", server.url, "--model", "mock"


@pytest.mark.parametrize("format", ["table", "json", "html", "csv"])
def test_every_view_shows_the_cost_and_the_failures(server, command, write, folder, llm, format):
    server.score = lambda prompt: "high" if "Drug A " in prompt else 50
    done = command("match", write("note.txt", NOTE), "--index", folder, "--format", format, *llm)
    shown = " ".join(done.stdout.split())
    assert done.exit_code == 0
    assert "failed on A: the reply was malformed" in shown
    assert "tokens" in shown
    assert "Shortlist:" in shown
    assert "tokens" in done.stderr


def test_check_says_which_outcomes_are_the_models(server, command, write, llm):
    server.judge = lambda *_: FAILS
    files = write("note.txt", NOTE), write("protocol.txt", CRITERIA)
    result = json.loads(command("check", *files, "--format", "json", *llm).stdout)
    assert [criterion["decided_by"] for criterion in result["criteria"]] == ["rule", "model"]
    assert result["reader"]["usage"]["requests"] == 1
    assert "Decided by the model" in command("check", *files, *llm).stdout


@pytest.fixture
def benchmark(command, write, folder, llm, tmp_path):
    topics = write("topics.xml", f'<topics><topic number="1">{NOTE}</topic></topics>')
    files = "--topics", topics, "--qrels", write("qrels", "1 0 A 2\n1 0 G 0\n"), "--index", folder
    return partial(
        command, "benchmark", "2022", *files, "--workdir", tmp_path, "--no-download", "--json", *llm
    )


def test_benchmark_saves_no_topic_that_the_budget_cut_short(benchmark, tmp_path):
    with pytest.raises(TrialsieveError, match="budget"):
        benchmark("--llm-budget", 700)
    assert not list(tmp_path.glob("2022/trialsieve-llm/topics/*"))


def test_benchmark_measures_the_reader_beside_the_rules(benchmark, tmp_path):
    done = benchmark("--alpha", 0, "--shortlist-depth", 2, "--shortlist-cap", 5)
    report = json.loads(done.stdout)
    assert len(report["comparison"]["runs"]) == 2
    assert any("requests sent: 4" in note for note in report["notes"])
    for system in ("trialsieve", "trialsieve-llm"):
        depths = json.loads((tmp_path / "2022" / system / "shortlist_depth.json").read_text())
        made = depths["topics"]["1"]
        assert (made["policy"], made["depth"], made["fixed_depth"]) == ("relative_to_max", 5, 2)


def test_benchmark_measures_the_reader_on_physicians_labels(server, command, write, llm):
    server.judge = lambda *_: FAILS
    labels = [
        {"note": NOTE, "criterion_type": "inclusion", "criterion_text": text}
        | {"expert_eligibility": label}
        for text, label in [("Age 18 or older", "included"), (OPEN, "not included")]
    ]
    file = write("labels.json", json.dumps(labels))
    systems = json.loads(command("benchmark", "criteria", "--qrels", file, "--json", *llm).stdout)
    assert systems["systems"]["rules"]["agreed"] == 1
    assert systems["systems"]["rules, then the model"]["agreed"] == 2
