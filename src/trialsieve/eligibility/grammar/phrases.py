"""A phrase is what stands between two joining words: a head or two, and what qualifies them."""

from itertools import filterfalse

from msgspec import Struct
from msgspec.structs import replace

from trialsieve.clinical.amounts import Amount
from trialsieve.clinical.measures import measure
from trialsieve.clinical.times import Window
from trialsieve.eligibility.grammar.pieces import CONCEPTS, READY, Piece, roles_of
from trialsieve.eligibility.kinship import anchor, is_kind_of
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

_PEOPLE = ("sex", "age_group")
_QUALIFIERS = frozenset(
    {"tense", "state", "aside", "flag", "naive", "window", "dose", "count", "quantity"}
)
_SEVERITIES = frozenset({"mild", "moderate", "severe"})
_TREATMENT_STATES = frozenset(
    {
        "failed", "not_tolerated", "responded", "systemic", "topical", "inhaled", "adjuvant",
        "neoadjuvant", "maintenance", "advanced_setting",
    }
)  # fmt: skip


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
    has_head: bool = False
    kind: str = "word"
    """The role of its chief head. Phrases of one kind make a list."""

    @property
    def has_content(self) -> bool:
        return self.has_head or bool(self.words or self.generics)

    def add(self, piece: Piece) -> None:
        role = piece.role
        if role == "word":
            self.words.append(piece.text)
        elif role in CONCEPTS:
            if role == "treatment" and self.generics and self.generics[-1].text == "disease":
                self.words.append(piece.text)  # "Disease at cystoscopy" is no cystoscopy.
            else:
                self.concepts.append(piece)
                self.has_head, self.kind = True, role
        elif role in READY:
            if not self.concepts and (
                role not in _PEOPLE or not self.ready or self.kind in _PEOPLE
            ):
                self.kind = role
            self.ready.append(piece)
            self.has_head = True
        elif role == "generic":
            self.generics.append(piece)
            if not self.has_head:
                self.kind = "word" if piece.value == "disease" else "treatment"
        elif role in _QUALIFIERS:
            self._qualify(piece)

    def _qualify(self, piece: Piece) -> None:
        role = piece.role
        if role == "tense":
            self.tenses |= {piece.value}
        elif role == "state":
            self.states += piece.states
        elif role == "aside":
            self.asides.append(piece)
        elif role == "flag" or role == "naive":
            self.words += [piece.text] if piece.value == "relative" else []
            self.flags |= {piece.value if role == "flag" else role}
        elif role == "window" and self.window is None:
            self.window, self.window_leads = piece.window, not self.has_content
        elif role == "dose" and self.dose is None:
            self.dose = piece.amount
        elif role == "count" and self.count is None:
            self.count = piece.amount
        else:
            self.words.append(piece.text)
            self.asks_value = self.asks_value or role == "quantity"

    def share_heads(self, other: "Phrase") -> None:
        if other.has_head:
            self.concepts, self.ready = other.concepts, other.ready
            self.has_head, self.kind = True, other.kind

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
        is_vague = wanted and not (referents or phrase.concepts or phrase.words)
        return unsure(_allergy(phrase)) if is_vague else _allergy(phrase)
    if "naive" in flags:
        phrase.tenses |= {"ever"}
        if phrase.window and phrase.window.amount.high is None:
            phrase.window = within(phrase.window)
        wanted = not wanted
    if referents and not phrase.has_head and not phrase.words and _lacks_head(phrase):
        rule = any_of([_concept_rule(phrase, referent, wanted) for referent in referents])
    else:
        rule = _own_rule(phrase, wanted)
    if not flags:
        return rule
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
    rule = any_of([HasAllergy(drug) for drug in drugs])
    if rule is None:
        names = (*(piece.text for piece in phrase.concepts), *unread)
        return HasAllergy("", () if phrase.generics else names)
    return Unsure(rule) if phrase.states or len(unread) > 2 else rule


def _own_rule(phrase: Phrase, wanted: bool) -> Rule | None:
    for piece in phrase.generics:
        if type(piece.rule) is HadLines:
            return _lines_rule(phrase, piece.rule)
    if not phrase.has_head:
        return _generic_rule(phrase, wanted)
    rules: list[Rule | None] = [*_ready_rules(phrase)] if phrase.ready else []
    for piece in phrase.concepts:
        if not (phrase.ready and _is_said_by_limit(phrase, piece)):
            rules.append(_concept_rule(phrase, piece, wanted))
    return all_of(rules)


