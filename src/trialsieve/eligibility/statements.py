"""Sentences, and the nested items of a criterion, put together as one rule."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from trialsieve.eligibility.clauses import clause_rule, explained, split_phrases
from trialsieve.eligibility.folding import fold
from trialsieve.eligibility.outline import Item, leads_in, offers_choice, with_inline_list
from trialsieve.eligibility.phrases import CONCEPTS, HEADS, Phrase
from trialsieve.eligibility.pieces import Piece, read_pieces
from trialsieve.eligibility.repairs import repaired
from trialsieve.eligibility.tree import (
    Adequate,
    AllOf,
    AtLeast,
    Formality,
    HasCondition,
    HasLabel,
    HasStage,
    HasTreatment,
    If,
    Measured,
    Not,
    Rule,
    Unless,
    Unread,
    Unsure,
    all_of,
    any_of,
    leaves,
    negate,
    unsure,
)

MAX_PIECES = 400
"""A longer sentence is left unread."""
_MOST_UNKNOWN_WORDS = 4
_MOST_CUES = 24
_NESTING = frozenset({"if", "except", "example", "formality", "judgement", "not", "link", "colon"})


class Statement(Struct):
    mode: Literal["plain", "required", "allowed"]
    """A plain one takes its force from the side that it is listed on."""
    rule: Rule | None
    proviso: Rule | None = None
    is_alternative: bool = False


class _Reader(Struct):
    """Reads one item. It remembers what was spoken of, for sentences that refer back."""

    wanted: bool
    referents: list[Piece]
    lead: Phrase | None = None
    names_disease: bool = False
    """Whether "patients with X are eligible" says what the study is for, or makes an allowance."""

    def statements(self, item: Item) -> Iterator[Statement]:
        item = with_inline_list(item)
        sentences = _sentences(fold(read_pieces(item.text), self.wanted))
        is_lead_in = bool(item.children) and (leads_in(item.text) or len(item.text) < 80)
        last = sentences.pop() if is_lead_in and sentences else []
        for order, sentence in enumerate(sentences):
            for statement in self._sentence(sentence):
                if order and _is_prose(sentence, statement):
                    statement.rule = unsure(statement.rule)
                yield statement
        if item.children:
            yield from self._with_children(last, item)

    def _clause(self, pieces: list[Piece], wanted: bool) -> Rule | None:
        rule = clause_rule(pieces, wanted, self.referents, self.lead)
        unknown = _unknown_words(pieces)
        most = _MOST_UNKNOWN_WORDS if wanted else 2 * _MOST_UNKNOWN_WORDS
        return unsure(rule) if unknown > most and unknown * 3 > len(pieces) else rule

    def _sentence(self, pieces: list[Piece]) -> Iterator[Statement]:
        if len(pieces) > MAX_PIECES or sum(p.role in _NESTING for p in pieces) > _MOST_CUES:
            yield Statement("plain", Unread(tuple(p.text for p in pieces[:20] if p.text), True))
            return
        is_alternative = pieces[0].role == "join" and pieces[0].value == "or"
        main = [piece for piece in pieces if piece.value != "sentence"]
        if main:
            statement = self._statement(main[main[0].role == "join" :])
            statement.is_alternative = is_alternative
            if statement.mode != "allowed" or not self.referents:
                self.referents = _topics(main) or self.referents
            yield statement
        for piece in pieces:
            if piece.value == "sentence":
                for sentence in _sentences(piece.inner or []):
                    for remark in self._sentence(sentence):
                        if remark.mode != "allowed":
                            remark.rule = unsure(remark.rule)
                        yield remark

    def _statement(self, pieces: list[Piece]) -> Statement:
        cues = {piece.role: at for at, piece in reversed(list(enumerate(pieces)))}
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
        if "must" in cues:
            rule = self._listing(pieces, True)
            # Among exclusions, "must take steroids" may describe the person who is excluded.
            is_ambiguous = not self.wanted and not isinstance(rule, Not) and bool(_topics(pieces))
            return Statement("required", unsure(rule) if is_ambiguous else rule)
        return Statement("plain", self._listing(pieces, self.wanted))

    def _excepted(self, main: list[Piece], exception: list[Piece]) -> Statement:
        closing = exception[-1].window if exception else None
        if closing and closing.amount.low is None and not any(p.role == "window" for p in main):
            main, exception = [*main, exception[-1]], exception[:-1]
        statement = self._statement(main)
        self.referents = _topics(main) or self.referents
        allowed = self._exception(exception)
        if statement.rule is None:
            return Statement("allowed", allowed)
        required = statement.mode == "required" or self.wanted
        statement.rule = _excepting(statement.rule, allowed, required, narrows=True)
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
            "allowed", rule, clause_rule(terms, True, _topics(subject) or self.referents)
        )

    def _conditional(self, pieces: list[Piece], cues: dict[str, int]) -> Statement | None:
        opening = pieces[0] if pieces else Piece("filler")
        opens = opening.role == "if" or (opening.role, opening.value) == ("link", "for")
        turn = cues.get("colon", cues.get("must"))
        if opens and (turn is None or "colon" not in cues):
            turn = next((at for at, p in enumerate(pieces) if p.value == ","), turn)
        if turn is None and opening.role in ("sex", "status") and self.wanted:
            turn = next((at for at, p in enumerate(pieces) if p.text.startswith("negative")), None)
        if turn and (opens or _picks_out_some(pieces[:turn])):
            subject = [piece for piece in pieces[opens:turn] if piece.role != "colon"]
            if condition := self._condition(subject):
                self.referents = _topics(subject) or self.referents
                then = self._statement(pieces[turn + (pieces[turn].role in ("colon", "join")) :])
                required = then.mode == "required" or self.wanted
                then.rule = _given(condition, then.rule, required)
                return then
        at = cues.get("if")
        if at is None:
            return None
        then = self._statement(pieces[:at])
        condition = self._condition([piece for piece in pieces[at + 1 :] if piece.role != "if"])
        if then.rule is None:
            return self._statement(pieces[at + 1 :])
        then.rule = _given(condition, then.rule, then.mode == "required" or self.wanted)
        return then

    def _condition(self, pieces: list[Piece]) -> Rule | None:
        if any(piece.role in ("sex", "status") for piece in pieces):
            pieces = [p for p in pieces if p.role != "word"]
        return clause_rule(pieces, False, self.referents)

    def _listing(self, pieces: list[Piece], wanted: bool) -> Rule | None:
        """A clause, with any "two of: a; b; c" or "label: text" in it."""
        for at, piece in enumerate(pieces):
            if piece.role == "choice" and (options := _options(pieces[at + 1 :])):
                lead = _lead(pieces[:at])
                parts = [clause_rule(o, wanted, self.referents, lead) for o in options]
                own = self._clause(pieces[:at], wanted) if _has_head(pieces[:at]) else None
                return _chosen(own, int(piece.value), parts, wanted)
            if piece.role == "colon" and not any(
                p.role == "choice" for p in pieces[at + 1 : at + 2]
            ):
                label, rest = pieces[:at], pieces[at + 1 :]
                if _has_head(label) and _has_head(rest) and not _is_label(label, rest):
                    return self._clause([*label, Piece("example", "defined"), *rest], wanted)
                if _has_head(label) and not _has_head(rest):
                    return self._clause(label + rest, wanted)
                kept = [p for p in label if p.role in ("tense", "window", "flag", "not", "state")]
                return self._listing(kept + rest, wanted)
        return self._clause(pieces, wanted)

    def _with_children(self, pieces: list[Piece], item: Item) -> Iterator[Statement]:
        cues = {piece.role: at for at, piece in enumerate(pieces)}
        if "except" in cues or ("allowed" in cues and ("if" in cues or not self.wanted)):
            opened = cues.get("except", cues.get("allowed", 0))
            if not _has_head(pieces[opened:]):
                yield from self._with_exceptions(pieces, opened, item)
                return
        if (turn := cues.get("must")) and _picks_out_some(pieces[:turn]) and self.wanted:
            condition = self._condition([p for p in pieces[:turn] if p.role != "if"])
            for statement in self._with_children(pieces[turn:], item):
                statement.rule = _given(condition, statement.rule, True)
                yield statement
            return
        denies = any(piece.role == "not" for piece in pieces[:3]) and not any(
            piece.role in ("reading", "organ") for piece in pieces
        )
        barring = "barred" in cues or denies or any(piece.value == "not" for piece in pieces)
        flips = barring and self.wanted
        wanted = self.wanted and not flips
        own_pieces = [p for p in pieces if p.role not in ("choice", "colon", "example", "allowed")]
        if flips:
            own_pieces = [p for p in own_pieces if p.role not in ("not", "barred", "must")]
        reader = _Reader(wanted, _topics(pieces), _lead(own_pieces) or self.lead)
        parts, others = reader.children(item.children)
        own = self._clause(own_pieces, wanted) if _has_head(own_pieces) else None
        if not parts:
            yield from self._sentence(pieces) if pieces else ()
            yield from others
            return
        if own and wanted and _picks_out_some(own_pieces) and "choice" not in cues:
            rule = _given(own, all_of(parts), True)
        else:
            count = int(pieces[cues["choice"]].value) if "choice" in cues else None
            if count is None and any(p.role == "example" and p.text[0] in "es" for p in pieces):
                count = 1
            rule = _chosen(own, _count(count, parts, item, wanted), parts, wanted)
            if wanted and count is None and _unknown_words(pieces) > 1 and not _are_limits(parts):
                rule = unsure(rule)
        yield Statement("required", negate(rule)) if flips else Statement("plain", rule)
        yield from others

    def _with_exceptions(self, pieces: list[Piece], opened: int, item: Item) -> Iterator[Statement]:
        subject = pieces[:opened]
        is_allowance = pieces[opened].role == "allowed"
        if subject and not is_allowance:
            yield from self._sentence(subject)
        provisos = any(piece.role == "if" or piece.value == "0" for piece in pieces[opened:])
        reader = _Reader(provisos, _topics(subject) or self.referents)
        parts, others = reader.children(item.children)
        parts += [all_of([other.rule, other.proviso]) for other in others]
        allowed = self._exception(subject) if is_allowance else None
        if provisos:
            yield Statement("allowed", allowed, all_of(parts))
        else:
            yield Statement("allowed", any_of([allowed, *parts]))

    def children(self, items: list[Item]) -> tuple[list[Rule | None], list[Statement]]:
        """The rules of nested items, and apart from them the allowances among them."""
        parts, others = [], []
        for item in items:
            statements = list(_Reader(self.wanted, self.referents, self.lead).statements(item))
            if all(statement.mode == "allowed" for statement in statements):
                others += statements
            elif rule := _combined(statements, self.wanted):
                parts.append(rule)
        return list(parts), others


def item_rule(item: Item, wanted: bool, names_disease: bool = False) -> Rule:
    """What must be true of the patient if `wanted`; otherwise, what must not be."""
    statements = list(_Reader(wanted, [], None, names_disease).statements(item))
    if rule := _combined(statements, wanted):
        rule = repaired(rule, wanted)
        if wanted:
            return rule
        # "No prior chemotherapy", listed as an exclusion, seldom means what it says.
        misplaced = item.text.lower().startswith(("no ", "not ")) and any(
            isinstance(leaf, HasCondition | HasTreatment)
            or getattr(leaf, "topic", "") == "pregnancy"
            for leaf, _ in leaves(rule)
        )
        return Unsure(rule) if misplaced else rule
    if any(statement.mode == "allowed" for statement in statements):
        return Formality("allowance")
    pieces = read_pieces(item.text)
    left = tuple(
        p.text for p in pieces if p.role not in ("person", "sex", "join") and p.text[:1].isalnum()
    )
    return Unread(left) if len(left) > 1 else Formality("procedure")


def _combined(statements: list[Statement], wanted: bool) -> Rule | None:
    rule: Rule | None = None
    for statement in statements:
        new = statement.rule
        if statement.mode == "allowed":
            if rule:
                rule = _excepting(rule, all_of([new, statement.proviso]), wanted)
            elif new and statement.proviso:
                rule = If(new, statement.proviso)
                rule = rule if wanted else Not(rule)
            continue
        if statement.mode == "required" and not wanted:
            new = negate(new)
        rule = (all_of if wanted and not statement.is_alternative else any_of)([rule, new])
    return rule


def _excepting(rule: Rule, allowed: Rule | None, wanted: bool, narrows: bool = False) -> Rule:
    if allowed is None or isinstance(rule, Formality):
        return rule
    if not wanted:
        return Unless(rule, allowed)
    if isinstance(rule, Not):
        return Not(Unless(rule.rule, allowed))
    if isinstance(rule, AllOf) and any(isinstance(part, Not) for part in rule.parts):
        return AllOf(
            tuple(_excepting(p, allowed, True) if isinstance(p, Not) else p for p in rule.parts)
        )
    kinds = {type(leaf) for leaf, _ in leaves(rule)}
    excused = {type(leaf) for leaf, _ in leaves(allowed)}
    if narrows and HasCondition in kinds & excused and Measured not in kinds:
        return AllOf((rule, Not(allowed)))
    if narrows or excused & {HasCondition, HasStage, Measured}:
        return any_of([rule, allowed]) or rule
    return rule


def _given(condition: Rule | None, then: Rule | None, wanted: bool) -> Rule | None:
    if condition is None or then is None or isinstance(condition, Formality):
        return then
    if isinstance(condition, Unread):
        condition = Unread(condition.unread, pressing=not isinstance(then, Formality))
    return If(condition, then) if wanted else all_of([condition, then])


def _chosen(own: Rule | None, count: int, parts: list[Rule | None], wanted: bool) -> Rule | None:
    """A lead-in with its list, of which `count` items must hold; 0 means all."""
    rules = tuple(part for part in parts if part)
    listed = (
        AtLeast(count, rules) if 1 < count <= len(rules) else (any_of if count else all_of)(rules)
    )
    if own is None or isinstance(own, Unread | Formality):
        return listed or own
    if not wanted:
        return explained(own, listed, "defined", wanted) if count == 1 else all_of([own, listed])
    lists_diseases = count == 1 and any(isinstance(f, HasCondition) for f, _ in leaves(listed))
    if isinstance(own, HasCondition) and lists_diseases:
        return listed
    return listed if _is_heading(own) else all_of([own, listed])


def _is_heading(rule: Rule) -> bool:
    return all(isinstance(leaf, Adequate | Unread | HasLabel) for leaf, _ in leaves(rule))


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


def _sentences(pieces: list[Piece]) -> list[list[Piece]]:
    """Brackets become asides. After "one of" or "except", a semicolon only parts the options."""
    sentences: list[list[Piece]] = [[]]
    brackets: list[list[Piece]] = []
    in_list = False
    for piece in pieces:
        role = piece.role
        current = brackets[-1] if brackets else sentences[-1]
        if role == "open":
            brackets += [[]] if len(brackets) < 4 else []
        elif role == "close":
            if brackets:
                inner = brackets.pop()
                (brackets[-1] if brackets else sentences[-1]).extend(_aside(inner, in_list))
        elif role == "stop" and not brackets and (piece.value == "." or not in_list):
            sentences += [[]] if current else []
            in_list = False
        elif role == "stop" and (in_list or piece.value != "."):
            current.append(Piece("join", ",", ";"))
        else:
            in_list = in_list or role == "choice" or (role == "colon" and _opens_list(current))
            current.append(piece)
    while brackets:
        inner = brackets.pop()
        (brackets[-1] if brackets else sentences[-1]).extend(_aside(inner, False))
    return [sentence for sentence in sentences if sentence]


def _opens_list(before: list[Piece]) -> bool:
    return any(piece.role in ("except", "example", "link") for piece in before[-2:])


def _aside(inner: list[Piece], in_list: bool) -> list[Piece]:
    if all(piece.role in ("quantity", "join", "stop") and len(piece.text) < 3 for piece in inner):
        return [Piece("join", ",", ";")] if in_list else []
    if any(
        piece.role in ("except", "allowed", "barred", "must", "if", "remark") for piece in inner
    ):
        return [Piece("aside", "sentence", inner=inner)]
    if inner[0].role == "join" and inner[0].value == "or" and _has_head(inner):
        return inner
    if inner[0].role == "example":
        return [Piece("aside", inner[0].value or "example", inner=inner[1:])]
    return [Piece("aside", inner=[piece for piece in inner if piece.role != "stop"])]


def _options(pieces: list[Piece]) -> list[list[Piece]]:
    colon = next((at for at, piece in enumerate(pieces[:8]) if piece.role == "colon"), -1)
    pieces = pieces[colon + 1 :]
    if len(pieces) == 1 and pieces[0].inner:
        pieces = pieces[0].inner
    marks = {piece.text for piece in pieces if piece.role == "join"}
    separators = {";"} if ";" in marks else {",", "or"} if "," in marks else {"or", "and"}
    options: list[list[Piece]] = [[]]
    for piece in pieces:
        if piece.role == "join" and piece.text in separators:
            options.append([])
        elif options[-1] or piece.role != "join":
            options[-1].append(piece)
    options = [option for option in options if option]
    return options if len(options) > 1 else []


def _has_head(pieces: list[Piece]) -> bool:
    return any(piece.role in HEADS for piece in pieces)


def _is_label(label: list[Piece], rest: list[Piece]) -> bool:
    """ "Chemotherapy: at least 3 weeks since chemotherapy" says it all after the colon."""
    names_only = all(piece.role in ("treatment", "word", "generic", "tense") for piece in label)
    return (names_only and len(label) <= 3) or any(piece.role == "not" for piece in rest[:1])


def _topics(pieces: list[Piece]) -> list[Piece]:
    topics = [piece for piece in pieces if piece.role in CONCEPTS]
    return (topics or [piece for piece in pieces if piece.role == "stage"])[:4]


def _lead(pieces: list[Piece]) -> Phrase | None:
    """The qualifiers that a lead-in passes on to its list."""
    lead = Phrase()
    for phrase in split_phrases(pieces):
        lead.absorb(phrase)
    lead.flags -= {"relative"} if "allergy" in lead.flags else {"relative", "contraindication"}
    if _has_head(pieces):
        lead.states = tuple(g for g in lead.states if {"failed", "not_tolerated"} & set(g))
    lead.states = tuple(group for group in lead.states if not {"significant", "major"} & set(group))
    lead.asides, lead.flags = [], lead.flags - {"hedge"}
    return lead if lead.tenses or lead.states or lead.window or lead.flags else None


def _picks_out_some(subject: list[Piece]) -> bool:
    """Whether a subject such as "women" or "patients with HIV" stands for only some patients."""
    if not subject:
        return False
    if subject[0].role in ("sex", "status", "age_group"):
        return all(piece.role != "condition" for piece in subject[:2])
    if (subject[0].role, subject[0].value) == ("link", "for") or subject[0].role == "if":
        return True
    people = [at for at, piece in enumerate(subject[:4]) if piece.role == "person"]
    return bool(people) and any(piece.role in HEADS or piece.role == "word" for piece in subject)


def _unknown_words(pieces: list[Piece]) -> int:
    """Those of a formality do not count: it is taken whole."""
    count = 0
    for piece in pieces:
        if piece.role in ("formality", "judgement", "example"):
            break
        count += piece.role in ("word", "quantity")
    return count


def _is_prose(sentence: list[Piece], statement: Statement) -> bool:
    """A later sentence with unknown words more often explains than requires."""
    if statement.mode == "allowed":
        return False
    opens_plainly = sentence[0].role in (
        "reading",
        "condition",
        "treatment",
        "not",
        "tense",
        "join",
    )
    return _unknown_words(sentence) > (2 if opens_plainly or statement.mode == "required" else 0)


def _are_limits(parts: list[Rule | None]) -> bool:
    return 2 * sum(any(isinstance(leaf, Measured) for leaf, _ in leaves(p)) for p in parts) > len(
        parts
    )
