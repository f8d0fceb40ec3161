import json

import pytest

from trialsieve.evaluation.judgments import Judgments
from trialsieve.evaluation.submission import check_submission

JUDGMENTS = Judgments("qrels", {"1": {"A": 2}})
FIRST = "1 Q0 A 1 9 mine\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 Q0 B 2 8", "has 5 columns"),
        ("1 0 B 2 8 mine", "must be Q0"),
        ("1 Q0 A 2 8 mine", "already listed for topic 1, on line 1"),
        ("1 Q0 Z 2 8 mine", "Z is not in the corpus"),
        ("1 Q0 B 3 8 mine\n1 Q0 C 4 7 mine", "the rank is 3, not 2"),
        ("1 Q0 B two 8 mine", "rank is not a whole number"),
        ("1 Q0 B 2 8,5 mine", "score is not"),
        ("1 Q0 B 2 8 other", "name changes"),
        ("01 Q0 B 1 8 mine", "leading zero"),
        ("76 Q0 B 1 8 mine", "not in the judgments"),
    ],
)
def test_one_mistake_is_one_fault_with_its_line_and_cause(write, line, cause):
    (fault,) = check_submission(write("run", FIRST + line), JUDGMENTS, {"A", "B", "C"})

    assert (fault.line, fault.warning) == (2, False)
    assert cause in fault.cause


@pytest.mark.parametrize(("name", "faults"), [("a1" * 6, 0), ("a" * 13, 1), ("my_run", 1)])
def test_a_name_is_at_most_twelve_letters_and_digits(write, name, faults):
    assert len(check_submission(write("run", f"1 Q0 A 1 9 {name}\n"))) == faults


def test_only_the_row_past_the_thousandth_is_too_many(write):
    rows = "".join(f"1 Q0 T{rank} {rank} {-rank} mine\n" for rank in range(1, 1003))

    assert [fault.line for fault in check_submission(write("run", rows))] == [1001]


def test_warnings_leave_a_run_valid_and_faults_do_not(write, command):
    run = write("run", FIRST + "1 Q0 B 2 10 mine\n")
    qrels = write("qrels", "1 0 A 2\n2 0 A 2\n")

    warned = command("eval", run, qrels, "--check", "--format", "json")
    failed = command("eval", run, "--check", "--corpus-ids", write("ids", "A\n"))

    assert warned.exit_code == 0
    assert [(f["line"], f["warning"]) for f in json.loads(warned.stdout)["faults"]] == [
        (2, True),
        (None, True),
    ]
    assert failed.exit_code == 1
    assert f"{run}, line 2: B is not in the corpus" in failed.stdout
