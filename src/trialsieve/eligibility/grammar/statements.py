"""What one sentence says: a plain statement, a demand, a bar, an exception or a condition."""

from msgspec import Struct

from trialsieve.eligibility.grammar.clauses import clause_rule
from trialsieve.eligibility.grammar.combining import Statement, chosen, excepting, given
from trialsieve.eligibility.grammar.phrases import Phrase
from trialsieve.eligibility.grammar.pieces import Piece, Role, has_head, roles_of
from trialsieve.eligibility.grammar.sentences import (
    lead_of,
    picks_out_some,
    split_options,
    split_sentences,
    topics_in,
    unknown_words,
)
from trialsieve.eligibility.tree import (
    Formality,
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

_MOST_PIECES = 400
"""A longer sentence is left unread."""
_MOST_UNKNOWN_WORDS = 4
_MOST_CUES = 24
_TURNS: frozenset[Role] = frozenset(
    {"remark", "except", "allowed", "barred", "must", "if", "colon", "choice", "status"}
)
"""A sentence without these is one clause, unless it opens by saying whom it is for."""
_NESTING = frozenset({"if", "except", "example", "formality", "judgement", "not", "link", "colon"})


class SentenceReader(Struct, gc=False):
    """It remembers what was spoken of, for sentences that refer back."""

    wanted: bool
    referents: list[Piece]
    lead: Phrase | None = None
    names_disease: bool = False
    """Whether "patients with X are eligible" says what the study is for, or makes an allowance."""

    def _clause(self, pieces: list[Piece], wanted: bool) -> Rule | None:
        rule = clause_rule(pieces, wanted, self.referents, self.lead)
        if len(pieces) < 4 or rule is None or type(rule) is Formality:
            return rule
        if "window" in roles_of(pieces[len(pieces) * 2 // 3 :]):
            rule = doubted(rule, wanted, _missed_the_window)
        most = _MOST_UNKNOWN_WORDS if wanted else 2 * _MOST_UNKNOWN_WORDS
        unknown = unknown_words(pieces) if len(pieces) > most else 0
        return unsure(rule) if unknown > most and unknown * 3 > len(pieces) else rule

    def _sentence(self, pieces: list[Piece]) -> list[Statement]:
        """The sentence's own statement, and then those of the sentences in its brackets."""
        if is_too_involved(pieces):
            return [Statement("plain", Unread(tuple(p.text for p in pieces[:20] if p.text), True))]
        main = [piece for piece in pieces if piece.value != "sentence"]
        has_remarks = len(main) < len(pieces)
        statements = []
        if main := _without_false_cues(main):
            statement = self._statement(main[1:] if main[0].role == "join" else main)
            if has_remarks and any(map(_is_a_proviso, pieces)):
                statement.rule = unsure(statement.rule)
            statement.is_alternative = pieces[0].value == "or" and pieces[0].role == "join"
            if statement.mode != "allowed" or not self.referents:
                self.referents = topics_in(main) or self.referents
            statements.append(statement)
        return statements + self._remarks(pieces) if has_remarks else statements

    def _remarks(self, pieces: list[Piece]) -> list[Statement]:
        remarks = [
            remark
            for piece in pieces
            if piece.value == "sentence"
            for sentence in split_sentences(piece.inner or [])
            for remark in self._sentence(sentence)
        ]
        for remark in remarks:
            if remark.mode != "allowed":
                remark.rule = unsure(remark.rule)
        return remarks

    def _statement(self, pieces: list[Piece]) -> Statement:
        roles = roles_of(pieces)
        cues = {role: roles.index(role) for role in _TURNS.intersection(roles)}
        if not cues and not (roles and roles[0] in ("link", "sex")):
            return Statement("plain", self._clause(pieces, self.wanted))
        if "remark" in cues:
            is_whole_remark = self.referents or cues["remark"] <= 4
            return self._statement([] if is_whole_remark else pieces[: cues["remark"]])
        if "except" in cues and cues["except"] < cues.get("allowed", len(pieces)):
            return self._excepted(pieces[: cues["except"]], pieces[cues["except"] + 1 :])
        if "allowed" in cues:
            return self._allowance(pieces, cues["allowed"], cues.get("if"))
        if "barred" in cues:
            return Statement("required", negate(self._listing(_if_as_with(pieces), False)))
        if conditional := self._conditional(pieces, cues):
            return conditional
        if "must" in cues and pieces[cues["must"]].value == "not":
            return Statement("required", negate(self._listing(pieces, False)))
        may_ask = not self.wanted and "status" in cues and "not" not in roles
        if "must" in cues or (may_ask and any(p.value == "not pregnancy_test" for p in pieces)):
            rule = self._listing(pieces, True)
            # Among exclusions, "must take steroids" may describe the person who is excluded.
            is_ambiguous = not self.wanted and not isinstance(rule, Not) and bool(topics_in(pieces))
            return Statement("required", unsure(rule) if is_ambiguous else rule)
        return Statement("plain", self._listing(pieces, self.wanted))

    def _excepted(self, main: list[Piece], exception: list[Piece]) -> Statement:
        closing = exception[-1].window if exception else None
        if closing and closing.amount.low is None and "window" not in roles_of(main):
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
        pieces = [piece for piece in _if_as_with(pieces) if piece.role not in ("colon", "except")]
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
        opening = pieces[0]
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
        if not {"sex", "status"}.isdisjoint(roles_of(pieces)):
            pieces = [p for p in pieces if p.role != "word"]
        return clause_rule(pieces, False, self.referents)

    def _listing(self, pieces: list[Piece], wanted: bool) -> Rule | None:
        """A clause, with any "two of: a; b; c" or "label: text" in it."""
        for at, piece in enumerate(pieces):
            if piece.role == "choice" and (options := split_options(pieces[at + 1 :])):
                lead = lead_of(pieces[:at], wanted)
                parts = [clause_rule(o, wanted, self.referents, lead) for o in options]
                own = self._clause(pieces[:at], wanted) if has_head(pieces[:at]) else None
                return chosen(own, int(piece.value), parts, wanted)
            if piece.role == "colon" and roles_of(pieces[at + 1 : at + 2]) != ["choice"]:
                return self._labelled(pieces[:at], pieces[at + 1 :], wanted)
        return self._clause(pieces, wanted)

    def _labelled(self, label: list[Piece], rest: list[Piece], wanted: bool) -> Rule | None:
        if has_head(label):
            if not has_head(rest):
                rule = self._clause(label + rest, wanted)
                if wanted and rule and _is_label(label, rest):  # A label requires nothing.
                    return doubted(rule, True, lambda f, helps: helps and type(f) is HasTreatment)
                return rule
            if not _is_label(label, rest):
                return self._clause([*label, Piece("example", "defined"), *rest], wanted)
        kept = [p for p in label if p.role in ("tense", "window", "flag", "not", "state")]
        return self._listing(kept + rest, wanted)


def is_too_involved(pieces: list[Piece]) -> bool:
    if len(pieces) <= _MOST_CUES:
        return False
    cues = sum(map(_NESTING.__contains__, roles_of(pieces)))
    return len(pieces) > _MOST_PIECES or cues > _MOST_CUES


def _is_a_proviso(piece: Piece) -> bool:
    """Such as "(if the disease is only in bone)", which says when the sentence holds."""
    roles = roles_of(piece.inner or [])
    return roles[:1] == ["if"] and {"reading", "must", "allowed", "barred"}.isdisjoint(roles)


def _if_as_with(pieces: list[Piece]) -> list[Piece]:
    return [Piece("link", "with") if piece.role == "if" else piece for piece in pieces]


def _is_label(label: list[Piece], rest: list[Piece]) -> bool:
    """ "Chemotherapy: at least 3 weeks since chemotherapy" says it all after the colon."""
    names_only = {"treatment", "word", "generic", "tense"}.issuperset(roles_of(label))
    return (names_only and len(label) <= 3) or roles_of(rest[:1]) == ["not"]


def _missed_the_window(leaf: Leaf, helps: bool) -> bool:
    """A window that closes a list may be meant for all of it."""
    if type(leaf) is HasMarker:  # A result has no date to hold against the window.
        return not helps and bool(leaf.condition)
    return not helps and type(leaf) is HasTreatment and not leaf.window and leaf.tense == "ever"


def _without_false_cues(pieces: list[Piece]) -> list[Piece]:
    """ "Ineligible" in mid-sentence is said of a treatment, and "due to" may only give a reason."""
    for at, piece in enumerate(pieces):
        if piece.text == "ineligible" and at:
            is_of_treatment = roles_of(pieces[at + 1 : at + 2]) in (["join"], ["treatment"])
            if is_of_treatment or pieces[at - 1].text == "or":
                return [*pieces[:at], Piece("formality", "ability"), *pieces[at + 1 :]]
        elif piece.value == "due" and at and pieces[at - 1].role == "status":
            return pieces[:at]
    return pieces
