"""Neighbouring pieces folded into one, before any sentence is parsed: ages, limits and lists."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from trialsieve.clinical.amounts import TIME_UNITS, Amount
from trialsieve.eligibility.kinship import anchor, is_kind_of
from trialsieve.eligibility.lexicon import labels
from trialsieve.eligibility.phrases import CONCEPTS, within
from trialsieve.eligibility.pieces import Piece
from trialsieve.eligibility.tree import (
    Adequate,
    AgeIs,
    HadLines,
    HasCondition,
    HasLabel,
    HasStatus,
    HasTreatment,
    If,
    Measurable,
    Measured,
    Not,
    Rule,
    SexIs,
    all_of,
    any_of,
)

_LISTED = frozenset({"stage", "marker", "state", "sex", "age_group", "tense", "organ", "label"})
_ABOUT_PEOPLE = frozenset({"person", "sex", "age_group", "healthy"})
_FLOORS = ("least", "more", "over", ">", "≥", "greater", "longer", "minimum", "since", "beyond")
_LONGEST_PROVISO = 14


def fold(pieces: list[Piece], wanted: bool) -> list[Piece]:
    roles = {piece.role for piece in pieces}
    if "flag" in roles:
        pieces = _grouped(list(_without_irrelevancies(pieces)))
    if "label" in roles:
        _label(pieces)
    if "dose" in roles:
        pieces = _steroid_doses(pieces)
    if "non" in roles:
        pieces = _prefixed(pieces)
    if "reading" in roles:
        _repeat_measures(pieces)
        pieces = _with_provisos(_shared_words(pieces, "reading", wanted), wanted)
    if "marker" in roles:
        pieces = _shared_words(pieces, "marker", False)
    if "quantity" in roles or "age" in roles:
        pieces = _counts(_ages(_lines(pieces)))
    if "window" in roles and not wanted:
        for piece in pieces:  # Barred "surgery two weeks before entry" means within two weeks.
            if piece.window and piece.window.kind == "ago" and _is_bare(piece):
                piece.window = within(piece.window)
    if "join" in roles:
        pieces = _lists(pieces, wanted)
    return _settled(pieces)


def _without_irrelevancies(pieces: list[Piece]) -> Iterator[Piece]:
    """Drop "with or without X" and "regardless of X"."""
    skipping = False
    for piece in pieces:
        if piece.role == "flag" and piece.value == "regardless":
            skipping = True
        elif not skipping or piece.role in ("stop", "close", "allowed", "barred", "must", "window"):
            skipping = False
            yield piece


def _grouped(pieces: list[Piece]) -> list[Piece]:
    """The "and" of "both A and B", and of "A and either B or C", can be read in only one way."""
    grouped: list[Piece] = []
    after_both = False
    for piece in pieces:
        if piece.role == "flag" and piece.value in ("both", "either"):
            after_both = piece.value == "both"
            if not after_both and grouped and grouped[-1].value == "and":
                grouped[-1] = Piece("link", "both")
        elif after_both and piece.value == "and" and grouped and grouped[-1].role in CONCEPTS:
            grouped.append(Piece("link", "both"))
            after_both = False
        else:
            grouped.append(piece)
    return grouped


def _label(pieces: list[Piece]) -> None:
    """In "low- or intermediate-risk", the last word is shared."""
    shared = ""
    for at in reversed(range(len(pieces))):
        piece = pieces[at]
        if piece.role == "word" and f"{piece.text} {shared}" in labels():
            piece = pieces[at] = Piece("label", f"{piece.text} {shared}", piece.text)
        if piece.role == "label":
            piece.rule, shared = HasLabel(piece.value), piece.value.split()[-1]
        elif piece.role != "join":
            shared = ""


def _steroid_doses(pieces: list[Piece]) -> list[Piece]:
    """In "steroids (> 10 mg of prednisone)", prednisone is the unit, not the drug."""
    steroids = [p for p in pieces if p.role == "treatment" and is_kind_of(p.value, "steroid")]
    units = [piece for piece in steroids if piece.value in anchor("steroid_unit")]
    if not units or (len(steroids) == 1 and not any(p.value == "equivalent" for p in pieces)):
        return pieces
    if steroids[0] is units[0]:
        units.pop(0).value = min(anchor("steroid"))
    return [piece for piece in pieces if not any(piece is unit for unit in units)]


def _prefixed(pieces: list[Piece]) -> list[Piece]:
    """ "Non-diabetic" denies something; "non-cranial injury" is a kind of injury."""
    folded: list[Piece] = []
    for at, piece in enumerate(pieces):
        if not folded or folded[-1].role != "non":
            folded.append(piece)
        elif piece.role != "word" and all(
            p.role not in (*CONCEPTS, "word") for p in pieces[at + 1 : at + 2]
        ):
            folded[-1:] = [Piece("not"), piece]
        else:
            folded[-1] = Piece("word", text=f"non-{piece.text}")
    return folded


def _repeat_measures(pieces: list[Piece]) -> None:
    """In "BMI ≥ 30, or ≥ 27 with diabetes", the second bound is BMI's too."""
    last: Measured | None = None
    for at, piece in enumerate(pieces):
        amount = piece.amount if piece.role == "quantity" else None
        if piece.role == "reading" and isinstance(piece.rule, Measured):
            last = piece.rule
        elif last and amount and amount.is_one_sided and amount.unit in ("", last.amount.unit):
            if pieces[at - 1].value == "or":
                rule = Measured(last.measure, amount.in_unit(last.amount.unit))
                pieces[at] = Piece("reading", last.measure, piece.text, rule)
        elif piece.role not in ("join", "open"):
            last = None


