"""How notes deny things, or name them without stating them, beyond the general rules of context."""

from msgspec.structs import replace

from trialsieve.clinical.mentions import Mention
from trialsieve.clinical.vocabulary import Kind
from trialsieve.patients.notes.cues import Cue, word_set
from trialsieve.patients.notes.note import TREATMENTS, Note, starting_in

_CONJUNCTIONS = word_set("and or nor / &")
_JOINERS = _CONJUNCTIONS | word_set(", -")
_FIELD_ENDS = frozenset(["", "\n", ".", ";", ",", "|", "/"])
_LIST_OPENERS = word_set("no without not never nil denies denied neither t negative")
_LINKS = word_set(": - ( is are was were has have been all both")
_OWNED = word_set("her his their your my")
_DENYING = word_set("denied heading opening")
_MINUS = word_set("- − –")
_LONGEST_LIST = 60
_LONGEST_ITEM = 7


def mark_shorthand(note: Note) -> None:
    shorthand = _Shorthand(note)
    for first, last in note.sentences:
        shorthand.mark(first, last)


def mark_examples(note: Note) -> None:
    """In "no treatment so far, including surgery", the examples are denied too."""
    for index, word in enumerate(note.words):
        if word in ("including", "incl"):
            first, last = note.clause(index)
            denial = next((c for c in note.contexts[first:index] if c.negated), None)
            if denial and (note.contexts[index - 2].negated or note.words[first] == "no"):
                note.contexts[index:last] = [denial] * (last - index)


def mark_recoveries(note: Note) -> None:
    """ "Cancer-free since 2015" tells of a cancer, and does not deny it."""
    for name in note.mentions:
        free = name.last + (note.word(name.last) == "-")
        if note.word(free) == "free" and note.word(free + 1) in ("since", "for"):
            for index, context in enumerate(note.contexts[name.first : free], name.first):
                if context.cue.lower() == "free":
                    note.contexts[index] = replace(context, negated=False, past=True, ended=True)


class _Shorthand:
    def __init__(self, note: Note) -> None:
        self.note, self.tokens, self.words = note, note.tokens, note.words
        self.cues, self.named, self.contexts = note.cues, note.named, note.contexts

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

    def _is_in_name(self, cue: Cue) -> bool:
        name = self.named[cue.first]
        return bool(name and name.kind is not Kind.DRUG and name.first < cue.first)

    def _apply(self, cue: Cue, first: int, last: int) -> None:
        if cue.value in ("suspected", "doubted"):
            self.contexts[first:last] = [
                replace(context, uncertain=True) for context in self.contexts[first:last]
            ]
            return
        mark = self.note.deny if cue.value in _DENYING else self.note.leave_unsaid
        mark(first, last, self.note.quote(cue))

    def _statement_end(self, first: int, last: int) -> int:
        last = min(last, first + _LONGEST_LIST)
        return next((cue.first for cue in self.cues.within("turn", first, last)), last)

    def _mark_minus_signs(self, first: int, last: int) -> None:
        """ "DM-, HTN (-)", "0 seizures"."""
        for name in starting_in(self.note.mentions, first, last):
            if name.kind is Kind.GENE:
                continue
            index = name.first
            sign, after = self.note.word(name.last), self.note.word(name.last + 1)
            touches = sign in _MINUS and self.tokens.starts[name.last] == name.end
            is_disease = name.kind in (Kind.CONDITION, Kind.FINDING)
            is_zero = self.note.word(index - 1) in ("0", "zero", "ø", "∅") and (
                self.note.word(index - 2) in _FIELD_ENDS - {"/"}
            )
            if (
                (touches and is_disease and after in _FIELD_ENDS - {"\n"})
                or (sign == "(" and after in _MINUS and self.note.word(name.last + 2) == ")")
                or is_zero
            ):
                self.note.deny(index, name.last, self.words[index - 1] if is_zero else "-")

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
            if is_aside or (self.words[opener] == "not" and self.note.word(opener - 1) == ","):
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
            is_new = self.note.word(cut + 1) in _LIST_OPENERS or self.cues.at("stating", cut + 1)
            is_long = closes - cut > _LONGEST_ITEM or self.note.word(cut + 1)[:1].isdigit()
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
            self.note.leave_unsaid(opens, closes, cue)

    def _deny_item(self, opens: int, closes: int, cue: str) -> None:
        """Only its head: "no insulin, or surgery for obesity" denies no obesity."""
        limits = (i for i in range(opens + 1, closes) if self.cues.at("aside", i))
        limit = next((i for i in limits if any(self.named[opens:i]) and not self.named[i]), closes)
        if self.contexts[opens].affirmed:
            self.note.deny(opens, limit, cue)

    def _mark_ahead(self, cue: Cue, last: int) -> None:
        if cue.value in ("heading", "opening"):
            is_label = cue.value == "heading" or self.note.sentence(cue.first)[0] == cue.first
            if is_label and self.note.word(cue.last) == ":":
                self._apply(cue, cue.last, self._list_end(cue.last + 1, last))
            return
        if cue.value == "suspected":  # "Evaluated for cough" leaves no doubt of the cough.
            for name in starting_in(self.note.mentions, cue.first, min(last, cue.last + 2))[:1]:
                if name.kind is Kind.CONDITION and self.note.word(cue.last) not in _OWNED:
                    self._apply(cue, name.first, name.last)
            return
        if self.note.word(cue.last) in _OWNED:  # "Counselled about her diabetes"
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
        self._apply(cue, cue.last, end)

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
                    self._apply(cue, test.last, end)
            return
        if cue.value in ("test", "tests"):
            closes = min(last, cue.last + 5)
            stops = (i for i in range(cue.last, closes) if self.words[i] in (",", ";"))
            if self.cues.within("found", max(first, cue.first - 4), next(stops, closes)):
                return
        elif cue.value == "noun":
            end -= self.note.word(end - 1) == "-"
        else:
            while end > max(first, cue.first - 4) and self.words[end - 1] in _LINKS:
                end -= 1
        name = self.named[end - 1] if end > first else None
        if name is None or name.kind is Kind.GENE:
            return
        if cue.value.startswith("test") and name.kind is Kind.DRUG:
            return
        is_single = cue.value in ("test", "noun", "doubted")
        start = name.first if is_single else self._list_start(name, first)
        self._apply(cue, start, end)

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
            if not is_list or (name is None and self.note.word(index - 1) != ","):
                break
            if name and (name.kind in TREATMENTS) != (head.kind in TREATMENTS):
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
            if self.note.word(index) not in ("\n", ""):
                continue
            line = self.words[opens:index]
            is_new = self.cues.at("stating", opens) or self.cues.within("turn", opens, index)
            if not line or len(line) > _LONGEST_ITEM or ":" in line or is_new:
                return
            self._apply(label[-1], opens, index)
            opens = index + 1
