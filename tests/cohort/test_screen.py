import csv
import io
import json

import pytest
from lxml import html
from openpyxl import load_workbook

from tests.cohort.ward import AS_OF, CRITERIA, DECEASED, DIABETES, NOTES, OTHERS, records
from trialsieve import Index, Trial, TrialsieveError, Verdict, check
from trialsieve.matching.cohort import screen_cohort


def reports_of(result):
    return json.loads(result.stdout)


def test_those_who_may_fit_come_first_then_the_ruled_out_then_the_unrelated():
    (cohort,) = screen_cohort([DIABETES], records(), AS_OF)
    names = [candidate.id for candidate in cohort.candidates]
    assert names[:2] == ["eligible", "untested"]
    assert set(names[2:5]) == {"old", "old-stroke", "stroke"}
    assert names[5] == "asthma"
    scores = [candidate.score for candidate in cohort.candidates]
    assert scores == sorted(scores, reverse=True)


def test_a_pair_has_the_same_verdict_and_criteria_both_ways(index):
    trials = Index.open(index)
    screened = {
        (candidate.id, cohort.trial.id): candidate.assessment
        for cohort in screen_cohort([DIABETES, *OTHERS], records(), AS_OF)
        for candidate in cohort.candidates
    }
    matched = {}
    for record in records():
        patient = record.read(AS_OF)
        for match in trials.match(patient, any_status=True, whole_ranking=True):
            matched[record.id, match.id] = match.assessment
            assert check(patient, match.trial) == match.assessment
    assert len(screened) == 18
    assert screened == matched


def test_the_order_of_the_files_does_not_matter():
    forwards, backwards = (
        screen_cohort([DIABETES], r, AS_OF) for r in (records(), records()[::-1])
    )
    assert forwards == backwards


def test_top_shortens_the_list_but_not_the_counts():
    (whole,), (short,) = (screen_cohort([DIABETES], records(), AS_OF, top=n) for n in (None, 2))
    assert short.candidates == whole.candidates[:2]
    assert (short.verdicts, short.attrition) == (whole.verdicts, whole.attrition)
    assert whole.verdicts == dict(zip(Verdict, (1, 2, 3), strict=True))


def test_with_criteria_that_name_no_disease_the_eligible_still_come_first():
    trial = Trial("T", criteria="Inclusion criteria:\n- Age at least 75 years")
    (cohort,) = screen_cohort([trial], records(), AS_OF)
    assert {candidate.id for candidate in cohort.candidates[:2]} == {"old", "old-stroke"}


@pytest.mark.parametrize("format", ["table", "json", "csv", "html"])
def test_a_patient_who_has_died_is_named_and_not_offered(run, ward, format):
    (ward / "late.json").write_text(json.dumps(DECEASED))
    result = run("screen", "DM-1", ward, "--format", format)
    assert result.exit_code == 0
    assert "has died" in " ".join(result.stdout.split())
    if format == "json":
        (report,) = reports_of(result)
        assert (report["deceased"], report["screened"]) == (["late"], 6)
        assert "late" not in [patient["id"] for patient in report["patients"]]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("protocol.txt", CRITERIA, ["protocol"]),
        ("bare.txt", "Type 2 diabetes, HbA1c at least 7%", ["bare"]),
        ("mention.txt", "Took part in NCT09999991", ["mention"]),
        ("ids.txt", "DM-1\nnct09999992\n", ["DM-1", "NCT09999992"]),
        ("links.txt", "1. https://clinicaltrials.gov/study/NCT09999991", ["NCT09999991"]),
        ("one.txt", "NCT09999991", ["NCT09999991"]),
        ("ids.json", '["DM-1", "NCT09999991"]', ["DM-1", "NCT09999991"]),
        ("ids.csv", "Title;NCT ID\nInhaler;NCT09999991\n", ["NCT09999991"]),
        ("own.csv", "id,inclusion\nA,Asthma\nB,Stroke\n", ["A", "B"]),
        ("own.yaml", "- {id: A, criteria: Asthma}\n- {id: B, criteria: Stroke}", ["A", "B"]),
    ],
)
def test_the_trial_may_be_a_file_or_a_portfolio(run, ward, tmp_path, name, content, expected):
    (tmp_path / name).write_text(content)
    result = run("screen", tmp_path / name, ward, "--format", "json")
    assert result.exit_code == 0
    assert [report["trial"]["id"] for report in reports_of(result)] == expected


