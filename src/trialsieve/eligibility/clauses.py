"""A clause is a list of phrases. This joins them, and settles what each qualifier reaches."""

from collections.abc import Iterator

from trialsieve.clinical.amounts import TIME_UNITS, Amount
from trialsieve.clinical.times import Window
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.eligibility.joining import LISTED_BY_AND, Term, joined
from trialsieve.eligibility.kinship import anchor
from trialsieve.eligibility.phrases import CONCEPTS, HEADS, Phrase, phrase_rule, within
from trialsieve.eligibility.pieces import Piece
from trialsieve.eligibility.splitting import LINKS, attached, share_qualifiers, split_phrases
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
    Measured,
    Not,
    Rule,
    SexIs,
    Unless,
    Unread,
    Unsure,
    all_of,
    any_of,
    leaves,
    negate,
    unsure,
)

_VALUES = (Measured, HasMarker, HasStage, AgeIs)


def clause_rule(
    pieces: list[Piece], wanted: bool, referents: list[Piece], lead: Phrase | None = None
) -> Rule | None:
    """`lead` holds qualifiers from outside the clause, such as those of a list's heading."""
    for at, piece in enumerate(pieces):
        if piece.role == "formality":
            return _with_formality(pieces, at, wanted, referents)
        if piece.role == "judgement":
            return _with_judgement(pieces, at, wanted, referents)
        if piece.role == "example":
            pieces = _with_examples_set_aside(pieces, at)
            return clause_rule(pieces, wanted, referents, lead)
    phrases = split_phrases(pieces)
    if len(phrases) > 1:
        phrases = attached(phrases)
    elif lead is None and not phrases[0].negated:
        return _with_asides(phrases[0], wanted, referents)
    if len(phrases) > 1 or lead:
        share_qualifiers(phrases, lead)
    return joined(list(_terms(phrases, wanted, referents)), wanted)


def _with_formality(
    pieces: list[Piece], at: int, wanted: bool, referents: list[Piece]
) -> Rule | None:
    """What follows "willing to" or "unable to" is part of the formality."""
    formality = Formality(pieces[at].value)
    start = _last_joiner(pieces, at)
    subject = [piece for piece in pieces[start:at] if piece.role in HEADS]
    before = pieces[:at] if subject else pieces[:start]
    has_head = any(piece.role in HEADS for piece in before)
    rule = clause_rule(before, wanted, referents) if has_head else None
    if subject and pieces[at].text.startswith("will be"):  # It only says how things will be done.
        rule = unsure(rule)
    if rule and all(p.role in ("sex", "status") for p in before if p.role in HEADS) and wanted:
        rule = If(rule, formality) if subject or start == 0 else all_of([rule, formality])
    elif rule and subject and not wanted:
        is_clinical = any(piece.role in CONCEPTS for piece in subject)
        rule = Unsure(rule) if is_clinical else all_of([rule, formality])
        alternatives = clause_rule(pieces[:start], wanted, referents) if start else None
        rule = any_of([alternatives, rule])
    else:
        is_subject = not wanted and isinstance(rule, SexIs)
        rule = (all_of if wanted or is_subject else any_of)([rule, formality])
    for ahead in range(at + 1, len(pieces) - 1):
        role = pieces[ahead + 1].role
        resumes = role in ("age", "reading") or (formality.kind == "consent" and role in HEADS)
        resumes = resumes or (
            wanted and pieces[ahead].value == "or" and role in ("stage", "condition")
        )
        resumes = resumes or (wanted and pieces[ahead].value == "and" and role == "not")
        if pieces[ahead].role == "join" and (resumes or (role == "status" and not wanted)):
            rest = clause_rule(pieces[ahead + 1 :], wanted, referents)
            return (all_of if wanted and pieces[ahead].value != "or" else any_of)([rule, rest])
    return rule


