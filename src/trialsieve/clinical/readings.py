"""Pairs measures with their values or bounds: `AST and ALT ≤ 2.5 × ULN`, `Hb fell to 8`."""

from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.clinical.amounts import LIMIT_UNITS, NORMAL, TIME_UNITS, Amount
from trialsieve.clinical.grades import is_graded, read_gleason, read_grades
from trialsieve.clinical.measures import (
    Measure,
    Name,
    by_loinc,
    by_name,
    is_telling,
    measure,
    measure_key,
    names,
    plain_name,
)
from trialsieve.clinical.quantities import (
    Quantity,
    comparator_before,
    find_quantities,
    read_quantity,
)
from trialsieve.clinical.reading_model import Joined, Reading
from trialsieve.clinical.reading_tail import with_tail
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.units import read_unit, unit_key
from trialsieve.clinical.unnamed import read_pair, read_unnamed
from trialsieve.clinical.wording import ends_sentence, meanings, phrases, place, word_at
from trialsieve.clinical.written_dates import read_date

__all__ = ["Reading", "find_readings", "reading_of"]

_LIST_LINKS = frozenset({",", "and", "or", "/", "&", "(", ")", "[", "]", "+", "nor"})
_MOST_WORDS_TO_VALUE = 32
_MOST_OTHER_WORDS = 12
_LEVELS = {
    "normal": NORMAL,
    "abnormal": replace(NORMAL, outside=True),
    "high": Amount.bound(">", 1, "xULN"),
    "low": Amount.bound("<", 1, "xLLN"),
}


class _Named(Struct):
    """A name in the text, with everything that it could mean."""

    options: list[Name]
    first: int
    last: int
    joined: Joined = ""

    def fitting(self, amount: Amount) -> list[Measure]:
        for option in self.options:
            if amount.unit == "normal" and option.when_normal:
                return [] if amount.outside else list(option.when_normal)
            if found := [each for each in option.measures if each.possible(amount)]:
                return found
        return []


@lru_cache(maxsize=2)  # The marker and stage finders keep out of these spans.
def find_readings(tokens: Tokens) -> list[Reading]:
    quantities = find_quantities(tokens)
    groups = _groups(tokens)
    found: list[Reading] = []
    for index, group in enumerate(groups):
        free_from = found[-1].last if found else 0
        if group[0].first >= free_from:
            later = (other[0] for other in groups[index + 1 : index + 6])
            limit = next((n.first for n in later if _is_firm(n)), len(tokens))
            found += _read_group(tokens, group, free_from, limit)
    if quantities:
        found = _with_unnamed(tokens, found, quantities)
    return _settle_units(found) if len(found) > 1 else found


def _is_firm(named: _Named) -> bool:
    return not named.options[0].is_host


def _groups(tokens: Tokens) -> list[list[_Named]]:
    """The names in the text. Those that stand in one list, to share a value, form a group."""
    words, groups = tokens.words, list[list[_Named]]()
    for options, first, last in names().scan(words):
        if any(option.written for option in options):
            written = tokens.text[tokens.starts[first] : tokens.ends[last - 1]]
            options = [option for option in options if option.written in ("", written)]
        if not options:
            continue
        named = _Named(options, first, last)
        before = groups[-1][-1] if groups else None
        between = words[before.last : first] if before and first - before.last < 8 else ["."]
        if before and all(map(_stays_in_list, between)) and len(groups[-1]) < 20:
            if _is_firm(before) == _is_firm(named):
                named.joined = (
                    "or"
                    if "or" in between
                    else "slash"
                    if "/" in between
                    else "and"
                    if "and" in between
                    else ""
                )
                groups[-1].append(named)
                continue
        groups.append([named])
    return groups


def _stays_in_list(word: str) -> bool:
    return word in _LIST_LINKS or word in meanings("lead") or meanings("filler").get(word) == "noun"


def _read_group(tokens: Tokens, group: list[_Named], free_from: int, limit: int) -> list[Reading]:
    words, head = tokens.words, group[0]
    first = head.first
    while first > free_from and (lead := phrases("lead", True).at(words, first)):
        first = max(lead[1], free_from)
    found = _value_after(tokens, group, first, limit)
    if not found or found[0].amount.unit in ("normal", "xULN") and not _is_firm(head):
        found = _value_before(tokens, group, first, free_from)
    if found and _is_firm(head):
        if (specimen := phrases("specimen", True).at(words, first)) and specimen[1] >= free_from:
            key = plain_name(words[specimen[1] : first]) + " " + found[0].measure
            span = place(tokens, specimen[1], found[0].last)
            return [replace(found[0], measure=key, known=False, **span)]
        if phrases("not current", True).at(words, first):
            return [replace(reading, earlier=True) for reading in found]
    return found


