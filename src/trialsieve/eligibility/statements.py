"""What one sentence says: a plain statement, a demand, a bar, an exception or a condition."""

from collections.abc import Iterator

from msgspec import Struct

from trialsieve.eligibility.clauses import clause_rule
from trialsieve.eligibility.combining import Statement, chosen, excepting, given
from trialsieve.eligibility.phrases import Phrase
from trialsieve.eligibility.pieces import Piece, Role
from trialsieve.eligibility.sentences import (
    has_head,
    lead_of,
    picks_out_some,
    split_options,
    split_sentences,
    topics_in,
    unknown_words,
)
from trialsieve.eligibility.tree import (
    HasMarker,
    HasTreatment,
    Leaf,
    Not,
    Rule,
    Unread,
    doubted,
    negate,
    unsure,
)

MAX_PIECES = 400
"""A longer sentence is left unread."""
_MOST_UNKNOWN_WORDS = 4
_MOST_CUES = 24
_TURNS = frozenset(
    ["remark", "except", "allowed", "barred", "must", "if", "colon", "choice", "status"]
)
_NESTING = frozenset({"if", "except", "example", "formality", "judgement", "not", "link", "colon"})


class SentenceReader(Struct):
    """It remembers what was spoken of, for sentences that refer back."""

    wanted: bool
    referents: list[Piece]
    lead: Phrase | None = None
    names_disease: bool = False
    """Whether "patients with X are eligible" says what the study is for, or makes an allowance."""

    def _clause(self, pieces: list[Piece], wanted: bool) -> Rule | None:
        rule = clause_rule(pieces, wanted, self.referents, self.lead)
        if len(pieces) < 4:
            return rule
        if rule and any(piece.role == "window" for piece in pieces[len(pieces) * 2 // 3 :]):
            rule = doubted(rule, wanted, _missed_the_window)
        unknown = unknown_words(pieces)
        most = _MOST_UNKNOWN_WORDS if wanted else 2 * _MOST_UNKNOWN_WORDS
        return unsure(rule) if unknown > most and unknown * 3 > len(pieces) else rule

    def _sentence(self, pieces: list[Piece]) -> Iterator[Statement]:
        if len(pieces) > MAX_PIECES or (
            len(pieces) > _MOST_CUES and sum(p.role in _NESTING for p in pieces) > _MOST_CUES
        ):
            yield Statement("plain", Unread(tuple(p.text for p in pieces[:20] if p.text), True))
            return
        is_alternative = pieces[0].role == "join" and pieces[0].value == "or"
        main = _without_false_cues([piece for piece in pieces if piece.value != "sentence"])
        if main:
            statement = self._statement(main[main[0].role == "join" :])
            statement.is_alternative = is_alternative
            if statement.mode != "allowed" or not self.referents:
                self.referents = topics_in(main) or self.referents
            yield statement
        for piece in pieces:
            if piece.value == "sentence":
                for sentence in split_sentences(piece.inner or []):
                    for remark in self._sentence(sentence):
                        if remark.mode != "allowed":
                            remark.rule = unsure(remark.rule)
                        yield remark

    def _statement(self, pieces: list[Piece]) -> Statement:
        cues = {piece.role: at for at, piece in reversed(list(enumerate(pieces)))}
        if _TURNS.isdisjoint(cues) and not (pieces and pieces[0].role in ("link", "sex", "status")):
            return Statement("plain", self._clause(pieces, self.wanted))
        if "remark" in cues:
            is_whole_remark = self.referents or cues["remark"] <= 4
            return self._statement([] if is_whole_remark else pieces[: cues["remark"]])
        if "except" in cues and cues["except"] < cues.get("allowed", len(pieces)):
            return self._excepted(pieces[: cues["except"]], pieces[cues["except"] + 1 :])
        if "allowed" in cues:
            return self._allowance(pieces, cues["allowed"], cues.get("if"))
        if "barred" in cues:
            barred = [Piece("link", "with") if p.role == "if" else p for p in pieces]
            return Statement("required", negate(self._listing(barred, False)))
        if conditional := self._conditional(pieces, cues):
            return conditional
        if "must" in cues and pieces[cues["must"]].value == "not":
            return Statement("required", negate(self._listing(pieces, False)))
        asks_for_test = "not" not in cues and any(p.value == "not pregnancy_test" for p in pieces)
        if "must" in cues or (asks_for_test and not self.wanted):
            rule = self._listing(pieces, True)
            # Among exclusions, "must take steroids" may describe the person who is excluded.
            is_ambiguous = not self.wanted and not isinstance(rule, Not) and bool(topics_in(pieces))
            return Statement("required", unsure(rule) if is_ambiguous else rule)
        return Statement("plain", self._listing(pieces, self.wanted))

    def _excepted(self, main: list[Piece], exception: list[Piece]) -> Statement:
        closing = exception[-1].window if exception else None
        if closing and closing.amount.low is None and not any(p.role == "window" for p in main):
            main, exception = [*main, exception[-1]], exception[:-1]
        statement = self._statement(main)
        self.referents = topics_in(main) or self.referents
        allowed = self._exception(exception)
        if statement.rule is None:
            return Statement("allowed", allowed)
        required = statement.mode == "required" or self.wanted
        statement.rule = excepting(statement.rule, allowed, required, narrows=True)
        return statement

    def _exception(self, pieces: list[Piece]) -> Rule | None:
        """A list of exceptions is a list of alternatives, even where "and" joins them."""
        pieces = [Piece("link", "with") if p.role == "if" else p for p in pieces]
        pieces = [piece for piece in pieces if piece.role not in ("colon", "except")]
        return clause_rule(pieces, False, self.referents)

    def _allowance(self, pieces: list[Piece], at: int, if_at: int | None) -> Statement:
        if if_at is None and pieces[at].text.endswith(("if", "provided")):
            if_at = at
        if if_at is None and pieces[at].value == "eligible" and self.names_disease:
            return Statement("required", self._listing(pieces[:at] + pieces[at + 1 :], True))
        subject = pieces if if_at is None else pieces[:if_at]
        rule = self._exception(subject)
        if if_at is None:
            return Statement("allowed", rule)
        terms = [piece for piece in pieces[if_at + 1 :] if piece.role not in ("colon", "if")]
        return Statement(
            "allowed", rule, clause_rule(terms, True, topics_in(subject) or self.referents)
        )

    def _conditional(self, pieces: list[Piece], cues: dict[Role, int]) -> Statement | None:
        opening = pieces[0] if pieces else Piece("filler")
        opens = opening.role == "if" or (opening.role, opening.value) == ("link", "for")
        turn = cues.get("colon", cues.get("must"))
        if opens and (turn is None or "colon" not in cues):
            turn = next((at for at, p in enumerate(pieces) if p.value == ","), turn)
        if turn is None and opening.role in ("sex", "status") and self.wanted:
            turn = next((at for at, p in enumerate(pieces) if p.text.startswith("negative")), None)
        if turn and (opens or picks_out_some(pieces[:turn])):
            subject = [piece for piece in pieces[opens:turn] if piece.role != "colon"]
            if condition := self._condition(subject):
                self.referents = topics_in(subject) or self.referents
                then = self._statement(pieces[turn + (pieces[turn].role in ("colon", "join")) :])
                required = then.mode == "required" or self.wanted
                then.rule = given(condition, then.rule, required)
                return then
        at = cues.get("if")
        if at is None:
            return None
        then = self._statement(pieces[:at])
        condition = self._condition([piece for piece in pieces[at + 1 :] if piece.role != "if"])
        if then.rule is None:
            return self._statement(pieces[at + 1 :])
        then.rule = given(condition, then.rule, then.mode == "required" or self.wanted)
        return then

    def _condition(self, pieces: list[Piece]) -> Rule | None:
        if any(piece.role in ("sex", "status") for piece in pieces):
            pieces = [p for p in pieces if p.role != "word"]
        return clause_rule(pieces, False, self.referents)

    def _listing(self, pieces: list[Piece], wanted: bool) -> Rule | None:
        """A clause, with any "two of: a; b; c" or "label: text" in it."""
        for at, piece in enumerate(pieces):
            if piece.role == "choice" and (options := split_options(pieces[at + 1 :])):
                lead = lead_of(pieces[:at])
                parts = [clause_rule(o, wanted, self.referents, lead) for o in options]
                own = self._clause(pieces[:at], wanted) if has_head(pieces[:at]) else None
                return chosen(own, int(piece.value), parts, wanted)
            if piece.role == "colon" and not any(
                p.role == "choice" for p in pieces[at + 1 : at + 2]
            ):
                label, rest = pieces[:at], pieces[at + 1 :]
                if has_head(label) and has_head(rest) and not _is_label(label, rest):
                    return self._clause([*label, Piece("example", "defined"), *rest], wanted)
                if has_head(label) and not has_head(rest):
                    rule = self._clause(label + rest, wanted)
                    if wanted and rule and _is_label(label, rest):  # A label requires nothing.
                        return doubted(
                            rule, True, lambda f, helps: helps and type(f) is HasTreatment
                        )
                    return rule
                kept = [p for p in label if p.role in ("tense", "window", "flag", "not", "state")]
                return self._listing(kept + rest, wanted)
        return self._clause(pieces, wanted)


def _is_label(label: list[Piece], rest: list[Piece]) -> bool:
    """ "Chemotherapy: at least 3 weeks since chemotherapy" says it all after the colon."""
    names_only = all(piece.role in ("treatment", "word", "generic", "tense") for piece in label)
    return (names_only and len(label) <= 3) or any(piece.role == "not" for piece in rest[:1])


def _missed_the_window(leaf: Leaf, helps: bool) -> bool:
    """A window that closes a list may be meant for all of it."""
    if type(leaf) is HasMarker:  # A result has no date to hold against the window.
        return not helps and bool(leaf.condition)
    return not helps and type(leaf) is HasTreatment and not leaf.window and leaf.tense == "ever"


def _without_false_cues(pieces: list[Piece]) -> list[Piece]:
    """ "Ineligible" in mid-sentence is said of a treatment, and "due to" may only give a reason."""
    for at, piece in enumerate(pieces):
        after = pieces[at + 1 : at + 3]
        is_of_treatment = at and after and after[0].role in ("join", "treatment")
        if piece.text == "ineligible" and (is_of_treatment or (at and pieces[at - 1].text == "or")):
            return [*pieces[:at], Piece("formality", "ability"), *pieces[at + 1 :]]
        if piece.value == "due" and at and pieces[at - 1].role == "status":
            return pieces[:at]
    return pieces
