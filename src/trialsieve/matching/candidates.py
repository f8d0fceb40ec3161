"""The conditions, stated or inferred, that could be a patient's problem, and the signs of each."""

import math
from collections import defaultdict
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.common.knowledge import load_table
from trialsieve.index.encoding import encoder, name_terms
from trialsieve.index.keys import subtype_keys
from trialsieve.matching.description import Description, Finding
from trialsieve.matching.diagnoses import Fit, diagnosis_model
from trialsieve.patients.facts import Activity, Condition, Section, Topic, Use
from trialsieve.patients.model import Patient
from trialsieve.search.phrases import PhraseTable
from trialsieve.search.segment import Rows
from trialsieve.search.terms import Floats, terms_of_text

_INFERRED = 12
_CUE_REACH = 60
_OLD_CANCER = 0.55
_VAGUE = 0.25
_EARLY_CHARACTERS = 200
_MOST_MENTIONS = 5
_UNRELATED = 0.3
_LOOK_ALIKE = 0.7
_PROMPTED = 0.4
_MOST_PROMPTING = 12
_LIST_GAP = 8
_TELLING_WORDING = 0.55
_LEADING_SECTIONS = frozenset({Section.COMPLAINT, Section.DIAGNOSIS, Section.ASSESSMENT})
_QUIET = frozenset({Activity.CONTROLLED, Activity.REMISSION, Activity.RESOLVED})


class Signs(NamedTuple):
    """What the problem model weighs. Signs that do not apply are 0."""

    meaning: float = 0
    wording: float = 0
    familiarity: float = 0
    # Of an inferred condition:
    inferred: float = 0
    inferred_meaning: float = 0
    inferred_wording: float = 0
    inferred_familiarity: float = 0
    inferred_cancer: float = 0
    misfit: float = 0
    unsupported: float = 0
    """It makes sense only with something, such as pregnancy, that the record lacks."""
    refines: float = 0
    """It is a subtype of a stated disease."""
    echo: float = 0
    """How much it resembles a stated disease."""
    # Of a stated one:
    cancer: float = 0
    specific: float = 0
    symptom: float = 0
    measured: float = 0
    mentions: float = 0
    early: float = 0
    leading_section: float = 0
    presenting: float = 0
    diagnosed: float = 0
    background: float = 0
    listed: float = 0
    quiet: float = 0
    years_old: float = 0


class Candidate(NamedTuple):
    concept: str
    name: str
    number: int | None
    """In the diagnosis model."""
    stated: list[Finding]
    signs: Signs
    variant_of: str = ""
    """The stated disease of which this inferred one is a subtype, look-alike or complication."""


class _Cue(Struct, frozen=True):
    role: Literal["presenting", "diagnosed", "background"]
    phrases: tuple[str, ...]


def find_candidates(patient: Patient, description: Description) -> list[Candidate]:
    model = diagnosis_model()
    fit = model.fit(patient, description)
    stated: dict[str, list[Finding]] = defaultdict(list)
    for finding in description.conditions:
        stated[finding.concept].append(finding)
    listed = _listed(description.conditions)
    opening = min((finding.fact.start for finding in description.conditions), default=0)

    candidates = []
    for concept, findings in stated.items():
        nearest = (model.number_of.get(c) for c in (concept, *vocabulary().parents(concept)))
        number = next((number for number in nearest if number is not None), None)
        signs = _stated_signs(patient, findings, listed)._replace(
            meaning=float(_name_vector(concept) @ description.vector),
            early=math.exp((opening - findings[0].fact.start) / _EARLY_CHARACTERS),
        )
        if number is not None:
            signs = signs._replace(
                meaning=max(signs.meaning, fit.meaning[number]),
                wording=fit.wording[number],
                familiarity=model.familiarity[number],
            )
        candidates.append(Candidate(concept, vocabulary().name(concept), number, findings, signs))
    if any(map(_is_diagnosed, description.conditions)) or _nothing_to_explain(candidates, fit):
        return candidates
    return candidates + _inferred(patient, description, fit, candidates)


def _is_diagnosed(finding: Finding) -> bool:
    """A problem list holds many unrelated diseases, from which nothing sensible can be inferred."""
    fact = finding.fact
    return (
        isinstance(fact, Condition)
        and fact.section is Section.PROBLEMS
        and fact.kind is Kind.CONDITION
        and fact.activity is Activity.ACTIVE
    )


def _nothing_to_explain(stated: list[Candidate], fit: Fit) -> bool:
    """Without a symptom, a guess could rest on nothing but the age, the sex or a disease's name."""
    if not stated:
        return bool(fit.wording.max() < _TELLING_WORDING)
    return all(map(_is_disease, stated))


def _is_disease(stated: Candidate) -> bool:
    return not stated.signs.symptom and stated.signs.specific > _VAGUE


