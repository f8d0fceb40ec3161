"""Looks for the value that belongs to one list of names, after it or else before it."""

from functools import cache

from msgspec.structs import replace

from trialsieve.clinical.amounts import LIMIT_UNITS, TIME_UNITS, Amount
from trialsieve.clinical.grades import is_class, read_gleason, read_grades
from trialsieve.clinical.measures import Measure, is_telling, plain_name
from trialsieve.clinical.quantities import Quantity, comparator_at, quantities_by_first, read_pair
from trialsieve.clinical.reading_groups import Group, from_level, pair_off, share
from trialsieve.clinical.reading_model import Reading
from trialsieve.clinical.reading_tail import with_tail
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.units import read_unit
from trialsieve.clinical.wording import ends_sentence, meanings, phrases, place, touches, word_at
from trialsieve.clinical.written_dates import read_date, year_of

_MOST_WORDS_TO_VALUE = 32
_MOST_WORDS_BACK = 12
_MOST_WORDS_IN_LEAD = 24
# How many words with a meaning of their own may part a name from each kind of value.
_REACH_OF_UNIT, _REACH_OF_BOUND, _REACH_OF_GRADE, _REACH_OF_HOST, _REACH_OF_NUMBER = 12, 8, 6, 4, 3
_BEFORE_A_NAME = frozenset({"of", "'", "’", "marrow", "bone", "on", "the"})
_ENDS_NOUN_PHRASE = frozenset({"and", "or", "from", "of", "to", "with"})
_COUNTED_BEFORE = frozenset({"sbp", "dbp", "tender_joints", "swollen_joints", "follicle_count"})


