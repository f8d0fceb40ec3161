"""One criterion, with its sentences and nested items, as one rule."""

from collections.abc import Iterator

from trialsieve.eligibility.grammar.caution import cautious
from trialsieve.eligibility.grammar.combining import Statement, chosen, combined, given
from trialsieve.eligibility.grammar.folding import fold
from trialsieve.eligibility.grammar.pieces import (
    Piece,
    has_head,
    read_pieces,
    roles_of,
    with_lost_stops,
)
from trialsieve.eligibility.grammar.repairs import as_afterthought, repaired
from trialsieve.eligibility.grammar.sentences import (
    lead_of,
    picks_out_some,
    split_sentences,
    topics_in,
    unknown_words,
)
from trialsieve.eligibility.grammar.statements import SentenceReader, is_too_involved
from trialsieve.eligibility.outlining.lead_ins import leads_in, offers_choice
from trialsieve.eligibility.outlining.nesting import Item, with_inline_list
from trialsieve.eligibility.tree import (
    AgeIs,
    Formality,
    HasCondition,
    HasStage,
    If,
    Leaf,
    Measurable,
    Measured,
    Rule,
    SexIs,
    Unread,
    all_of,
    any_of,
    depth,
    doubted,
    kinds_in,
    leaves,
    negate,
    unsure,
)

_MOST_STATEMENTS = 80
_MOST_DEPTH = 16
_TOO_INVOLVED = Unread(("overlong", "criterion"), pressing=True)


def item_rule(item: Item, wanted: bool, names_disease: bool = False) -> Rule:
    """What must be true of the patient if `wanted`; otherwise, what must not be."""
    statements = _ItemReader(wanted, [], None, names_disease).statements(item)
    if rule := _as_one_rule(item, statements, wanted):
        text = item.whole_text()
        return cautious(repaired(rule, wanted, text), wanted, text)
    if any(statement.mode == "allowed" for statement in statements):
        return Formality("allowance")
    pieces = read_pieces(item.text)
    left = tuple(
        p.text for p in pieces if p.role not in ("person", "sex", "join") and p.text[:1].isalnum()
    )
    return Unread(left) if len(left) > 1 and not item.text.endswith(":") else Formality("procedure")


def _as_one_rule(item: Item, statements: list[Statement], wanted: bool) -> Rule | None:
    if len(statements) > _MOST_STATEMENTS:
        return _TOO_INVOLVED
    rule = combined(statements, wanted)
    may_be_deep = item.children or len(item.text) > 10 * _MOST_DEPTH
    return _TOO_INVOLVED if rule and may_be_deep and depth(rule) > _MOST_DEPTH else rule


