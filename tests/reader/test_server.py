import stat
import threading
import time

import pytest

from tests.reader.cases import CRITERIA, FAILS, NOTE, patient, trial
from tests.reader.mock import judgement, running
from trialsieve import TrialsieveError, check
from trialsieve.matching.reader.report import EXPLANATIONS, Fault
from trialsieve.matching.reader.settings import KEY_VARIABLE


def saying(content, finish="stop"):
    choice = {"message": {"content": content}, "finish_reason": finish}
    return lambda handler, reply: handler.send(reply | {"choices": [choice]})


def counting(tokens):
    return lambda handler, reply: handler.send(reply | {"usage": {"prompt_tokens": tokens}})


def dripping(handler, _):
    handler.send_response(200)
    handler.end_headers()
    for _ in range(200):
        handler.wfile.write(b" " * 64)
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("respond", "fault"),
    [
        (lambda *_: time.sleep(2), Fault.TIMEOUT),
        (dripping, Fault.TIMEOUT),
        (lambda *_: None, Fault.UNREACHABLE),
        (lambda handler, _: handler.send(NOTE.encode(), 500), Fault.REFUSED),
        (lambda handler, _: handler.send({}, 401), Fault.UNAUTHORISED),
        (lambda handler, _: handler.send({}, 404), Fault.NOT_FOUND),
        (lambda handler, _: handler.send(b"exceeds the context size", 400), Fault.TOO_LONG),
        (lambda handler, _: handler.send(b"<html>"), Fault.BAD_REPLY),
        (lambda handler, _: handler.send({"choices": []}), Fault.BAD_REPLY),
        (saying("She is eligible."), Fault.BAD_REPLY),
        (saying(None), Fault.BAD_REPLY),
        (saying('{"score1": 50}'), Fault.BAD_REPLY),
        (saying('{"C1": {"reason": "Sh', "length"), Fault.CUT_REPLY),
        (counting(40), Fault.CUT_PROMPT),
        (counting(2048), Fault.CUT_PROMPT),
        (lambda handler, reply: handler.send(reply | {"usage": None}), Fault.UNCOUNTED),
    ],
)
def test_a_fault_leaves_the_rule_outcome_is_shown_and_is_not_cached(
    server, read, private_home, respond, fault
):
    server.judge, server.respond = lambda *_: FAILS, respond
    result, report = read(patient(), trial(), timeout=0.3 if fault is Fault.TIMEOUT else 30)
    assert result == check(patient(), trial())
    assert [failure.fault for failure in report.failures] == [fault]
    said = " ".join(report.notices())
    assert EXPLANATIONS[fault] in said
    assert "parrots" not in said
    assert not list(private_home.rglob("*.json"))


@pytest.mark.parametrize("score", [101, -1, "high", 0.5])
def test_a_score_outside_the_schema_is_refused(server, read, score):
    server.score = lambda _: score
    assert read(patient(), trial())[1].failures[0].fault is Fault.BAD_REPLY


def test_a_busy_server_is_tried_again(server, read):
    server.respond = lambda handler, reply: handler.send(reply, 200 if server.calls[1:] else 429)
    assert not read(patient(), trial())[1].failures


def test_a_failing_server_is_given_up_on(server, reader):
    server.respond = lambda handler, _: handler.send({}, 500)
    _, report = reader(concurrency=1).check(patient(), [trial(f"T{n}") for n in range(30)])
    assert (len(server.requests), len(report.failures)) == (8, 30)


def test_trials_share_a_request_and_each_gets_its_own_answer(server, reader):
    server.judge = lambda _, prompt: FAILS if "Drug B " in prompt else judgement("unknown")
    server.score = lambda prompt: 90 if "Drug C " in prompt else 10
    trials = [trial(name) for name in "ABC"]
    _, together = reader(concurrency=1).check(patient(), trials)
    assert (together.ruled_out, together.scores) == (("B",), {"A": 0.1, "B": 0.1, "C": 0.9})
    assert reader().check(patient(), trials[1:2])[1].ruled_out == ("B",)
    assert len(server.requests) == 1


