"""What may follow a measure's value: its reference range, a sex, further values and bounds."""

from msgspec.structs import replace

from trialsieve.clinical.amounts import LIMIT_UNITS, Amount
from trialsieve.clinical.measures import all_measures
from trialsieve.clinical.quantities import Quantity, quantities_by_first
from trialsieve.clinical.reading_model import Joined, Reading, Sex
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.units import read_unit
from trialsieve.clinical.wording import ends_sentence, meanings, phrases, place, word_at

_MOST_WORDS_TO_REFERENCE = 7
_MOST_WORDS_TO_NEXT_BOUND = 30
_MOST_WORDS_TO_NEXT_VALUE = 12
_MOST_FURTHER = 40
_SAME_WITHIN = 0.12
_BEFORE_SEX = frozenset({"for", "in", "if", "(", "[", "adult", "among"})
_CLOSERS = (")", "]")


def with_tail(tokens: Tokens, readings: list[Reading], named: int, limit: int) -> list[Reading]:
    """Complete readings that share a value. Their name ends at `named`; the next is at `limit`."""
    tail = _Tail(tokens, readings, limit)
    return tail.of_bound(named) if readings[-1].amount.value is None else tail.of_value()


class _Tail:
    def __init__(self, tokens: Tokens, readings: list[Reading], limit: int) -> None:
        self.tokens, self.words, self.readings, self.limit = tokens, tokens.words, readings, limit
        self.quantities = quantities_by_first(tokens)
        self.head = readings[-1]
        self.measure = all_measures()[self.head.measure]

    def of_value(self) -> list[Reading]:
        amount, last = self._unit_in_next_cell()
        normal, last = self._reference(last, amount)
        last = self._restated(last, amount)
        span = place(self.tokens, self.head.first, last)
        found = [replace(each, amount=amount, normal=normal, **span) for each in self.readings]
        self.head = found[-1]
        for quantity in self._following(last, _MOST_WORDS_TO_NEXT_VALUE):
            order, later = self._next_value(quantity, found[-1].last)
            if later and order == "later":
                found = [replace(each, earlier=True) for each in found]
            if later:
                found.append(later)
        return found

    def of_bound(self, named: int) -> list[Reading]:
        words, head = self.words, self.head
        last = self._restated(head.last, head.amount)
        # The sex stands before each bound (`men > 450, women > 470`) or after each.
        sex, after = _sex_after(words, last)
        leading = _sex_within(words, named if sex else head.first - 5, head.last)
        sex, last = (leading, last) if leading else (sex, after)
        span = place(self.tokens, head.first, last)
        found = [replace(each, sex=sex, **span) for each in self.readings]
        for quantity in self._following(last, _MOST_WORDS_TO_NEXT_BOUND):
            if quantity.first < last:
                continue
            sex, end = _sex_after(words, quantity.last)
            if leading:
                sex, end = _sex_within(words, last, quantity.first), quantity.last
            if amount := self._next_bound(quantity, sex is not None):
                last = self._restated(end, amount)
                found += self._repeated(quantity.first, last, amount, sex)
        return found

    def _following(self, at: int, reach: int) -> list[Quantity]:
        """The quantities before the sentence ends or another measure is named."""
        found: list[Quantity] = []
        stop = min(self.limit, at + reach)
        while at < stop and len(found) < _MOST_FURTHER:
            if quantity := self.quantities.get(at):
                found.append(quantity)
                at, stop = quantity.last, min(self.limit, quantity.last + reach)
            elif ends_sentence(self.tokens, at) and not self._goes_on(at):
                break
            else:
                at += 1
        return found

    def _goes_on(self, at: int) -> bool:
        """A semicolon may lead to a bound's exception, or to today's value."""
        following = self.quantities.get(at + 1)
        after = following is not None and _is_now(self.words, following.last)
        now = after or meanings("follow").get(word_at(self.words, at + 1)) == "later"
        now = now or any(_is_it_now(self.words, at + i) for i in range(_MOST_WORDS_TO_NEXT_VALUE))
        if self.head.amount.value is None:
            return self.words[at] == ";"
        return now if self.words[at] == ";" else after and self.words[at] == "."

    def _unit_in_next_cell(self) -> tuple[Amount, int]:
        amount, at = self.head.amount, self.head.last
        if not amount.unit and word_at(self.words, at) in ("|", ",", "("):
            unit, last = read_unit(self.tokens, at + 1)
            if unit and unit not in LIMIT_UNITS and self.measure.possible(amount.in_unit(unit)):
                return amount.in_unit(unit), last + (word_at(self.words, last) == ")")
        return amount, at

    def _reference(self, at: int, value: Amount) -> tuple[Amount | None, int]:
        """`(ULN 40)`, `(ref 7-40)`, `[normal < 5]`, or a bare range in brackets or in a table."""
        words, is_cued = self.words, False
        for index in range(at, min(at + _MOST_WORDS_TO_REFERENCE, self.limit)):
            if quantity := self.quantities.get(index):
                normal, last = self._normal_range(quantity, is_cued)
                if normal is None or self.measure.kind == "score":
                    break
                normal = normal.in_unit(normal.unit or value.unit)
                if normal.unit != value.unit and not self.measure.possible(normal):
                    break
                return normal, last + (word_at(words, last) in _CLOSERS)
            role = meanings("reference").get(words[index])
            if (role is None and words[index] != "|") or (words[index] == "." and not is_cued):
                break
            is_cued |= role == "cue"
        return None, at

    def _normal_range(self, quantity: Quantity, is_cued: bool) -> tuple[Amount | None, int]:
        amount, last = quantity.amount, quantity.last
        if amount.unit in LIMIT_UNITS:
            step = word_at(self.words, last) in (":", "=", "of", "is", "(")
            stated = self.quantities.get(last + step) or self.quantities.get(last)
            if amount.value != 1 or stated is None or stated.amount.value is None:
                return None, last
            comparator = "<=" if amount.unit == "xULN" else ">="
            return Amount.bound(comparator, stated.amount.value, stated.amount.unit), stated.last
        is_plain = not amount.is_one_sided and self.words[quantity.first - 1] != ","
        return amount if amount.value is None and (is_cued or is_plain) else None, last

    def _restated(self, at: int, amount: Amount) -> int:
        """Pass over the same value in another unit: `9 g/dL (5.6 mmol/L)`."""
        words = self.words
        opener = word_at(words, at)
        if opener not in ("(", "[", "or", "/", "="):
            return at
        found = self.quantities.get(at + 1 + (word_at(words, at + 1) == "or"))
        if found is None or found.amount.unit == amount.unit:
            return at
        one, other = self.measure.in_own_unit(amount), self.measure.in_own_unit(found.amount)
        if one is None or other is None:
            return at
        if abs(one.numbers[-1] - other.numbers[-1]) > _SAME_WITHIN * abs(one.numbers[-1]):
            return at
        return found.last + (opener in "([" and word_at(words, found.last) in _CLOSERS)

    def _next_bound(self, quantity: Quantity, for_a_sex: bool) -> Amount | None:
        amount, before = quantity.amount, self.head.amount
        if not (amount.unit or for_a_sex) or (amount.unit == "%" and before.unit != "%"):
            return None
        if word_at(self.words, quantity.last) in meanings("counted"):
            return None
        if amount.value is not None:  # `450 for men, 470 for women`: the comparator carries over.
            is_multiple = amount.unit in LIMIT_UNITS and amount.value != 1
            if not before.is_one_sided or not (for_a_sex or is_multiple):
                return None
            amount = before.moved_to(amount.value, amount.unit or before.unit)
        return amount if self.measure.possible(amount) else None

    def _repeated(self, first: int, last: int, amount: Amount, sex: Sex | None) -> list[Reading]:
        link = self.words[first - 1]
        joined: Joined = "or" if link == "or" else "and" if link == "and" else ""
        span = place(self.tokens, first, last)
        again = (replace(each, amount=amount, sex=sex, **span) for each in self.readings)
        return [replace(each, repeated=True, joined=each.joined or joined) for each in again]

    def _next_value(self, quantity: Quantity, free_from: int) -> tuple[str, Reading | None]:
        """`12 to 8`, `now 3`, `against a baseline of 70`, `and 7.4 on 20 December`."""
        words, amount, first = self.words, quantity.amount, quantity.first
        before, after = words[first - 1], word_at(words, quantity.last)
        cues = map(meanings("follow").get, words[max(first - 2, free_from) : first])
        order = next(filter(None, cues), "")
        if words[first - 2] == "to" and before.isalpha() and before not in meanings("filler"):
            order = ""  # `back to walking 2 miles`
        order = "later" if _is_it_now(words, first - 2) else order
        if words[first] == ">" and before in ("-", "="):
            amount, order = Amount.exactly(amount.numbers[0], amount.unit), "later"
        elif _is_now(words, quantity.last) and before in ("and", ",", ";", ".", "but"):
            order = "later"
        elif before in ("and", ",", "(") and after in ("on", "in"):
            order = "earlier" if before == "(" else "dated"
        amount = amount.in_unit(amount.unit or self.head.amount.unit)
        if not order or amount.value is None or after == "/" or after in meanings("counted"):
            return "", None
        if quantity.amount.unit in LIMIT_UNITS or not self.measure.possible(amount):
            return "", None
        span, earlier = place(self.tokens, first, quantity.last), order == "earlier"
        return order, replace(self.head, amount=amount, earlier=earlier, repeated=True, **span)