def _ready_rules(phrase: Phrase) -> list[Rule]:
    disease = ""
    for piece in reversed(phrase.concepts):
        disease = piece.value if piece.role == "condition" else disease
    rules, are_words_used = [], bool(phrase.concepts)
    for piece in phrase.ready:
        rule = _ready_rule(phrase, piece.rule or Healthy(), disease)
        rules.append(Unsure(rule) if _is_doubtful(phrase, piece) else rule)
        are_words_used = are_words_used or piece.role == "stage"
    # A limit stands by itself, whatever is said about how it is measured.
    has_limit = phrase.kind in ("reading", "age", "organ", "measurable")
    if not are_words_used and (len(phrase.words) > has_limit or "relative" in phrase.flags):
        rules.append(Unread(tuple(phrase.words), pressing=has_limit or phrase.kind == "marker"))
    return rules


def _is_said_by_limit(phrase: Phrase, concept: Piece) -> bool:
    """Of "proteinuria over 3 g a day", the limit says it all."""
    if phrase.words or concept.role != "condition" or "reading" not in roles_of(phrase.ready):
        return False
    return any(concept.text in piece.text for piece in phrase.ready)


def _is_doubtful(phrase: Phrase, head: Piece) -> bool:
    """Words around a limit or a kind of person may mean that it is not the patient's own."""
    if head.role == "age":
        return "relative" in phrase.flags
    if head.role in _PEOPLE:
        return len(phrase.words) > 1 and not phrase.concepts
    if type(head.rule) is not Measured:
        return False
    known = measure(head.rule.measure)
    is_point = head.rule.amount.value is not None and head.rule.amount.unit != "normal"
    is_stray = is_point and (phrase.asks_value or not (known and known.kind == "score"))
    is_steady = head.value == "weight" and bool(
        phrase.states or phrase.window or "stable" in head.text
    )
    return is_stray or is_steady or "relative" in phrase.flags or len(phrase.words) > 3


def _lines_rule(phrase: Phrase, lines: HadLines) -> Rule | None:
    count = lines.count
    named = [piece for piece in phrase.concepts if piece.role == "treatment"]
    if count.high is None and count.low is not None and count.low + count.low_open <= 1:
        phrase.tenses |= {"ever"}
        return all_of([_concept_rule(phrase, p, True) for p in named or [Piece("treatment")]])
    broad = all(any(w in piece.text for w in ("chemo", "systemic", "cancer")) for piece in named)
    narrowing = () if broad else tuple(piece.text for piece in named)
    if "for_recurrence" in phrase.flags:
        narrowing += ("for recurrence",)  # The record's count takes in the first treatment.
    diseases = [HasCondition(p.value) for p in phrase.concepts if p.role == "condition"]
    return all_of([replace(lines, unread=(*narrowing, *phrase.words)), *diseases])


def _generic_rule(phrase: Phrase, wanted: bool) -> Rule | None:
    if phrase.words:
        return Unread(tuple(phrase.words), phrase.asks_value)
    kinds = {piece.value for piece in phrase.generics}
    if "study_drug" in kinds:
        return Formality("procedure")
    if kinds & {"treatment", "lines"} or (not kinds and any(map(_is_of_treatment, phrase.states))):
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


def _is_of_treatment(states: tuple[str, ...]) -> bool:
    return not _TREATMENT_STATES.isdisjoint(states)


def _ready_rule(phrase: Phrase, rule: Rule, disease: str) -> Rule:
    if type(rule) is Measured:
        window = phrase.window
        is_recency = window and window.kind == "ago" and window.amount.low is None
        return replace(rule, window=window) if is_recency else rule
    if type(rule) is HasStage and disease:
        return replace(rule, disease=disease)
    if type(rule) is HasStage and not phrase.concepts:
        states = tuple(filterfalse(_is_of_treatment, phrase.states))
        return replace(rule, states=states, unread=tuple(phrase.words))
    if type(rule) is HasStatus:
        if "washout" in phrase.flags and rule.topic == "breastfeeding":
            return Formality("willingness")
        grades = tuple(filter(_SEVERITIES.issuperset, phrase.states))
        return HasStatus(rule.topic, rule.tense or _tense(phrase.tenses), phrase.window, grades)
    if type(rule) is AllOf or type(rule) is AnyOf:
        return type(rule)(tuple([_ready_rule(phrase, part, disease) for part in rule.parts]))
    return rule


