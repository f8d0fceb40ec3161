"""What conditions and treatments share: weighing a record's mentions, and the working shown."""

from collections.abc import Callable, Sequence

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.times import Window
from trialsieve.clinical.vocabulary import vocabulary
from trialsieve.eligibility.chart import Chart, Coded
from trialsieve.eligibility.logic import NO, UNKNOWN, YES, level_of
from trialsieve.eligibility.wording import count_given
from trialsieve.patients.facts import Condition, Fact, Section, Treatment


def most_telling(
    mentions: Sequence[Coded],
    fit: Callable[[Coded], int],
    is_detailed: Callable[[Coded], object] = bool,
) -> tuple[int, Coded]:
    """The best fit, but a detailed mention that does not fit outweighs vague ones of the same."""
    judged = []
    for fact in mentions:
        level = fit(fact)
        if level == YES or len(mentions) == 1:
            return level, fact
        judged.append((level, fact))
    settled = {fact.concept for level, fact in judged if level == NO and is_detailed(fact)}
    telling = (pair for pair in judged if pair[0] == NO or pair[1].concept not in settled)
    return max(telling, key=lambda pair: pair[0])


def is_ongoing(fact: Condition) -> bool:
    return not (fact.context.past or fact.section is Section.HISTORY or fact.ended)


def fit_count(chart: Chart, fact: Fact, asked: Amount) -> int:
    count = count_given(chart.patient.text, fact)
    return UNKNOWN if count is None else level_of(count.within(asked))


def counts_as(fact: Condition | Treatment, concept: str) -> str:
    is_other = concept and fact.concept != concept
    return f"{fact.name} counts as {vocabulary().name(concept)}" if is_other else ""


def dated(fact: Fact, window: Window) -> str:
    when = fact.began if window.kind == "lasting" else fact.ended or fact.began
    return f"{f'dated {when}' if when else 'no date is given'}, and the criterion says {window}"
