"""Reads what is said beside a marker's name: result, alteration, variants and level."""

import re
from bisect import bisect_left

from msgspec import Struct, field

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.markers import Gene
from trialsieve.clinical.quantities import read_quantity
from trialsieve.clinical.tokens import Tokens
from trialsieve.clinical.wording import DASHES, meanings, phrases, touches, word_at

_RESIDUE = r"(?:[A-Z][a-z]{2}|[A-Z])"
_VARIANT = re.compile(
    rf"[Δ]?({_RESIDUE})(\d{{1,4}})(?:_{_RESIDUE}\d{{1,4}})?"
    rf"(delins|del|ins|dup|fs|{_RESIDUE}|\*)?(?:(?<=[a-z])[A-Z]{{0,12}})?(?![A-Za-z\d])"
)
_EXON = re.compile(r"(?:ex|exon|e)?(\d\d?)(del|ins)|(?:ex|exon)(\d\d?)|(del)(\d\d)")
_DNA_CHANGE = re.compile(r"c\.[-*\d_+]{1,24}[A-Za-z>]{0,24}")
_LINKS = frozenset({",", "or", "and", "/"})
_STOPS_BEFORE = frozenset({"shows", "showed", "with", ":", "(", ")", "[", "]"})
_ISH_RESULTS = frozenset({"positive", "negative", "unamplified"})
_AMPLIFIED_RATIO = Amount(2)
_MOST_WORDS = 40
_MOST_WORDS_BEFORE = 10


class Details(Struct):
    first: int
    last: int
    state: str = ""
    alterations: list[str] = field(default_factory=list)
    variants: list[tuple[str, int]] = field(default_factory=list)
    """Each with its exon."""
    origins: list[str] = field(default_factory=list)
    scale: str = ""
    levels: list[tuple[str, Amount]] = field(default_factory=list)
    scores: list[str] = field(default_factory=list)
    """For HER2, in order: IHC scores `0` to `3`, ISH results `+` and `-`, and `or`."""
    tested: bool = False
    either: bool = False
    examples: bool = False
    therapy: bool = False

    @property
    def has_result(self) -> bool:
        """A word such as `shows` alone gives way to a plainer one."""
        return self.state not in ("", "found")

    def take(self, cue: str) -> None:
        role, value = cue.split()
        if self.examples and role in ("alteration", "variant"):
            return
        if role == "state" and self.scale == "ISH" and value in _ISH_RESULTS:
            self.scores.append("+" if value == "positive" else "-")
            self.state = self.state or f"by ISH {value}"
        elif role == "state":
            self.state = self.state if self.has_result else value
        elif role == "alteration" and value == "deletion" and self.awaits_sort():
            self.variants[-1] = ("del", self.variants[-1][1])
        elif role == "alteration":
            self.alterations.append(value)
            self.scores += ["+"] * (value == "amplification")
        elif role == "variant" and self.awaits_sort():
            self.variants[-1] = (value, self.variants[-1][1])
        elif role == "variant" and value in ("ins", "skip"):
            self.alterations.append("mutation")
        elif role == "variant":
            self.variants.append((value, 0))
        elif role == "origin":
            self.origins.append(value)
        elif role == "scale":
            self.scale = value
        self.tested |= role == "test"
        self.examples |= role in ("example", "except")
        self.therapy |= role == "therapy" and not (self.state or self.alterations or self.variants)

    def awaits_sort(self) -> bool:
        return bool(self.variants) and not self.variants[-1][0]


def read_variant(tokens: Tokens, at: int) -> tuple[tuple[str, int], int] | None:
    """`V600E`, `p.Val600Glu`, `E746_A750del`, `exon 19`, `ex20ins`: the variant and its exon."""
    words = tokens.words
    word, after = words[at], word_at(words, at + 1)
    if word in ("exon", "exons", "ex"):
        at += 1 + (after in DASHES)
        if not word_at(words, at).isdecimal() or len(words[at]) > 3:
            return None
        return ("", int(words[at])), at + 1
    if word in ("codon", "codons") and after.isdecimal():
        return (f"codon {after}", 0), at + 2
    if word.isdecimal() and after in ("del", "ins") and len(word) == 2:
        return (after, int(word)), at + 2
    if word.isalpha() or not word[0].isalpha():
        return None
    if exon := _EXON.fullmatch(word):
        return (exon[2] or exon[4] or "", int(exon[1] or exon[3] or exon[5])), at + 1
    found = _VARIANT.match(tokens.text, tokens.starts[at])
    if found is None or (not found[3] and len(found[2]) < 2):
        return None
    letters = meanings("amino acid")
    change = found[3] or ("del" if word[0] == "δ" else "")
    old, new = (letters.get(part.lower(), part) for part in (found[1], change))
    return (f"{old}{found[2]}{new}", 0), bisect_left(tokens.starts, found.end())


