"""A clause is a list of phrases. This joins them, and settles what each qualifier reaches."""

from collections.abc import Iterator

from msgspec import Struct

from trialsieve.clinical.amounts import TIME_UNITS, Amount
from trialsieve.clinical.times import Window
from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.eligibility.kinship import anchor
from trialsieve.eligibility.phrases import CONCEPTS, HEADS, Phrase, phrase_rule, within
from trialsieve.eligibility.pieces import Piece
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
)

_LINKS = frozenset({"with", "both", "requiring", "required", "for", "due"})
_CARRIED_FLAGS = frozenset(
    {"allergy", "contraindication", "family", "hedge", "washout", "judged", "suspected"}
)
_LISTED_BY_AND = frozenset({"condition", "treatment", "status", "word"})
_VALUES = (Measured, HasMarker, HasStage, AgeIs)


class _Term(Struct):
    joiner: str
    kind: str
    rule: Rule
    roles: frozenset[str] = frozenset()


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
    phrases = _attached(split_phrases(pieces))
    if len(phrases) > 1 or lead:
        _share_qualifiers(phrases, lead)
    return _joined(list(_terms(phrases, wanted, referents)), wanted)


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
    if rule and all(p.role in ("sex", "status") for p in before if p.role in HEADS) and wanted:
        rule = If(rule, formality) if subject or start == 0 else all_of([rule, formality])
    elif rule and subject and not wanted:
        is_clinical = any(piece.role in CONCEPTS for piece in subject)
        rule = Unsure(rule) if is_clinical else all_of([rule, formality])
        alternatives = clause_rule(pieces[:start], wanted, referents) if start else None
        rule = any_of([alternatives, rule])
    else:
        rule = (all_of if wanted else any_of)([rule, formality])
    for ahead in range(at + 1, len(pieces) - 1):
        role = pieces[ahead + 1].role
        resumes = role in ("age", "reading") or (formality.kind == "consent" and role in HEADS)
        if pieces[ahead].role == "join" and (resumes or (role == "status" and not wanted)):
            rest = clause_rule(pieces[ahead + 1 :], wanted, referents)
            return (all_of if wanted and pieces[ahead].value != "or" else any_of)([rule, rest])
    return rule


def _with_judgement(
    pieces: list[Piece], at: int, wanted: bool, referents: list[Piece]
) -> Rule | None:
    """What the investigator is to judge rules nobody out, but a match is worth a look."""
    start = _last_joiner(pieces, at)
    stands_apart = any(p.role == "generic" or p.value == "other" for p in pieces[start:at])
    settled = (
        pieces[:start]
        if stands_apart and len(pieces[:start]) > 8 and pieces[start].value != "and"
        else []
    )
    example = next((i for i in range(at, len(pieces)) if pieces[i].role == "example"), len(pieces))
    judged = [p for p in pieces[len(settled) : at] + pieces[example:] if p.role != "word"]
    judged = [piece for piece in judged if piece.role not in ("judgement", "formality", "quantity")]
    rule = None
    if any(piece.role in HEADS or piece.inner for piece in judged):
        rule = clause_rule(judged, wanted, referents)
    if wanted:
        is_clean = sum(piece.role == "word" for piece in pieces[:at]) < 2 and example == len(pieces)
        rule = Unsure(rule) if rule and not is_clean else rule
        return all_of([clause_rule(settled, wanted, referents), rule, Formality("judgement")])
    sure = clause_rule(settled, wanted, referents)
    return any_of([sure, Unsure(rule) if rule else None, Formality("judgement")])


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


