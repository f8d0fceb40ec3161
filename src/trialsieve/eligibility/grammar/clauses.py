"""A clause is a list of phrases. This joins them, and settles what each qualifier reaches."""

from collections.abc import Callable
from functools import partial

from trialsieve.clinical.amounts import TIME_UNITS, Amount
from trialsieve.clinical.times import Window
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.eligibility.grammar.joining import LISTED_BY_AND, Term, joined
from trialsieve.eligibility.grammar.phrases import Phrase, phrase_rule, within, without_judgements
from trialsieve.eligibility.grammar.pieces import CONCEPTS, HEADS, Piece, Role, has_head, roles_of
from trialsieve.eligibility.grammar.splitting import (
    LINKS,
    attached,
    share_qualifiers,
    split_phrases,
)
from trialsieve.eligibility.kinship import anchor, lineage
from trialsieve.eligibility.tree import (
    Adequate,
    AgeIs,
    AnyOf,
    Defined,
    Formality,
    HasCondition,
    HasMarker,
    HasStage,
    HasTreatment,
    If,
    Leaf,
    Measured,
    Not,
    Rule,
    SexIs,
    Unless,
    Unread,
    Unsure,
    all_of,
    any_of,
    kinds_in,
    leaves,
    negate,
    unsure,
)

_VALUES = frozenset({Measured, HasMarker, HasStage, AgeIs})
_RESUME_AN_INCLUSION = (("or", "stage"), (",", "stage"), ("or", "condition"), ("and", "not"))
_GOVERN_THE_REST = frozenset({"formality", "judgement", "example"})
_Read = Callable[[list[Piece]], Rule | None]
"""Reads a part of the clause as a clause."""


def clause_rule(
    pieces: list[Piece], wanted: bool, referents: list[Piece], lead: Phrase | None = None
) -> Rule | None:
    """`lead` holds qualifiers from outside the clause, such as those of a list's heading."""
    for at, piece in enumerate(pieces):
        if piece.role not in _GOVERN_THE_REST:
            continue
        read = partial(clause_rule, wanted=wanted, referents=referents, lead=lead)
        if piece.role == "formality":
            return _with_formality(pieces, at, wanted, read)
        if piece.role == "judgement":
            return _with_judgement(pieces, at, wanted, read)
        return read(_with_examples_set_aside(pieces, at))
    phrases = split_phrases(pieces)
    if len(phrases) > 1:
        phrases = attached(phrases)
    if len(phrases) > 1 or lead:
        share_qualifiers(phrases, lead)
    elif not phrases[0].negated:
        return _with_asides(phrases[0], wanted, referents)
    return joined(_terms(phrases, wanted, referents), wanted)


def _with_formality(pieces: list[Piece], at: int, wanted: bool, read: _Read) -> Rule | None:
    """What follows "willing to" or "unable to" is part of the formality, until a list resumes."""
    rule: Rule | None = Formality(pieces[at].value)
    if has_head(pieces[:at]):
        rule = _leading_to_formality(pieces, at, wanted, read)
    for ahead in range(at + 1, len(pieces) - 1):
        joiner, role = pieces[ahead], pieces[ahead + 1].role
        if joiner.role == "join" and _resumes(pieces[at], joiner, role, wanted):
            rest = read(pieces[ahead + 1 :])
            is_option = joiner.value == "or" or (joiner.value, role) == (",", "stage")
            return (any_of if is_option or not wanted else all_of)([rule, rest])
    return rule


def _leading_to_formality(pieces: list[Piece], at: int, wanted: bool, read: _Read) -> Rule | None:
    """The heads before a formality are its subject, or else items of the same list."""
    formality = Formality(pieces[at].value)
    start = _last_joiner(pieces, at)
    subject = HEADS.intersection(roles_of(pieces[start:at]))
    before = pieces[:at] if subject else pieces[:start]
    rule = read(before)
    narrows_a_bar = type(rule) is Not and pieces[at - 1].text in ("that", "which")
    if narrows_a_bar or (subject and pieces[at].text.startswith("will be")):
        rule = unsure(rule)  # "Will be" only says how things will be done.
    if rule and wanted and HEADS.intersection(roles_of(before)) <= {"sex", "status"}:
        return If(rule, formality) if subject or start == 0 else all_of([rule, formality])
    if rule and subject and not wanted:
        rule = Unsure(rule) if subject & CONCEPTS else all_of([rule, formality])
        return any_of([read(pieces[:start]) if start else None, rule])
    return (all_of if wanted or type(rule) is SexIs else any_of)([rule, formality])


