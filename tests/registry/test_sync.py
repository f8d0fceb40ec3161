import json
import subprocess
import sys
import tarfile
from datetime import date
from itertools import islice

import pytest

from tests.registry.server import id_of, running, study
from trialsieve.common.errors import TrialsieveError
from trialsieve.index.reader import TrialStore
from trialsieve.index.writer import update_index
from trialsieve.registry import client
from trialsieve.registry.scope import Scope
from trialsieve.registry.sync import BASE_URL_VARIABLE, sync
from trialsieve.trials.model import Status, Trial


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    """Every test here, and every process that it starts, talks to this server alone."""
    with running() as registry:
        monkeypatch.setenv(BASE_URL_VARIABLE, registry.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield registry


@pytest.fixture
def run(tmp_path, registry):
    def run(scope=None, **options):
        return sync(
            tmp_path, scope, **{"base_url": registry.url, "pace": 0, "workers": 1} | options
        )

    return run


def statuses(folder):
    """By the number that `study` was given."""
    store = TrialStore.open(folder)
    trials = map(store.trial, store.collection.live.nonzero()[0].tolist())
    return {int(trial.id[4:]): trial.status.value for trial in trials if not trial.local}


def fail_from(registry, request):
    registry.faults = dict.fromkeys(range(request, request + 50), 503)


def test_a_first_sync_fetches_the_open_trials_and_dates_the_index(registry, run, tmp_path):
    registry.publish(study(1), study(2, "NOT_YET_RECRUITING"), study(3, "COMPLETED"))
    seen = []
    assert run(on_progress=seen.append).added == 2
    assert statuses(tmp_path) == {1: "recruiting", 2: "not_yet_recruiting"}
    assert TrialStore.open(tmp_path).registry_date == date(2026, 12, 1)
    assert [(step.done, step.total) for step in seen] == [(2, 2)]


def test_every_page_is_followed_through_every_kind_of_fault(registry, run, tmp_path):
    registry.publish(*map(study, range(1003)))
    registry.faults = {1: "empty", 2: 429, 3: 500, 4: "cut", 6: "drop", 7: 200, 8: "empty"}
    assert run().added == 1003
    assert set(statuses(tmp_path)) == set(range(1003))


def test_a_later_sync_fetches_only_changes_with_closures(registry, run, tmp_path):
    registry.publish(study(1), study(2), study(3, updated="2026-12-01"))
    run()
    registry.served.clear()
    closed, new = study(2, "TERMINATED", updated="2026-12-04"), study(4, updated="2026-11-30")
    registry.publish(closed, new, study(5, "COMPLETED", updated="2026-12-04"), date="2026-12-05")
    report = run()
    assert statuses(tmp_path) == {
        1: "recruiting",
        2: "terminated",
        3: "recruiting",
        4: "recruiting",
    }
    assert (report.added, report.replaced, report.closed) == (1, 1, 1)
    assert id_of(study(1)) not in registry.served


def test_the_scope_is_remembered_and_a_trial_that_leaves_it_still_closes(registry, run, tmp_path):
    registry.publish(study(1), study(2, condition="Gout"), study(3, country="France"))
    run(Scope(conditions=("asthma",), countries=("US",)))
    later = {"updated": "2026-12-03"}
    left = study(1, "WITHDRAWN", "Cough", country="Peru", **later)
    registry.publish(
        left, study(4, **later), study(5, condition="Gout", **later), date="2026-12-05"
    )
    assert str(run().scope) == "open trials on asthma in United States"
    assert statuses(tmp_path) == {1: "withdrawn", 4: "recruiting"}


def test_the_same_scope_spelled_otherwise_fetches_nothing_again(registry, run):
    registry.publish(study(1))
    run(Scope(("Asthma",), ("usa",)))
    run(Scope(("asthma ",), ("United States",)))
    assert registry.served == [id_of(study(1))]


def test_a_wider_scope_fetches_old_trials_too(registry, run, tmp_path):
    registry.publish(study(1), study(2, "COMPLETED", "Gout"))
    run(Scope(conditions=("asthma",)))
    run(Scope(everything=True))
    assert statuses(tmp_path) == {1: "recruiting", 2: "completed"}


def test_a_country_is_not_a_state_of_the_same_name(registry, run, tmp_path):
    registry.publish(
        study(1, country="Georgia"), study(2, state="Georgia", country="United States")
    )
    run(Scope(countries=("GE",)))
    assert set(statuses(tmp_path)) == {1}


def test_a_condition_cannot_carry_search_syntax():
    query = Scope(('x" OR AREA[Phase]1', "head and neck", "gout")).normalised().query()
    assert query == {"query.cond": '(gout) OR ("head and neck") OR ("x  or area[phase]1")'}


def test_old_copies_from_files_are_closed_by_the_first_sync(registry, run, tmp_path):
    old = [Trial(id_of(study(n)), status=Status.RECRUITING) for n in range(205)]
    update_index(tmp_path, old, workers=1)
    registry.publish(*(study(n, "COMPLETED") for n in range(205)))
    assert run().closed == 205


def test_local_protocols_survive_a_sync_even_under_a_registry_id(registry, run, tmp_path):
    local = [Trial(name, "Ours", local=True) for name in ("SITE-1", id_of(study(1)))]
    update_index(tmp_path, local)
    registry.publish(study(1), study(2))
    run()
    store = TrialStore.open(tmp_path)
    assert [store.trial(store.number_of(trial.id)) for trial in local] == local


def test_a_broken_study_is_named_and_the_rest_go_in(registry, run, tmp_path):
    registry.publish(study(1), study(2, condition=7))
    errors = []
    assert run(on_error=errors.append).broken == 1
    assert [error.source for error in errors] == [id_of(study(2))]
    assert set(statuses(tmp_path)) == {1}


def test_a_trial_closes_even_if_its_closing_record_is_broken(registry, run, tmp_path):
    registry.publish(study(1), study(2))
    run()
    broken = {"condition": 7, "updated": "2026-12-02"}
    closed = study(1, "TERMINATED", **broken), study(3, "COMPLETED", **broken)
    registry.publish(*closed, study(2, None, **broken), date="2026-12-03")
    report = run(on_error=lambda _: None)
    assert statuses(tmp_path) == {1: "terminated", 2: "recruiting"}
    assert (report.broken, report.closed) == (3, 1)


def test_a_study_that_can_be_read_from_a_file_is_not_dropped(registry, run, tmp_path):
    registry.publish(study(1, condition="\\ud83d \U0001f600 \ud83d"), study(2, city=None))
    assert run().added == 2
    store = TrialStore.open(tmp_path)
    assert store.trial(store.number_of(id_of(study(1)))).conditions == ("\\ud83d \U0001f600 ?",)


def test_a_killed_sync_resumes_at_its_page(registry, run, tmp_path):
    registry.publish(*map(study, range(6)))
    registry.page_limit = 2
    registry.faults = {3: lambda: process.kill()}
    command = ["sync", "--index", tmp_path, "--pace", "0", "--base-url", registry.url]
    process = subprocess.Popen([sys.executable, "-m", "trialsieve", *command])
    assert process.wait() != 0
    assert len(statuses(tmp_path)) == 4
    assert run().added == 2
    assert len(registry.served) == 6


def test_resuming_days_later_survives_an_expired_token_and_catches_up(registry, run, tmp_path):
    registry.publish(*map(study, range(4)))
    registry.page_limit = 2
    fail_from(registry, 2)
    with pytest.raises(TrialsieveError, match="HTTP 503"):
        run()
    registry.faults, registry.tokens = {}, {}
    registry.publish(study(0, "COMPLETED", updated="2026-12-02"), date="2026-12-09")
    run()
    assert statuses(tmp_path) == {0: "completed", 1: "recruiting", 2: "recruiting", 3: "recruiting"}


def test_a_failed_sync_does_not_advance_the_date(registry, run, tmp_path):
    registry.publish(study(1))
    run()
    registry.page_limit = 1
    changes = (study(n, updated="2026-12-03") for n in (2, 3))
    registry.publish(*changes, date="2026-12-09")
    fail_from(registry, 3)
    with pytest.raises(TrialsieveError):
        run()
    assert TrialStore.open(tmp_path).registry_date == date(2026, 12, 1)


def test_requests_are_paced_and_back_off_as_asked(registry, run, monkeypatch):
    waits = []
    monkeypatch.setattr(client.time, "sleep", waits.append)
    monkeypatch.setattr(client.time, "monotonic", lambda: 0)
    registry.publish(study(1))
    registry.faults, registry.retry_after = {1: 503, 2: 503, 3: 429}, "30"
    run(pace=2)
    assert waits == [0, 2, 2, 4, 30]


def test_a_second_sync_is_told_to_wait(registry, run):
    registry.publish(study(1))
    with pytest.raises(TrialsieveError, match="another sync"):
        run(on_progress=lambda _: run())


def test_a_wrong_address_or_an_empty_scope_is_a_clear_error(registry, run):
    with pytest.raises(TrialsieveError, match="HTTP 404"):
        run(base_url=f"{registry.url}/nothing")
    with pytest.raises(TrialsieveError, match="lists nothing under 'open trials on gout'"):
        run(Scope(("gout",)))


def test_the_commands_sync_and_remove(registry, cli, tmp_path):
    registry.publish(study(1), study(2))
    synced = cli("sync", "--index", tmp_path, "--pace", 0, "--base-url", registry.url)
    assert (synced.returncode, synced.stderr) == (0, "")
    assert "2026-12-01: 2 added" in synced.stdout
    assert cli("remove", "nct90000001", "NO-SUCH", "--index", tmp_path).returncode == 1
    assert cli("remove", "nct90000001", "--index", tmp_path).returncode == 0
    assert set(statuses(tmp_path)) == {2}


def test_real_records_arrive_whole(registry, run, tmp_path, shared_data):
    with tarfile.open(shared_data / "registry" / "full-api-v2.tar.xz") as archive:
        members = islice((member for member in archive if member.isfile()), 300)
        registry.publish(*(json.load(archive.extractfile(member)) for member in members))
    registry.page_limit, registry.faults = 120, {2: "cut", 3: 429, 4: "empty"}
    assert run(Scope(everything=True)).total == len(registry.studies) == 300
    store = TrialStore.open(tmp_path)
    for name, record in registry.studies.items():
        eligibility = record["protocolSection"].get("eligibilityModule", {})
        assert store.trial(store.number_of(name)).criteria == eligibility.get(
            "eligibilityCriteria", ""
        )
