import re

from trialsieve import demo
from trialsieve.places.geocoding import locate


def test_every_protocol_and_patient_says_that_it_is_invented():
    assert [trial.id for trial in demo.trials()] == [f"DEMO-{n:03}" for n in range(1, 31)]
    assert all(trial.title.endswith("(invented)") for trial in demo.trials())
    assert [path.read_text("utf-8")[:8] for path in demo.patient_files()] == ["INVENTED"] * 4


def test_sites_are_on_the_map_and_contacts_reach_nobody():
    for trial in demo.trials():
        assert all(map(locate, trial.sites))
        for contact in (c for owner in (trial, *trial.sites) for c in owner.contacts):
            assert re.fullmatch(r"\d{3}-555-01\d\d|\S+@example\.org", contact.phone + contact.email)