def _value_after(tokens: Tokens, group: list[_Named], first: int, limit: int) -> list[Reading]:
    words, named = tokens.words, group[-1]
    graded = next((m for o in named.options for m in o.measures[:1] if is_graded(m)), None)
    fillers, levels = meanings("filler"), phrases("level")
    at = named.last - (graded is not None and words[named.first] in graded.grades)
    others, depth, unit, level = 0, 0, "", None
    while at < min(limit, named.last + _MOST_WORDS_TO_VALUE) and others <= _MOST_OTHER_WORDS:
        word = words[at]
        if word not in fillers or word in ("a", "within", "at", "=", "-", "not", "to"):
            if found := _value_at(tokens, at, group, graded, first, limit, others, unit):
                return found
            if (passed := _passed_over(tokens, at, depth)) is None:
                break
            if passed > at:
                at = passed
                continue
        if word in ("(", "[", ",", "|") and (stated := read_unit(tokens, at + 1))[0]:
            if "/" in stated[0] or word_at(words, stated[1]) in (")", "]", "|"):
                unit, at, depth = stated[0], stated[1], depth + (word in "([")
                continue
        if _stops(tokens, at, depth) or (
            level and (others or word not in fillers and word not in (",", "limits", "to"))
        ):
            break
        if not others and not level and (level := levels.at(words, at)):
            level_at, at = at, level[1]
            continue
        depth += (word in ("(", "[")) - (word in (")", "]") and depth > 0)
        others += not depth and word not in meanings("trend") and (is_telling(word) or word == ",")
        at += 1
    if level:
        return _from_level(tokens, group, level[0], level_at, first, level[1])
    return []


def _passed_over(tokens: Tokens, at: int, depth: int) -> int | None:
    """Step over a date, a length of time or an aside. Any other number ends the search."""
    if date := read_date(tokens, at):
        return date.last
    found = read_quantity(tokens, at)
    if found is None:
        return at
    words = tokens.words
    if word_at(words, found.last) == "/" and word_at(words, found.last + 1).isdecimal():
        return found.last + 2
    harmless = (
        depth
        or found.amount.unit in TIME_UNITS
        or words[at - 1] in ("-", "version", "day", "visit", "in")
    )
    return found.last if harmless else None


def _stops(tokens: Tokens, at: int, depth: int) -> bool:
    word = tokens.words[at]
    if word == "\n":
        following = word_at(tokens.words, at + 1)
        is_value = following[:1].isdecimal() and word_at(tokens.words, at + 2) not in (".", ")")
        return not (is_value and tokens.words[at - 1] == ":")
    if word == "by" and tokens.words[at - 1] in meanings("trend"):
        return True
    return not depth and (ends_sentence(tokens, at) or word in meanings("other quantity"))


def _value_at(
    tokens: Tokens,
    at: int,
    group: list[_Named],
    graded: Measure | None,
    first: int,
    limit: int,
    others: int,
    unit: str,
) -> list[Reading]:
    """The readings, if the group's value starts here, after so many `others` words."""
    words, named = tokens.words, group[-1]
    option = named.options[0]
    if option.measures and option.measures[0].key == "gleason":
        if pattern := read_gleason(tokens, (phrases("comparator").at(words, at) or ("", at))[1]):
            span = place(tokens, first, pattern[2])
            return [
                Reading(k, a, joined="and" if i else "", **span)
                for i, (k, a) in enumerate(pattern[0])
            ]
    if graded and (found := _grades_at(tokens, at, named, graded, first, others)):
        return with_tail(tokens, [found], [graded], named.last, limit)
    quantity = read_quantity(tokens, at)
    if quantity is None:
        return []
    amounts, last = read_pair(tokens, quantity)
    amount = amounts[0].in_unit(amounts[0].unit or unit)
    if amount.unit == "L" and tokens.written[last - 1] == "L" and not named.fitting(amount):
        amount = amount.in_unit("")  # The flag for a low result.
    if not _is_own_value(tokens, named, quantity, amount, others):
        return []
    first = first if _is_firm(named) else quantity.first
    if len(amounts) > 1:
        return _paired(tokens, group, amounts, first, last)
    if option.when_normal and option.measures and option.measures[0].key == "sbp":
        if word_at(words, last) in ("systolic", "diastolic"):
            return []
        return (
            [Reading("sbp", amount, **place(tokens, first, last))] if named.fitting(amount) else []
        )
    readings, measures = _shared(tokens, group, amount, first, last)
    if (
        readings
        and words[at] == "from"
        and {"to", "→"} & {*words[at:last]}
        and words[at - 1] in meanings("trend")
    ):
        old, new = (
            replace(readings[-1], amount=Amount.exactly(n, amount.unit)) for n in amount.numbers
        )
        return [replace(old, earlier=True), replace(new, repeated=True)]
    return with_tail(tokens, readings, measures, named.last, limit) if readings else []