def _with_judgement(
    pieces: list[Piece], at: int, wanted: bool, referents: list[Piece]
) -> Rule | None:
    """What the investigator is to judge rules nobody out, but a match is worth a look."""
    comma = next((i for i in range(at, len(pieces)) if pieces[i].value == ","), None)
    if at < 2 and comma and not any(piece.role in HEADS for piece in pieces[:comma]):
        # "In the opinion of the investigator, ..." comes first, and covers what follows.
        rest = pieces[comma + 1 :]
        judged_rest = (
            clause_rule(rest, wanted, referents) if any(p.role in HEADS for p in rest) else None
        )
        return unsure(judged_rest) or Formality("judgement")
    start = _last_joiner(pieces, at)
    settled = pieces[:start] if _stands_apart(pieces, start, at) else []
    example = next((i for i in range(at, len(pieces)) if pieces[i].role == "example"), len(pieces))
    bracketed = [piece for piece in pieces[at:example] if piece.inner]
    judged = [
        piece
        for piece in pieces[len(settled) : at] + bracketed + pieces[example:]
        if piece.role not in ("word", "judgement", "formality", "quantity")
    ]
    has_content = any(piece.role in HEADS or piece.inner for piece in judged)
    rule = clause_rule(judged, wanted, referents) if has_content else None
    windows = [piece for piece in pieces[at:] if piece.role == "window"][:1]
    sure = clause_rule(settled + windows, wanted, referents) if settled else None
    if not wanted:
        return any_of([sure, unsure(rule), Formality("judgement")])
    is_clean = sum(piece.role == "word" for piece in pieces[:at]) < 2 and example == len(pieces)
    return all_of([sure, rule if is_clean else unsure(rule), Formality("judgement")])


def _stands_apart(pieces: list[Piece], start: int, at: int) -> bool:
    """In "A, B or any other condition that would interfere", only the last is to be judged."""
    if not any(piece.role == "generic" or piece.value == "other" for piece in pieces[start:at]):
        return False
    roles = {piece.role for piece in pieces[:start]}
    is_drug_list = "treatment" in roles and "condition" not in roles
    return is_drug_list or (start > 8 and pieces[start].value != "and")


def _last_joiner(pieces: list[Piece], before: int) -> int:
    for at in range(before - 1, 0, -1):
        if pieces[at].role == "join" and any(p.role != "join" for p in pieces[at:before]):
            return at
        if pieces[at].role == "join" and pieces[at].value != "," and at == before - 1:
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


def _terms(phrases: list[Phrase], wanted: bool, referents: list[Piece]) -> Iterator[Term]:
    at = 0
    while at < len(phrases):
        phrase, end = phrases[at], at + 1
        rule: Rule | None
        if phrase.negated:
            while end < len(phrases) and _under_negation(phrase, phrases[end]):
                end += 1
            scope = phrases[at:end]
            for denied in scope:
                denied.negated = False
                if denied.window and denied.window.amount.high is None and wanted:
                    denied.window = within(denied.window)
            heads = referents or [p for earlier in phrases[:at][-1:] for p in earlier.concepts]
            rule = negate(joined(list(_terms(scope, not wanted, heads)), False))
        else:
            rule = _with_asides(phrase, wanted, referents)
        if rule:
            roles = frozenset([piece.role for piece in phrase.ready])
            yield Term(phrase.joiner, "not" if end > at + 1 else phrase.kind, rule, roles)
        at = end


def _under_negation(first: Phrase, phrase: Phrase) -> bool:
    if phrase.negated:
        return phrase.joiner in LINKS
    if any(isinstance(piece.rule, Not) for piece in phrase.ready):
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
        own = {piece.value for piece in phrase.concepts}
        if any(piece.role in HEADS and piece.value not in own for piece in inner):
            asides.append(aside)
        elif aside.value in ("", "defined"):
            _take_in(phrase, inner)
    rule = phrase_rule(phrase, wanted, referents)
    for aside in asides:
        rule = _with_aside(rule, phrase, aside, wanted)
    return rule


def _take_in(phrase: Phrase, inner: list[Piece]) -> None:
    """A short bracket is an abbreviation or a gloss; a longer one may change the answer."""
    has_bound = any(p.role == "quantity" and p.amount and p.amount.value is None for p in inner)
    is_gloss = sum(piece.role == "word" for piece in inner) <= 3 and not (
        has_bound and phrase.concepts and not phrase.ready
    )
    for piece in inner:
        if piece.role in ("window", "dose") or not (is_gloss or piece.role in ("state", "flag")):
            phrase.add(piece)


