import gzip
import json
import zipfile
from collections import namedtuple
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.registry.server import study
from trialsieve.common import files
from trialsieve.common.errors import InputError
from trialsieve.trials.corpora import read_ir_datasets
from trialsieve.trials.model import AgeBound, Contact, Phase, Status
from trialsieve.trials.reading import Record, find_records, parse_record, read_trials

LEGACY = """<clinical_study>
<id_info><nct_id>NCT90000009</nct_id></id_info><brief_title>Newborn study</brief_title>
<overall_status>Active, not recruiting</overall_status><phase>Phase 1/Phase 2</phase>
<last_update_posted>March 4, 2021</last_update_posted>
<eligibility><criteria><textblock>
        Inclusion Criteria:

          -  Jaundice
      </textblock></criteria>
<gender>Female</gender><minimum_age>N/A</minimum_age><maximum_age>72 Hours</maximum_age>
</eligibility>
<location><facility><name>Example</name><address><city>Lyon</city></address></facility>
<status>Withdrawn</status><contact><last_name>Desk</last_name><phone>555-0100</phone>
<phone_ext>2</phone_ext></contact></location>
</clinical_study>"""
THREE = [study(1), study(2), study(3)]
IDS = ["NCT90000001", "NCT90000002", "NCT90000003"]
LINES = "\n".join(map(json.dumps, THREE))


def read(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    errors = []
    return list(read_trials(path, errors.append)), [str(error) for error in errors]


def ids(trials):
    return [trial.id for trial in trials]


def test_legacy_xml_keeps_bounds_indentation_and_sites(tmp_path):
    [trial], _ = read(tmp_path / "a.xml", LEGACY)
    assert trial.criteria == "Inclusion Criteria:\n\n  -  Jaundice"
    assert (trial.minimum_age, trial.maximum_age.days, trial.sex) == (None, 3, "female")
    assert (trial.status, trial.phases) == (Status.ACTIVE_NOT_RECRUITING, (Phase.ONE, Phase.TWO))
    assert trial.updated == date(2021, 3, 4)
    assert trial.sites[0].status is Status.WITHDRAWN
    assert trial.sites[0].contacts == (Contact("Desk", "555-0100 ext. 2"),)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("page.json", json.dumps({"totalCount": 3, "studies": THREE})),
        ("list.JSON", json.dumps(THREE, indent=2, sort_keys=True)),
        ("lines.jsonl", LINES.replace("\n", "\r\n\r\n")),
        ("lines.json", LINES),
        ("pages.ndjson", "\n".join(json.dumps({"studies": [one]}) for one in THREE)),
    ],
)
def test_every_layout_of_json_gives_the_same_trials(tmp_path, name, text, encoding):
    trials, errors = read(tmp_path / name, text.encode(encoding))
    assert (ids(trials), errors) == (IDS, [])


def test_archives_and_gzip_are_opened(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("x/a.xml", LEGACY)
        archive.writestr("Contents.txt", "This archive has one study.")
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(LINES.encode()))
    assert ids(read_trials(tmp_path)) == ["NCT90000009", *IDS]


@pytest.mark.parametrize("padding", [0, 2**20], ids=["small", "large"])
@pytest.mark.parametrize(
    "damage", ['"nctId": 7', '"nctId": oops"', '"nctId": " "'], ids=["type", "syntax", "empty"]
)
def test_a_broken_study_in_a_page_is_named_and_the_rest_go_in(tmp_path, damage, padding):
    page = json.dumps({"studies": THREE}).replace('"nctId": "NCT90000002"', damage)
    trials, [error] = read(tmp_path / "page.json", page + " " * padding)
    assert ids(trials) == [IDS[0], IDS[2]]
    assert "page.json, record 2" in error


@given(cut=st.integers(1, 900))
def test_a_page_that_is_cut_short_is_always_reported(cut):
    errors = []
    page = json.dumps({"studies": THREE})[:-cut]
    found = ids(parse_record(Record("page.json", ".json", page), errors.append))
    assert errors
    assert found == IDS[: len(found)]
    assert len(found) >= page.count("protocolSection") - 1


def test_a_large_page_is_split_for_the_workers(tmp_path):
    (tmp_path / "page.json").write_text(json.dumps(THREE) + " " * 2**20)
    assert len(list(find_records([tmp_path]))) == 3


