"""The conditions, stated or inferred, that could be a patient's problem, and the signs of each."""

from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from trialsieve.clinical.vocabulary import Kind, vocabulary
from trialsieve.common.knowledge import load_table
from trialsieve.index.encoding import encoder, name_terms
from trialsieve.index.keys import subtype_keys, target_keys
from trialsieve.matching.description import Description, Finding
from trialsieve.matching.diagnoses import DiagnosisModel, Fit
from trialsieve.patients.facts import Activity, Condition, Section
from trialsieve.patients.model import Patient
from trialsieve.search.phrases import PhraseTable
from trialsieve.search.terms import Floats, terms_of_text

_INFERRED = 12
_CUE_REACH = 60
_LIST_GAP = 8
_LEADING_SECTIONS = frozenset({Section.COMPLAINT, Section.DIAGNOSIS, Section.ASSESSMENT})
_QUIET = frozenset({Activity.CONTROLLED, Activity.REMISSION, Activity.RESOLVED})


class Signs(NamedTuple):
    """What the problem model weighs. Signs that do not apply are 0."""

    inferred: float = 0
    inferred_meaning: float = 0
    inferred_wording: float = 0
    inferred_misfit: float = 0
    inferred_familiarity: float = 0
    inferred_studied: float = 0
    inferred_refines: float = 0
    """It is a subtype of a stated condition."""
    inferred_cancer: float = 0
    meaning: float = 0
    wording: float = 0
    studied: float = 0
    specific: float = 0
    symptom: float = 0
    measured: float = 0
    cancer: float = 0
    mentions: float = 0
    first: float = 0
    early: float = 0
    leading_section: float = 0
    presenting: float = 0
    diagnosed: float = 0
    background: float = 0
    listed: float = 0
    quiet: float = 0
    has_stated_subtype: float = 0
    years_old: float = 0


class Candidate(NamedTuple):
    concept: str
    name: str
    number: int | None
    """In the diagnosis model."""
    stated: list[Finding]
    signs: Signs


class _Cue(Struct, frozen=True):
    role: Literal["presenting", "diagnosed", "background"]
    phrases: tuple[str, ...]


def find_candidates(
    patient: Patient, description: Description, vector: Floats, model: DiagnosisModel
) -> list[Candidate]:
    fit = model.fit(patient, description, vector)
    stated: dict[str, list[Finding]] = defaultdict(list)
    for finding in description.conditions:
        stated[finding.concept].append(finding)
    broader = frozenset().union(*map(vocabulary().ancestors, stated))
    listed = _listed(description.conditions)

    candidates = []
    for order, (concept, findings) in enumerate(stated.items()):
        name, number = vocabulary().name(concept), model.number_of.get(concept)
        signs = _stated_signs(patient, findings, listed)._replace(
            meaning=float(encoder().encode(name_terms(name, concept)) @ vector),
            wording=0.0 if number is None else _relative_wording(fit)[number],
            first=order == 0,
            has_stated_subtype=concept in broader,
        )
        candidates.append(Candidate(concept, name, number, findings, signs))
    denied = {c.concept for c in patient.conditions if c.context.negated and not c.activity}
    return candidates + _inferred(model, fit, set(stated), broader, denied)


def _stated_signs(patient: Patient, findings: list[Finding], listed: set[int]) -> Signs:
    concept, facts = findings[0].concept, [finding.fact for finding in findings]
    roles = [
        _role(patient.text[max(f.evidence.start, f.start - _CUE_REACH) : f.start]) for f in facts
    ]
    dates = [when.latest for f in facts if (when := f.recorded or f.began)]
    years = (patient.as_of - max(dates)).days / 365 if len(dates) == len(facts) else 0
    return Signs(
        studied=_studied(concept),
        specific=float(encoder().rarity(subtype_keys([concept]))[0]),
        symptom=vocabulary().kind(concept) is not Kind.CONDITION,
        measured=not any(isinstance(fact, Condition) for fact in facts),
        cancer=_is_cancer(concept),
        mentions=float(np.log(min(len(facts), 5))),
        early=float(np.exp(-(facts[0].start - patient.passages[0].start) / 200)),
        leading_section=any(fact.section in _LEADING_SECTIONS for fact in facts),
        presenting="presenting" in roles,
        diagnosed="diagnosed" in roles,
        background=all(
            fact.context.past or fact.section is Section.HISTORY or role == "background"
            for fact, role in zip(facts, roles, strict=True)
        ),
        listed=all(fact.start in listed for fact in facts),
        quiet=isinstance(facts[-1], Condition) and facts[-1].activity in _QUIET,
        years_old=float(np.log1p(max(years, 0))),
    )


def _inferred(
    model: DiagnosisModel, fit: Fit, stated: set[str], broader: frozenset[str], denied: set[str]
) -> list[Candidate]:
    wording = _relative_wording(fit)
    rough = fit.meaning + 0.5 * wording + 0.1 * model.familiarity - 0.2 * fit.misfit
    candidates = []
    for number in np.argsort(-rough, kind="stable")[:_INFERRED].tolist():
        diagnosis = model[number]
        concept = diagnosis.concept
        kinds = vocabulary().ancestors(concept) | {concept} if concept else frozenset()
        if concept in stated or concept in broader or kinds & denied:
            continue
        signs = Signs(
            inferred=1,
            inferred_meaning=fit.meaning[number],
            inferred_wording=wording[number],
            inferred_misfit=fit.misfit[number],
            inferred_familiarity=model.familiarity[number],
            inferred_studied=_studied(concept),
            inferred_refines=any(vocabulary().kind(c) is Kind.CONDITION for c in kinds & stated),
            inferred_cancer=bool(concept) and _is_cancer(concept),
        )
        candidates.append(Candidate(concept, diagnosis.names[0], number, [], signs))
    return candidates


def _relative_wording(fit: Fit) -> Floats:
    """Long records match more words of every condition, so compare with the best one."""
    relative: Floats = fit.wording / (fit.wording.max() + np.float32(0.3))
    return relative


def _listed(findings: list[Finding]) -> set[int]:
    """Where the conditions start that stand in a row with others, as old ones do."""
    spans = sorted({(finding.fact.start, finding.fact.end) for finding in findings})
    return {
        start
        for before, after in zip(spans, spans[1:], strict=False)
        if 0 <= after[0] - before[1] <= _LIST_GAP
        for start in (before[0], after[0])
    }


def _role(words_before: str) -> str:
    roles = _cues().find(terms_of_text(words_before))
    return roles[-1] if roles else ""


def _studied(concept: str) -> float:
    return 1 - float(encoder().rarity(target_keys([concept]))[0])


def _is_cancer(concept: str) -> bool:
    return vocabulary().is_a(concept, cancer())


@cache
def cancer() -> str:
    return vocabulary().lookup("cancer") or ""


@cache
def _cues() -> PhraseTable[str]:
    cues = load_table(Path(__file__).parent / "data" / "problem_cues.tsv", _Cue)
    return PhraseTable((phrase, cue.role) for cue in cues for phrase in cue.phrases)