def read_after(tokens: Tokens, details: Details, gene: Gene, limit: int) -> None:
    """Read on from the name for as long as the words belong to it."""
    words, at = tokens.words, details.last
    _sign(tokens, details, at)
    at, depth = details.last, 0
    stop = min(limit, at + _MOST_WORDS)
    while at < stop:
        word = words[at]
        if (last := _read_value(tokens, at, details, gene)) > at:
            details.last = at = last
        elif cue := phrases("marker cue").at(words, at):
            role = cue[0].split()[0]
            if role == "state" and _belongs_to_next(words, at, cue[1], details, limit):
                break
            leads_away = role == "filler" and word in ("with", "in", "on", "for")
            if leads_away and details.state and gene.cutoff is None:
                break
            if role != "test" or not depth:
                details.take(cue[0])
            if role == "therapy":
                break
            depth += (word in "([" and cue[1] == at + 1) - (word in ")]")
            if depth < 0 and (details.state or details.alterations):
                break
            at = cue[1]
            closes = word in ")]" and details.last == at - 1
            if closes or role not in ("filler", "example", "except"):
                details.last = at
                if role == "scale" and _sign(tokens, details, at):
                    at = details.last
        elif word in (";", ".") and gene.symbol == "HER2" and _opens_ish(words, at + 1):
            at += 1
        elif word in _LINKS and _continues(tokens, at, details, gene):
            details.either |= word in ("or", "/")
            details.scores += ["or"] * (word == "or")
            at += 1
        elif word in DASHES or word == "|" or (depth > 0 and word[0].isalpha()):
            at += 1
        else:
            break


def _opens_ish(words: list[str], at: int) -> bool:
    return (phrases("marker cue").at(words, at) or ("",))[0] == "scale ISH"


def _sign(tokens: Tokens, details: Details, at: int) -> bool:
    """The `+` of `ER+` or the `-` of `ER-/PR-`, but not the hyphen of `ER-positive`."""
    words = tokens.words
    sign, after = word_at(words, at), word_at(words, at + 1)
    if sign == "+":
        if not touches(tokens, at) and after[:1].isalnum() and tokens.written[at + 1].isupper():
            return False
    else:
        is_hyphen = after[:1].isalnum() and (touches(tokens, at + 1) or not touches(tokens, at))
        if sign not in DASHES or (is_hyphen and after != "ve"):
            return False
    details.take("state positive" if sign == "+" else "state negative")
    details.last = at + 1 + (after == "ve")
    return True


def _belongs_to_next(words: list[str], at: int, after: int, details: Details, limit: int) -> bool:
    """In `ER positive, negative for HER2`, the second result is not ER's."""
    if not details.has_result or details.scale == "ISH":
        return words[at - 1] in ("and", ",") and (after == limit or word_at(words, after) == "for")
    return True


def _continues(tokens: Tokens, at: int, details: Details, gene: Gene) -> bool:
    """Whether what follows a comma or conjunction is still about this marker."""
    words = tokens.words
    at += 1
    stop = min(at + _MOST_WORDS, len(words))
    while at < stop and (words[at] in _LINKS or words[at] in ("a", "an")):
        at += 1
    if at >= stop:
        return False
    takes_variants = gene.kind == "gene" or details.alterations[:1] == ["mutation"]
    if takes_variants and (variant := read_variant(tokens, at)):
        # In `L858R, T790M negative`, the second variant has a result of its own.
        result = phrases("marker cue").at(words, variant[1] + (word_at(words, variant[1]) == "-"))
        return not (words[at - 1] == "," and result and result[0].startswith("state"))
    if details.variants and _shortened_variant(tokens, at, details.variants[-1]):
        return True
    if gene.symbol == "HER2" and details.scores and words[at] in ("0", "1", "2", "3"):
        return True
    cue = phrases("marker cue").at(words, at)
    if cue is None:
        return False
    role = cue[0].split()[0]
    if role == "state":
        return (
            cue[0] == "state uncertain"
            or (details.scale == "ISH" and cue[0] == "state unamplified")
            or (not details.state and words[at - 1] == "," and not word_at(words, cue[1]).isalpha())
        )
    if role == "scale":
        return gene.symbol in ("HER2", "PD-L1")
    leads_on = word_at(words, cue[1]) in ("of", "in") or word_at(tokens.written, cue[1]).isupper()
    return role in ("alteration", "variant", "example") and not leads_on and not details.state


