"""A trial's criteria as the bytes that the index stores.

Text becomes an outline of items (`outline`), each item a rule (`items`), and the rules are then
held against one another (`reconciling`).
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.mentions import find_mentions
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import Kind
from trialsieve.eligibility.compiled import Compiled, Criterion, Line, encode, line_of
from trialsieve.eligibility.grammar.items import item_rule
from trialsieve.eligibility.outlining.nesting import Item
from trialsieve.eligibility.outlining.outline import Entry, outline
from trialsieve.eligibility.reconciling import OPENING_LINES, reconciled
from trialsieve.eligibility.results import Side
from trialsieve.eligibility.tree import AgeIs, Rule, SexIs, Unread
from trialsieve.trials.model import AgeBound, Trial

VERSION = "7"
"""Raise it when stored rules can no longer be read, or would now be compiled differently."""
MAX_CRITERIA_CHARACTERS = 200_000
"""Ten times the registry's limit. A longer text is shown whole, as one unknown criterion."""
_LONGEST_REMEMBERED = 300
_MOST_STUDIED = 40


class Profile(Struct, frozen=True):
    """What a search index wants to know of the criteria."""

    inclusion_text: str
    exclusion_text: str
    required: tuple[str, ...]
    markers: tuple[str, ...]
    barred: tuple[str, ...]


def compile_trial(trial: Trial) -> bytes:
    return compile_with_profile(trial)[0]


def compile_with_profile(trial: Trial) -> tuple[bytes, Profile]:
    entries = _written_entries(trial.criteria)
    conditions = [concept for name in trial.conditions for concept in _conditions_in(name)]
    lines = reconciled(trial, conditions, entries, _lines(entries))
    criteria = list(_registry_criteria(trial.minimum_age, trial.maximum_age, trial.sex).values())
    for entry, line in zip(entries, lines, strict=True):
        criteria.append(_in_cohorts(line.criterion, entry) if entry.cohorts else line.criterion)
    compiled = Compiled(criteria, _studied(conditions, entries, lines))
    return encode(compiled), _profile(entries, lines)


def criteria_texts(trial: Trial) -> list[str]:
    """The text of each compiled criterion, in order."""
    bounds = _registry_criteria(trial.minimum_age, trial.maximum_age, trial.sex)
    return [*bounds, *_written_texts(trial.criteria)]


@lru_cache(maxsize=256)  # One trial may be shown for each of thousands of patients.
def _written_texts(text: str) -> list[str]:
    return [entry.text for entry in _written_entries(text)]


def _written_entries(text: str) -> list[Entry]:
    if len(text) > MAX_CRITERIA_CHARACTERS:
        text = f"Criteria too long to read (over {MAX_CRITERIA_CHARACTERS:,} characters): {text}"
        return [Entry(text, Item("overlong criteria"), Side.INCLUSION)]
    return outline(text) or [
        Entry("The record gives no criteria", Item("unpublished criteria"), Side.INCLUSION)
    ]


@lru_cache(maxsize=2**10)
def _registry_criteria(
    low: AgeBound | None, high: AgeBound | None, sex: str | None
) -> dict[str, Criterion]:
    """By their texts."""
    rules: dict[str, Rule] = {}
    if low and high and low.unit == high.unit:
        rules[f"Age {low.value:g} to {high}"] = AgeIs(Amount(low.value, high.value, low.unit))
    else:
        if low:
            rules[f"Age at least {low}"] = AgeIs(Amount(low.value, None, low.unit))
        if high:
            rules[f"Age at most {high}"] = AgeIs(Amount(None, high.value, high.unit))
    if sex:
        rules[f"Sex: {sex} only"] = SexIs(sex)
    return {text: line_of(rule, True).criterion for text, rule in rules.items()}


def _lines(entries: list[Entry]) -> list[Line]:
    lines: list[Line] = []
    inclusion, lacks_disease = Side.INCLUSION, True
    for entry in entries:
        item, wanted = entry.item, entry.side is inclusion
        names_disease = wanted and lacks_disease and len(lines) < OPENING_LINES
        if item.children or len(item.text) > _LONGEST_REMEMBERED:
            line = _line(item, wanted, names_disease)
        else:
            line = _short_line(item.text.rstrip(".;") or item.text, wanted, names_disease)
        lacks_disease = lacks_disease and not line.required
        lines.append(line)
    return lines


@lru_cache(maxsize=2**14)  # "Pregnancy" and "Signed informed consent" recur in many trials.
def _short_line(text: str, wanted: bool, names_disease: bool) -> Line:
    return _line(Item(text), wanted, names_disease)


def _line(item: Item, wanted: bool, names_disease: bool) -> Line:
    try:
        return line_of(item_rule(item, wanted, names_disease), wanted)
    except (ArithmeticError, LookupError, RecursionError, ValueError):
        # One odd criterion must not cost the index a trial; it is shown as unknown.
        return line_of(Unread(("unreadable",), pressing=True), wanted)


def _in_cohorts(criterion: Criterion, entry: Entry) -> Criterion:
    if entry.about_someone_else:
        return replace(criterion, about_someone_else=True)
    return replace(criterion, cohorts=entry.cohorts)


def _profile(entries: list[Entry], lines: list[Line]) -> Profile:
    texts: dict[bool, list[str]] = {True: [], False: []}
    required: list[str] = []
    markers: list[str] = []
    barred: list[str] = []
    for entry, line in zip(entries, lines, strict=True):
        texts[line.criterion.wanted].append(entry.text)
        if not (entry.cohorts and entry.about_someone_else):
            required += line.required
            markers += line.markers
            barred += line.barred
    inclusions, exclusions = map("\n".join, texts.values())
    return Profile(inclusions, exclusions, _once(required), _once(markers), _once(barred))


def _studied(
    conditions: list[str], entries: list[Entry], lines: list[Line]
) -> dict[str, tuple[str, ...]]:
    by_cohort: dict[str, list[str]] = {"": []}
    for entry, line in zip(entries, lines, strict=True):
        for cohort in entry.cohorts or ("",):
            by_cohort.setdefault(cohort, []).extend(line.required)
    shared = _once(by_cohort[""])[:_MOST_STUDIED]
    everywhere = _once(chain(conditions, *by_cohort.values()))[:_MOST_STUDIED]
    return {
        cohort: _once([*own, *shared])[:_MOST_STUDIED] if cohort and own else everywhere
        for cohort, own in by_cohort.items()
    }


def _once(concepts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(concepts))


@lru_cache(maxsize=2**14)
def _conditions_in(name: str) -> tuple[str, ...]:
    kinds = (Kind.CONDITION, Kind.FINDING, Kind.ORGANISM)
    return tuple(found.concept for found in find_mentions(Tokens(name)) if found.kind in kinds)
