"""Model-written cases. One marked `gap` is known to go wrong; the benchmark still counts it."""

import pytest

from benchmarks.eligibility import CASES, assess_case, is_right, read_lines
from trialsieve import Outcome


@pytest.mark.parametrize("path", sorted(CASES.glob("*.jsonl")), ids=lambda path: path.stem)
def test_each_case_gets_its_verdict_and_each_failure_its_evidence(path):
    wrong = []
    for case in read_lines(path):
        assessment = assess_case(case)
        if not case.get("gap") and not is_right(case, assessment):
            wrong.append((case["id"], assessment.verdict))
        for result in assessment.criteria:
            assert result.evidence or result.outcome is not Outcome.FAIL, case["id"]
            assert all(e.quote == case["note"][e.start : e.end] for e in result.evidence)
    assert wrong == []
