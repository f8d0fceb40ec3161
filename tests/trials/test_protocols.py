import csv
import io
import json
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source
from trialsieve.trials import typed
from trialsieve.trials.model import AgeBound, Contact, Phase, Site, Status
from trialsieve.trials.portfolio import read_portfolio
from trialsieve.trials.reading import read_one_trial, read_trials

FIELDS = {
    "Protocol No.": "007",
    "Title": "Café study",
    "Conditions": "Asthma; Diabetes Mellitus, Type 2",
    "Min age": "6 months",
    "Phase": "Ib/II",
    "Start date": "14.03.2026",
    "Inclusion criteria": "- Fever above 38 °C",
    "Exclusion criteria": "- Smoker",
}


def one(name, text):
    return read_one_trial(Source.of_bytes(name, text if isinstance(text, bytes) else text.encode()))


def as_csv(separator, above=""):
    stream = io.StringIO(above)
    stream.seek(len(above))
    csv.writer(stream, delimiter=separator).writerows([FIELDS, [], FIELDS.values()])
    return stream.getvalue()


def as_xlsx():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in (["Our studies"], list(FIELDS), list(FIELDS.values())):
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yaml", "\n".join(f'{key}: "{value}"' for key, value in FIELDS.items())),
        ("a.json", json.dumps({"protocols": [FIELDS]}, ensure_ascii=False).encode("utf-16")),
        ("a.csv", as_csv(",")),
        ("a.csv", as_csv(";", "Our studies\r\n").encode("cp1252")),
        ("a.xlsx", as_xlsx()),
        ("a.txt", "\r\n".join(f"{k}: {v}" for k, v in FIELDS.items()).replace("ia: ", "ia:\n\n")),
    ],
    ids=["yaml", "json", "csv", "windows-csv", "xlsx", "text"],
)
def test_every_format_gives_the_same_open_local_protocol(name, content):
    trial = one(name, content)
    assert (trial.id, trial.title, trial.local, trial.is_open) == ("007", "Café study", True, True)
    assert trial.conditions == ("Asthma", "Diabetes Mellitus, Type 2")
    assert (trial.minimum_age, trial.phases) == (AgeBound(6, "month"), (Phase.ONE, Phase.TWO))
    assert trial.start_date == date(2026, 3, 14)
    assert " ".join(trial.criteria.lower().split()) == (
        "inclusion criteria: - fever above 38 °c exclusion criteria: - smoker"
    )


def test_yaml_values_stay_as_written():
    trial = one(
        "a.yml",
        "id: 24.10\ninclusion:\n  - ECOG: 0 or 1\n  - One of:\n      - Gout\n      - Asthma\n"
        "sites:\n  - {city: Oslo, postcode: 0150, country: NO, phone: 555-0100}",
    )
    assert trial.id == "24.10"
    assert trial.criteria.endswith("- ECOG: 0 or 1\n- One of:\n  - Gout\n  - Asthma")
    assert trial.sites == (
        Site(city="Oslo", postcode="0150", country="NO", contacts=(Contact(phone="555-0100"),)),
    )


@pytest.mark.parametrize(
    "text",
    [
        "Age 18 or over\nAsthma",
        "Asthma\n\nExclusion criteria:\n- Smoker",
        "- Diagnosis: Asthma\n- ECOG: 0",
        "Inclusion Criteria (all must be met)\n  1. Asthma",
    ],
)
def test_a_bare_text_of_criteria_loses_no_line(text):
    trial = one("my study.txt", text)
    assert trial.id == "my study"
    assert trial.criteria.split() == text.split()


def test_a_note_is_not_indexed_as_a_protocol(tmp_path):
    (tmp_path / "note.txt").write_text("A 60-year-old man with gout.")
    with pytest.raises(InputError, match="not a protocol"):
        list(read_trials(tmp_path / "note.txt"))


def test_two_texts_with_one_name_do_not_replace_each_other(tmp_path):
    for ward in "ab":
        (tmp_path / ward).mkdir()
        (tmp_path / ward / "protocol.txt").write_text("Inclusion:\n- Gout")
    with pytest.raises(InputError, match="same ID"):
        list(read_trials(tmp_path))