def _concept_rule(phrase: Phrase, head: Piece, wanted: bool) -> Rule | None:
    if head.role == "stage" and head.rule:
        return _ready_rule(phrase, head.rule, "")
    # "At most one", and a ceiling on steroids, are met by none: they only bar more.
    if wanted and phrase.count and (more := _more_than(phrase.count)):
        return negate(_concept_rule(replace(phrase, count=more), head, False))
    is_of_steroids = wanted and phrase.dose and is_kind_of(head.value, "steroid")
    if is_of_steroids and phrase.dose and (more := _more_than(phrase.dose)):
        return negate(_concept_rule(replace(phrase, dose=more), head, False))
    if head.role == "condition":
        return _condition_rule(phrase, head.value)
    return _treatment_rule(phrase, head.value, wanted)


def _more_than(ceiling: Amount) -> Amount | None:
    if ceiling.high is None or ceiling.low:
        return None
    return Amount(ceiling.high, None, ceiling.unit, low_open=not ceiling.high_open)


def _condition_rule(phrase: Phrase, concept: str) -> Rule:
    flags, window = phrase.flags, phrase.window
    states = phrase.states and _telling_states(phrase, "systemic")
    if window and not window.anchored and (phrase.window_leads or not concept):
        window = replace(window, anchored=True)  # "Within 72 hours of the rash".
    if "suspected" in flags:
        states += (("suspected",),)
    if window and "onset" in flags:
        states += (("onset",),)
    tense, unread = _tense(phrase.tenses), tuple(phrase.words)
    other, in_family = "other" in flags, "family" in flags
    return HasCondition(concept, tense, states, window, unread, other, in_family, phrase.count)


def _treatment_rule(phrase: Phrase, concept: str, wanted: bool) -> Rule:
    tense, window, unread = _tense(phrase.tenses), phrase.window, tuple(phrase.words)
    if "other" in phrase.flags and not concept:
        tense = tense or "now"
    tense = tense or ("ever" if ("treated",) in phrase.states else "")
    states = phrase.states and _telling_states(phrase, "treated")
    rule = HasTreatment(concept, tense, states, window, unread, phrase.dose, phrase.count)
    if window and wanted and _is_washout(phrase, window):
        return Not(replace(rule, tense="", window=within(window)))
    if not wanted and not window:
        is_commonplace = concept in anchor("commonplace") and not states and tense != "planned"
        is_the_rest = "other" in phrase.flags and tense == "ever" and not phrase.joiner
        if (
            is_commonplace
            or is_the_rest
            or not (concept or tense or phrase.states or phrase.tenses)
        ):
            return Unsure(rule)
    if "washout" in phrase.flags and not window:
        return replace(rule, tense="ever")
    if "undergoing" in phrase.tenses and tense in ("", "now"):
        now = replace(rule, tense="now")
        is_past = window and window.kind == "ago" and not wanted
        return now if is_past else AnyOf((_planned(rule), now))
    if "planned" in phrase.tenses and tense != "planned":
        return AnyOf((rule, _planned(rule)))
    return rule


def _planned(rule: HasTreatment) -> HasTreatment:
    return replace(rule, tense="planned", window=None)


def _telling_states(phrase: Phrase, implied: str) -> States:
    """Without one that goes without saying, and without "recent" where a window says when."""
    needless = ((implied,), ("recent",) if phrase.window else ())
    return tuple([group for group in phrase.states if group not in needless])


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


def failures(states: States) -> States:
    """Those that say a treatment failed, which is said of all the treatments in a list."""
    return tuple([group for group in states if "failed" in group or "not_tolerated" in group])


def without_judgements(states: States) -> States:
    """The examples of a "significant" disease are significant as they stand."""
    return tuple([group for group in states if "significant" not in group and "major" not in group])