def _with_aside(rule: Rule | None, phrase: Phrase, aside: Piece, wanted: bool) -> Rule | None:
    states = tuple(group for group in phrase.states if not {"significant", "major"} & set(group))
    flags = phrase.flags - {"naive", "hedge", "relative", "contraindication"}
    lead = Phrase(tenses=phrase.tenses, flags=flags, states=states, window=phrase.window)
    lead.dose = phrase.dose
    inner = aside.inner or []
    if rule and phrase.window and (special := _own_window(phrase.window, inner)):
        lead.window = special
        return _with_special_washout(
            rule, [p for p in inner if p.role not in ("quantity", "window")], lead
        )
    gives_values = any(piece.role in ("reading", "marker", "stage", "age") for piece in inner)
    meaning = clause_rule(inner, wanted and gives_values, phrase.concepts, lead)
    if "naive" in phrase.flags:
        return all_of([rule, negate(meaning)])
    return explained(rule, meaning, aside.value, wanted)


def explained(rule: Rule | None, meaning: Rule | None, how: str, wanted: bool) -> Rule | None:
    """A term together with its examples, its definition or the way it is to be shown."""
    if rule is None and how == "example" and any(type(f) is SexIs for f, _ in leaves(meaning)):
        return None
    if rule is None or meaning is None or isinstance(rule, Adequate):
        return meaning or rule
    found = [leaf for leaf, _ in leaves(meaning)]
    values = [leaf for leaf in found if isinstance(leaf, _VALUES)]
    is_limit = all(isinstance(leaf, Measured | AgeIs) for leaf, _ in leaves(rule))
    kinds = {type(leaf) for leaf in found}
    if is_limit and AgeIs in kinds:  # "Age 18 or more (12 or more with sarcoma)".
        return any_of([rule, meaning]) if wanted and len(found) > 1 else rule
    if SexIs in kinds and Measured not in kinds:
        return rule
    if not values:
        if how == "method" or is_limit:
            return rule
        if isinstance(rule, HasTreatment) and rule.concept in anchor("investigational"):
            return rule  # Its examples are investigational too.
        if not wanted and isinstance(rule, Unread) and all(map(_is_a_sign, found)):
            return AnyOf((rule, Unsure(meaning)))
        windows = {getattr(leaf, "window", None) for leaf, _ in leaves(rule)} | {None}
        narrows = how == "defined" or any(getattr(f, "window", None) not in windows for f in found)
        keeps = not narrows or wanted or isinstance(rule, Unread | Formality)
        return any_of([rule if keeps else Unsure(rule), meaning])
    if isinstance(rule, Unread | Formality):
        return unsure(meaning) if wanted and len(found) > 2 * len(values) else meaning
    lists_kinds = sum(isinstance(leaf, HasCondition) for leaf in found) >= len(values)
    if how == "example" or (lists_kinds and not wanted and len(found) > 2):
        return any_of([rule if wanted else Unsure(rule), meaning])
    if all(isinstance(leaf, HasStage | AgeIs) for leaf in values):
        axes = {leaf.stage.axis for leaf, _ in leaves(rule) if isinstance(leaf, HasStage)}
        if axes - {"extent", "course"}:  # "Stage IV (metastatic)" says one thing twice.
            return rule
        if "extent" not in axes and len(values) == len(found):
            return all_of([rule, meaning])
    return Defined(rule, meaning)


def _is_a_sign(leaf: Rule) -> bool:
    if isinstance(leaf, HasCondition) and leaf.concept:
        return vocabulary().kind(leaf.concept) is Kind.FINDING
    return isinstance(leaf, Unread)


def _own_window(usual: Window, inner: list[Piece]) -> Window | None:
    """The 6 weeks of "within 4 weeks (6 weeks for mitomycin)"."""
    if not any(piece.role == "treatment" for piece in inner):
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
    apart = any_of(
        HasTreatment(piece.value, "ever") for piece in named if piece.role == "treatment"
    )
    lead.flags -= {"washout"}
    either = any_of(
        [Unless(barred, apart) if apart else barred, clause_rule(named, False, [], lead)]
    )
    return negate(either) if isinstance(rule, Not) else either
