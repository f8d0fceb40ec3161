"""TREC and SIGIR topic files: a patient to a topic, named by its number."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from trialsieve.common.errors import InputError, OnError, TrialsieveError
from trialsieve.common.xml import Element
from trialsieve.patients.record import Record

CASE_FIELDS = ("description", "summary", "note")
_SIGIR_TOPIC = re.compile(r"\s*<NUM>\s*(\w+)\s*(?:</NUM>)?\s*<TITLE>", re.IGNORECASE)
_PRECISION_MEDICINE = {
    "demographic": "",
    "disease": "Diagnosis: ",
    "gene": "Molecular: ",
    "other": "Comorbidities: ",
    "treatment": "Plan: consider ",
}
_BARE_GENE = re.compile(r"(?:^|(?<=, ))([A-Z][A-Z\d]+)(?=,|$)")
_NOT_DIAGNOSED = frozenset(["no", "never", "none", "not yet", "suspected"])


def read_trec_topics(root: Element, name: str, field: str, on_error: OnError) -> Iterator[Record]:
    if field not in CASE_FIELDS:
        raise TrialsieveError(f"the topic field must be one of: {', '.join(CASE_FIELDS)}")
    for place, topic in enumerate(root.iter("topic"), 1):
        number = topic.get("number", str(place))
        source = f"{name}, topic {number}"
        if text := _topic_text(topic, field):
            yield replace(Record.of_note(number, text, source), question=topic.get("type", ""))
        else:
            on_error(InputError(source, f"has no {field}" if len(topic) else "is empty"))


def read_sigir_topics(text: str, name: str) -> Iterator[Record]:
    for topic in re.split("(?i)<TOP>", text):
        if head := _SIGIR_TOPIC.match(topic):
            note = re.split("(?i)</(?:TOP|TITLE)>", topic[head.end() :])[0].strip()
            yield Record.of_note(head[1], note, f"{name}, topic {head[1]}")


def _topic_text(topic: Element, field: str) -> str:
    parts = {str(child.get("name", child.tag)): _text(child) for child in topic}
    if template := topic.get("template"):
        return _questionnaire(template, parts)
    if "disease" in parts:
        parts["gene"] = _BARE_GENE.sub(r"\1 alteration", parts.get("gene", ""))
        stated = ((label, parts.get(tag, "")) for tag, label in _PRECISION_MEDICINE.items())
        return "\n".join(label + value for label, value in stated if value)
    return parts.get(field, "") if parts else _text(topic)


def _questionnaire(disorder: str, answers: dict[str, str]) -> str:
    """The template names the disorder, and "definitive diagnosis" confirms or narrows it."""
    answer = answers.pop("definitive diagnosis", "")
    if answer.lower() in _NOT_DIAGNOSED:
        diagnosis = f"suspected {disorder}"
    elif answer.lower() in ("", "yes"):
        diagnosis = disorder
    else:
        diagnosis = answer if disorder.lower() in answer.lower() else f"{answer} {disorder}"
    lines = (f"{question}: {answer}" for question, answer in answers.items() if answer)
    return "\n".join([f"Diagnosis: {diagnosis}", *lines])


def _text(element: Element) -> str:
    return "".join(map(str, element.itertext())).strip()
