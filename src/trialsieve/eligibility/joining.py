"""How the "and", "or", "with" and commas between phrases group them."""

import itertools

from msgspec import Struct

from trialsieve.eligibility.splitting import LINKS
from trialsieve.eligibility.tree import (
    AgeIs,
    If,
    Rule,
    SexIs,
    Unread,
    Unsure,
    all_of,
    any_of,
)

LISTED_BY_AND = frozenset({"condition", "treatment", "status", "word"})


class Term(Struct):
    joiner: str
    kind: str
    rule: Rule
    roles: frozenset[str] = frozenset()


def joined(terms: list[Term], wanted: bool) -> Rule | None:
    if len(terms) <= 1:
        return terms[0].rule if terms else None
    terms = _with_complements(terms, wanted)
    for term in terms[:1] if not wanted else ():  # "Children who ..., or who ...".
        if term.kind in ("sex", "age_group") and isinstance(term.rule, SexIs | AgeIs):
            term.rule = (
                Unsure(term.rule)
                if terms[-1].kind in ("word", "treatment") or term.kind == "sex"
                else term.rule
            )
    _resolve_commas(terms, wanted)
    # Among like things "or" binds tighter than "and"; between unlike things it binds looser.
    alternatives: list[list[list[Rule]]] = [[[terms[0].rule]]]
    for before, term in itertools.pairwise(terms):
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


def _with_complements(terms: list[Term], wanted: bool) -> list[Term]:
    """ "A with B or C" keeps C beside B, unless C is more like A."""
    merged: list[Term] = []
    at = 0
    while at < len(terms):
        term, end = terms[at], at + 1
        if term.joiner not in LINKS or not merged:
            merged.append(term)
            at = end
            continue
        anchor = merged[-1]
        while end < len(terms) and terms[end].joiner not in LINKS:
            is_like_anchor = terms[end].kind == anchor.kind or terms[end].kind in anchor.roles
            returns = is_like_anchor and terms[end].kind != term.kind and term.joiner != "both"
            returns = returns or (
                terms[end].kind == anchor.kind == "reading" and term.joiner == "for"
            )
            if returns or (terms[end].joiner == "," and len(merged) > 1):
                break
            end += 1
        complement = joined([Term("", term.kind, term.rule), *terms[at + 1 : end]], wanted)
        if wanted and term.joiner == "for" and anchor.kind == "reading" and complement:
            # A limit "for patients with X" binds only them, unless it is one of two choices.
            anchor.rule = anchor.rule if anchor.joiner == "or" else If(complement, anchor.rule)
            at = end
            continue
        is_pair = len(merged) == 2 and merged[0].kind == anchor.kind and anchor.joiner == "or"
        if is_pair and end == len(terms):
            anchor = Term("", anchor.kind, any_of([merged[0].rule, anchor.rule]) or anchor.rule)
            merged = [anchor]
        anchor.rule = _conjunction([anchor.rule, complement]) or anchor.rule
        at = end
    return merged


def _resolve_commas(terms: list[Term], wanted: bool) -> None:
    closing = ""
    is_disease_list = terms[-1].kind == "condition" and any(
        t.joiner == "," and t.kind == "condition" for t in terms[1:-1]
    )
    for before, term in zip(terms[-2::-1], terms[:0:-1], strict=True):
        alike = term.kind == before.kind or "word" in (term.kind, before.kind)
        is_listed = is_disease_list if wanted else alike and term.kind in LISTED_BY_AND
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
