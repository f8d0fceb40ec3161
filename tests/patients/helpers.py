from datetime import date

from trialsieve import Patient
from trialsieve.clinical.vocabulary import vocabulary

TODAY = date(2027, 1, 2)


def note(text):
    return Patient.from_note(text, as_of=TODAY)


def about(facts, name):
    """The facts on the concept of this name."""
    concept = vocabulary().lookup(name)
    assert concept, f"the vocabulary lacks {name}"
    return [fact for fact in facts if fact.concept == concept]


def has(patient, name):
    return any(fact.context.affirmed for fact in about(patient.conditions, name))


def coded(system, code, display=None):
    return {
        "coding": [{"system": system, "code": code} | ({"display": display} if display else {})]
    }


def person(id="a", **fields):
    return {
        "resourceType": "Patient",
        "id": id,
        "gender": "female",
        "birthDate": "1968-03-04",
    } | fields


def resource(type, subject="Patient/a", **fields):
    return {"resourceType": type, "subject": {"reference": subject}} | fields


def bundle(*resources):
    return {"resourceType": "Bundle", "entry": [{"resource": item} for item in resources]}