def test_nulls_from_a_data_frame_are_missing_fields(tmp_path):
    text = json.dumps([study(1)]).replace(
        '"minimumAge"', '"sex": null, "maximumAge": NaN, "minimumAge"'
    )
    [trial], _ = read(tmp_path / "a.json", text)
    assert (trial.minimum_age, trial.maximum_age) == (AgeBound(18), None)


def test_half_an_emoji_does_not_stop_a_trial_from_being_stored(tmp_path):
    [trial], _ = read(tmp_path / "a.json", r'{"id": "A", "criteria": "Gout \ud83d"}')
    assert trial.criteria == "Gout ?"


CLUTTER = {
    "logo.png": b"\x89PNG\0",
    "README.txt": "Our studies.",
    "package.json": '{"name": "x"}',
    "patients.ndjson": '{"resourceType": "Patient"}',
    "settings.yaml": "colour: blue",
    "budget.csv": "id,cost\n1,2",
    "pom.xml": "<project/>",
}


@pytest.mark.parametrize("name", CLUTTER)
def test_another_kind_of_file_is_an_error_only_when_named(tmp_path, name):
    trials, [error] = read(tmp_path / name, CLUTTER[name])
    assert (trials, name in error) == ([], True)
    assert list(read_trials(tmp_path)) == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cut.xml", LEGACY[:200]),
        ("odd.jsonl", "{}\n" + LINES),
        ("odd.json", json.dumps([7, *THREE])),
        ("slip.yaml", "id: A\ninclusoin: [Asthma]"),
    ],
)
def test_a_broken_record_in_a_folder_is_not_taken_for_clutter(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=name):
        list(read_trials(tmp_path))


def test_trialgpt_records_get_their_headings_back(tmp_path):
    metadata = {
        "brief_summary": "About gout.",
        "diseases_list": ["Gout"],
        "inclusion_criteria": "inclusion criteria: \n\n Gout \n\n Adults \n\n ",
        "exclusion_criteria": ": \n\n Dialysis",
    }
    record = {"_id": "NCT90000001", "title": "Gout", "text": "...", "metadata": metadata}
    [trial], _ = read(tmp_path / "corpus.jsonl", json.dumps(record))
    assert trial.criteria == (
        "Inclusion Criteria:\n\n- Gout\n- Adults\n\nExclusion Criteria:\n\n- Dialysis"
    )
    assert (trial.conditions, trial.is_open, trial.local) == (("Gout",), False, False)


def test_ir_datasets_records_are_the_same_as_objects_and_as_lines(tmp_path):
    kind = namedtuple("Doc", "doc_id title condition summary detailed_description eligibility")
    document = kind("NCT90000001", "Gout", "", "\n  About\r\n  gout.", "", "\n    - Gout\r\n")
    [trial] = read_ir_datasets([document])
    assert (trial.summary, trial.criteria, trial.conditions) == ("About gout.", "- Gout", ())
    assert read(tmp_path / "docs.jsonl", json.dumps(document._asdict())) == ([trial], [])


@given(st.sampled_from([".json", ".yaml", ".txt", ".csv", ".xml"]), st.text('id:{}[]",-&*\n a1'))
def test_any_content_gives_trials_or_input_errors(suffix, text):
    errors = []
    trials = list(parse_record(Record(f"a{suffix}", suffix, text.encode()), errors.append))
    assert all(trial.id for trial in trials)
    assert all(isinstance(error, InputError) for error in errors)


@pytest.mark.parametrize("name", ["trials.jsonl", "trials.json"])
@pytest.mark.parametrize("streamed", [False, True])
def test_a_file_cut_inside_a_character_keeps_its_whole_records_as_written(
    tmp_path, monkeypatch, name, streamed
):
    if streamed:
        monkeypatch.setattr(files, "LARGEST_NON_UTF8", 100)
    records = [json.dumps(study(n, condition="BMI ≥ 30"), ensure_ascii=False) for n in range(30)]
    text = "\n".join(records) if name.endswith("l") else f"[{','.join(records)}]"
    trials, errors = read(tmp_path / name, text[: text.rindex("≥") + 1].encode()[:-1])
    assert [trial.conditions for trial in trials] == [("BMI ≥ 30",)] * 29
    assert len(errors) == 1
    assert "cut short" in errors[0]
