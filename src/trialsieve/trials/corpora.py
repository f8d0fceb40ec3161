"""The copies of the TREC corpora that TrialGPT and ir_datasets hand out. They have no status."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from trialsieve.trials import fields
from trialsieve.trials.model import Intervention, Trial

# TrialGPT cut the criteria at the second heading, which left the first heading and a colon.
_LEFTOVER_HEADING = re.compile(r"(?i)\A\s*(?:(?:in|ex)clusion criteria\b)?\s*:?")


class _Metadata(msgspec.Struct):
    brief_title: str = ""
    brief_summary: str = ""
    phase: str = ""
    diseases_list: tuple[str, ...] = ()
    drugs_list: tuple[str, ...] = ()
    inclusion_criteria: str = ""
    exclusion_criteria: str = ""


class _TrialGptRecord(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    metadata: _Metadata
    title: str = ""


class _IrDatasetsRecord(msgspec.Struct):
    doc_id: str
    eligibility: str
    title: str = ""
    condition: str = ""
    summary: str = ""
    detailed_description: str = ""


def read_trialgpt_record(given: object) -> Trial:
    record = msgspec.convert(given, _TrialGptRecord)
    details = record.metadata
    return Trial(
        id=fields.parse_id(record.id),
        title=details.brief_title or record.title,
        summary=fields.unwrap(details.brief_summary),
        criteria=fields.join_criteria(
            _bullets(details.inclusion_criteria), _bullets(details.exclusion_criteria)
        ),
        conditions=details.diseases_list,
        interventions=tuple(map(Intervention, details.drugs_list)),
        phases=fields.parse_phases(details.phase),
    )


def read_ir_datasets(documents: Iterable[NamedTuple]) -> Iterator[Trial]:
    """From `ir_datasets.load("clinicaltrials/2021").docs_iter()`."""
    return (read_ir_datasets_record(document._asdict()) for document in documents)


def read_ir_datasets_record(given: object) -> Trial:
    record = msgspec.convert(given, _IrDatasetsRecord)
    return Trial(
        id=fields.parse_id(record.doc_id),
        title=record.title.strip(),
        summary=fields.unwrap(record.summary),
        description=fields.unwrap(record.detailed_description),
        criteria=fields.dedent(record.eligibility),
        conditions=tuple(filter(None, [record.condition.strip()])),
    )


def _bullets(criteria: str) -> str:
    items = fields.unwrap(_LEFTOVER_HEADING.sub("", criteria)).split("\n\n")
    return "\n".join(f"- {item}" for item in items if item)
