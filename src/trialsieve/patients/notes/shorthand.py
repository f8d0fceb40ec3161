"""How notes deny things, or name them without stating them, beyond the general rules of context."""

from collections.abc import Sequence

from msgspec.structs import replace

from trialsieve.clinical.context import Context
from trialsieve.clinical.mentions import Mention
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.vocabulary import Kind
from trialsieve.patients.notes.cues import Cue, Cues, word_set

_CONJUNCTIONS = word_set("and or nor / &")
_JOINERS = _CONJUNCTIONS | word_set(", -")
_FIELD_ENDS = frozenset(["", "\n", ".", ";", ",", "|", "/"])
_LIST_OPENERS = word_set("no without not never nil denies denied neither t negative")
_LINKS = word_set(": - ( is are was were has have been all both")
_OWNED = word_set("her his their your my")
_TREATMENTS = (Kind.DRUG, Kind.PROCEDURE)
_MINUS = word_set("- − –")
_LONGEST_LIST = 60
_LONGEST_ITEM = 7


class Shorthand:
    """Amends `contexts`, which has one entry for each token."""

    def __init__(
        self, tokens: Tokens, cues: Cues, named: Sequence[Mention | None], contexts: list[Context]
    ) -> None:
        self.tokens, self.words = tokens, tokens.words
        self.cues, self.named, self.contexts = cues, named, contexts

    def mark(self, first: int, last: int) -> None:
        """One sentence."""
        self._mark_minus_signs(first, last)
        self._mark_rest_of_denial(first, last)
        for cue in self.cues.within("lead", first, last):
            if not self._is_in_name(cue):
                self._mark_ahead(cue, last)
        for cue in self.cues.within("tail", first, last):
            if not self._is_in_name(cue):
                self._mark_behind(cue, first, last)
        self._mark_lines_below(first, last)

    def _word(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def _is_in_name(self, cue: Cue) -> bool:
        name = self.named[cue.first]
        return bool(name and name.kind is not Kind.DRUG and name.first < cue.first)

    def _set(self, first: int, last: int, meaning: str, cue: str) -> None:
        for index in range(first, last):
            context = self.contexts[index]
            if meaning == "denied" and not context.negated:
                self.contexts[index] = replace(context, negated=True, uncertain=False, cue=cue)
            elif meaning != "denied" and context.affirmed:
                self.contexts[index] = replace(context, hypothetical=True, cue=cue)

    def _said(self, cue: Cue) -> str:
        return self.tokens.text[self.tokens.starts[cue.first] : self.tokens.ends[cue.last - 1]]

    def _statement_end(self, first: int, last: int) -> int:
        last = min(last, first + _LONGEST_LIST)
        return next((cue.first for cue in self.cues.within("turn", first, last)), last)

    def _mark_minus_signs(self, first: int, last: int) -> None:
        """ "DM-, HTN (-)", "0 seizures"."""
        for index in range(first, last):
            name = self.named[index]
            if name is None or name.first != index or name.kind is Kind.GENE:
                continue
            sign, after = self._word(name.last), self._word(name.last + 1)
            touches = sign in _MINUS and self.tokens.starts[name.last] == name.end
            is_disease = name.kind in (Kind.CONDITION, Kind.FINDING)
            is_zero = self._word(index - 1) in ("0", "zero", "ø", "∅") and (
                self._word(index - 2) in _FIELD_ENDS - {"/"}
            )
            if (
                (touches and is_disease and after in _FIELD_ENDS - {"\n"})
                or (sign == "(" and after in _MINUS and self._word(name.last + 2) == ")")
                or is_zero
            ):
                self._set(index, name.last, "denied", self.words[index - 1] if is_zero else "-")

    def _mark_rest_of_denial(self, first: int, last: int) -> None:
        """The "or" of "no stroke since 2010, heart failure or angina" ties the items to "no"."""
        resume = first
        for opener in range(first, last - 1):
            if opener < resume or self.words[opener] not in _LIST_OPENERS:
                continue
            if not any(context.negated for context in self.contexts[opener + 1 : opener + 4]):
                continue
            if self.words[opener] == "negative" and self.words[opener + 1] != "for":
                continue
            is_aside = self.words[opener] == "without" and opener - first > 1
            if is_aside or (self.words[opener] == "not" and self._word(opener - 1) == ","):
                continue  # "Cancer, not metastatic, on this or that"
            resume = self._statement_end(opener + 3, last)
            items = self._items(opener, resume)
            doubtful = items.copy() if opener - first < 2 and len(items) > 1 else []
            while items and self.words[items[-1][0] - 1] not in ("or", "nor"):
                items.pop()
            if items and self.words[items[0][0] - 1] == "or" and self.words[items[0][0]] != "had":
                continue  # In "no surgery for obesity or diabetes" the "or" is inside one item.
            for opens, closes in items:
                self._deny_item(opens, closes, self.tokens.written[opener])
            self._doubt_items(doubtful, self.tokens.written[opener])

    def _items(self, opener: int, last: int) -> list[tuple[int, int]]:
        """Those after the first, for as long as each is short and none opens a new statement."""
        cuts = [i for i in range(opener + 1, last) if self.words[i] in (",", ";", "or", "nor")]
        items = []
        for cut, closes in zip(cuts, [*cuts[1:], last], strict=False):
            is_last = self.words[cut] in ("or", "nor")
            is_new = self._word(cut + 1) in _LIST_OPENERS or self.cues.at("stating", cut + 1)
            is_long = closes - cut > _LONGEST_ITEM or self._word(cut + 1)[:1].isdigit()
            if not is_last and (is_new or is_long):
                break
            items.append((cut + 1, closes))
        return [(opens, closes) for opens, closes in items if opens < closes]

    def _doubt_items(self, items: list[tuple[int, int]], cue: str) -> None:
        """The end of "no diabetes, asthma, severe liver disease" may or may not be denied."""
        for opens, closes in items:
            has_number = any(word[0].isdigit() for word in self.words[opens:closes])
            if (
                self.words[opens - 1] != ","
                or has_number
                or self.cues.within("aside", opens, closes)
            ):
                return
            self._set(opens, closes, "unsaid", cue)

    def _deny_item(self, opens: int, closes: int, cue: str) -> None:
        """Only its head: "no insulin, or surgery for obesity" denies no obesity."""
        limits = (i for i in range(opens + 1, closes) if self.cues.at("aside", i))
        limit = next((i for i in limits if any(self.named[opens:i]) and not self.named[i]), closes)
        if self.contexts[opens].affirmed:
            self._set(opens, limit, "denied", cue)

    def _mark_ahead(self, cue: Cue, last: int) -> None:
        if cue.value == "heading":
            if self._word(cue.last) == ":":
                self._set(cue.last, self._list_end(cue.last + 1, last), "denied", self._said(cue))
            return
        if self._word(cue.last) in _OWNED:  # "Counselled about her diabetes"
            return
        end = self._statement_end(cue.last + 2, last)
        words = self.words[cue.last : end]
        if ";" in words:
            words = words[: words.index(";")]
        if cue.value == "one" or _CONJUNCTIONS.isdisjoint(words):
            is_list = self.words[cue.last - 1] == ":"
            words = words[: words.index(",")] if "," in words and not is_list else words
        end = cue.last + len(words)
        if cue.value != "unsaid":
            asides = self.cues.within("aside", cue.last + 2, end)
            end = next((aside.first for aside in asides if not self.named[aside.first]), end)
        self._set(cue.last, end, cue.value, self._said(cue))

    def _list_end(self, first: int, last: int) -> int:
        """A list under a label runs over semicolons, to the next label or statement."""
        end = self._statement_end(first, last)
        for index in range(first, end):
            opens_item = self.words[index - 1] in (";", ",")
            if opens_item and self.cues.at("stating", index):
                return index
            if self.words[index] == ":":
                return max(
                    (i for i in range(first, index) if self.words[i] in (";", ",")), default=first
                )
        return end

    def _mark_behind(self, cue: Cue, first: int, last: int) -> None:
        end = cue.first
        if cue.value == "result":  # "Work-up for myeloma and sarcoidosis was negative"
            for test in self.cues.within("sought", max(first, end - _LONGEST_LIST), end)[-1:]:
                if (
                    self._statement_end(test.last, end) == end
                    and ";" not in self.words[test.last : end]
                ):
                    self._set(test.last, end, "unsaid", self._said(cue))
            return
        if cue.value in ("test", "tests"):
            closes = min(last, cue.last + 5)
            stops = (i for i in range(cue.last, closes) if self.words[i] in (",", ";"))
            if self.cues.within("found", max(first, cue.first - 4), next(stops, closes)):
                return
        elif cue.value == "noun":
            end -= self._word(end - 1) == "-"
        else:
            while end > max(first, cue.first - 4) and self.words[end - 1] in _LINKS:
                end -= 1
        name = self.named[end - 1] if end > first else None
        if name is None or name.kind is Kind.GENE:
            return
        if cue.value.startswith("test") and name.kind is Kind.DRUG:
            return
        is_single = cue.value in ("test", "noun")
        start = name.first if is_single else self._list_start(name, first)
        self._set(start, end, cue.value, self._said(cue))

    def _list_start(self, head: Mention, first: int) -> int:
        """Of "HIV, syphilis and | hepatitis". Commas alone make no such list."""
        at = start = head.first
        is_list = False
        for index in range(at - 1, max(first, at - _LONGEST_LIST) - 1, -1):
            word = self.words[index]
            is_list = is_list or word in _CONJUNCTIONS
            if word in _JOINERS:
                continue
            name = self.named[index]
            if not is_list or (name is None and self._word(index - 1) != ","):
                break
            if name and (name.kind in _TREATMENTS) != (head.kind in _TREATMENTS):
                break
            start = name.first if name else start
        stated = self.cues.within("stating", max(first, start - 2), start)
        return at if stated and stated[-1].last == start else start

    def _mark_lines_below(self, first: int, last: int) -> None:
        """ "No history of:" above short lines that have no bullets."""
        if last - first < 3 or self.words[last - 2 : last] != [":", "\n"]:
            return
        label = self.cues.within("lead", max(first, last - 8), last)
        if not (label and label[-1].value == "heading" and label[-1].last == last - 2):
            return
        opens = last
        for index in range(last, min(len(self.words), last + _LONGEST_LIST) + 1):
            if self._word(index) not in ("\n", ""):
                continue
            line = self.words[opens:index]
            is_new = self.cues.at("stating", opens) or self.cues.within("turn", opens, index)
            if not line or len(line) > _LONGEST_ITEM or ":" in line or is_new:
                return
            self._set(opens, index, "denied", self._said(label[-1]))
            opens = index + 1