class _ItemReader(SentenceReader):
    def statements(self, item: Item) -> list[Statement]:
        item = with_inline_list(item)
        text = with_lost_stops(item.text) if self.wanted else item.text
        sentences = split_sentences(fold(read_pieces(text), self.wanted))
        if len(sentences) == 1 and _is_label(item, sentences[0]):
            sentences = []
        is_lead_in = bool(item.children) and (len(item.text) < 80 or leads_in(item.text))
        last = sentences.pop() if is_lead_in and sentences else []
        if last and is_too_involved(last):  # Then nobody knows what the list is for.
            return [Statement("plain", _TOO_INVOLVED)]
        statements = self._sentence(sentences[0]) if sentences else []
        if item.text[:4].lower() == "note":
            for statement in statements:
                if not statement.is_alternative:
                    self._as_afterthought(statement)
        for sentence in sentences[1:]:
            statements += self._later_sentence(sentence, sentences[0])
        for statement in self._with_children(last, item) if item.children else ():
            if sentences and not is_lead_in:
                self._as_afterthought(statement)
            statements.append(statement)
        return statements

    def _later_sentence(self, sentence: list[Piece], first: list[Piece]) -> list[Statement]:
        statements = self._sentence(sentence)
        for statement in statements:
            if _is_prose(sentence, statement, first):
                statement.rule = unsure(statement.rule)
            elif statement.mode == "required" and statement.rule:
                statement.rule = doubted(statement.rule, True, _is_the_subject)
            elif not statement.is_alternative:
                self._as_afterthought(statement)
        return statements

    def _as_afterthought(self, statement: Statement) -> None:
        if statement.mode == "plain" and statement.rule:
            statement.rule = as_afterthought(statement.rule, self.wanted)

    def _with_children(self, pieces: list[Piece], item: Item) -> Iterator[Statement]:
        cues = {piece.role: at for at, piece in enumerate(pieces)}
        if "except" in cues or ("allowed" in cues and ("if" in cues or not self.wanted)):
            opened = cues.get("except", cues.get("allowed", 0))
            if not has_head(pieces[opened:]):
                yield from self._with_exceptions(pieces, opened, item)
                return
        if (turn := cues.get("must")) and picks_out_some(pieces[:turn]) and self.wanted:
            condition = self._condition([p for p in pieces[:turn] if p.role != "if"])
            for statement in self._with_children(pieces[turn:], item):
                statement.rule = given(condition, statement.rule, True)
                yield statement
            return
        denies = any(piece.role == "not" and not piece.value for piece in pieces[:3])
        barring = "barred" in cues or denies or any(piece.value == "not" for piece in pieces)
        flips = barring and self.wanted and "reading" not in cues and "function" not in item.text
        wanted = self.wanted and not flips
        own_pieces = [p for p in pieces if p.role not in ("choice", "colon", "example", "allowed")]
        if flips:
            own_pieces = [p for p in own_pieces if p.role not in ("not", "barred", "must")]
        reader = _ItemReader(wanted, topics_in(pieces), lead_of(own_pieces, wanted) or self.lead)
        parts, others = reader.children(item.children)
        own = self._clause(own_pieces, wanted) if has_head(own_pieces) else None
        if not parts:
            yield from self._sentence(pieces) if pieces else ()
            yield from others
            return
        count = int(pieces[cues["choice"]].value) if "choice" in cues else None
        says_whom = own and (picks_out_some(own_pieces) or type(own) in (AgeIs, SexIs))
        if wanted and says_whom and count is None and not item.text.endswith("plus:"):
            rule = given(own, all_of(parts), True)
        else:
            if count is None and any(map(_opens_examples, pieces)):
                count = 1
            rule = chosen(own, _count(count, parts, item, wanted), parts, wanted)
            if wanted and count is None and unknown_words(pieces) > 1 and not _are_limits(parts):
                rule = unsure(rule)
        yield Statement("required", negate(rule)) if flips else Statement("plain", rule)
        yield from others

    def _with_exceptions(self, pieces: list[Piece], opened: int, item: Item) -> Iterator[Statement]:
        subject = pieces[:opened]
        is_allowance = pieces[opened].role == "allowed"
        if subject and not is_allowance:
            yield from self._sentence(subject)
        provisos = any(piece.role == "if" or piece.value == "0" for piece in pieces[opened:])
        reader = _ItemReader(provisos, topics_in(subject) or self.referents)
        parts, others = reader.children(item.children)
        parts += [all_of([other.rule, other.proviso]) for other in others]
        allowed = self._exception(subject) if is_allowance else None
        if provisos:
            yield Statement("allowed", allowed, all_of(parts))
        else:
            yield Statement("allowed", any_of([allowed, *parts]))

    def children(self, items: list[Item]) -> tuple[list[Rule | None], list[Statement]]:
        """The rules of nested items, and apart from them the allowances among them."""
        parts: list[Rule | None] = []
        others = []
        for item in items:
            statements = _ItemReader(self.wanted, self.referents, self.lead).statements(item)
            if all(statement.mode == "allowed" for statement in statements):
                others += statements
            elif rule := _as_one_rule(item, statements, self.wanted):
                parts.append(rule)
        return parts, others


def _opens_examples(piece: Piece) -> bool:
    """Such as "e.g." and "such as". After "including", each item may be required."""
    return piece.role == "example" and piece.text.startswith(("e", "s"))


def _count(stated: int | None, parts: list[Rule | None], item: Item, wanted: bool) -> int:
    if stated is not None:
        return stated
    linked = any(child.text.rstrip(",; ").lower().endswith(" or") for child in item.children)
    if not wanted or not item.text or linked or offers_choice(item.text):
        return 1
    diseases = sum(
        any(isinstance(leaf, HasCondition) and helps for leaf, helps in leaves(part))
        for part in parts
    )
    return 1 if diseases > 1 and diseases * 2 >= len(parts) else 0


def _is_prose(sentence: list[Piece], statement: Statement, first: list[Piece]) -> bool:
    """A later sentence with unknown words more often explains than requires."""
    if statement.mode == "allowed":
        return False
    opening = sentence[0].role
    goes_on = opening == "treatment" and any(piece.value == "allergy" for piece in first)
    if statement.mode == "plain" and (goes_on or opening == "if"):
        return not isinstance(statement.rule, If)
    opens_plainly = opening in ("reading", "condition", "treatment", "not", "tense", "join")
    return unknown_words(sentence) > (2 if opens_plainly or statement.mode == "required" else 0)


def _are_limits(parts: list[Rule | None]) -> bool:
    return 2 * sum(Measured in kinds_in(part) for part in parts) > len(parts)


def _is_label(item: Item, sentence: list[Piece]) -> bool:
    """Such as "Hepatic:", above its limits."""
    if len(sentence) > 2 or not (item.children or item.text.endswith(":")):
        return False
    return {"word", "colon"}.issuperset(roles_of(sentence))


def _is_the_subject(leaf: Leaf, helps: bool) -> bool:
    """ "Brain metastases must be treated" does not require them."""
    if isinstance(leaf, HasStage):
        return helps and leaf.stage.axis == "site"
    if isinstance(leaf, HasCondition):
        return helps and bool(leaf.states)
    return not helps and isinstance(leaf, Measurable)