def _stated_signs(patient: Patient, findings: list[Finding], listed: set[int]) -> Signs:
    concept, facts = findings[0].concept, [finding.fact for finding in findings]
    roles = [
        _role(patient.text[max(f.evidence.start, f.start - _CUE_REACH) : f.start]) for f in facts
    ]
    dates = [when.latest for f in facts if (when := f.recorded or f.began)]
    years = (patient.as_of - max(dates)).days / 365 if len(dates) == len(facts) else 0
    background = all(
        fact.context.past or fact.section is Section.HISTORY or role == "background"
        for fact, role in zip(facts, roles, strict=True)
    )
    quiet = isinstance(facts[-1], Condition) and facts[-1].activity in _QUIET
    return Signs(
        specific=_specificity(concept),
        symptom=vocabulary().kind(concept) is not Kind.CONDITION,
        measured=not any(isinstance(fact, Condition) for fact in facts),
        cancer=_is_cancer(concept) * (_OLD_CANCER if background or quiet else 1),
        mentions=math.log(min(len(facts), _MOST_MENTIONS)),
        leading_section=any(fact.section in _LEADING_SECTIONS for fact in facts),
        presenting="presenting" in roles,
        diagnosed="diagnosed" in roles,
        background=background,
        listed=all(fact.start in listed for fact in facts),
        quiet=quiet,
        years_old=math.log1p(max(years, 0)),
    )


def _inferred(
    patient: Patient, description: Description, fit: Fit, stated: list[Candidate]
) -> list[Candidate]:
    model, words = diagnosis_model(), vocabulary()
    had = {finding.concept for finding in (*description.conditions, *description.treatments)}
    had = had.union(*map(words.ancestors, had))
    if any(s.topic is Topic.PREGNANCY and s.use is Use.CURRENT for s in patient.statuses):
        had.add(words.lookup("pregnancy") or "")
    denied = {c.concept for c in patient.conditions if c.context.negated and not c.activity} - had
    stated_diseases = list(filter(_is_disease, stated))
    diseases = {disease.concept for disease in stated_diseases}

    rough = fit.meaning + 0.5 * fit.wording + 0.25 * model.familiarity - 0.2 * fit.misfit
    numbers = np.argsort(-rough, kind="stable")[:_INFERRED]
    prompted = _prompted_by(patient, description, numbers, stated_diseases)
    candidates = []
    for number in numbers.tolist():
        diagnosis = model[number]
        concept = diagnosis.concept
        kinds = words.ancestors(concept) | {concept} if concept else frozenset()
        impossible = patient.sex and diagnosis.only_in not in (None, patient.sex)
        if concept in had or kinds & denied or impossible or not fit.wording[number]:
            continue
        name = _name_vector(concept, diagnosis.names[0])
        likeness, nearest = max(
            ((float(name @ _name_vector(other)), other) for other in kinds & diseases or diseases),
            default=(0, ""),
        )
        signs = Signs(
            meaning=fit.meaning[number],
            wording=fit.wording[number],
            familiarity=model.familiarity[number],
            inferred_cancer=bool(concept) and _is_cancer(concept),
            inferred=1,
            inferred_meaning=fit.meaning[number],
            inferred_wording=fit.wording[number],
            inferred_familiarity=model.familiarity[number],
            misfit=fit.misfit[number],
            unsupported=bool(diagnosis.needs) and diagnosis.needs not in had,
            refines=bool(kinds & diseases),
            echo=max(likeness - _UNRELATED, 0),
        )
        candidates.append(
            Candidate(
                concept,
                diagnosis.names[0],
                number,
                [],
                signs,
                nearest if signs.refines or likeness > _LOOK_ALIKE else prompted.get(number, ""),
            )
        )
    return candidates


def _prompted_by(
    patient: Patient, description: Description, numbers: Rows, diseases: list[Candidate]
) -> dict[int, str]:
    """Guesses that rest much on a stated disease's name, as its complications do, with that one."""
    if not diseases:
        return {}
    shares = diagnosis_model().shares(description, numbers)
    prompted: dict[int, str] = {}
    for disease in sorted(diseases, key=lambda disease: disease.signs.meaning)[-_MOST_PROMPTING:]:
        written = {patient.text[f.fact.start : f.fact.end] for f in disease.stated}
        terms = np.concatenate([name_terms(n, disease.concept) for n in (disease.name, *written)])
        owed = shares[np.isin(description.terms, terms)].sum(0)
        prompted |= dict.fromkeys(numbers[owed > _PROMPTED].tolist(), disease.concept)
    return prompted


def _listed(findings: list[Finding]) -> set[int]:
    """Where the conditions start that stand in a row with others, as old ones do."""
    spans = sorted({(finding.fact.start, finding.fact.end) for finding in findings})
    return {
        start
        for before, after in pairwise(spans)
        if 0 <= after[0] - before[1] <= _LIST_GAP
        for start in (before[0], after[0])
    }


def _role(words_before: str) -> str:
    roles = _cues().find(terms_of_text(words_before))
    return roles[-1] if roles else ""


@lru_cache(maxsize=10_000)
def _name_vector(concept: str, name: str = "") -> Floats:
    return encoder().encode(name_terms(name or vocabulary().name(concept), concept))


@lru_cache(maxsize=10_000)
def _specificity(concept: str) -> float:
    return float(encoder().rarity(subtype_keys([concept]))[0])


@lru_cache(maxsize=10_000)
def _is_cancer(concept: str) -> bool:
    return vocabulary().is_a(concept, vocabulary().lookup("cancer") or "")


@cache
def _cues() -> PhraseTable[str]:
    cues = load_table(Path(__file__).parent / "data" / "problem_cues.tsv", _Cue)
    return PhraseTable((phrase, cue.role) for cue in cues for phrase in cue.phrases)