def _read_value(tokens: Tokens, at: int, details: Details, gene: Gene) -> int:
    """Take in a score, a level or a variant, and give the token after it."""
    word, after = tokens.words[at], word_at(tokens.words, at + 1)
    is_score = word == "0" or after in ("+", "-") or details.scale == "IHC"
    if gene.symbol == "HER2" and word in ("0", "1", "2", "3") and is_score:
        details.scores.append(word)
        details.scale = "IHC"
        return at + 1 + (after == "+")
    if (
        details.scale == "ISH"
        and "ratio" in tokens.words[max(at - 2, 0) : at]
        and (ratio := read_quantity(tokens, at))
    ):
        amplified = ratio.amount.within(_AMPLIFIED_RATIO)
        details.scores += [] if amplified is None else ["+" if amplified else "-"]
        return ratio.last
    if gene.cutoff is not None:
        return _read_level(tokens, at, details, gene)
    return _read_change(tokens, at, details) if gene.kind == "gene" or gene.symbol == "HER2" else at


def _read_level(tokens: Tokens, at: int, details: Details, gene: Gene) -> int:
    quantity = read_quantity(tokens, at)
    if quantity is None:
        return at
    amount, scale = quantity.amount, details.scale
    needs_no_unit = scale in ("CPS", "TPS") or gene.symbol == "TMB" or amount.value == 0
    if amount.unit not in ("%", "mut/Mb", "/Mb") and (amount.unit or not needs_no_unit):
        return at
    if scale not in ("CPS", "IC"):
        scale = "TPS" if gene.symbol == "PD-L1" else ""
    details.levels.append((scale, amount))
    return quantity.last


def _shortened_variant(tokens: Tokens, at: int, before: tuple[str, int]) -> tuple[str, int] | None:
    """The `K` of `V600E/K`, or the `21` of `exon 19 or 21`."""
    words, (variant, exon) = tokens.words, before
    word = words[at]
    if words[at - 1] not in _LINKS or len(word) > 3:
        return None
    if variant.startswith("codon") and word.isdecimal():
        return f"codon {word}", 0
    if len(word) == 1 and tokens.written[at].isupper() and variant[-2:-1].isdecimal():
        return (variant[:-1] + word.upper(), exon) if words[at - 1] != "," else None
    is_exon = exon and word.isdecimal() and word_at(words, at + 1) not in ("del", "ins")
    return ("", int(word)) if is_exon else None


def _read_change(tokens: Tokens, at: int, details: Details) -> int:
    words = tokens.words
    if words[at] == "c" and (change := _DNA_CHANGE.match(tokens.text, tokens.starts[at])):
        details.alterations.append("mutation")
        return bisect_left(tokens.starts, change.end())
    if details.variants and (shortened := _shortened_variant(tokens, at, details.variants[-1])):
        details.variants.append(shortened)
        return at + 1
    found = read_variant(tokens, at)
    if found is None:
        return at
    (variant, exon), last = found
    if details.examples:
        return last
    if details.awaits_sort() and not exon and words[at - 1] not in _LINKS:
        exon = details.variants.pop()[1]  # `exon 21 L858R`
    details.variants.append((variant, exon))
    return last


def read_before(tokens: Tokens, details: Details, free_from: int) -> None:
    """`germline`, `wild-type`, `negative for`, `activating mutation in the`."""
    words, at = tokens.words, details.first
    named, stop = at, max(free_from, at - _MOST_WORDS_BEFORE)
    has_alteration = bool(details.alterations or details.variants)
    while at > stop:
        word, cue = words[at - 1], phrases("marker cue", True).at(words, at)
        if cue is None and word in ("or", "/") and details.first == at < named:
            at -= 1
            continue
        if word == ":" and "germline" in words[max(at - 4, 0) : at]:
            details.origins.append("germline")
        if cue is None or cue[1] < free_from or word in _STOPS_BEFORE:
            return
        role = cue[0].split()[0]
        details.therapy |= role == "therapy" and word in ("targeting", "of")
        is_other_test = role == "test" and words[at] not in ("for", "of")
        if is_other_test or role in ("therapy", "example", "except"):
            return
        if role == "alteration" and has_alteration and word not in ("pathogenic", "deleterious"):
            return
        has_result = details.has_result or cue[0] == "state found"
        if role not in ("filler", "scale") and not (role == "state" and has_result):
            details.take(cue[0])
            details.first = cue[1]
        at = cue[1]
