"""Finds stage, TNM, grade, extent, sites of spread and course, in notes and in criteria."""

import re
from itertools import takewhile
from typing import cast

from trialsieve.clinical.grades import starts_a_count
from trialsieve.clinical.numerals import ROMAN
from trialsieve.clinical.quantities import (
    RANGE_WORDS,
    comparator_after,
    comparator_at,
    comparator_before,
)
from trialsieve.clinical.readings import measured_tokens
from trialsieve.clinical.stage_ranges import between, bounded
from trialsieve.clinical.staging import Axis, Stage, StageMention
from trialsieve.clinical.tnm import find_tnm
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.units import read_unit
from trialsieve.clinical.wording import meanings, phrases, place, touches, word_at
from trialsieve.clinical.wrapping import across_lines

_LEVEL = re.compile(r"(iv|i{1,3}|v|[ⅰⅱⅲⅳ]|[0-5])([a-d][1-3]?)?[esx]?")
_LINKS = frozenset({",", "/", "or", "and", "&"})
_BEFORE_SITES = frozenset(
    {"to", "in", "of", "the", "involving", "(", "both", "multiple", "his", "her"}
)
_SPREAD_TO = ["metastatic", "to"]
_MOST_WORDS_IN_LIST = 16
_MOST_WORDS_IN_NAME = 6


@across_lines
def find_stages(tokens: Tokens) -> list[StageMention]:
    words = tokens.words
    found: list[StageMention] = []
    for (meaning, *_), first, last in phrases("stage word").scan(words):
        free_from = found[-1].last if found else 0
        if first < free_from or meaning == "other":
            continue
        if meaning.startswith("numbered"):
            found += _numbered(tokens, cast(Axis, meaning.split()[1]), first, last)
        elif meaning in ("spread", "involvement") or words[first : last + 1] == _SPREAD_TO:
            found += _spread(tokens, first, last, free_from, meaning == "involvement")
        else:
            axis, *values = meaning.removeprefix("no ").split()
            stage = Stage(cast(Axis, axis), tuple(values), not meaning.startswith("no "))
            sites = _sites_after_name(tokens, last) if words[first] == "metastatic" else []
            if not sites or sites[0].first != first:
                found.append(StageMention(stage, **place(tokens, first, last)))
            found += sites
    if len(found) > 1:
        found = _merge_alternatives(tokens, found)
    if tnm := find_tnm(tokens):
        taken = {at for mention in found for at in range(mention.first, mention.last)}
        found = sorted(found + [m for m in tnm if m.first not in taken], key=lambda m: m.first)
    return found


def _level(tokens: Tokens, at: int, before: str) -> tuple[str, int] | None:
    words = tokens.words
    word, last = word_at(words, at), at + 1
    if before[1:] and len(word) == 1 and word in "bcd":
        return before[0] + word, last  # IIIA/B
    following = word_at(words, last)
    is_glued = word.isdecimal() and touches(tokens, last)
    is_capital = len(following) == 1 and tokens.written[last] in "ABC"
    if (is_glued or is_capital) and following[0] in "abcd" and _LEVEL.fullmatch(word + following):
        word, last = word + following, last + 1
    found = _LEVEL.fullmatch(word)
    if found is None or (word.isdecimal() and read_unit(tokens, last)[0]):
        return None
    return f"{ROMAN.get(found[1], found[1])}{found[2] or ''}", last


def _numbered(tokens: Tokens, axis: Axis, first: int, at: int) -> list[StageMention]:
    """`stage IIIB/IV`, `stages I to III`, `grade ≥ 2`, `≤ grade 1`."""
    words = tokens.words
    at += word_at(words, at) in (":", "of", "is", "-")
    comparator, at = comparator_at(words, at)
    if not comparator:
        comparator, first = _comparator_before_scheme(words, first)
    level = _level(tokens, at, "")
    if level is None:
        return []
    values, last = [level[0]], level[1]
    while (link := word_at(words, at := _past_aside(words, last))) in _LINKS or link in RANGE_WORDS:
        at += 1
        while word_at(words, at) in ("and", "/", "or", "select", axis):
            at += 1
        level = _level(tokens, at, values[-1])
        if level is None or level[0] < values[-1] or starts_a_count(words, link, at, level[1]):
            break
        values += between(values.pop(), level[0]) if link in RANGE_WORDS else [level[0]]
        last = level[1]
    if not comparator:
        comparator, last = comparator_after(tokens, last, graded=True)
    if not comparator and word_at(words, last) == "+" and touches(tokens, last):
        comparator, last = ">=", last + 1
    if last - 1 in measured_tokens(tokens):
        return []
    stage = Stage(axis, bounded(axis, comparator, values))
    return [StageMention(stage, **place(tokens, first, last))]


