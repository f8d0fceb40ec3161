"""From what the user types to a line of the record that reads as they meant it."""

from collections.abc import Sequence
from datetime import date
from itertools import product

from msgspec.structs import replace

from trialsieve.common.errors import TrialsieveError
from trialsieve.eligibility.screening import check
from trialsieve.patients.facts import ENTERED_BY_USER, Evidence
from trialsieve.patients.record import Record
from trialsieve.trials.model import Trial
from trialsieve.workspace.model import Answer, Case

# How a question opens, and the sentences that affirm and deny it. {0} is the rest of the
# question, and {1} the answer.
_SENTENCES = {
    "Whether there is ": ("Has {0}.", "No {0}."),
    "Family history of ": ("Family history of {0}.", "No family history of {0}."),
    "History of ": ("Previously treated with {0}.", "Never received {0}."),
    "Plans for ": ("{0} is planned.", "No {0} is planned."),
    "Date of ": ("{0} diagnosed {1}.", "No history of {0}."),
    "Dates of ": ("Received {0} {1}.", "Never received {0}."),
    "Dose of ": ("Takes {0} {1}.", "Not taking {0}."),
    "Severity and state of ": ("Has {1} {0}.", "No {0}."),
    "Sites of metastasis": ("Metastases to {1}.", "No metastases."),
    "Measurable disease": ("Has measurable disease.", "No measurable disease."),
    "Extent of disease": ("The disease is {1}.", "{1}"),
    "Course of disease": ("The disease is {1}.", "{1}"),
    "Number of lines of therapy": ("Received {1} prior lines of therapy.", "No prior therapy."),
}
_YES = frozenset(["yes", "y", "positive", "present", "detected", "current"])
_NO = frozenset(["no", "n", "none", "never"])
_NO_ANSWER = frozenset(["", "?", "unknown", "not known", "don't know", "unsure", "n/a", "na"])
_MEANINGLESS = "something"
_NOWHERE = Evidence("", 0, 0)


def is_yes_or_no(question: str) -> bool:
    return any(
        question.startswith(opening) and "{1}" not in affirming
        for opening, (affirming, _) in _SENTENCES.items()
    )


def with_answer(case: Case, answer: str, question: str = "", trials: Sequence[Trial] = ()) -> Case:
    """Without a question, the answer is a statement of its own, such as `ECOG 1`.

    It is kept if it gives a fact, or else settles a criterion of the trials: some, such as
    "right-handed", are checked against the record's words.
    """
    answer = " ".join(answer.split()).rstrip(".")
    if answer.lower() in _NO_ANSWER:
        raise TrialsieveError("type what you know, or leave the question open")
    subject, sentences = _wordings(question, answer.lower() in _NO)
    for asking, sentence in product(((), trials), sentences):
        line, blank = (sentence.format(subject, filler) for filler in (answer, _MEANINGLESS))
        reading = _reading(line, case.as_of, asking)
        # "Received chemotherapy ask the nurse" must not become a course of chemotherapy.
        told = answer.lower() in _YES | _NO or reading != _reading(blank, case.as_of, asking)
        if reading and told:
            return replace(case, answers=(*case.answers, Answer(line, date.today())))
    raise TrialsieveError(
        "that was not understood, so it was not kept. Write it as a note would, such as "
        "'ECOG 1' or 'no brain metastases', or override the criterion"
    )


def _wordings(question: str, denied: bool) -> tuple[str, list[str]]:
    """What the question is about, and the sentences to try for its answer."""
    for opening, pair in _SENTENCES.items():
        if question.startswith(opening):
            return question.removeprefix(opening), [pair[denied], "{1}"]
    return question, ["{0}: {1}", "{1}"] if question else ["{1}"]


def _reading(line: str, as_of: date | None, trials: Sequence[Trial]) -> list[object]:
    """What the line says, whatever its words."""
    patient = Record(id=ENTERED_BY_USER, entries=()).with_entry(line).read(as_of)
    facts = (replace(fact, evidence=_NOWHERE, start=0, end=0) for fact in patient.facts)
    results = (result for trial in trials for result in check(patient, trial).criteria)
    settled = ((result.text, result.outcome) for result in results if result.evidence)
    return [said for said in (patient.age, patient.sex, patient.deceased, *facts, *settled) if said]
