"""Turns the details read beside a marker's name into results."""

from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.marker_details import Details
from trialsieve.clinical.markers import HER2_LEVELS, Gene, Marker, State

_STATES: dict[str, State] = {
    "positive": "positive",
    "found": "positive",
    "low": "low",
    "equivocal": "equivocal",
    "uncertain": "uncertain",
    "untested": "untested",
}
_ALTERATION_DENIED = {"unamplified": "amplification", "unfused": "fusion"}
_IHC = {"0": {"none"}, "1": {"low"}, "2": {"low", "high"}, "3": {"high"}}
_ISH = {"+": {"high"}, "-": {"none", "low"}}
_REPAIR_PROTEINS = frozenset({"MLH1", "MSH2", "MSH6", "PMS2"})
_HER2_SORTS = frozenset({"expression", "overexpression", "amplification"})


def state_of(word: str) -> State:
    """Every other word for a result, such as `wild` or `intact`, says that nothing was found."""
    return _STATES.get(word, "negative")


def markers_from(gene: Gene, details: Details) -> list[Marker]:
    results = _results(gene, details)
    if details.state:
        return results
    return [replace(each, scale="status") if each.state == "untested" else each for each in results]


def _results(gene: Gene, details: Details) -> list[Marker]:
    word = details.state.removeprefix("by ISH ")
    alterations = list(dict.fromkeys(details.alterations))
    if gene.kind == "finding":
        state = state_of(word or ("untested" if details.tested else "positive"))
        return [Marker(gene.symbol, state, variant=variant) for variant in gene.variants or ("",)]
    if gene.symbol == "MSI":
        return _instability(word, alterations, details)
    if gene.kind == "serology":
        has_result = details.tested if word == "found" else word not in ("", "low", "intact")
        return [Marker(gene.symbol, state_of(word))] if has_result else []
    if details.levels and gene.cutoff is not None:
        first_of_each = dict(reversed(details.levels))
        return [_from_level(gene, scale, level) for scale, level in first_of_each.items()]
    if not (word or alterations or details.variants or details.scores):
        return [Marker(gene.symbol, "untested")] if details.tested else []
    others = [each for each in alterations if each not in _HER2_SORTS]
    is_level = word != "wild" and not details.variants and (not others or others != alterations)
    if gene.symbol == "HER2" and is_level:
        her2 = _her2(word, details, alterations)
        return [her2, *(Marker("HER2", her2.state, each) for each in others)]
    if gene.cutoff is not None and gene.kind == "protein" and word == "low":
        return [Marker(gene.symbol, "negative" if gene.symbol == "TMB" else "low")]
    found = _altered(gene, word, alterations, details)
    if gene.symbol in _REPAIR_PROTEINS and found[0] == Marker(gene.symbol, alteration="deletion"):
        found.append(Marker("MSI"))
    return found


def _altered(gene: Gene, word: str, alterations: list[str], details: Details) -> list[Marker]:
    state = state_of(word or "positive")
    alterations = [each.removeprefix("over") for each in alterations]
    if not word and details.tested and not details.variants:
        state = "untested"
    if word in _ALTERATION_DENIED:
        alterations = [_ALTERATION_DENIED[word]]
    elif word == "wild" and gene.kind != "gene":
        alterations = ["mutation"]
    elif gene.kind == "protein" and gene.symbol != "HER2":
        lost = "deletion" in alterations
        state = "negative" if lost else "positive" if word == "intact" else state
        alterations = [each for each in alterations if each in ("mutation", "amplification")]
    elif "deletion" in alterations:
        alterations = [each for each in alterations if each != "expression"]
    elif gene.usual == "fusion" and alterations == ["mutation"]:
        alterations = ["any"]  # `ALK mutation` is said of fusions too.
    elif details.scale == "IHC" and not alterations and gene.usual != "fusion":
        alterations = ["expression"]
    if len(alterations) > 1 and not details.either:
        alterations = [each for each in alterations if each != "any"][-1:]
    origin = details.origins[0] if len(set(details.origins)) == 1 else ""
    found = [
        Marker(gene.symbol, state, "mutation", variant, exon or gene.exon_of(variant), origin)
        for variant, exon in details.variants
    ]
    if found:
        alterations = [each for each in alterations if each in ("amplification", "fusion")]
    elif not alterations:
        alterations = [""]
    return found + [Marker(gene.symbol, state, each, origin=origin) for each in alterations]


def _instability(word: str, alterations: list[str], details: Details) -> list[Marker]:
    """Instability and deficient repair are two tests for one thing, so both are `MSI`."""
    if word == "untested" or (details.tested and not word and not alterations):
        return [Marker("MSI", "untested")]
    if word in ("positive", "found") or (not word and "deletion" in alterations):
        return [Marker("MSI")]
    return [Marker("MSI", "negative")] if word in ("negative", "intact", "low") else []


def _from_level(gene: Gene, scale: str, level: Amount) -> Marker:
    negative = level.within(Amount(gene.cutoff)) is False
    return Marker(gene.symbol, "negative" if negative else "positive", scale=scale, level=level)


def _her2(word: str, details: Details, alterations: list[str]) -> Marker:
    """One result from a headline such as `HER2-low` and the IHC and ISH scores beside it."""
    scores = details.scores
    if word == "unamplified" or (word == "negative" and "amplification" in alterations):
        scores = [score for score in scores if score != "+"] + ["-"]
    if not word and "overexpression" in alterations and len(scores) > 1:
        word = "positive"
    is_headline = word not in ("", "unamplified") and not details.state.startswith("by ISH")
    possible = _her2_levels(scores)
    if is_headline:
        state = state_of(word)
        # Several scores define the headline; only a single one narrows it.
        if state not in HER2_LEVELS or sum(map(_IHC.__contains__, scores)) != 1 or "or" in scores:
            return Marker("HER2", state)
        possible = possible & HER2_LEVELS[state] or set(HER2_LEVELS[state])
    elif not scores and details.tested:
        return Marker("HER2", "untested")
    elif not scores:
        return Marker("HER2", "equivocal" if alterations == ["expression"] else "positive")
    if possible == {"none"}:
        return Marker("HER2", "negative", scale="IHC", level=Amount.exactly(0))
    fitting = (state for state, levels in HER2_LEVELS.items() if levels == possible)
    return Marker("HER2", state_of(next(fitting, "untested")))


def _her2_levels(scores: list[str]) -> set[str]:
    possible: set[str] = set()
    for option in "".join(scores).split("or"):
        by_ihc = set().union(*(_IHC.get(score, ()) for score in option))
        by_ish = next((_ISH[score] for score in option if score in _ISH), by_ihc)
        possible |= by_ihc & by_ish or ({"high"} if "+" in option else by_ihc or by_ish)
    return possible
