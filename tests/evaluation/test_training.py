from msgspec.structs import replace

from trialsieve import Index, Patient, Trial
from trialsieve.evaluation.judgments import Judgments
from trialsieve.evaluation.training import refit


def test_judgments_name_patients_and_trials_as_a_run_writes_them():
    index = Index.of_trials([Trial("our trial", "Asthma"), Trial("other", "Gout")])
    patient = replace(Patient.from_note("40 F with asthma."), id="bed 4")
    judgments = Judgments("given", {"bed%204": {"our%20trial": 2, "other": 0}})

    assert refit(index.store, [patient], judgments).judgments == 2
