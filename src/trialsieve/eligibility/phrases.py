"""A phrase is what stands between two joining words: a head or two, and what qualifies them."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.measures import measure
from trialsieve.clinical.times import Window
from trialsieve.eligibility.kinship import anchor
from trialsieve.eligibility.pieces import Piece
from trialsieve.eligibility.tree import (
    AllOf,
    AnyOf,
    Formality,
    HadLines,
    HasAllergy,
    HasCondition,
    HasStage,
    HasStatus,
    HasTreatment,
    Healthy,
    Measured,
    Not,
    Rule,
    States,
    Tense,
    Unread,
    Unsure,
    all_of,
    any_of,
    negate,
    unsure,
)

CONCEPTS = frozenset({"condition", "treatment"})
READY = frozenset(
    {
        "reading",
        "marker",
        "stage",
        "age",
        "age_group",
        "sex",
        "status",
        "organ",
        "measurable",
        "label",
    }
)
HEADS = CONCEPTS | READY | {"healthy"}
_SEVERITIES = frozenset({"mild", "moderate", "severe"})
_TREATMENT_STATES = frozenset(
    [
        "failed",
        "not_tolerated",
        "responded",
        "systemic",
        "topical",
        "inhaled",
        "adjuvant",
        "neoadjuvant",
        "maintenance",
        "oral intravenous advanced_setting",
    ]
)


class Phrase(Struct, gc=False):
    joiner: str = ""
    """What links it to the phrase before: `,`, `and`, `or`, `with`, `for` or `due`."""
    negated: bool = False
    concepts: list[Piece] = []
    ready: list[Piece] = []
    """Heads that came with their rules."""
    generics: list[Piece] = []
    words: list[str] = []
    asks_value: bool = False
    tenses: frozenset[str] = frozenset()
    flags: frozenset[str] = frozenset()
    states: States = ()
    window: Window | None = None
    window_leads: bool = False
    dose: Amount | None = None
    count: Amount | None = None
    asides: list[Piece] = []

    @property
    def has_head(self) -> bool:
        return bool(self.concepts or self.ready)

    @property
    def has_content(self) -> bool:
        return bool(self.concepts or self.ready or self.generics or self.words)

    @property
    def kind(self) -> str:
        """Phrases of one kind make a list."""
        if self.concepts:
            return self.concepts[-1].role
        if self.ready:
            roles = [piece.role for piece in self.ready]
            return next(
                (role for role in roles[::-1] if role not in ("sex", "age_group")), roles[-1]
            )
        return "treatment" if self.generics and self.generics[-1].value != "disease" else "word"

    def add(self, piece: Piece) -> None:
        role = piece.role
        if role == "word":
            self.words.append(piece.text)
        elif role == "treatment" and self.generics and self.generics[-1].text == "disease":
            self.words.append(piece.text)  # "Disease at cystoscopy" is no cystoscopy.
        elif role in CONCEPTS:
            self.concepts.append(piece)
        elif role == "tense":
            self.tenses |= {piece.value}
        elif role in HEADS:
            self.ready.append(piece)
        elif role == "state":
            self.states += piece.states
        elif role == "generic":
            self.generics.append(piece)
        elif role == "flag" or role == "naive":
            self.words += [piece.text] if piece.value == "relative" else []
            self.flags |= {piece.value if role == "flag" else role}
        elif role == "window" and self.window is None:
            self.window, self.window_leads = piece.window, not self.has_content
        elif role == "dose" and self.dose is None:
            self.dose = piece.amount
        elif role == "count" and self.count is None:
            self.count = piece.amount
        elif role in ("quantity", "count", "window", "dose"):
            self.words.append(piece.text)
            self.asks_value = self.asks_value or role == "quantity"
        elif role == "aside":
            self.asides.append(piece)

    def absorb(self, other: "Phrase") -> None:
        """Take on the qualifiers of a phrase that has no head."""
        self.tenses |= other.tenses
        self.flags |= other.flags
        self.states += other.states
        self.window = self.window or other.window
        self.dose = self.dose or other.dose
        self.asides += other.asides


def phrase_rule(phrase: Phrase, wanted: bool, referents: list[Piece]) -> Rule | None:
    """`referents` are what a phrase without a head speaks of: "unless treated and stable"."""
    flags = phrase.flags
    if "hedge" in flags and phrase.has_content:
        if phrase.kind == "status":
            return Formality("willingness")
        return Unread(("risk", *(p.text for p in phrase.concepts + phrase.ready), *phrase.words))
    if "allergy" in flags or "contraindication" in flags:
        return (
            unsure(_allergy(phrase))
            if wanted and not (referents or phrase.concepts or phrase.words)
            else _allergy(phrase)
        )
    if "naive" in flags:
        phrase.tenses |= {"ever"}
        if phrase.window and phrase.window.amount.high is None:
            phrase.window = within(phrase.window)
        wanted = not wanted
    if not phrase.has_head and not phrase.words and referents and _lacks_head(phrase):
        rule = any_of(_concept_rule(phrase, referent, wanted) for referent in referents)
    else:
        rule = all_of(_head_rules(phrase, wanted))
    if rule and ("judged" in flags or (not wanted and "suspected" in flags and phrase.words)):
        rule = rule if isinstance(rule, Formality | Unread) else Unsure(rule)
    return negate(rule) if "naive" in flags else rule


def _lacks_head(phrase: Phrase) -> bool:
    is_controlled = ("controlled",) in phrase.states or ("treated",) in phrase.states
    if any(piece.value != "disease" for piece in phrase.generics) and not is_controlled:
        return False
    return bool(phrase.states or phrase.window or phrase.dose)


def _allergy(phrase: Phrase) -> Rule | None:
    drugs = [piece.value for piece in phrase.concepts if piece.role == "treatment"]
    unread = tuple(phrase.words)
    if "contraindication" in phrase.flags:
        return any_of([Formality("judgement"), *(HasAllergy(drug) for drug in drugs)])
    rule = any_of(HasAllergy(drug) for drug in drugs)
    if rule is None:
        names = (*(piece.text for piece in phrase.concepts), *unread)
        return HasAllergy("", () if phrase.generics else names)
    return Unsure(rule) if phrase.states or len(unread) > 2 else rule


def _head_rules(phrase: Phrase, wanted: bool) -> Iterator[Rule | None]:
    counted = next((piece.rule for piece in phrase.generics if piece.rule), None)
    if isinstance(counted, HadLines):
        yield from _lines(phrase, counted)
        return
    disease = next((p.value for p in phrase.concepts if p.role == "condition"), "")
    for piece in phrase.ready:
        rule = _ready_rule(phrase, piece.rule or Healthy(), disease)
        yield Unsure(rule) if _is_doubtful(phrase, piece) else rule
    is_measured = any(piece.role == "reading" for piece in phrase.ready) and not phrase.words
    for piece in phrase.concepts:
        # Of "proteinuria over 3 g a day", the limit says it all.
        if not (
            is_measured
            and piece.role == "condition"
            and any(piece.text in p.text for p in phrase.ready)
        ):
            yield _concept_rule(phrase, piece, wanted)
    if phrase.concepts or any(piece.role == "stage" for piece in phrase.ready):
        return
    if phrase.ready:
        # A limit stands by itself, whatever is said about how it is measured.
        has_limit = phrase.kind in ("reading", "age", "organ", "measurable")
        if len(phrase.words) > (1 if has_limit else 0) or "relative" in phrase.flags:
            yield Unread(tuple(phrase.words), pressing=has_limit or phrase.kind == "marker")
    else:
        yield _generic_rule(phrase, wanted)


def _is_doubtful(phrase: Phrase, head: Piece) -> bool:
    """Words around a limit or a kind of person may mean that it is not the patient's own."""
    if head.role == "age":
        return "relative" in phrase.flags
    if head.role in ("sex", "age_group"):
        return len(phrase.words) > 1 and not phrase.concepts
    if not isinstance(head.rule, Measured):
        return False
    known = measure(head.rule.measure)
    is_point = head.rule.amount.value is not None and head.rule.amount.unit != "normal"
    is_stray = is_point and (phrase.asks_value or not (known and known.kind == "score"))
    is_steady = head.value == "weight" and bool(
        phrase.states or phrase.window or "stable" in head.text
    )
    return is_stray or is_steady or "relative" in phrase.flags or len(phrase.words) > 3