def _past_aside(words: list[str], at: int) -> int:
    """`stage I (T1N0), IIA`: the list goes on after the brackets."""
    aside = words[at : at + _MOST_WORDS_IN_LIST]
    return at + aside.index(")") + 1 if aside[:1] == ["("] and ")" in aside else at


def _comparator_before_scheme(words: list[str], at: int) -> tuple[str, int]:
    """`> NCI CTCAE v5.0 grade 2`: the scheme's name may come between."""
    index = at
    while at - index < _MOST_WORDS_IN_LIST and (scheme := phrases("scheme", True).at(words, index)):
        index = scheme[1]
    comparator, first = comparator_before(words, index)
    return (comparator, first) if comparator else ("", at)


def _spread(
    tokens: Tokens, first: int, last: int, free_from: int, needs_site: bool
) -> list[StageMention]:
    """`liver and lung metastases`, `metastatic to the bone`, or spread with no site."""
    words, word = tokens.words, tokens.words[first]
    aside = phrases("after site", True).at(words, first)
    sites, links, edge = _sites(words, aside[1] if aside else first, free_from, True)
    if sites:
        first = edge
    elif word not in ("involvement", "met") and word_at(words, last) in _BEFORE_SITES:
        sites, links, edge = _sites(words, last, len(words), False)
        nearby = [*takewhile(str.isalnum, words[last : last + _MOST_WORDS_IN_NAME])]
        if not sites and word != "distant" and {"node", "nodes"} & {*nearby}:
            sites, edge = ["node"], last  # `a deposit in one mesorectal node` is no distant spread.
        last = edge if sites else last
    if word == "involvement":  # A lymphoma or a lupus involves organs that it has not spread to.
        sites = [site for site in sites if site in ("cns", "leptomeningeal", "node")]
    if needs_site and not sites:
        return []
    span = place(tokens, first, last)
    if not sites:
        return [StageMention(Stage("extent", ("metastatic",)), **span)]
    if links & {"or", "/"}:
        return [StageMention(Stage("site", tuple(sites)), **span)]
    return [StageMention(Stage("site", (site,)), **span) for site in sites]


def _sites_after_name(tokens: Tokens, at: int) -> list[StageMention]:
    """`metastatic colon cancer to the liver`: the disease's name comes between.

    In `metastatic melanoma in two nodes`, the word itself stands only for the nodes.
    """
    name = [*takewhile(str.isalpha, tokens.words[at : at + _MOST_WORDS_IN_NAME])]
    if {"node", "nodes"} & {*name} and "in" in name and not {"and", "with"} & {*name}:
        return [StageMention(Stage("site", ("node",)), **place(tokens, at - 1, at))]
    if "to" not in name or not meanings("name break").keys().isdisjoint(name[: name.index("to")]):
        return []
    link = at + name.index("to")
    return _spread(tokens, link, link, link, True)


def _sites(
    words: list[str], at: int, limit: int, backwards: bool
) -> tuple[list[str], set[str], int]:
    table, step = phrases("site", backwards), -1 if backwards else 1
    sites, links, passed, edge, origin = [], set[str](), set[str](), at, at
    while at != limit and abs(at - origin) < _MOST_WORDS_IN_LIST:
        word = word_at(words, at - backwards)
        if (site := table.at(words, at)) and (site[1] >= limit or not backwards):
            sites.append(site[0])
            links |= passed
            at = edge = site[1]
        elif (
            word in ("(", ")")
            or (word in _LINKS and sites)
            or (not backwards and word in _BEFORE_SITES)
        ):
            passed.add(word)
            at += step
        else:
            break
    return list(dict.fromkeys(sites[::step])), links, edge


def _merge_alternatives(tokens: Tokens, found: list[StageMention]) -> list[StageMention]:
    """`relapsed/refractory` and `unresectable, locally advanced or metastatic` are one each."""
    merged: list[StageMention] = []
    in_list = False
    for mention in reversed(found):
        if merged and mention.last <= merged[-1].first:
            after, stage = merged[-1], mention.stage
            links = set(tokens.words[mention.last : min(after.first, mention.last + 5)])
            alike = stage.axis == after.stage.axis and stage.present == after.stage.present
            is_choice = "or" in links or "/" in links or (in_list and links == {","})
            in_list = alike and is_choice and links <= _LINKS
            if in_list:
                values = tuple(dict.fromkeys(stage.values + after.stage.values))
                either = Stage(stage.axis, values, stage.present)
                merged[-1] = StageMention(either, **place(tokens, mention.first, after.last))
                continue
        merged.append(mention)
    return merged[::-1]
