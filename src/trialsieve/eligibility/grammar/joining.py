"""How the "and", "or", "with" and commas between phrases group them."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from trialsieve.eligibility.grammar.splitting import LINKS, are_alike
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


class Term(Struct, gc=False):
    joiner: str
    kind: str
    rule: Rule
    roles: Sequence[str] = ()
    """Of its heads that came with their rules."""


def joined(terms: list[Term], wanted: bool) -> Rule | None:
    if len(terms) <= 1:
        return terms[0].rule if terms else None
    terms = _with_complements(terms, wanted)
    first = terms[0]
    is_person = first.kind in ("sex", "age_group") and type(first.rule) in (SexIs, AgeIs)
    if (
        is_person
        and not wanted
        and (first.kind == "sex" or terms[-1].kind in ("word", "treatment"))
    ):
        first.rule = Unsure(first.rule)  # "Children who ..., or who ...".
    _resolve_commas(terms, wanted)
    # Among like things "or" binds tighter than "and"; between unlike things it binds looser.
    alternatives: list[Rule | None] = []
    groups = [[first.rule]]
    for before, term in pairwise(terms):
        if term.joiner != "or":
            groups.append([term.rule])
        elif wanted and are_alike(term.kind, before.kind):
            groups[-1].append(term.rule)
        else:
            alternatives.append(_conjunction(groups))
            groups = [[term.rule]]
    return any_of([*alternatives, _conjunction(groups)])


def _conjunction(groups: list[list[Rule]]) -> Rule | None:
    """One of each group. Beside a part that was read, one that was not cannot be presumed."""
    if len(groups) == 1:
        return any_of(groups[0])
    rules = list(map(any_of, groups))
    if set(map(type, rules)) != {Unread}:
        rules = [Unread(rule.unread, True) if type(rule) is Unread else rule for rule in rules]
    return all_of(rules)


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
        if complement:
            anchor.rule = _conjunction([[anchor.rule], [complement]]) or anchor.rule
        at = end
    return merged


def _resolve_commas(terms: list[Term], wanted: bool) -> None:
    closing = ""
    is_disease_list = (
        wanted
        and terms[-1].kind == "condition"
        and any(t.joiner == "," and t.kind == "condition" for t in terms[1:-1])
    )
    for term, before in pairwise(reversed(terms)):
        alike = are_alike(term.kind, before.kind)
        is_listed = is_disease_list if wanted else alike and term.kind in LISTED_BY_AND
        is_per_sex = "sex" in term.roles and "sex" in before.roles and term.kind != "sex"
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
