"""Matches as FHIR R4: a searchset Bundle of ResearchStudy resources for each patient."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TextIO
from uuid import NAMESPACE_URL, uuid5

import msgspec

from trialsieve.evaluation.saved import as_json
from trialsieve.reports.shapes import MatchReport, TrialMatch
from trialsieve.trials.model import Contact, Status

Json = dict[str, object]

_TERMINOLOGY = "http://terminology.hl7.org/CodeSystem"
# R4 has no "unknown". What is not known to be open must not look open.
_OTHER_STATUS = "closed-to-accrual"
_STATUSES = {
    Status.RECRUITING: "active",
    Status.ENROLLING_BY_INVITATION: "active",
    Status.AVAILABLE: "active",
    Status.NOT_YET_RECRUITING: "approved",
    Status.SUSPENDED: "temporarily-closed-to-accrual",
    Status.TEMPORARILY_NOT_AVAILABLE: "temporarily-closed-to-accrual",
    Status.COMPLETED: "completed",
    Status.APPROVED_FOR_MARKETING: "completed",
    Status.TERMINATED: "administratively-completed",
    Status.WITHDRAWN: "withdrawn",
}
_PHASES = {
    "early 1": "early-phase-1",
    "1/2": "phase-1-phase-2",
    "2/3": "phase-2-phase-3",
    **{number: f"phase-{number}" for number in "1234"},
}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>&]")


def write_fhir(reports: Iterable[MatchReport], stream: TextIO) -> None:
    """For several patients, a collection Bundle that holds each one's Bundle."""
    bundles = map(_bundle, reports)
    head = list(islice(bundles, 2))
    if len(head) == 1:
        stream.write(as_json(head[0]))
        return
    stream.write('{"resourceType": "Bundle", "type": "collection"')
    for number, bundle in enumerate(chain(head, bundles)):
        entry = {"fullUrl": _urn(f"bundle/{number}"), "resource": bundle}
        stream.write((",\n" if number else ', "entry": [\n') + msgspec.json.encode(entry).decode())
    stream.write("\n]}\n" if head else "}\n")


def _bundle(report: MatchReport) -> Json:
    entries: list[Json] = [
        {
            "fullUrl": match.url or _urn(f"study/{match.id}"),
            "resource": _study(match),
            "search": {"mode": "match", "score": match.score},
        }
        for match in report.matches
    ]
    said = (
        *report.notices,
        f"Matched as of {report.patient.as_of}. {report.scope}",
        report.caution,
    )
    issues = [{"severity": "information", "code": "informational", "diagnostics": s} for s in said]
    outcome = {"resourceType": "OperationOutcome", "issue": issues}
    entries.append({"fullUrl": _urn("outcome"), "resource": outcome, "search": {"mode": "outcome"}})
    return {
        "resourceType": "Bundle",
        "identifier": {"type": {"text": "Patient"}, "value": report.patient.id},
        "type": "searchset",
        "total": len(report.matches),
        "entry": entries,
    }


def _study(match: TrialMatch) -> Json:
    phase = _PHASES.get(match.phase)
    coding = {"system": f"{_TERMINOLOGY}/research-study-phase", "code": phase}
    return _filled(
        resourceType="ResearchStudy",
        id=re.sub(r"[^A-Za-z0-9.-]", "-", match.id)[:64],
        identifier=[_filled(system=match.url and "http://clinicaltrials.gov", value=match.id)],
        title=match.title,
        status=_STATUSES.get(match.status, _OTHER_STATUS),
        phase=_filled(coding=phase and [coding], text=match.phase and f"Phase {match.phase}"),
        category=match.study_type and [{"text": match.study_type.replace("_", " ")}],
        focus=[{"text": name} for name in match.interventions if name],
        condition=[{"text": name} for name in match.conditions if name],
        contact=[detail] if (detail := _contact(match.contact or Contact())) else [],
        relatedArtifact=match.url and [{"type": "documentation", "url": match.url}],
        note=[{"text": _MARKDOWN.sub(r"\\\g<0>", note)} for note in _notes(match) if note],
    )


def _notes(match: TrialMatch) -> Iterator[str]:
    yield f"Verdict: {match.verdict.label}" + (f" ({match.cohort})" if match.cohort else "")
    yield match.why
    yield match.reason
    yield f"Registry status: {match.status.label}"
    yield f"Site: {match.site.label}" if match.site else ""
    yield str(match.review or "")


def _contact(contact: Contact) -> Json:
    ways = {"phone": contact.phone, "email": contact.email}
    telecom = [{"system": system, "value": value} for system, value in ways.items() if value]
    return _filled(name=contact.name, telecom=telecom)


def _filled(**elements: object) -> Json:
    """FHIR allows no empty string, list or object."""
    return {name: value for name, value in elements.items() if value}


def _urn(name: str) -> str:
    return uuid5(NAMESPACE_URL, f"trialsieve/{name}").urn
