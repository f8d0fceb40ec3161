import pytest

from trialsieve.common.errors import TrialsieveError
from trialsieve.eligibility.questions import what_to_find_out
from trialsieve.eligibility.screening import check
from trialsieve.patients.record import Record
from trialsieve.trials.model import Trial
from trialsieve.workspace.answers import with_answer
from trialsieve.workspace.model import Case

CASE = Case(name="n", record=Record.of_note("n", "Seen in clinic for lung cancer."))


@pytest.mark.parametrize(
    ("criterion", "passing", "failing"),
    [
        ("ECOG performance status 0 or 1", "1", "3"),
        ("ECOG performance status 0 or 1", "ECOG 1", "ecog 3"),
        ("Hemoglobin at least 9 g/dL", "11.2", "70 g/L"),
        ("Left ventricular ejection fraction at least 50%", "55", "35%"),
        ("Age 18 years or older", "54", "12 years"),
        ("Female", "female", "male"),
        ("EGFR mutation", "L858R", "negative"),
        ("Stage IV", "IV", "2"),
        ("Type 2 diabetes", "yes", "no"),
        ("Prior treatment with osimertinib", "Yes", "No"),
        ("Family history of breast cancer", "yes", "no"),
        ("At least 2 prior lines of therapy", "3", "1"),
        ("Current smoker", "current", "never"),
        ("Postmenopausal", "yes", "no"),
        ("Right-handed", "right-handed", "left-handed"),
        ("Pregnant", "yes", "no"),
        ("Liver metastases", "liver and bone", "none"),
        ("Metastatic disease", "metastatic", "no metastases"),
    ],
)
def test_an_answer_settles_the_criterion_that_raised_the_question(criterion, passing, failing):
    trial = Trial("T", criteria=f"Inclusion Criteria:\n- {criterion}")
    (question,) = what_to_find_out({"T": check(CASE.patient(), trial)})
    for answer, outcome in ((passing, "pass"), (failing, "fail")):
        answered = with_answer(CASE, answer, question.fact, [trial])
        result = check(answered.patient(), trial).criteria[-1]
        assert result.outcome == outcome
        assert result.evidence[0].quote in answered.answers[0].text


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("", "zzz qqq"),
        ("", " "),
        ("ECOG performance status", "unknown"),
        ("ECOG performance status", "ask the nurse"),
        ("Whether there is epilepsy", "ask the nurse"),
        ("Date of stroke", "ask the nurse"),
        ("Dates of chemotherapy", "ask the nurse"),
        ("Severity and state of asthma", "ask the nurse"),
        ("Sites of metastasis", "ask the nurse"),
        ("Pregnancy", "ask the nurse"),
        ("EGFR status", "ask the nurse"),
    ],
)
def test_an_answer_that_says_nothing_is_refused_and_affirms_nothing(question, answer):
    with pytest.raises(TrialsieveError):
        with_answer(CASE, answer, question)