def test_a_trial_that_spoils_a_shared_request_fails_alone(server, reader):
    server.score = lambda prompt: "high" if "Drug B " in prompt else 10
    _, report = reader(concurrency=1).check(patient(), [trial(name) for name in "ABC"])
    assert ([failure.trial for failure in report.failures], list(report.scores)) == (
        ["B"],
        ["A", "C"],
    )


def test_requests_overlap(server, reader):
    together = threading.Barrier(3, timeout=20)
    server.respond = lambda handler, reply: (together.wait(), handler.send(reply))
    _, report = reader(concurrency=3).check(patient(), [trial(name) for name in "ABC"])
    assert (report.usage.requests, report.failures) == (3, ())


def test_the_budget_holds_and_a_second_run_goes_on_from_the_cache(server, reader):
    trials = [trial(f"T{n}") for n in range(12)]
    _, first = reader(budget=1500, batch=1).check(patient(), trials)
    assert 0 < first.usage.tokens <= 1500
    assert max(request["max_tokens"] for request in server.requests) < 1500
    assert {failure.fault for failure in first.failures} == {Fault.OVER_BUDGET}
    _, second = reader(batch=1).check(patient(), trials)
    assert second.usage.cached_replies == first.usage.requests
    assert (len(server.requests), second.failures) == (12, ())


@pytest.mark.parametrize(
    ("note", "criteria", "model", "requests"),
    [
        (NOTE, CRITERIA, "mock", 1),
        (NOTE.replace("two", "no"), CRITERIA, "mock", 2),
        (NOTE, CRITERIA.replace("18", "21"), "mock", 2),
        (NOTE, CRITERIA, "other", 2),
    ],
)
def test_a_reply_is_reused_only_for_the_same_content(server, read, note, criteria, model, requests):
    read(patient(), trial())
    read(patient(note), trial(criteria=criteria), model=model)
    assert len(server.requests) == requests


def test_the_cache_is_private_and_a_damaged_file_is_asked_for_again(server, read, private_home):
    read(patient(), trial())
    (saved,) = private_home.rglob("*.json")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (saved, saved.parent)] == [0o600, 0o700]
    saved.write_text("{")
    assert not read(patient(), trial())[1].failures
    assert len(server.requests) == 2


def test_nothing_is_written_without_the_cache(read, private_home):
    read(patient(), trial(), use_cache=False)
    assert not list(private_home.iterdir())


@pytest.mark.parametrize(
    "host", ["llm.invalid", "localhost.invalid", "127.0.0.1.invalid", "192.0.2.1", "[2001:db8::1]"]
)
def test_another_host_needs_consent(reader, host):
    """Building a reader opens no connection, and nothing more is done with these."""
    with pytest.raises(TrialsieveError, match="--llm-allow-remote"):
        reader(url=f"http://{host}/v1")
    assert reader(url=f"http://{host}/v1", allow_remote=True).settings.allow_remote


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1:8080", "ftp://127.0.0.1", "http://me:secret@127.0.0.1", "http://[x"]
)
def test_a_bad_address_is_refused_without_being_repeated(reader, url):
    with pytest.raises(TrialsieveError) as refusal:
        reader(url=url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions"])
def test_the_usual_spellings_of_an_address_work(server, read, ending):
    read(patient(), trial(), url=server.url.removesuffix("/v1") + ending)
    assert server.calls[0][0] == "/v1/chat/completions"


def test_neither_a_proxy_nor_a_redirect_takes_the_text_elsewhere(server, read, monkeypatch):
    with running() as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere.url)
        server.respond = lambda handler, _: handler.send({}, 307, Location=elsewhere.url)
        _, report = read(patient(), trial())
        assert (len(server.requests), elsewhere.requests) == (1, [])
        assert report.failures


def test_only_our_own_variable_gives_the_key(server, read, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-service")
    read(patient(), trial("A"))
    monkeypatch.setenv(KEY_VARIABLE, "ours")
    read(patient(), trial("B"))
    assert [headers.get("Authorization") for _, headers in server.calls] == [None, "Bearer ours"]