def _counts(pieces: list[Piece]) -> list[Piece]:
    """ "At least 2 exacerbations". "At least one" says no more than the noun does."""
    counted = []
    for at, piece in enumerate(pieces):
        amount = piece.amount if piece.role == "quantity" else None
        if amount and not amount.unit:
            if amount.high is None and (amount.low or 0) + amount.low_open == 1:
                continue
            ahead = (
                p.role for p in pieces[at + 1 : at + 5] if p.role not in ("tense", "state", "word")
            )
            if next(ahead, "") in CONCEPTS and amount.value is None:
                piece = Piece("count", text=piece.text, amount=amount)
        counted.append(piece)
    return counted


def _shared_words(pieces: list[Piece], role: str, wanted: bool) -> list[Piece]:
    """One piece for "AST and ALT ≤ 2.5 × ULN", and one for a limit given for each sex."""
    folded: list[Piece] = []
    for piece in pieces:
        at = len(folded) - 1
        while (
            at >= 0 and folded[at].role in ("join", "open", "sex", "link") and at > len(folded) - 5
        ):
            at -= 1
        before = folded[at] if at >= 0 and folded[at].role == role == piece.role else None
        if piece.sex and piece.rule:
            piece.rule = _for_sex(piece.sex, piece.rule, before, wanted)
            if before and before.sex and before.sex != piece.sex:
                opened = [p for p in folded[at:] if p.role == "open"]
                folded[at:] = [piece, *opened]
                continue
        if before and piece.joined:
            both = piece.joined == "and" or (piece.joined == "slash" and wanted)
            # "AST or ALT ≤ 2.5 × ULN" is meant of each.
            both = both or (wanted and piece.text == before.text)
            before.rule = (all_of if both else any_of)([before.rule, piece.rule])
            del folded[at + 1 :]
        else:
            folded.append(piece)
    return folded


def _for_sex(sex: str, limit: Rule, before: Piece | None, wanted: bool) -> Rule | None:
    if before and before.sex and before.sex != sex and before.rule:
        earlier = before.rule
        other = (
            earlier.then if isinstance(earlier, If) else getattr(earlier, "parts", [earlier])[-1]
        )
        return If(SexIs(sex), limit, other)
    return If(SexIs(sex), limit) if wanted else all_of([SexIs(sex), limit])


def _with_provisos(pieces: list[Piece], wanted: bool) -> list[Piece]:
    """ "ALT ≤ 3 × ULN (≤ 5 × ULN with liver metastases)" is one limit that depends on something."""
    readings = [at for at, piece in enumerate(pieces) if piece.role == "reading"]
    for base, variant in reversed(list(zip(readings, readings[1:], strict=False))):
        usual, special = pieces[base], pieces[variant]
        if variant - base > _LONGEST_PROVISO or not _same_test(usual, special):
            continue
        end = variant + 1
        while end < len(pieces) and pieces[end].role not in ("stop", "close", "reading"):
            end += 1
        condition = any_of(_provisos(pieces[base + 1 : end]))
        if condition and usual.rule and special.rule:
            usual.rule = If(condition, special.rule, usual.rule)
        elif pieces[variant - 1].role != "open" or end > variant + 1:
            continue
        depth = sum((p.role == "open") - (p.role == "close") for p in pieces[base + 1 : end])
        closed = depth > 0 and end < len(pieces) and pieces[end].role == "close"
        del pieces[base + 1 : end + closed]
    return pieces