def test_a_trial_of_the_portfolio_that_is_not_indexed_is_named(run, ward, tmp_path):
    (tmp_path / "ids.txt").write_text("Our portfolio\nDM-1\nNCT00000000")
    result = run("screen", tmp_path / "ids.txt", ward, "--format", "json")
    assert result.exit_code == 1
    assert "NCT00000000" in result.stderr
    assert len(reports_of(result)) == 1
    with pytest.raises(TrialsieveError, match="no trial NCT00000000"):
        run("screen", "NCT00000000", ward)


def test_a_closed_trial_is_screened_and_said_to_be_closed(run, ward):
    rows = list(
        csv.DictReader(io.StringIO(run("screen", "NCT09999991", ward, "--format=csv").stdout))
    )
    assert rows[0]["patient"] == "asthma"
    assert "completed" in rows[0]["note"]


def test_a_trec_run_has_the_trial_as_its_topic_and_no_ties(run, ward):
    lines = [
        line.split() for line in run("screen", "DM-1", ward, "--format=trec").stdout.splitlines()
    ]
    (report,) = reports_of(run("screen", "DM-1", ward, "--format=json"))
    assert [(line[0], line[2]) for line in lines] == [("DM-1", p["id"]) for p in report["patients"]]
    assert [float(line[4]) for line in lines] == [6, 5, 4, 3, 2, 1]


def test_the_terminal_and_the_page_draw_the_attrition(run, ward):
    lines = [line.split() for line in run("screen", "DM-1", ward).stdout.splitlines()]
    assert ["History", "of", "stroke", "####......", "2", "3", "+1"] in lines
    page = html.fromstring(run("screen", "DM-1", ward, "--format", "html").stdout)
    (row,) = page.xpath("//tr[th='History of stroke']")
    assert row.xpath(".//rect[@class='fail']/@width") == ["33.33%"]
    assert [cell.text for cell in row.find_class("number")] == ["2", "–", "3", "+1", "–"]


def test_markup_and_formulas_stay_text(run, tmp_path):
    trial, note = tmp_path / "t.yaml", tmp_path / "=1+1<img src=x>\x1b[2J.txt"
    trial.write_text('{id: "=T()", title: "<img src=y>", criteria: "=SUM(1) [bold]<img src=z>"}')
    note.write_text(NOTES["eligible"])

    page = html.fromstring(run("screen", trial, note, "--format", "html").stdout)
    assert not page.xpath("//img")
    assert all(f"<img src={letter}>" in page.text_content() for letter in "xyz")
    table = run("screen", trial, note).stdout
    assert "[bold]" in table
    assert "\x1b" not in table
    _, row = csv.reader(io.StringIO(run("screen", trial, note, "--format", "csv").stdout))
    assert (row[0], row[2][:5]) == ("'=T()", "'=1+1")
    run("screen", trial, note, "--format", "xlsx", "--output", tmp_path / "out.xlsx")
    book = load_workbook(tmp_path / "out.xlsx")
    assert book.sheetnames == ["Patients", "Attrition", "Criteria"]
    assert book["Attrition"]["A2"].value == "=T()"
    assert "f" not in {cell.data_type for sheet in book for row in sheet for cell in row}


def test_a_file_of_patients_given_as_trials_is_not_quoted(cli, ward, tmp_path):
    (tmp_path / "people.csv").write_text("Ada Quill,asthma\n")
    (tmp_path / "gout.txt").write_text("Inclusion criteria:\n- Gout")
    index = ("--index", tmp_path / "index")
    cli("index", tmp_path / "gout.txt", *index)
    for command in (
        ("screen", tmp_path / "people.csv", ward),
        ("match", ward, "--portfolio", tmp_path / "people.csv"),
    ):
        result = cli(*command, *index)
        assert result.returncode == 1
        assert "lists no trial that is in the index" in result.stderr
        assert "Quill" not in result.stderr