def _resumes(formality: Piece, joiner: Piece, role: Role, wanted: bool) -> bool:
    if role in ("age", "reading") or (formality.value == "consent" and role in HEADS):
        return True
    if not wanted:
        return role == "status"
    return (joiner.value, role) in _RESUME_AN_INCLUSION


def _with_judgement(pieces: list[Piece], at: int, wanted: bool, read: _Read) -> Rule | None:
    """What the investigator is to judge rules nobody out, but a match is worth a look."""
    comma = at < 2 and next((i for i in range(at, len(pieces)) if pieces[i].value == ","), 0)
    if comma and not has_head(pieces[:comma]):
        # "In the opinion of the investigator, ..." comes first, and covers what follows.
        rest = pieces[comma + 1 :]
        judged_rest = read(rest) if has_head(rest) else None
        return unsure(judged_rest) or Formality("judgement")
    start = _last_joiner(pieces, at)
    settled = pieces[:start] if _stands_apart(pieces, start, at) else []
    roles = roles_of(pieces)
    example = roles.index("example", at) if "example" in roles[at:] else len(pieces)
    bracketed = [piece for piece in pieces[at:example] if piece.inner]
    judged = [
        piece
        for piece in pieces[len(settled) : at] + bracketed + pieces[example:]
        if piece.role not in ("word", "judgement", "formality", "quantity")
    ]
    has_content = any(piece.role in HEADS or piece.inner for piece in judged)
    rule = read(judged) if has_content else None
    windows = [piece for piece in pieces[at:] if piece.role == "window"][:1]
    sure = read(settled + windows) if settled else None
    if not wanted:
        return any_of([sure, unsure(rule), Formality("judgement")])
    is_clean = roles[:at].count("word") < 2 and example == len(pieces) and type(rule) is not Not
    return all_of([sure, rule if is_clean else unsure(rule), Formality("judgement")])


def _stands_apart(pieces: list[Piece], start: int, at: int) -> bool:
    """In "A, B or any other condition that would interfere", only the last is to be judged."""
    if not start or not any(p.role == "generic" or p.value == "other" for p in pieces[start:at]):
        return False
    roles = roles_of(pieces[:start])
    is_drug_list = "treatment" in roles and "condition" not in roles
    return is_drug_list or (start > 8 and pieces[start].value != "and")


def _last_joiner(pieces: list[Piece], before: int) -> int:
    for at in range(before - 1, 0, -1):
        if pieces[at].role != "join":
            continue
        if at == before - 1 and pieces[at].value != ",":
            return at
        if set(roles_of(pieces[at:before])) != {"join"}:
            return at
    return 0


def _with_examples_set_aside(pieces: list[Piece], at: int) -> list[Piece]:
    cue, end = pieces[at], len(pieces)
    if cue.value == "method":
        stops = (
            ahead
            for ahead in range(at + 2, end)
            if pieces[ahead].role in ("link", "window", "not")
            or pieces[ahead].value in (",", "and")
        )
        end = next(stops, end)
    inner = [piece for piece in pieces[at + 1 : end] if piece.role != "example"]
    head = pieces[:at]
    while head and head[-1].role == "join":
        head = head[:-1]
    windows = [piece for piece in inner if piece.role == "window"]
    shared = windows if len(windows) == 1 and inner[-1] is windows[0] else []
    return [*head, Piece("aside", cue.value or "example", inner=inner), *shared, *pieces[end:]]


