import json
import os
from datetime import date

import pytest

from trialsieve import Index, Patient, Trial, TrialsieveError
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.eligibility.compiler import compile_with_profile
from trialsieve.index import writer
from trialsieve.index.audience import Setting, StudyKind, TrialText, audience_of, main_targets
from trialsieve.index.writer import update_index
from trialsieve.trials.model import Status


def asthma_trial(title="Asthma", **fields):
    return Trial("T1", title, status=Status.RECRUITING, **fields)


def audience(title, **fields):
    trial = Trial("T", title, **fields)
    return audience_of(trial, TrialText.of(trial, ""), compile_with_profile(trial)[1])


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("order", [1, -1])
def test_of_two_copies_the_newer_wins(tmp_path, together, order):
    copies = [
        asthma_trial("Old", updated=date(2020, 1, 1)),
        asthma_trial("New", updated=date(2024, 1, 1)),
    ][::order]
    for batch in [copies] if together else [[copy] for copy in copies]:
        update_index(tmp_path, batch)
    index = Index.open(tmp_path)
    assert (len(index), index.trial("t1").title) == (1, "New")


def test_adding_a_trial_analyses_no_other(tmp_path, monkeypatch):
    update_index(tmp_path, [asthma_trial()])
    analysed, analyse = [], writer.analyse
    monkeypatch.setattr(
        writer, "analyse", lambda trial: analysed.append(trial.id) or analyse(trial)
    )
    assert update_index(tmp_path, [Trial("T2", "Gout")]).total == 2
    assert analysed == ["T2"]


def test_an_index_analysed_by_another_release_opens_whole(tmp_path):
    update_index(tmp_path, [asthma_trial(local=True)], notes=lambda: {"kept": "yes"})
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    manifest["notes"]["analysis"] = "earlier"
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    index = Index.open(tmp_path)
    assert index.store.notes["kept"] == "yes"
    assert not (tmp_path / manifest["segments"][0]["file"]).exists()
    assert index.match(Patient.from_note("30 F with asthma."))[0].trial == asthma_trial(local=True)


def test_a_failed_update_changes_nothing(tmp_path):
    def interrupted():
        yield Trial("T2", "Gout")
        raise KeyboardInterrupt

    update_index(tmp_path, [asthma_trial()])
    with pytest.raises(KeyboardInterrupt):
        update_index(tmp_path, interrupted(), remove=["T1"])
    assert "T1" in Index.open(tmp_path)
    assert "T2" not in Index.open(tmp_path)


def test_a_missing_index_says_which_command_to_run(tmp_path):
    with pytest.raises(TrialsieveError, match="trialsieve sync"):
        Index.open(tmp_path)


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("A drug in advanced solid tumours", StudyKind.BASKET),
        ("Preventing stroke in atrial fibrillation", StudyKind.PREVENTION),
        ("Yoga for breast cancer survivors", StudyKind.SUPPORTIVE_CARE),
        ("Accuracy of ultrasound in appendicitis", StudyKind.DIAGNOSTIC),
        ("A single dose in healthy adults", StudyKind.HEALTHY_VOLUNTEER),
        ("Support for caregivers of people with dementia", StudyKind.CARER),
    ],
)
def test_the_kind_of_study_is_read_from_its_title(title, kind):
    assert audience(title).kinds == {kind}


def test_a_title_gives_the_condition_marker_setting_and_group():
    found = audience("Metastatic BRAF-mutant melanoma in older women without diabetes")
    targets = main_targets(found.targets)
    assert vocabulary().lookup("melanoma") in targets.keys() | set().union(
        *map(vocabulary().ancestors, targets)
    )
    assert vocabulary().lookup("diabetes") not in targets
    assert (list(found.markers), found.settings) == (["BRAF"], {Setting.ADVANCED})
    assert (found.group.youngest > 50, found.group.sex) == (True, "female")


def test_a_protocol_gives_way_only_to_a_newer_or_undated_protocol(tmp_path):
    def title_after(title, **fields):
        update_index(tmp_path, [asthma_trial(title, **fields)])
        return Index.open(tmp_path).trial("T1").title

    assert title_after("Registry", updated=date(2026, 6, 1)) == "Registry"
    assert title_after("Second", local=True, updated=date(2026, 1, 1)) == "Second"
    assert title_after("First", local=True, updated=date(2024, 1, 1)) == "Second"
    assert title_after("Registry", updated=date(2027, 1, 1)) == "Second"
    assert title_after("Edited", local=True) == "Edited"


def test_an_id_is_found_in_any_case(tmp_path):
    update_index(tmp_path, [asthma_trial()])
    assert " t1" in Index.open(tmp_path)


def test_rules_that_rotted_on_disk_give_no_verdict(tmp_path):
    update_index(tmp_path, [asthma_trial(criteria="Inclusion Criteria:\n- Asthma")])
    rules = Index.open(tmp_path).store.rules(0)
    (path,) = tmp_path.glob("*.segment")
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(rules, rules[:-1] + bytes([rules[-1] ^ 1])))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(TrialsieveError, match="damaged"):
        Index.open(tmp_path).match(Patient.from_note("30 F with asthma."))
