"""Do the top tens stay sensible when the partial records join the whole ones?

Both columns search one index, the first through a portfolio of the whole records.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from statistics import mean

from benchmarks.data import CACHE, IDEAL_CANDIDATES, registry
from training.judged import POOLS, load_topics
from trialsieve import Filters, Index, Patient, Verdict, read_trials
from trialsieve.evaluation.ideal import read_cases
from trialsieve.index.writer import update_index
from trialsieve.search.store import has_store
from trialsieve.trials.reading import find_records

FOLDER = CACHE / "crowding"


def observations(index: Index, filters: Filters) -> Iterator[tuple[str, bool]]:
    for topic in (topic for topic in load_topics() if topic.track in POOLS):
        for match in index.match(topic.patient, 10, True, filters=filters):
            yield "About one of the patient's problems", match.problem is not None
            yield "Has no criteria", not match.trial.criteria
            yield "Judged", match.id in topic.grades
            if match.id in topic.grades:
                yield "Relevant, of those judged", topic.grades[match.id] > 0
            if not match.trial.criteria:
                likely = match.verdict is Verdict.LIKELY_ELIGIBLE
                yield "Called likely eligible, of those with no criteria", likely
    for case in read_cases(IDEAL_CANDIDATES):
        patient = Patient.from_note(case.note, date(2027, 1, 2))
        found = [match.id for match in index.match(patient, 10, True, filters=filters)]
        yield "Ideal candidates whose trial is among them", case.trial in found


def main() -> None:
    if not has_store(FOLDER):
        update_index(FOLDER, find_records([registry("full"), registry("partial")]))
    index, whole = Index.open(FOLDER), {trial.id for trial in read_trials(registry("full"))}
    rows: dict[str, tuple[list[bool], list[bool]]] = defaultdict(lambda: ([], []))
    for column, filters in enumerate([Filters(ids=whole), Filters()]):
        for name, seen in observations(index, filters):
            rows[name][column].append(seen)
    print(f"| In the top tens | {len(whole):,} whole records | All {len(index):,} |\n|---|---|---|")
    for name, columns in rows.items():
        print(f"| {name} |", *(f"{mean(seen):.0%} |" if seen else "|" for seen in columns))


if __name__ == "__main__":
    main()