def _lines(phrase: Phrase, lines: HadLines) -> Iterator[Rule | None]:
    count = lines.count
    named = [piece for piece in phrase.concepts if piece.role == "treatment"]
    if count.high is None and count.low is not None and count.low + count.low_open <= 1:
        treatments = named or [Piece("treatment")]
        phrase.tenses |= {"ever"}
        yield all_of(_concept_rule(phrase, piece, True) for piece in treatments)
        return
    broad = all(any(w in piece.text for w in ("chemo", "systemic", "cancer")) for piece in named)
    narrowing = () if broad else tuple(piece.text for piece in named)
    yield replace(lines, unread=(*narrowing, *phrase.words))
    yield from (HasCondition(p.value) for p in phrase.concepts if p.role == "condition")


def _generic_rule(phrase: Phrase, wanted: bool) -> Rule | None:
    kinds = {piece.value for piece in phrase.generics}
    if phrase.words:
        return Unread(tuple(phrase.words), phrase.asks_value)
    if "study_drug" in kinds:
        return Formality("procedure")
    if kinds & {"treatment", "lines"} or (not kinds and _about_treatment(phrase.states)):
        return _concept_rule(phrase, Piece("treatment"), wanted)
    if "medication" in kinds:
        return Unread(("medication",))
    if phrase.window and "onset" in phrase.flags:
        return _concept_rule(phrase, Piece("condition"), wanted)
    if phrase.states and ("other" not in phrase.flags and (wanted or not kinds)):
        return _concept_rule(phrase, Piece("condition"), wanted)
    if kinds and not wanted:
        return Formality("judgement")
    return None


