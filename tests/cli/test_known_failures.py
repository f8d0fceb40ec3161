"""Failures seen in other matchers, tried from the files in to the result out."""

import json
import time

import pytest

from tests.reader.cases import CRITERIA, NOTE

ARMS = {
    ("Arm A", "Arm B"): "Inclusion Criteria:\n- Arm A: BRAF V600 mutation\n"
    "- Arm B: No BRAF V600 mutation",
    ("Cohort 1", "Cohort 2"): "Inclusion Criteria for Cohort 1:\n- BRAF V600E or V600K mutation\n"
    "Exclusion Criteria for Cohort 2:\n- Known BRAF V600 mutation",
    ("Arm 1", "Arm 2"): "Inclusion Criteria:\n* BRAF V600 mutation (Arm 1 only)\n"
    "Exclusion Criteria:\n* BRAF V600 mutation (Arm 2 only)",
}
MELANOMA = "58-year-old man with metastatic melanoma."


def study(number, title, criteria="", ancestors=()):
    modules = {
        "identificationModule": {"nctId": f"NCT{number:08}", "briefTitle": title},
        "statusModule": {"overallStatus": "RECRUITING"},
        "eligibilityModule": {"eligibilityCriteria": criteria},
    }
    mesh = {"conditionBrowseModule": {"ancestors": [{"term": term} for term in ancestors]}}
    return json.dumps({"protocolSection": modules, "derivedSection": mesh})


@pytest.fixture
def match(command, write):
    """The report of `match`, once `screen` has given the same verdict on each of its trials."""

    def run(note, *studies, options=()):
        path = write("note.txt", note)
        command("index", write("trials.jsonl", "\n".join(studies)))
        (report,) = json.loads(command("match", path, "--format", "json", *options).stdout)
        for found in report["matches"]:
            (cohort,) = json.loads(command("screen", found["id"], path, "--format", "json").stdout)
            assert cohort["patients"][0]["verdict"] == found["verdict"]
        return report

    return run


def test_a_broad_mesh_ancestor_does_not_outrank_the_patients_problems(match):
    broad = ("Cardiovascular Diseases", "Heart Diseases", "Nutrition Disorders", "Overweight")
    report = match(
        "Obese 64-year-old woman with heart disease.",
        study(1, "Compression for varicose veins", ancestors=broad),
        study(2, "Exercise in obesity with heart disease"),
    )
    assert report["matches"][0]["id"] == "NCT00000002"


@pytest.mark.parametrize("arms", ARMS)
@pytest.mark.parametrize(("result", "place"), [("BRAF p.Val600Lys.", 0), ("BRAF wild type.", 1)])
def test_the_arm_that_fits_the_gene_is_named(match, arms, result, place):
    (found,) = match(f"{MELANOMA} {result}", study(1, "Melanoma", ARMS[arms]))["matches"]
    assert (found["verdict"], found["cohort"]) == ("likely_eligible", arms[place])


@pytest.mark.parametrize(
    "said", ["", "BRAF testing has not been done.", "BRAF mutation status: pending."]
)
def test_an_untested_gene_is_not_wild_type(match, said):
    report = match(
        f"{MELANOMA} {said}",
        study(1, "Melanoma", "Inclusion Criteria:\n- BRAF wild type"),
        study(2, "Melanoma", "Exclusion Criteria:\n- BRAF V600 mutation"),
    )
    assert [found["verdict"] for found in report["matches"]] == ["needs_information"] * 2


@pytest.mark.parametrize("with_model", [False, True])
def test_a_list_is_not_padded_with_or_without_a_model(match, server, with_model):
    options = ("--llm", server.url, "--model", "mock") * with_model
    report = match("29-year-old woman with glaucoma.", study(1, "Gout"), options=options)
    assert report["matches"] == []
    assert "No trial" in report["notices"][0]
    assert not any("Gout" in prompt for prompt in server.prompts)


@pytest.mark.parametrize(
    ("respond", "shown"),
    [
        (lambda *_: time.sleep(1), "timed out"),
        (lambda handler, _: handler.send(b'{"choices": [{"mess'), "malformed"),
    ],
)
def test_the_rules_stand_when_the_model_fails(match, server, respond, shown):
    server.respond = respond
    options = "--llm", server.url, "--model", "mock", "--llm-timeout", "0.3"
    report = match(NOTE, study(1, "Asthma", CRITERIA), options=options)
    assert {c["decided_by"] for c in report["matches"][0]["criteria"]} == {"rule"}
    assert any(shown in notice for notice in report["notices"])


def test_unknown_ids_and_a_silent_topic_lower_the_default_score(command, write):
    ids = [*(f"X{n}" for n in range(9)), "NCT1"]
    run = "".join(f"1 Q0 {name} {rank} {1 / rank} r\n" for rank, name in enumerate(ids, 1))
    files = write("run", run), write("qrels", "1 0 NCT1 2\n2 0 NCT1 2\n")
    scored = json.loads(command("eval", *files, "--format", "json").stdout)
    by_topic = [values["nDCG@10"] for values in scored["per_topic"].values()]
    assert by_topic == pytest.approx([0.2891, 0], abs=1e-4)
    assert scored["mean"]["P@10"] == pytest.approx(0.05)


def test_screen_puts_a_patient_who_fits_before_those_who_were_not_tested(command, write):
    trial = write("trial.json", study(1, "Melanoma", ARMS["Arm A", "Arm B"]))
    said = {"a": "BRAF mutation status: pending.", "b": "BRAF not tested.", "c": "BRAF V600E."}
    notes = [write(f"{name}.txt", f"{MELANOMA} {text}") for name, text in said.items()]
    assert command("screen", trial, *notes, "--format", "trec").stdout.split()[2] == "c"