def _terms(phrases: list[Phrase], wanted: bool, referents: list[Piece]) -> list[Term]:
    terms, end = [], 0
    for at, phrase in enumerate(phrases):
        if at < end:
            continue
        end = at + 1
        if phrase.negated:
            while end < len(phrases) and _under_negation(phrase, phrases[end]):
                end += 1
            heads = referents or (phrases[at - 1].concepts if at else [])
            rule = _denial(phrases[at:end], wanted, heads)
        else:
            rule = _with_asides(phrase, wanted, referents)
        if rule:
            roles = roles_of(phrase.ready) if phrase.ready else ()
            terms.append(Term(phrase.joiner, "not" if end > at + 1 else phrase.kind, rule, roles))
    return terms


def _denial(scope: list[Phrase], wanted: bool, referents: list[Piece]) -> Rule | None:
    for denied in scope:
        denied.negated = False
        if denied.window and denied.window.amount.high is None and wanted:
            denied.window = within(denied.window)
    return negate(joined(_terms(scope, not wanted, referents), False))


def _under_negation(first: Phrase, phrase: Phrase) -> bool:
    if phrase.negated:
        return phrase.joiner in LINKS
    if phrase.ready and any(type(piece.rule) is Not for piece in phrase.ready):
        return False
    if phrase.joiner == "or" or phrase.joiner in LINKS:
        return True
    return phrase.kind in LISTED_BY_AND and (phrase.joiner == "," or phrase.kind == first.kind)


def _with_asides(phrase: Phrase, wanted: bool, referents: list[Piece]) -> Rule | None:
    if not phrase.asides:
        return phrase_rule(phrase, wanted, referents)
    asides = []
    for aside in phrase.asides:
        inner = aside.inner or []
        heads = [piece for piece in inner if piece.role in HEADS]
        if len(heads) == 1 and phrase.kind == "condition" and _is_a_grade(heads[0].rule):
            phrase.add(heads[0])  # It is the grade of this condition, not of the tumor.
        elif not all(_restates(head, phrase) for head in heads):
            asides.append(aside)
        elif aside.value in ("", "defined") or "dose" in roles_of(inner):
            _take_in(phrase, inner)
    rule = phrase_rule(phrase, wanted, referents)
    for aside in asides:
        rule = _with_aside(rule, phrase, aside, wanted)
    return rule


def _restates(head: Piece, phrase: Phrase) -> bool:
    """The bracket of "type 1 diabetes mellitus (DM)" does not widen it."""
    return any(head.value in lineage(own.value) for own in phrase.concepts)


def _is_a_grade(rule: Rule | None) -> bool:
    return type(rule) is HasStage and rule.stage.axis == "grade"


def _take_in(phrase: Phrase, inner: list[Piece]) -> None:
    """A short bracket is an abbreviation or a gloss; a longer one may change the answer."""
    roles = roles_of(inner)
    is_gloss = roles.count("word") <= 3
    if is_gloss and "quantity" in roles and phrase.concepts and not phrase.ready:
        amounts = [piece.amount for piece in inner if piece.role == "quantity" and piece.amount]
        is_gloss = all(amount.value is not None for amount in amounts)
    for piece in inner:
        if piece.role in ("window", "dose") or not (is_gloss or piece.role in ("state", "flag")):
            phrase.add(piece)


def _with_aside(rule: Rule | None, phrase: Phrase, aside: Piece, wanted: bool) -> Rule | None:
    states = without_judgements(phrase.states)
    flags = phrase.flags - {"naive", "hedge", "relative", "contraindication"}
    lead = Phrase(tenses=phrase.tenses, flags=flags, states=states, window=phrase.window)
    lead.dose = phrase.dose
    inner = aside.inner or []
    if rule and phrase.window and (special := _own_window(phrase.window, inner)):
        lead.window = special
        return _with_special_washout(
            rule, [p for p in inner if p.role not in ("quantity", "window")], lead
        )
    gives_values = wanted and not {"reading", "marker", "stage", "age"}.isdisjoint(roles_of(inner))
    meaning = clause_rule(inner, gives_values, phrase.concepts, lead)
    if "naive" in phrase.flags:
        return all_of([rule, negate(meaning)])
    return explained(rule, meaning, aside.value, wanted)