class Search:
    """Tokens before `free_from` belong to another reading, and the next name is at `limit`."""

    def __init__(self, tokens: Tokens, group: Group, free_from: int, limit: int) -> None:
        self.tokens, self.words, self.group = tokens, tokens.words, group
        self.free_from, self.limit = free_from, limit
        self.quantities = quantities_by_first(tokens)
        self.named, self.scale = group[-1], group[-1].scale
        self.first = group[0].first
        leads, earliest = phrases("lead", True), max(free_from, self.first - _MOST_WORDS_IN_LEAD)
        while self.first > earliest and (lead := leads.at(self.words, self.first)):
            self.first = max(lead[1], free_from)
        self.others = 0
        """Words with a meaning of their own that have been passed on the way to the value."""
        self.unit = ""
        """Given ahead of the value: `hemoglobin (g/dL): 9`."""

    def readings(self) -> list[Reading]:
        counted = self._before() if self.named.subject.key in _COUNTED_BEFORE else []
        found = counted or self._with_lower_bound(self._after()) or self._before()
        if not found or self.named.is_host:
            return found
        specimen = phrases("specimen", True).at(self.words, self.first)
        if specimen and specimen[1] >= self.free_from:
            key = f"{plain_name(self.words[specimen[1] : self.first])} {found[0].measure}"
            span = place(self.tokens, specimen[1], found[0].last)
            return [replace(found[0], measure=key, known=False, **span)]
        # The lowest T-score is that of the worst bone, and not of an earlier day.
        if (
            phrases("not current", True).at(self.words, self.first)
            and found[0].measure != "t_score"
        ):
            return [replace(reading, earlier=True) for reading in found]
        return found

    def _after(self) -> list[Reading]:
        words, fillers = self.words, meanings("filler")
        is_own_grade = self.scale is not None and words[self.named.first] in self.scale.grades
        at, depth = self.named.last - is_own_grade, 0
        stop = min(self.limit, at + _MOST_WORDS_TO_VALUE)
        in_words: list[Reading] | None = None
        reach = _REACH_OF_HOST if self.named.is_host else _REACH_OF_UNIT
        while at < stop and self.others <= reach:
            word = words[at]
            if (self.scale or at in self.quantities) and (found := self._value_at(at)):
                return found
            passed = self._pass_over(at, depth)
            # A number may still follow a result in words: `elevated at 5`.
            if passed is None or (in_words is not None and word not in fillers and word != ","):
                break
            if passed == at and not self.others and (level := phrases("level").at(words, at)):
                in_words = from_level(self.tokens, self.group, level[0], at, self.first, level[1])
                passed = level[1]
            depth += (word in ("(", "[")) - (word in (")", "]") and depth > 0)
            if passed == at and not depth and word not in meanings("trend"):
                self.others += is_telling(word) or word == ","
            at = max(passed, at + 1)
        return in_words or []

    def _with_lower_bound(self, found: list[Reading]) -> list[Reading]:
        """`18.5 ≤ BMI ≤ 25`."""
        if len(found) != 1 or found[0].amount.low is not None:
            return found
        upper = found[0].amount
        for at in self._behind():
            if quantity := self.quantities.get(at):
                comparator, _ = comparator_at(self.words, quantity.last)
                low, unit = quantity.amount.value, quantity.amount.unit
                if low is None or comparator[:1] != "<" or unit not in ("", upper.unit):
                    break
                amount = replace(upper, low=low, low_open=comparator == "<")
                return [replace(found[0], amount=amount, **place(self.tokens, at, found[0].last))]
        return found

    def _behind(self) -> range:
        return range(self.first - 1, max(self.first - _MOST_WORDS_BACK, self.free_from - 1), -1)

    def _pass_over(self, at: int, depth: int) -> int | None:
        """The token after a date, a unit or an aside that starts here. None ends the search."""
        tokens, words = self.tokens, self.words
        word = words[at]
        if word.isalpha() and at not in self.quantities and word not in _breaks():
            return at
        if date := read_date(tokens, at):
            return date.last
        if found := self.quantities.get(at):
            if word_at(words, found.last) == "/" and word_at(words, found.last + 1).isdecimal():
                return found.last + 2
            is_label = words[at - 1] in ("-", "version", "day", "visit", "in")
            return found.last if depth or is_label or found.amount.unit in TIME_UNITS else None
        if word in ("(", "[", ",", "|"):
            unit, last = read_unit(tokens, at + 1)
            is_closed = word_at(words, last) in (")", "]", "|")
            if "/" in unit or (unit and unit not in LIMIT_UNITS and is_closed):
                self.unit = unit
                return last
        if word == "\n":
            is_bullet = word_at(words, at + 2) in (".", ")")
            has_value = word_at(words, at + 1)[:1].isdecimal() and not is_bullet
            return at if has_value and words[at - 1] == ":" else None
        is_change = word == "by" and words[at - 1] in meanings("trend")
        is_end = not depth and (ends_sentence(tokens, at) or word in meanings("other quantity"))
        return None if is_change or is_end else at

    def _value_at(self, at: int) -> list[Reading]:
        if self.named.subject.key == "gleason" and (found := self._gleason_at(at)):
            return found
        if self.scale and (grade := self._grade_at(at, self.scale)):
            return with_tail(self.tokens, [grade], self.named.last, self.limit)
        quantity = self.quantities.get(at)
        return self._quantity_at(quantity) if quantity else []

    def _gleason_at(self, at: int) -> list[Reading]:
        found = read_gleason(self.tokens, comparator_at(self.words, at)[1])
        if found is None:
            return []
        span = place(self.tokens, self.first, found[1])
        return [
            Reading(key, amount, joined="and" if index else "", **span)
            for index, (key, amount) in enumerate(found[0])
        ]

    def _grade_at(self, at: int, scale: Measure) -> Reading | None:
        words, named, first = self.words, self.named, self.first
        comparator, start = comparator_at(words, at)
        start += is_class(word_at(words, start))
        found = read_grades(self.tokens, start, scale)
        if found is None or word_at(words, found[2]) in meanings("counted"):
            return None
        classed = any(map(is_class, words[max(start - 3, named.first) : start]))
        if named.is_host:
            labelled = len(words[start]) > 1 and words[start] in scale.grades
            direct = start == named.last and words[named.first] == "ckd"
            if not (classed or labelled or direct) or "grade" in words[at - 1 : start]:
                return None
            first, reach = found[1] - is_class(words[found[1] - 1]), 1
        elif named.is_short and not classed:
            reach = 0
        else:
            reach = _REACH_OF_GRADE if classed or comparator or words[at - 1] in ("of", ":") else 1
        span = place(self.tokens, first, found[2])
        return Reading(scale.key, found[0], **span) if self.others <= reach else None

    def _quantity_at(self, quantity: Quantity) -> list[Reading]:
        tokens, words, named = self.tokens, self.words, self.named
        amounts, last = read_pair(tokens, quantity)
        amount = amounts[0].in_unit(amounts[0].unit or self.unit)
        if amount.unit == "L" and tokens.written[last - 1] == "L" and not named.fitting(amount):
            amount = amount.in_unit("")  # The flag for a low result.
        elif amount.unit == "g/L" and named.subject.unit == "10^9/L":
            amount = amount.in_unit("10^9/L")  # G/L, giga per litre.
        if self._is_something_else(quantity, amount) or not self._is_near(quantity, amount):
            return []
        first = quantity.first if named.is_host else self.first
        if len(amounts) > 1:
            return pair_off(tokens, self.group, amounts, first, last)
        if named.subject.kind == "score":
            last = self._past_scale(last, named.subject)
        if len(self.group) > 1 and amount.value is not None and (listed := self._in_turn(quantity)):
            return listed
        if named.is_panel and named.subject.key == "sbp":
            if word_at(words, last) in ("systolic", "diastolic") or not named.fitting(amount):
                return []
            return [Reading("sbp", amount, **place(tokens, first, last))]
        found = share(tokens, self.group, amount, first, last)
        opener, before = words[quantity.first], words[quantity.first - 1]
        if found and opener == "from" and before in meanings("trend"):  # `rose from 4 to 9`
            old, new = (Amount.exactly(number, amount.unit) for number in amount.numbers)
            earlier = replace(found[-1], amount=old, earlier=True)
            return [earlier, replace(found[-1], amount=new, repeated=True)]
        if not found:
            return []
        found = with_tail(tokens, found, named.last, self.limit)
        return found + self._namesake(found[-1])

    def _past_scale(self, at: int, score: Measure) -> int:
        """Take in `out of 10` or `on a 0-10 numeric rating scale`."""
        words = self.words
        if word_at(words, at) not in ("on", "out"):
            return at
        scale = self.quantities.get(at + 1) or self.quantities.get(at + 2)
        if scale is None or scale.amount.high != score.ranges[0].high:
            return at
        name = words[scale.last : scale.last + 4]
        return scale.last + (name.index("scale") + 1 if "scale" in name else 0)

    def _in_turn(self, quantity: Quantity) -> list[Reading]:
        """`AST and ALT were 45 and 60`."""
        amounts, last = [quantity.amount], quantity.last
        while word_at(self.words, last) in ("and", ",") and len(amounts) < len(self.group):
            following = self.quantities.get(last + 1 + (word_at(self.words, last + 1) == "and"))
            if following is None:
                break
            amounts, last = [*amounts, following.amount], following.last
        return pair_off(self.tokens, self.group, amounts, self.first, last) if amounts[1:] else []

    def _namesake(self, reading: Reading) -> list[Reading]:
        """`FEV1 1.4 L (48% predicted)` gives two measures."""
        link = word_at(self.words, reading.last)
        quantity = self.quantities.get(reading.last + 1) if link in ("(", ",", "or") else None
        if quantity is None or not quantity.amount.unit or len(self.named.options) == 1:
            return []
        span = place(self.tokens, quantity.first, quantity.last)
        other = replace(reading, normal=None, joined="or" if link == "or" else "", **span)
        return [
            replace(other, measure=each.key, amount=quantity.amount)
            for each in self.named.fitting(quantity.amount)
            if each.key != reading.measure
        ]

    def _is_something_else(self, quantity: Quantity, amount: Amount) -> bool:
        """A change, a count, a year or a distance, and not the measure's value."""
        before, after = self.words[quantity.first - 1], word_at(self.words, quantity.last)
        is_reference = before in ("uln", "lln", "ref", "reference")
        if self.words[quantity.first : quantity.last] == ["twice"] and not amount.unit:
            return True
        if is_reference or before == "than" or meanings("other quantity").get(after) == "change":
            return True
        if amount.unit in TIME_UNITS and self.named.subject.key == "gestational_age":
            is_window = self.words[quantity.first] == "within" or self.others > 0
            is_window |= after in ("prior", "before", "after", "ago")
            return is_window or amount.unit != "week"
        if before == "-" and self._ends_a_name(quantity):
            return True
        if self.named.is_host:
            return after in ("above", "below", "from") or amount.unit in LIMIT_UNITS
        if self.tokens.written[self.named.first] == "EGFR" and not amount.unit.startswith("mL"):
            return bool(amount.unit or self.others) or amount.numbers[0] < 5 or after.isalpha()
        if amount.unit in LIMIT_UNITS:
            return amount.value == 1
        if amount.unit:
            return amount.unit == "%" and after == "of" and self.others > 0
        is_year = before in ("in", "since", "(", ")") and year_of(self.words[quantity.last - 1]) > 0
        return is_year or after in meanings("counted") or (after == "+" and amount.numbers[0] < 5)

    def _ends_a_name(self, quantity: Quantity) -> bool:
        """The number of `glucose-6-phosphate` or `Schirmer-1 test > 5 mm`."""
        if not touches(self.tokens, quantity.first - 1):
            return False
        after = word_at(self.words, quantity.last)
        goes_on = after == "-" or meanings("filler").get(after) == "noun"
        is_vertebra = self.named.is_short and self.words[self.named.first][-1].isdecimal()
        return goes_on or is_vertebra or self.quantities.get(quantity.last) is not None

    def _is_near(self, quantity: Quantity, amount: Amount) -> bool:
        """The further a number stands from the name, the more else must tie it to the measure."""
        words, named, others = self.words, self.named, self.others
        before, after = words[quantity.first - 1], word_at(words, quantity.last)
        if named.is_host:
            scale = words[quantity.last : quantity.last + 6]
            out_of_ten = after in ("/", "on", "out") and "10" in scale
            is_fever = named.subject.key == "temperature" and not others
            return out_of_ten or is_fever or bool(amount.unit)
        if amount.unit:
            is_loose = named.is_short or named.subject.key in ("weight", "height")
            return not is_loose or others <= _REACH_OF_NUMBER
        if named.is_short or not others:
            return not others
        if amount.value is None:
            closed = not after.isalpha() or after in meanings("name break") or after == "points"
            own_clause = before in ("and", "or", "with", "age", "aged")
            return closed and not own_clause and others <= _REACH_OF_BOUND
        closed = not after.isalpha() or after in ("and", "on", "in", "at")
        is_stated = before in (":", "was", "is", "=", "of", ",")
        return closed and is_stated and others <= _REACH_OF_NUMBER

    def _before(self) -> list[Reading]:
        """`normal creatinine`, `≥ 5% blasts`, `class III NYHA`, `a 2.6 cm lung nodule`."""
        words, head = self.words, self.group[0]
        if word_at(words, head.last) in meanings("other quantity"):
            return []
        level, first = phrases("level", True).at(words, self.first) or ("", 0)
        if level and first >= self.free_from:
            return from_level(self.tokens, self.group, level, first, first, self.named.last)
        if head.scale:
            return self._grade_before(head.scale)
        for at in self._behind():
            quantity = self.quantities.get(at)
            if quantity and (word_at(words, at - 1) != "/" or not self.quantities.get(at - 2)):
                return self._quantity_before(quantity)
        return []

    def _quantity_before(self, quantity: Quantity) -> list[Reading]:
        head = self.group[0]
        amounts, end = read_pair(self.tokens, quantity)
        between, key = self.words[end : self.first], head.subject.key
        if key == "lesion_size":
            are_adjectives = all(word.isalpha() or word == "-" for word in between)
            is_near = len(between) <= 4 and are_adjectives and _ENDS_NOUN_PHRASE.isdisjoint(between)
        else:
            is_near = len(between) <= 2 and _BEFORE_A_NAME.issuperset(between)
        if end > self.first or not is_near or head.is_panel:
            return []
        last = end if head.is_host else head.last
        if len(amounts) > 1:
            return pair_off(self.tokens, [head], amounts, quantity.first, last)
        if key in _COUNTED_BEFORE or "on" in between or (amounts[0].unit and not head.is_short):
            return share(self.tokens, [head], amounts[0], quantity.first, last)
        return []

    def _grade_before(self, scale: Measure) -> list[Reading]:
        words, head = self.words, self.group[0]
        for at in self._behind():
            if ends_sentence(self.tokens, at):
                break
            word = words[at]
            if not is_class(word) or word == "type" or (head.is_host and word == "grade"):
                continue
            start = comparator_at(words, at + 1)[1]
            found = read_grades(self.tokens, start, scale)
            if found is None or not 0 <= head.first - found[2] <= _REACH_OF_NUMBER:
                continue
            if {",", "and", "with"}.isdisjoint(words[found[2] : head.first]):
                first, last = min(at, found[1]), found[2] if head.is_host else head.last
                return [Reading(scale.key, found[0], **place(self.tokens, first, last))]
        return []


@cache
def _breaks() -> frozenset[str]:
    return frozenset({"by", *meanings("month"), *meanings("other quantity")})
