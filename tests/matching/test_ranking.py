from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialsieve import Index, Patient, Trial, check, demo
from trialsieve.index.audience import StudyKind
from trialsieve.matching.ordering import NO_PROBLEM, ruled_out_last
from trialsieve.matching.settings import Settings, Stage
from trialsieve.trials.model import AgeBound, Status


def read(note):
    return Patient.from_note(note, as_of=date(2027, 1, 2))


def trial(id, title, *inclusions, **fields):
    criteria = "".join(["Inclusion Criteria:\n", *(f"- {line}\n" for line in inclusions)])
    return Trial(
        id, title, criteria if inclusions else "", **{"status": Status.RECRUITING} | fields
    )


def ranked(note, *trials, **options):
    return [match.id for match in Index.of_trials(trials).match(read(note), **options)]


@pytest.fixture(scope="module")
def demo_index():
    return Index.of_trials(demo.trials())


def test_a_trial_on_the_problem_outranks_one_tied_by_a_broad_ancestor():
    near = trial("near", "Weight loss in obesity with coronary heart disease")
    far = trial("far", "Raynaud phenomenon", mesh_ancestors=("Cardiovascular Diseases", "Obesity"))
    note = "55-year-old man with obesity and coronary heart disease."
    assert ranked(note, far, near, whole_ranking=True) == ["near", "far"]


def test_one_failed_inclusion_ranks_below_several_unknown():
    met = ["Asthma", "Age 18 or older", "Female", "Non-smoker", "BMI under 40", "FEV1 under 80%"]
    failing = trial(
        "failing", "A drug for asthma", *met, "Uses budesonide", "Weight over 50 kg", "Age under 30"
    )
    unsettled = trial(
        "open", "A drug for asthma", *met, "IgE over 30 IU/mL", "Eosinophils over 300/uL"
    )
    note = (
        "45-year-old woman with asthma on budesonide. Never smoked. Weight 70 kg, BMI 25. FEV1 60%."
    )
    assert ranked(note, failing, unsettled) == ["open", "failing"]


@given(
    st.lists(st.tuples(st.floats(0, 1, width=32), st.integers(-1, 2), st.booleans()), min_size=1)
)
def test_on_one_problem_a_ruled_out_trial_is_always_below_the_others(rows):
    scores, problems, ruled_out = map(np.array, zip(*rows, strict=True))
    adjusted = ruled_out_last(scores.astype(np.float32), problems, ruled_out)
    for problem in set(problems) - {NO_PROBLEM}:
        group = problems == problem
        assert adjusted[group & ruled_out].max(initial=-1) < adjusted[group & ~ruled_out].min(
            initial=2
        )
    assert (adjusted == scores)[problems == NO_PROBLEM].all()


def test_when_no_trial_is_about_the_problem_it_says_so_and_does_not_pad(demo_index):
    matches = demo_index.match(read("34-year-old woman with alopecia areata."))
    assert list(matches) == []
    assert "No trial" in matches.notices[0]


def test_the_whole_ranking_has_every_trial(demo_index):
    patient = read("34-year-old woman with alopecia areata.")
    assert len(demo_index.match(patient, 100, True, whole_ranking=True)) == len(demo_index)
    assert len(demo_index.match(patient, 1000, True)) == len(demo_index)


@pytest.mark.parametrize(
    "cancer", ["cholangiocarcinoma", "salivary gland carcinoma", "thyroid cancer"]
)
def test_a_basket_trial_is_found_by_its_marker(cancer):
    basket = trial(
        "basket", "A TRK inhibitor in solid tumors", "Advanced solid tumor", "NTRK fusion"
    )
    other = trial(
        "other", "A MET inhibitor in solid tumors", "Advanced solid tumor", "MET amplification"
    )
    note = f"50-year-old woman with metastatic {cancer}. NGS: NTRK1 fusion."
    first = Index.of_trials([other, basket, *demo.trials()[10:]]).match(read(note))[0]
    assert (first.id, first.kinds) == ("basket", (StudyKind.BASKET,))
    assert first.problem is not None


def test_a_rare_disease_is_found_by_name():
    rare = trial("rare", "A drug for psittacosis", conditions=("Psittacosis",))
    assert ranked("44-year-old man with psittacosis.", rare, trial("other", "Gout diet")) == [
        "rare"
    ]


def test_closed_trials_are_left_out_and_counted():
    index = Index.of_trials(trial(status, "Asthma", status=status) for status in Status)
    matches = index.match(read("30 F with asthma."))
    assert all(match.trial.is_open for match in matches)
    assert matches.removed == {"status": len(Status) - len(matches)}
    assert len(index.match(read("30 F with asthma."), any_status=True)) == len(Status)


def test_a_trial_for_another_age_stays_visible_as_ruled_out():
    (match,) = Index.of_trials([trial("T", "Asthma", maximum_age=AgeBound(12))]).match(
        read("30 F with asthma.")
    )
    assert match.verdict == "ruled_out"
    assert match.criteria[0].evidence


def test_the_user_can_set_the_problem():
    trials = trial("lung", "Lung cancer"), trial("gout", "Gout")
    note = "61-year-old man with lung cancer and gout."
    assert ranked(note, *trials)[0] == "lung"
    assert ranked(note, *trials, problems=["gout"])[0] == "gout"


def test_a_score_does_not_depend_on_what_else_is_indexed(demo_index):
    patient = read(demo.patient_files()[0].read_text(encoding="utf-8"))
    first = demo_index.match(patient)[0]
    assert Index.of_trials([first.trial]).match(patient)[0].score == pytest.approx(
        first.score, abs=1e-4
    )


def test_match_and_check_agree_on_every_pair(demo_index):
    for path in demo.patient_files():
        patient = read(path.read_text(encoding="utf-8"))
        for match in demo_index.match(patient, 100, True, whole_ranking=True):
            assert match.verdict == match.assessment.verdict == check(patient, match.trial).verdict


@pytest.mark.parametrize("stage", Stage)
def test_any_stage_can_be_switched_off(demo_index, stage):
    patient = read("8-year-old boy with uncontrolled asthma.")
    matches = demo_index.match(patient, whole_ranking=True, settings=Settings(frozenset([stage])))
    assert "asthma" in matches[0].trial.title


@pytest.mark.parametrize("note", ["?", "45 M", "No complaints.", "患者 \x00 ☃"])
def test_a_note_with_nothing_to_search_for_gets_no_trials(demo_index, note):
    assert not demo_index.match(read(note)).has_fit


def test_filters_that_leave_nothing_give_an_empty_result():
    assert ranked("30 F with asthma.", trial("T", "Asthma", status=Status.COMPLETED)) == []


def test_trials_of_other_cancers_that_share_a_marker_are_no_fit():
    trials = [
        trial(
            cancer,
            f"BRAF V600E {cancer}",
            f"Histologically confirmed {cancer}",
            "BRAF V600E mutation",
        )
        for cancer in ("melanoma", "colorectal cancer")
    ]
    matches = Index.of_trials(trials).match(read("55 M with hairy cell leukemia, BRAF V600E."))
    assert (matches.has_fit, len(matches)) == (False, 0)