def _same_test(first: Piece, second: Piece) -> bool:
    return first.value == second.value or {first.value, second.value} == {"alt", "ast"}


def _provisos(pieces: list[Piece]) -> Iterator[Rule | None]:
    denied = False
    for piece in pieces:
        if piece.role in ("not", "reading"):
            denied = piece.role == "not"
        elif piece.role == "condition" and not denied:
            yield HasCondition(piece.value)
        elif piece.role == "treatment" and not denied:
            yield HasTreatment(piece.value)
        elif piece.role == "stage" and not denied:
            yield piece.rule


def _lines(pieces: list[Piece]) -> list[Piece]:
    """ "More than 2 prior lines of systemic therapy"."""
    for at, piece in enumerate(pieces):
        if piece.role != "quantity" or not piece.amount or piece.amount.unit:
            continue
        for ahead in range(at + 1, min(at + 6, len(pieces))):
            noun = pieces[ahead]
            if noun.role == "generic" and noun.value in ("lines", "treatment"):
                pieces[at] = Piece("generic", "counted", piece.text, HadLines(piece.amount))
                break
            if noun.role not in ("tense", "state", "treatment", "word"):
                break
    return pieces


def _ages(pieces: list[Piece]) -> list[Piece]:
    folded: list[Piece] = []
    of_age = False
    for at, piece in enumerate(pieces):
        amount = piece.amount if piece.role == "quantity" else None
        if piece.role == "age":
            of_age = True
        elif amount and _is_age(pieces, at, amount, of_age):
            of_age = True
            start = folded[-2].amount if len(folded) > 1 and folded[-1].value == "and" else None
            if start and start.value is not None and amount.value is not None:
                amount = replace(amount, low=start.value)  # "Between the ages of 18 and 75".
                del folded[-2:]
            age = _as_age(amount, pieces[at - 1] if at else None)
            folded.append(Piece("age", "", piece.text, age, amount))
        elif not (of_age and piece.role == "colon" and pieces[at - 1].role == "age"):
            of_age = of_age and piece.role in ("join", "open", "must", "tense", "person")
            folded.append(piece)
    return folded


def _is_age(pieces: list[Piece], at: int, amount: Amount, of_age: bool) -> bool:
    if amount.unit and amount.unit not in TIME_UNITS:
        return False
    if of_age or any(p.role == "age" for p in pieces[at + 1 : at + 2]):
        return True
    if any(cue in pieces[at].text for cue in ("old", "young", "age")):
        return True
    before = [
        p for p in pieces[max(0, at - 3) : at] if p.role not in ("join", "open", "must", "colon")
    ]
    about_people = bool(before) and before[-1].role in _ABOUT_PEOPLE
    alone = not before and all(
        p.role in ("stop", "join", *_ABOUT_PEOPLE) for p in pieces[at + 1 : at + 2]
    )
    if not amount.unit:
        is_majority = amount.high is None and amount.low == 18 and pieces[at - 1].role == "join"
        alone = alone or is_majority
        ends_there = all(
            p.role in ("stop", "link", "close", "join") for p in pieces[at + 1 : at + 2]
        )
        return (
            amount.value is None
            and ends_there
            and (about_people or alone)
            and min(amount.numbers) > 9
        )
    return (about_people or (alone and amount.unit == "year")) and amount.value is None


def _as_age(amount: Amount, before: Piece | None) -> AgeIs:
    amount = amount if amount.unit else amount.in_unit("year")
    if amount.value is None:
        return AgeIs(amount)
    if before and before.role == "age" and before.value:
        return AgeIs(Amount.bound(before.value, amount.value, amount.unit))
    # A lone age is most often a bound whose sign was lost on its way into the registry.
    is_lowest = amount.unit == "year" and amount.value in (16, 18, 19, 20, 21)
    return (
        AgeIs(replace(amount, high=None))
        if is_lowest
        else AgeIs(amount, Amount(0, None, amount.unit))
    )


