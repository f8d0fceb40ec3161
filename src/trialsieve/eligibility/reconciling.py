"""Each criterion in the light of the others and of the registry's fields."""

import re
from collections.abc import Callable, Iterable

from trialsieve.clinical.times import DAYS_IN
from trialsieve.eligibility.compiled import Line, decode_rule, line_of
from trialsieve.eligibility.grammar.caution import as_one_group, without_age_or_sex
from trialsieve.eligibility.grammar.combining import excepting
from trialsieve.eligibility.grammar.repairs import as_afterthought, clash
from trialsieve.eligibility.kinship import are_kin, is_kind_of, lineage
from trialsieve.eligibility.outlining.outline import Entry
from trialsieve.eligibility.tree import AgeIs, HasTreatment, If, Rule, SexIs, any_of, unsure
from trialsieve.trials.model import Trial

OPENING_LINES = 3
"""So many criteria at the top may say which disease the trial is for."""
_MOST_COMPARED = 6
_NAMES_A_GROUP = re.compile(r"(?:patients?|subjects|participants|those) with ", re.IGNORECASE)


def reconciled(
    trial: Trial, conditions: list[str], entries: list[Entry], lines: list[Line]
) -> list[Line]:
    """`conditions` are the concepts that the registry lists for the trial."""
    subjects = conditions + [c for line in lines[:OPENING_LINES] for c in line.required]
    asked = {drug: None for line in lines for drug in line.treatments}
    settled, with_a_group, options = [], set(), _options_among(entries, lines)
    for order, (entry, line) in enumerate(zip(entries, lines, strict=True)):
        is_late = order >= OPENING_LINES
        is_group = line.criterion.wanted and _NAMES_A_GROUP.match(entry.text)
        may_be_another = entry.cohorts in with_a_group or (is_late and not entry.cohorts)
        is_of_controls = line.is_of_health and any(is_kind_of(c, "cancer") for c in subjects)
        if line.is_personal and not entry.cohorts and _yields_to_registry(trial, line):
            line = _rewritten(line, without_age_or_sex)
        if order in options:
            line = _rewritten(line, lambda rule, _: unsure(rule) or rule)
        elif is_late and line.required and subjects and _is_aside(entry, line, subjects):
            line = _rewritten(line, as_afterthought)
        elif is_of_controls or (is_group and may_be_another):
            line = _rewritten(line, as_one_group)
        if is_group:
            with_a_group.add(entry.cohorts)
        if asked and line.barred_treatments:
            line = _excusing(line, asked)
        settled.append(line)
    return _with_each_sex_apart(entries, settled)


def _options_among(entries: list[Entry], lines: list[Line]) -> set[int]:
    """Inclusions that nobody could meet together, such as two stages, are each for one group."""
    earlier: dict[object, list[tuple[int, Rule]]] = {}
    options: set[int] = set()
    for order, line in enumerate(lines):
        for demand in line.demands:
            about = entries[order].cohorts, getattr(demand, "measure", type(demand))
            alike = earlier.setdefault(about, [])
            for at, other in alike[-_MOST_COMPARED:]:
                if at != order and clash(other, demand):
                    options |= {at, order}
            alike.append((order, demand))
    return options


def _rewritten(line: Line, change: Callable[[Rule, bool], Rule]) -> Line:
    wanted = line.criterion.wanted
    rule = decode_rule(line.criterion.rule)
    changed = change(rule, wanted)
    return line if changed == rule else line_of(changed, wanted)


def _excusing(line: Line, asked: Iterable[str]) -> Line:
    """A trial that asks for metformin and bars "antidiabetics" does not bar metformin."""
    barred = set(line.barred_treatments)
    kinds = [HasTreatment(drug, "ever") for drug in asked if (lineage(drug) - {drug}) & barred]
    excused = any_of(kinds)
    return (
        _rewritten(line, lambda rule, wanted: excepting(rule, excused, wanted)) if excused else line
    )


def _with_each_sex_apart(entries: list[Entry], lines: list[Line]) -> list[Line]:
    """A list that requires both men and women has an item for each, which binds only them."""
    sexes = {line.sex for entry, line in zip(entries, lines, strict=True) if not entry.cohorts}
    if not {"female", "male"} <= sexes:
        return lines
    return [
        line_of(If(SexIs(line.sex), decode_rule(line.criterion.rule)), True) if line.sex else line
        for line in lines
    ]


def _is_aside(entry: Entry, line: Line, subjects: list[str]) -> bool:
    """Far down the list, "patients with cured hepatitis C" allows it and requires nothing."""
    if entry.cohorts:
        return False
    return not any(are_kin(own, listed) for own in line.required for listed in subjects)


def _yields_to_registry(trial: Trial, line: Line) -> bool:
    """Then the text is most often for one group of several, or stands under the wrong heading."""
    low = trial.minimum_age and trial.minimum_age.days / DAYS_IN["year"]
    high = trial.maximum_age and trial.maximum_age.days / DAYS_IN["year"]
    rule = decode_rule(line.criterion.rule)
    if type(rule) is not AgeIs:
        return bool(low or high)
    own = rule.amount
    if own.unit != "year" or own.outside:
        return False
    if not line.criterion.wanted:
        return bool(low and own.low and own.high is None and own.low <= low)
    return bool(
        (low and own.low and own.low > low + 2) or (high and own.high and own.high < high - 2)
    )