def split_phrases(pieces: list[Piece]) -> list[Phrase]:
    phrases = [Phrase()]
    for at, piece in enumerate(pieces):
        phrase, role = phrases[-1], piece.role
        if role == "join":
            joiner = "or" if piece.value == "/" else piece.value
            if at and pieces[at - 1].role == "join":
                phrase.joiner = joiner if joiner != "," else phrase.joiner
            else:
                phrases.append(Phrase(joiner))
        elif role == "link":
            if phrase.has_head and _head_follows(pieces, at):
                phrases.append(Phrase(piece.value))
            elif phrase.generics and piece.value == "for" and _head_follows(pieces, at):
                phrases.append(Phrase("for"))
            elif piece.value != "with" and not phrase.has_content and phrase.joiner == ",":
                phrase.joiner = piece.value
            elif at and pieces[at - 1].value == "," and len(phrases) > 1:
                phrase.joiner = "with"
            if piece.value == "requiring":
                phrases[-1].tenses |= {"ever" if "ever" in phrase.tenses else "undergoing"}
            elif piece.value == "required":
                phrases[-1].tenses |= {"had"}
        elif role == "not":
            if phrase.has_head or (phrase.has_content and piece.value == "with"):
                phrases.append(Phrase("with"))
            phrases[-1].negated = not phrases[-1].negated
        elif role in CONCEPTS and phrase.concepts and phrase.concepts[-1].role != role:
            phrases.append(_split_off(phrase, pieces, at))
        else:
            phrase.add(piece)
    return phrases


def _split_off(phrase: Phrase, pieces: list[Piece], at: int) -> Phrase:
    """In "diabetes currently on insulin", what stands between the two heads goes to the second."""
    second = Phrase("with" if pieces[at].role == "treatment" else "for")
    start = at
    while pieces[start - 1].role in ("tense", "state"):
        start -= 1
    for piece in pieces[start : at + 1]:
        second.add(piece)
    phrase.tenses -= second.tenses
    phrase.states = tuple(group for group in phrase.states if group not in second.states)
    return second


def _head_follows(pieces: list[Piece], at: int) -> bool:
    for piece in pieces[at + 1 : at + 12]:
        if piece.role in HEADS or (piece.role == "generic" and piece.value != "disease"):
            return True
        if piece.role in ("join", "link", "not"):
            return False
    return False


def _attached(phrases: list[Phrase]) -> list[Phrase]:
    """A phrase of nothing but qualifiers belongs to its neighbour."""
    kept: list[Phrase] = []
    waiting: Phrase | None = None
    for at, phrase in enumerate(phrases):
        if waiting:
            phrase.absorb(waiting)
            phrase.joiner, phrase.negated = waiting.joiner, phrase.negated or waiting.negated
            phrase.window_leads = phrase.window_leads or bool(waiting.window)
            waiting = None
        is_last = at == len(phrases) - 1
        if kept and kept[-1].kind == "condition" and _means_treated(phrase):
            kept[-1].states += (("under_treatment",),)
            kept[-1].window = kept[-1].window or phrase.window
            continue
        if (
            phrase.has_content
            or (is_last and not kept)
            or phrase.flags & {"allergy", "naive"}
            or (kept and phrase.negated and phrase.states)
        ):
            kept.append(phrase)
        elif kept and (is_last or phrase.window or phrase.asides) and phrase.joiner != "or":
            kept[-1].absorb(phrase)
        elif kept and is_last and (phrase.states or phrase.window):
            phrase.concepts, phrase.ready = kept[-1].concepts, kept[-1].ready
            kept.append(phrase)
        else:
            waiting = phrase
    return kept