def _grades_at(
    tokens: Tokens, at: int, named: _Named, scale: Measure, first: int, others: int
) -> Reading | None:
    words = tokens.words
    bound = phrases("comparator").at(words, at)
    start = bound[1] if bound else at
    start += meanings("filler").get(word_at(words, start)) == "class"
    found = read_grades(tokens, start, scale)
    if found is None or word_at(words, found[2]) in meanings("counted"):
        return None
    classed = "class" in map(meanings("filler").get, words[max(start - 3, named.first) : start])
    if not _is_firm(named):
        labelled = words[start] in scale.grades and len(words[start]) > 1
        direct = start == named.last and words[named.first] == "ckd"
        if others > 1 or not (classed or labelled or direct) or "grade" in words[at - 1 : start]:
            return None
        first = found[1] - (meanings("filler").get(words[found[1] - 1]) == "class")
    elif others > (
        0
        if named.options[0].written and not classed
        else 6
        if classed or bound or words[at - 1] in ("of", ":")
        else 1
    ):
        return None
    return Reading(scale.key, found[0], **place(tokens, first, found[2]))


def _is_own_value(
    tokens: Tokens, named: _Named, quantity: Quantity, amount: Amount, others: int
) -> bool:
    """The further a number stands from the name, the more else must tie it to the measure."""
    words, option = tokens.words, named.options[0]
    after = word_at(words, quantity.last)
    if amount.unit in LIMIT_UNITS and amount.value == 1:
        return False
    if tokens.written[named.first] == "EGFR" and not amount.unit.startswith("mL"):
        return (
            not others
            and not amount.unit
            and amount.numbers[0] > 4
            and not after.isalpha()
            and after != "+"
        )
    if option.is_host:
        scored = after == "/" and word_at(words, quantity.last + 1) == "10"
        is_temperature = option.measures[0].key == "temperature"
        return others <= 4 and (scored or bool(amount.unit) or (is_temperature and not others))
    if amount.unit:
        return others <= (3 if option.written else _MOST_OTHER_WORDS) and not (
            amount.unit == "%" and after == "of" and others
        )
    if after in meanings("counted") or (after == "+" and amount.numbers[0] < 5):
        return False
    if option.written or not others:
        return not others
    if amount.value is None:
        closed = not after.isalpha() or after in meanings("name break") or after == "points"
        return (
            closed
            and others <= 8
            and word_at(words, quantity.first - 1) not in ("and", "or", "with", "age", "aged")
        )
    return (
        others <= 3
        and word_at(words, quantity.first - 1) in (":", "was", "is", "=", "of", ",")
        and not after.isalpha()
    )


def _paired(
    tokens: Tokens, group: list[_Named], amounts: list[Amount], first: int, last: int
) -> list[Reading]:
    """`AST/ALT 45/60`, `BP 120/80`, and `28/30`, a score out of its maximum."""
    span = place(tokens, first, last)
    measures = list(dict.fromkeys(m for named in group for m in named.options[0].measures))
    if len(measures) == len(amounts) and all(map(Measure.possible, measures, amounts)):
        return [
            Reading(each.key, amount, joined="slash" if index else "", **span)
            for index, (each, amount) in enumerate(zip(measures, amounts, strict=True))
        ]
    for each in group[-1].fitting(amounts[0])[:1]:
        if (
            each.kind == "score"
            and amounts[1].numbers[0] == each.ranges[0].high
            or each.key.endswith("joints")
        ):
            return [Reading(each.key, amounts[0], **span)]
    return []