def _lists(pieces: list[Piece], wanted: bool) -> list[Piece]:
    """One piece for "locally advanced, recurrent or metastatic" and for "men and women"."""
    folded: list[Piece] = []
    at = 0
    while at < len(pieces):
        run, joins, end = _run(pieces, at) if pieces[at].role in _LISTED else ([], [], at + 1)
        either = "or" in joins or "/" in joins
        folded += _merged(run, either, wanted) if len(run) > 1 else [pieces[at]]
        at = end
    return folded


def _run(pieces: list[Piece], at: int) -> tuple[list[Piece], list[str], int]:
    run, joins, end = [pieces[at]], [], at + 1
    pending: list[str] = []
    for ahead in range(at + 1, len(pieces)):
        piece = pieces[ahead]
        if piece.role == "join":
            pending.append(piece.value)
        elif piece.role == run[0].role and pending and not ("and" in pending and "or" in joins):
            run.append(piece)
            joins, pending, end = joins + pending, [], ahead + 1
        elif not (piece.role == "person" or (piece.role, piece.value) == ("generic", "disease")):
            break
    return run, joins, end


def _merged(run: list[Piece], either: bool, wanted: bool) -> list[Piece]:
    first, text = run[0], " ".join(piece.text for piece in run)
    values = tuple(dict.fromkeys(piece.value for piece in run))
    match first.role:
        case "sex":
            return [Piece("person") if len(values) > 1 else first]
        case "age_group":
            return [Piece("age_group", text=text, rule=any_of(map(_age_group, values)))]
        case "state":
            return [Piece("state", text=text, states=(values,))] if either else run
        case "tense":
            return [*run, Piece("tense", "either")]
        case "organ":
            return [Piece("organ", "+".join(values), text)]
    join: Callable[..., Rule | None] = any_of if either else all_of
    if first.role == "label" or (first.role == "marker" and not wanted and len(run) > 2):
        join = any_of
    return [Piece(first.role, text=text, rule=join(piece.rule for piece in run))]


def _age_group(value: str) -> AgeIs:
    surely, at_most = (
        Amount(float(low), float(high), "year", high_open=True)
        for low, high in (span.split("-") for span in value.split())
    )
    return AgeIs(surely, at_most)


def _settled(pieces: list[Piece]) -> list[Piece]:
    """Give the remaining cues their rules, and demote those that found no partner to words."""
    roles = {piece.role for piece in pieces}
    settled = []
    for at, piece in enumerate(pieces):
        role = piece.role
        if role == "sex":
            piece.rule = SexIs(piece.value)
        elif (
            role == "status"
            and piece.value.endswith("smoking")
            and "not" not in piece.value
            and _has_pack_years(pieces)
        ):
            continue
        elif role == "status":
            piece.rule = _status(piece.value)
        elif role == "measurable":
            piece.rule = Measurable()
        elif role == "age_group" and roles & {"status", "formality"} and at:
            continue
        elif role == "age_group" and "age" in roles:
            piece = Piece("person")
        elif role == "age_group":
            piece.rule = piece.rule or _age_group(piece.value)
        elif role == "state" and not piece.states:
            graded = pieces[at - 1].value == "mild" or pieces[at - 1].value == "moderate"
            if at and graded and piece.value in ("moderate", "severe") and settled:
                piece.states = ((*settled.pop().states[0], "moderate", piece.value),)
            else:
                piece.states = ((piece.value,),)
        elif role == "healthy" and not roles.isdisjoint(("condition", "treatment", "quantity")):
            continue
        elif role == "organ" and "adequate" in roles:
            piece.rule = Adequate(tuple(dict.fromkeys(piece.value.split("+"))))
        elif role == "adequate" and "organ" in roles:
            continue
        elif role in ("organ", "adequate"):
            piece = Piece("word", text=piece.text)
        settled.append(piece)
    return settled


def _status(value: str) -> Rule | None:
    *cues, topics = value.split()
    tense = "ever" if "ever" in cues else ""
    rule = any_of(HasStatus(topic, tense) for topic in topics.split("+"))  # type: ignore[arg-type]
    if "female" in cues:
        return all_of([SexIs("female"), rule])
    return Not(rule) if rule and "not" in cues else rule


def _is_bare(piece: Piece) -> bool:
    has_floor_only = piece.window is not None and piece.window.amount.high is None
    return has_floor_only and not any(cue in piece.text for cue in _FLOORS)


def _has_pack_years(pieces: list[Piece]) -> bool:
    return any(piece.role == "reading" and piece.value == "pack_years" for piece in pieces)