def _about_treatment(states: States) -> bool:
    return any(state in _TREATMENT_STATES for group in states for state in group)


def _ready_rule(phrase: Phrase, rule: Rule, disease: str) -> Rule:
    match rule:
        case HasStage() if disease:
            return replace(rule, disease=disease)
        case HasStage() if not phrase.concepts:
            states = tuple(group for group in phrase.states if not _about_treatment((group,)))
            return replace(rule, states=states, unread=tuple(phrase.words))
        case Measured() if phrase.window and phrase.window.kind == "ago":
            return replace(rule, window=phrase.window) if phrase.window.amount.low is None else rule
        case HasStatus() if "washout" in phrase.flags and rule.topic == "breastfeeding":
            return Formality("willingness")
        case HasStatus():
            grades = tuple(group for group in phrase.states if _SEVERITIES.issuperset(group))
            return HasStatus(rule.topic, rule.tense or _tense(phrase.tenses), phrase.window, grades)
        case AllOf() | AnyOf():
            return type(rule)(tuple(_ready_rule(phrase, part, disease) for part in rule.parts))
    return rule


def _concept_rule(phrase: Phrase, head: Piece, wanted: bool) -> Rule | None:
    tense, window, unread = _tense(phrase.tenses), phrase.window, tuple(phrase.words)
    if head.role == "stage" and head.rule:
        return _ready_rule(phrase, head.rule, "")
    if wanted and (most := phrase.count) and most.high is not None and not most.low:
        # "At most one" is met by none, so it only bars more.
        more = Amount(most.high, None, low_open=not most.high_open)
        return negate(_concept_rule(replace(phrase, count=more), head, False))
    if head.role == "condition":
        needless = (("systemic",), ("recent",) if window else ())
        states = tuple(group for group in phrase.states if group not in needless)
        if window and not window.anchored and (phrase.window_leads or not head.value):
            window = replace(window, anchored=True)  # "Within 72 hours of the rash".
        if "suspected" in phrase.flags:
            states += (("suspected",),)
        if window and "onset" in phrase.flags:
            states += (("onset",),)
        other, in_family = "other" in phrase.flags, "family" in phrase.flags
        return HasCondition(
            head.value, tense, states, window, unread, other, in_family, phrase.count
        )
    if "other" in phrase.flags and not head.value:
        tense = tense or "now"
    tense = tense or ("ever" if ("treated",) in phrase.states else "")
    states = tuple(
        group
        for group in phrase.states
        if group != ("treated",) and not (window and group == ("recent",))
    )
    rule = HasTreatment(head.value, tense, states, window, unread, phrase.dose, phrase.count)
    if window and wanted and _is_washout(phrase, window):
        return Not(replace(rule, tense="", window=within(window)))
    is_bare = not (tense or window or phrase.states or phrase.tenses)
    is_commonplace = head.value in anchor("commonplace") and not (
        window or states or tense == "planned"
    )
    if not wanted and (is_commonplace or (is_bare and not head.value)):
        return Unsure(rule)
    if "washout" in phrase.flags and not window:
        return replace(rule, tense="ever")
    planned = replace(rule, tense="planned", window=None)
    if "undergoing" in phrase.tenses and tense in ("", "now"):
        return AnyOf((planned, replace(rule, tense="now")))
    if "planned" in phrase.tenses and tense != "planned":
        return AnyOf((rule, planned))
    return rule


def _is_washout(phrase: Phrase, window: Window) -> bool:
    if window.amount.high is not None or "planned" in phrase.tenses:
        return False
    return window.kind == "ago" or (window.kind == "lasting" and "washout" in phrase.flags)


def within(window: Window) -> Window:
    """From "at least 4 weeks ago" to the time since: "less than 4 weeks ago"."""
    amount = window.amount
    since = Amount(None, amount.low, amount.unit, high_open=not amount.low_open)
    return replace(window, kind="ago", amount=since)


def _tense(cues: frozenset[str]) -> Tense:
    if not cues:
        return ""
    if "planned" in cues and "either" not in cues:
        return "planned"
    if "ever" in cues or ("had" in cues and ("now" not in cues or "either" in cues)):
        return "ever"
    return "now" if "now" in cues or "on" in cues else ""