def _shared(
    tokens: Tokens, group: list[_Named], amount: Amount, first: int, last: int
) -> tuple[list[Reading], list[Measure]]:
    """A bound holds for every name in the list; a single value only for the last."""
    if amount.value is not None and amount.unit not in LIMIT_UNITS:
        own = next(
            (named.fitting(amount) for named in group[::-1][:2] if named.fitting(amount)), []
        )
        if len(own) != 1 and not (own and amount.unit == "U/L"):
            return [], []
        same = [named for named in group if named.fitting(amount) == own]
        first, group = first if same[0] is group[0] else same[0].first, same
    elif len(group) > 1 and tokens.words[group[0].last] == "(" and group[0].options[0].when_normal:
        group = group[1:]
    links = [named.joined for named in group if named.joined]
    joined = "or" if "or" in links else links[-1] if links else "slash"
    measures = list(dict.fromkeys(each for named in group for each in named.fitting(amount)))
    if len(measures) == 1 and measures[0].kind == "score" and amount == measures[0].ranges[0]:
        return [], []  # `VAS (0-10)` describes the scale.
    span = place(tokens, first, last)
    readings = [
        Reading(m.key, amount, joined=joined if i else "", **span) for i, m in enumerate(measures)
    ]
    return readings, measures


def _from_level(
    tokens: Tokens, group: list[_Named], level: str, at: int, first: int, last: int
) -> list[Reading]:
    """A result in words: `normal`, `elevated`, `undetectable`."""
    words, option = tokens.words, group[-1].options[0]
    subject = (option.measures or option.when_normal)[0]
    if option.is_host or (option.written and subject.kind != "lab") or subject.kind == "score":
        return []
    if tokens.written[group[-1].first] == "EGFR" or word_at(words, last) in (
        "dose",
        "grade",
        "risk",
        "density",
    ):
        return []
    is_viral = subject.key.endswith(("_rna", "_dna"))
    amount = _LEVELS.get(level)
    if level == "normal":
        start = at
        while at - start < 4 and meanings("limit word").get(word_at(words, start - 1)) == "whose":
            start -= 1
        if side := comparator_before(words, start)[0][:1]:
            amount = (
                amount
                if words[start - 1] == "within"
                else _LEVELS["high" if side == ">" else "low"]
            )
        elif not {"outside", "not"}.isdisjoint(words[max(start - 3, group[-1].last) : start]):
            amount = _LEVELS["abnormal"]
        while (
            at > first
            and meanings("limit word").get(word_at(words, last)) in ("limit", "whose")
            and words[last].isalpha()
        ):
            last += 1
    elif is_viral and amount is None:
        amount = Amount.bound("=" if level == "none" else ">", 0, subject.unit)
    elif level in ("none", "some") and subject.key in ("troponin", "d_dimer", "hcg"):
        amount = Amount.bound("<=" if level == "none" else ">", 1, "xULN")
    if (
        amount is None
        or (option.when_normal and amount != NORMAL)
        or "not" in words[max(at - 1, 0) : at]
        and level != "normal"
    ):
        return []
    if not is_viral and subject.normal is None:
        return []
    return _shared(tokens, group, amount, first, last)[0]


def _value_before(tokens: Tokens, group: list[_Named], first: int, free_from: int) -> list[Reading]:
    """`normal creatinine`, `≥ 5% blasts`, `class III NYHA`, `a 2.6 cm lung nodule`."""
    words, head = tokens.words, group[0]
    option, last = head.options[0], head.last
    if word_at(words, last) in meanings("other quantity") or first <= free_from:
        return []
    if (level := phrases("level", True).at(words, first)) and level[1] >= free_from:
        return _from_level(tokens, group, level[0], level[1], level[1], group[-1].last)
    if not option.measures:
        return []
    subject = option.measures[0]
    if is_graded(subject):
        return _grades_before(tokens, head, subject, free_from)
    reach = 4 if subject.key == "lesion_size" else 2
    for at in range(first - 1, max(first - 12, free_from - 1), -1):
        if (quantity := read_quantity(tokens, at)) is None:
            continue
        if word_at(words, at - 1) == "/" and (whole := read_quantity(tokens, at - 2)):
            quantity = whole
        amounts, end = read_pair(tokens, quantity)
        between = words[end:first]
        if (
            end > first
            or len(between) > reach
            or not all(w.isalpha() or w in ("'", "’", "-") for w in between)
        ):
            break
        if reach == 2 and not {*between} <= {
            "of",
            "'",
            "’",
            "marrow",
            "bone",
            "on",
            "the",
            "or",
        } - {"or"}:
            break
        if not {"and", "or", "from", "of", "to", "with"}.isdisjoint(between) and reach == 4:
            break
        last = last if _is_firm(head) else end
        if len(amounts) > 1:
            return _paired(tokens, [head], amounts, quantity.first, last)
        counts = subject.key in ("sbp", "dbp", "tender_joints", "swollen_joints", "follicle_count")
        if (amounts[0].unit or counts or between[:1] == ["on"]) and (counts or not option.written):
            return _shared(tokens, [head], amounts[0], quantity.first, last)[0]
        break
    return []