def _share_qualifiers(phrases: list[Phrase], lead: Phrase | None) -> None:
    """In "history of A, B or C within 6 months", both ends reach all three."""
    source = lead
    for phrase in phrases:
        if (phrase.joiner in _LINKS and phrase.joiner != "both") or (
            phrase.negated and source is not lead
        ):
            source = phrase
            continue
        if source:
            opens_anew = bool(phrase.tenses or phrase.states) and source is not lead
            phrase.flags |= source.flags & (_CARRIED_FLAGS if not opens_anew else {"judged"})
            if "other" in source.flags and not opens_anew:
                phrase.flags |= {"other"}
            if source is lead or source.kind == phrase.kind or "word" in (source.kind, phrase.kind):
                reaches = (
                    phrase.joiner != "," or source is lead or source.states == phrases[0].states
                )
                phrase.states = phrase.states or (
                    source.states if reaches and not opens_anew else ()
                )
            is_plan = "planned" in source.tenses and phrase.joiner == "and"
            phrase.tenses = source.tenses if is_plan else phrase.tenses or source.tenses
            if source.window and (source.window_leads or source is lead) and not phrase.window:
                phrase.window, phrase.window_leads = source.window, True
        source = lead if lead and not phrase.tenses and not phrase.states else phrase
    for later, phrase in zip(phrases[:0:-1], phrases[-2::-1], strict=True):
        stands_alone = "now" in phrase.tenses or {"active", "uncontrolled"} & set(
            sum(phrase.states, ())
        )
        if later.window and not later.window_leads and not phrase.window and not later.negated:
            about_treatment = later.joiner in ("with", "requiring") and later.kind == "treatment"
            if not about_treatment and not (stands_alone and later.joiner == ","):
                phrase.window = later.window
            if later.joiner == "for" and phrase.kind == "treatment":
                later.window = None
        if later.kind == phrase.kind == "treatment" and later.joiner == "or" and not phrase.states:
            phrase.states = tuple(g for g in later.states if {"failed", "not_tolerated"} & set(g))
        if "naive" in later.flags and phrase.kind == later.kind:
            phrase.flags |= {"naive"}
        if "allergy" in later.flags and not phrase.flags and phrase.kind == "treatment":
            phrase.flags |= {"allergy"}


def _terms(phrases: list[Phrase], wanted: bool, referents: list[Piece]) -> Iterator[_Term]:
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
            rule = negate(_joined(list(_terms(scope, not wanted, heads)), False))
        else:
            rule = _with_asides(phrase, wanted, referents)
        if rule:
            roles = frozenset([piece.role for piece in phrase.ready])
            yield _Term(phrase.joiner, "not" if end > at + 1 else phrase.kind, rule, roles)
        at = end


def _under_negation(first: Phrase, phrase: Phrase) -> bool:
    if phrase.negated:
        return phrase.joiner in _LINKS
    if any(isinstance(piece.rule, Not) for piece in phrase.ready):
        return False
    if phrase.joiner == "or" or phrase.joiner in _LINKS:
        return True
    return phrase.kind in _LISTED_BY_AND and (phrase.joiner == "," or phrase.kind == first.kind)


def _with_asides(phrase: Phrase, wanted: bool, referents: list[Piece]) -> Rule | None:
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
    is_gloss = sum(piece.role == "word" for piece in inner) <= 3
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
    if rule is None or meaning is None or isinstance(rule, Adequate):
        return meaning or rule
    found = [leaf for leaf, _ in leaves(meaning)]
    values = [leaf for leaf in found if isinstance(leaf, _VALUES)]
    is_limit = all(isinstance(leaf, Measured | AgeIs) for leaf, _ in leaves(rule))
    if any(isinstance(leaf, SexIs) or (isinstance(leaf, AgeIs) and is_limit) for leaf in found):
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
        return meaning
    lists_kinds = sum(isinstance(leaf, HasCondition) for leaf in found) >= len(values)
    if how == "example" or (lists_kinds and not wanted and len(found) > 2):
        return any_of([rule if wanted else Unsure(rule), meaning])
    if all(isinstance(leaf, HasStage | AgeIs) for leaf in values) and len(values) == len(found):
        axes = {leaf.stage.axis for leaf, _ in leaves(rule) if isinstance(leaf, HasStage)}
        if axes - {"extent", "course"}:  # "Stage IV (metastatic)" says one thing twice.
            return rule
        return Defined(rule, meaning) if "extent" in axes else all_of([rule, meaning])
    return Defined(rule, meaning)