def _is_now(words: list[str], at: int) -> bool:
    return phrases("now").at(words, at) is not None


def _is_it_now(words: list[str], at: int) -> bool:
    """`it is now 1.2`, `last week it was 7.8%`."""
    if word_at(words, at) != "it":
        return False
    return _is_now(words, at + 2) or phrases("now", True).at(words, at) is not None


def _sex_of(word: str) -> Sex | None:
    sex = meanings("sex").get(word)
    return None if sex is None else "female" if sex == "female" else "male"


def _sex_within(words: list[str], first: int, last: int) -> Sex | None:
    named = meanings("sex").keys() & words[max(first, 0) : last]
    sexes = {_sex_of(word) for word in named if len(word) > 1}
    return sexes.pop() if len(sexes) == 1 else None


def _sex_after(words: list[str], at: int) -> tuple[Sex | None, int]:
    index = at
    while word_at(words, index) in _BEFORE_SEX and index < at + 3:
        index += 1
    word, last = word_at(words, index), index + 1
    sex = _sex_of(word) if word[1:] or word_at(words, index - 1) == "(" else None
    is_both = word_at(words, last) in ("and", "or", "/") and _sex_of(word_at(words, last + 1))
    if sex is None or is_both:
        return None, at
    last += word_at(words, last) in ("patients", "subjects", "participants")
    return sex, last + ("(" in words[at:index] and word_at(words, last) == ")")