def _grades_before(tokens: Tokens, named: _Named, scale: Measure, free_from: int) -> list[Reading]:
    words = tokens.words
    for at in range(named.first - 2, max(named.first - 12, free_from - 1), -1):
        if ends_sentence(tokens, at):
            break
        is_class = meanings("filler").get(words[at]) == "class" and (
            words[at] != "grade" or _is_firm(named)
        )
        if not is_class and words[at : at + 2] != ["status", "of"]:
            continue
        start = (phrases("comparator").at(words, at + 1) or ("", at + 1 + (not is_class)))[1]
        found = read_grades(tokens, start, scale)
        if (
            found
            and words[at] != "type"
            and named.first - found[2] <= 3
            and not {",", "and", "with"} & {*words[found[2] : named.first]}
        ):
            last = named.last if _is_firm(named) else found[2]
            return [Reading(scale.key, found[0], **place(tokens, min(at, found[1]), last))]
    return []


def _with_unnamed(
    tokens: Tokens, named: list[Reading], quantities: list[Quantity]
) -> list[Reading]:
    found: list[Reading] = []
    index = free_from = 0
    for quantity in quantities:
        while index < len(named) and named[index].first < quantity.last:
            found.append(named[index])
            free_from, index = max(free_from, named[index].last), index + 1
        if quantity.first >= free_from and (more := read_unnamed(tokens, quantity, free_from)):
            found += more
            free_from = more[-1].last
    return found + named[index:]


def _settle_units(readings: list[Reading]) -> list[Reading]:
    """`bilirubin 11` is in µmol/L where the other results are in SI units, and none is not."""
    systems, open_ones = set(), []
    for index, reading in enumerate(readings):
        found = measure(reading.measure)
        if found and found.kind == "lab" and len(found.ranges) == 2 and found.unit.endswith("/dL"):
            options = found.possible(reading.amount)
            if len(options) == 2:
                open_ones.append((index, options))
            elif options and options[0].unit not in LIMIT_UNITS and found.key != "hemoglobin":
                systems.add(options[0].unit != found.unit)
    if len(systems) == 1:
        is_si = systems.pop()
        for index, options in open_ones:
            readings[index] = replace(readings[index], amount=options[is_si])
    return readings


def reading_of(
    name: str,
    value: float | str,
    unit: str = "",
    loinc: str = "",
    low: float | None = None,
    high: float | None = None,
) -> tuple[str, Amount, Amount | None] | None:
    """The measure, amount and reference range of a result in a structured record."""
    key = unit_key(unit)
    found = by_loinc(loinc) or by_name(name)
    if isinstance(value, str):
        told = find_readings(Tokens(f"{found.name if found else name}: {value}"))
        plain = find_quantities(Tokens(value))
        if not told and (len(plain) != 1 or plain[0].start or found and found.kind == "score"):
            return None
        amount = told[0].amount if told else plain[0].amount
        amount = amount.in_unit(amount.unit or key)
    elif abs(value) < float("inf"):
        amount = Amount.exactly(value, key)
    else:
        return None
    found = by_loinc(loinc) or by_name(name, amount)
    if found and not found.unit and amount.unit not in LIMIT_UNITS:
        amount = amount.in_unit("")
    normal = None if low is None and high is None else Amount(low, high, key)
    result = found.key if found else measure_key(name)
    return (result, amount, normal) if result else None