def _joined(terms: list[_Term], wanted: bool) -> Rule | None:
    if len(terms) <= 1:
        return terms[0].rule if terms else None
    terms = _with_complements(terms, wanted)
    for term in terms[:1] if not wanted else ():  # "Children who ..., or who ...".
        if term.kind in ("sex", "age_group") and isinstance(term.rule, SexIs | AgeIs):
            term.rule = Unsure(term.rule) if terms[-1].kind in ("word", "treatment") else term.rule
    _resolve_commas(terms, wanted)
    # Among like things "or" binds tighter than "and"; between unlike things it binds looser.
    alternatives: list[list[list[Rule]]] = [[[terms[0].rule]]]
    for before, term in zip(terms, terms[1:], strict=False):
        if term.joiner != "or":
            alternatives[-1].append([term.rule])
        elif wanted and (term.kind == before.kind or "word" in (term.kind, before.kind)):
            alternatives[-1][-1].append(term.rule)
        else:
            alternatives.append([[term.rule]])
    return any_of(_conjunction([any_of(group) for group in groups]) for groups in alternatives)


def _conjunction(rules: list[Rule | None]) -> Rule | None:
    """Beside a part that was understood, one that was not can no longer be presumed."""
    if all(isinstance(rule, Unread) for rule in rules):
        return all_of(rules)
    return all_of(Unread(rule.unread, True) if isinstance(rule, Unread) else rule for rule in rules)


def _with_complements(terms: list[_Term], wanted: bool) -> list[_Term]:
    """ "A with B or C" keeps C beside B, unless C is more like A."""
    merged: list[_Term] = []
    at = 0
    while at < len(terms):
        term, end = terms[at], at + 1
        if term.joiner not in _LINKS or not merged:
            merged.append(term)
            at = end
            continue
        anchor = merged[-1]
        while end < len(terms) and terms[end].joiner not in _LINKS:
            is_like_anchor = terms[end].kind == anchor.kind or terms[end].kind in anchor.roles
            returns = is_like_anchor and terms[end].kind != term.kind and term.joiner != "both"
            if returns or (terms[end].joiner == "," and len(merged) > 1):
                break
            end += 1
        complement = _joined([_Term("", term.kind, term.rule), *terms[at + 1 : end]], wanted)
        is_pair = len(merged) == 2 and merged[0].kind == anchor.kind and anchor.joiner == "or"
        if is_pair and end == len(terms):
            anchor = _Term("", anchor.kind, any_of([merged[0].rule, anchor.rule]) or anchor.rule)
            merged = [anchor]
        anchor.rule = _conjunction([anchor.rule, complement]) or anchor.rule
        at = end
    return merged


def _resolve_commas(terms: list[_Term], wanted: bool) -> None:
    closing = ""
    is_disease_list = terms[-1].kind == "condition" and any(
        t.joiner == "," and t.kind == "condition" for t in terms[1:-1]
    )
    for before, term in zip(terms[-2::-1], terms[:0:-1], strict=True):
        alike = term.kind == before.kind or "word" in (term.kind, before.kind)
        is_listed = is_disease_list if wanted else alike and term.kind in _LISTED_BY_AND
        is_per_sex = "sex" in term.roles & before.roles and term.kind != "sex"
        if is_per_sex or (term.joiner == "and" and is_listed):
            term.joiner = "or"
        if term.joiner != ",":
            closing = term.joiner
        elif not wanted:
            narrows = before.kind in ("sex", "age_group") and term.kind != before.kind
            term.joiner = "and" if narrows else "or"
        elif alike and (closing == "or" or term.kind == before.kind == "condition"):
            term.joiner = "or"
        else:
            term.joiner = "and"


def _is_a_sign(leaf: Rule) -> bool:
    if isinstance(leaf, HasCondition) and leaf.concept:
        return vocabulary().kind(leaf.concept) is Kind.FINDING
    return isinstance(leaf, Unread)


def _means_treated(phrase: Phrase) -> bool:
    """ "Requiring treatment", with no word of which."""
    named = [
        piece
        for piece in phrase.concepts + phrase.ready
        if piece.value not in anchor("any_cancer_therapy")
    ]
    is_generic = not named and not phrase.words and phrase.kind == "treatment"
    return is_generic and phrase.joiner in ("requiring", "required") and not phrase.negated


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
