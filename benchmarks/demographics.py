"""Age and sex on the TREC 2021 and SIGIR topics: `python -m benchmarks.demographics`."""

from pathlib import Path

from msgspec import Struct

from benchmarks.data import DATA
from trialsieve import read_patients
from trialsieve.common.knowledge import load_table
from trialsieve.patients.age import Age

TOPICS = {
    "2021": "ct/topics2021.xml",
    "sigir": "sigir2016/topics-2014_2015-description.topics",
}


class Answer(Struct):
    set: str
    topic: str
    age: float | None = None
    unit: str = "year"
    sex: str | None = None


def misread(name: str, data: Path = DATA) -> tuple[list[str], int]:
    """The topics whose age or sex is wrong, and the number of topics."""
    table = load_table(Path(__file__).with_suffix(".tsv"), Answer)
    answers = {answer.topic: answer for answer in table if answer.set == name}
    patients = {patient.id: patient for patient in read_patients(data / "trec" / TOPICS[name])}
    wrong = []
    for topic, answer in answers.items():
        age = None if answer.age is None else Age.stated(answer.age, answer.unit)
        if (patients[topic].age, patients[topic].sex) != (age, answer.sex):
            wrong.append(topic)
    return wrong, len(answers)


def main() -> None:
    for name in TOPICS:
        wrong, total = misread(name)
        print(f"{name}: {total - len(wrong)} of {total} right", *wrong)


if __name__ == "__main__":
    main()
