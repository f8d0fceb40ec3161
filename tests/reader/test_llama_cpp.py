"""The protocol against a real server. The model is far too small for its opinions to matter."""

import os
import socket
import subprocess
import time
from contextlib import suppress

import pytest
import requests

from tests.reader.cases import NOTE, patient, trial
from trialsieve import Index, check
from trialsieve.matching.reader.api import SecondReader
from trialsieve.matching.reader.report import Fault
from trialsieve.matching.reader.settings import ReaderSettings

CONTEXT = 2048


@pytest.fixture(scope="module")
def llama_url():
    program, model = map(os.environ.get, ("TRIALSIEVE_LLAMA_SERVER", "TRIALSIEVE_TEST_MODEL"))
    if not (program and model):
        pytest.skip("needs llama.cpp and a model: source .ci/llm")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --ctx-size {CONTEXT} --threads 1 --parallel 1"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([program, "--model", model, *options.split()], **quiet) as process:
        try:
            wait_until_loaded(process, f"http://127.0.0.1:{port}/health")
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def wait_until_loaded(process, url):
    with requests.Session() as session:
        session.trust_env = False
        for _ in range(600):
            assert process.poll() is None, "llama-server stopped"
            with suppress(requests.ConnectionError):
                if session.get(url, timeout=30).ok:
                    return
            time.sleep(0.2)
    pytest.fail("llama-server did not load its model")


def test_a_real_server_answers_all_three_tasks_in_the_schema(llama_url):
    settings = ReaderSettings(llama_url, "smollm2", context=CONTEXT, timeout=600)
    index = Index.of_trials([trial()])
    first = SecondReader(settings).match(index, patient())
    assert {failure.fault for failure in first.reader.failures} <= {Fault.UNSUPPORTED}
    assert first.reader.usage.requests == 2
    assert first.reader.usage.reply_tokens > 0
    assert all(e.quote in NOTE for result in first[0].criteria for e in result.evidence)

    again = SecondReader(settings).match(index, patient())
    assert (again.reader.usage.requests, again.reader.usage.cached_replies) == (0, 2)
    assert again[0].criteria == first[0].criteria


def test_a_prompt_beyond_the_real_context_leaves_the_rule_outcomes(llama_url):
    long = patient(NOTE + "".join(f"\nVisit {n} was routine." for n in range(500)))
    reader = SecondReader(ReaderSettings(llama_url, "smollm2", context=32000, timeout=600))
    (reading,), _ = reader.check(long, [trial()])
    assert reading.faults == [Fault.TOO_LONG]
    assert reading.assessment == check(long, trial())