def explained(rule: Rule | None, meaning: Rule | None, how: str, wanted: bool) -> Rule | None:
    """A term together with its examples, its definition or the way it is to be shown."""
    found = [leaf for leaf, _ in leaves(meaning)]
    kinds = list(map(type, found))
    if rule is None and how == "example" and SexIs in kinds:
        return None
    if rule is None or meaning is None or type(rule) is Adequate:
        return meaning or rule
    is_limit = kinds_in(rule) <= {Measured, AgeIs}
    if is_limit and AgeIs in kinds:  # "Age 18 or more (12 or more with sarcoma)".
        return any_of([rule, meaning]) if wanted and len(found) > 1 else rule
    if SexIs in kinds and Measured not in kinds:
        return rule
    if not _VALUES.isdisjoint(kinds):
        return _explained_by_values(rule, meaning, kinds, how, wanted)
    if how == "method" or is_limit:
        return rule
    if type(rule) is HasTreatment and rule.concept in anchor("investigational"):
        return rule  # Its examples are investigational too.
    is_unlike = HasCondition in kinds and kinds_in(rule) == {HasTreatment}
    if not wanted and (is_unlike or (type(rule) is Unread and all(map(_is_a_sign, found)))):
        return AnyOf((rule, Unsure(meaning)))
    if wanted or type(rule) in (Unread, Formality):
        return any_of([rule, meaning])
    narrows = how == "defined" or not _windows(meaning) <= _windows(rule)
    return any_of([Unsure(rule) if narrows else rule, meaning])


def _explained_by_values(
    rule: Rule, meaning: Rule, kinds: list[type[Leaf]], how: str, wanted: bool
) -> Rule | None:
    """`kinds` has the kind of each leaf of the meaning."""
    values = [kind for kind in kinds if kind in _VALUES]
    if type(rule) in (Unread, Formality):
        return unsure(meaning) if wanted and len(kinds) > 2 * len(values) else meaning
    lists_diseases = kinds.count(HasCondition) >= len(values) and len(kinds) > 2
    if how == "example" or (lists_diseases and not wanted):
        return any_of([rule if wanted else Unsure(rule), meaning])
    if set(values) <= {HasStage, AgeIs}:
        axes = {leaf.stage.axis for leaf, _ in leaves(rule) if type(leaf) is HasStage}
        if axes - {"extent", "course"}:  # "Stage IV (metastatic)" says one thing twice.
            return rule
        if "extent" not in axes and len(values) == len(kinds):
            return all_of([rule, meaning])
    return Defined(rule, meaning)


def _windows(rule: Rule) -> set[Window]:
    return {window for leaf, _ in leaves(rule) if (window := getattr(leaf, "window", None))}


def _is_a_sign(leaf: Rule) -> bool:
    if isinstance(leaf, HasCondition) and leaf.concept:
        return vocabulary().kind(leaf.concept) is Kind.FINDING
    return isinstance(leaf, Unread)


def _own_window(usual: Window, inner: list[Piece]) -> Window | None:
    """The 6 weeks of "within 4 weeks (6 weeks for mitomycin)"."""
    if "treatment" not in roles_of(inner):
        return None
    for piece in inner:
        amount = piece.window.amount if piece.window else piece.amount
        if amount and amount.unit in TIME_UNITS:
            return Window(
                "ago", Amount(None, max(amount.numbers), amount.unit), anchored=usual.anchored
            )
    return None


def _with_special_washout(rule: Rule, named: list[Piece], lead: Phrase) -> Rule | None:
    barred = rule.rule if isinstance(rule, Not) else rule
    apart = any_of([HasTreatment(p.value, "ever") for p in named if p.role == "treatment"])
    lead.flags -= {"washout"}
    either = any_of(
        [Unless(barred, apart) if apart else barred, clause_rule(named, False, [], lead)]
    )
    return negate(either) if isinstance(rule, Not) else either