def test_further_rows_with_an_id_add_sites():
    trial = one(
        "a.csv",
        "ID,NCT number,Inclusion,Age,Stage,Site,City,Site status\n"
        "A,NCT90000001,Gout,18-65,x,North,Boston,\nA,,,,,South,Miami,closed\n",
    )
    assert (trial.id, trial.minimum_age, trial.maximum_age) == ("A", AgeBound(18), AgeBound(65))
    assert trial.sites == (
        Site("North", "Boston"),
        Site("South", "Miami", status=Status.ACTIVE_NOT_RECRUITING),
    )


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", "id: A\ninclusion: Gout\nexlusion: Smoker", "did you mean 'exclusion'"),
        ("a.yaml", "id: A\ninclusion: Gout\nid: B\ninclusion: Asthma", "line 3: repeats a field"),
        ("a.yaml", "- {id: A, inclusion: Gout}\n- {id: A, inclusion: Flu}", "repeats the ID A"),
        ("a.yaml", "id: A\ninclusion: Gout\n---\nid: B\ninclusion: Flu", "more than one trial"),
        ("a.yaml", "id: A\ninclusion: Gout\nstatus: perhaps", "'perhaps' is not a status"),
        ("a.yaml", "id: A\ninclusion: Gout\nmax_age: <18", "'<18' is not an age"),
        ("a.yaml", "id: A\ninclusion: Gout\nages: 65-18", "minimum age is above"),
        ("a.yaml", "id: A\ninclusion: Gout\nupdated: 01/02/2026", "YYYY-MM-DD"),
        ("a.json", '{"inclusion": "Gout"}', "has no ID"),
        ("a.csv", "id,inclusion,Other exclusions\nA,Gout,Flu", "'Other exclusions' is not known"),
        ("a.csv", "id,inclusion,Min age (months)\nA,Gout,6", r"'Min age \(months\)' is not known"),
        ("a.csv", "id,inclusion\nA,Gout\nA,Flu", "row 3: has the ID of an earlier row"),
        ("a.csv", "id,inclusion\nA,Gout, adults", "row 2: has more cells"),
        ("a.csv", "id,inclusion,phase\nA,Gout,02-Jan", "is not a phase"),
        ("a.txt", "", "has no title, conditions or criteria"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_cause(name, text, cause):
    with pytest.raises(InputError, match=cause):
        one(name, text)


@pytest.mark.parametrize(
    ("text", "youngest", "oldest"),
    [
        ("6 to 24 months", AgeBound(6, "month"), AgeBound(24, "month")),
        ("6 mo – 2 yrs", AgeBound(6, "month"), AgeBound(2)),
        ("18 years and older", AgeBound(18), None),
        ("≥ 1,5", AgeBound(1.5), None),
        ("up to 28 days", None, AgeBound(28, "day")),
    ],
)
def test_ranges_of_age(text, youngest, oldest):
    assert typed.ages(text) == (youngest, oldest)


@given(
    st.sets(st.integers(1, 4), min_size=1),
    st.sampled_from(["/", ", ", " and ", "-"]),
    st.sampled_from(["", "Phase ", "PHASE"]),
    st.booleans(),
)
def test_phases_are_read_in_any_spelling(numbers, separator, prefix, roman):
    names = ["", "I", "II", "III", "IV"] if roman else "01234"
    text = separator.join(prefix + names[number] for number in numbers)
    assert typed.phases(text) == tuple(Phase(str(number)) for number in sorted(numbers))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "# Open here\nnct90000001  # lung\n\nSITE 7\n"),
        ("a.txt", "https://clinicaltrials.gov/study/NCT90000001, SITE 7"),
        ("a.json", '["NCT90000001", "SITE 7"]'),
        ("a.csv", "Our studies\nTitle;Protocol ID;NCT\nLung;;NCT90000001\nGout;SITE 7;"),
    ],
)
def test_a_portfolio_is_read_as_people_keep_it(name, text):
    assert read_portfolio(Source.of_bytes(name, text.encode())) == {"NCT90000001", "SITE 7"}


def test_an_empty_portfolio_is_an_error_not_an_open_door():
    with pytest.raises(InputError, match="lists no trial IDs"):
        read_portfolio(Source.of_bytes("a.txt", b"# none yet\n"))


@pytest.mark.parametrize(
    ("text", "sex"), [("M/F", None), ("Women and men", None), ("Female only", "female")]
)
def test_sexes_as_people_type_them(text, sex):
    assert typed.sex(text) == sex
