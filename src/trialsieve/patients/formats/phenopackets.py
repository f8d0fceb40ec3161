"""GA4GH Phenopackets version 2: one packet, a family or a cohort."""

import re
from collections.abc import Iterator, Mapping

import msgspec
from msgspec.structs import replace

from trialsieve.clinical.times import Interval, shift
from trialsieve.common.errors import InputError, OnError
from trialsieve.patients.formats.builder import RecordBuilder
from trialsieve.patients.formats.fields import daily_dose, day_of, minute_of
from trialsieve.patients.formats.json_text import camel_case, pruned_fields
from trialsieve.patients.formats.phenopacket_types import (
    Action,
    Biosample,
    Disease,
    Document,
    DoseInterval,
    Feature,
    Genomic,
    Interpretation,
    Measurement,
    Packet,
    Quantity,
    Term,
    Time,
)
from trialsieve.patients.record import Code, Entry, EntryKind, Record, State
from trialsieve.patients.terms import variant_in_words

_DURATION = re.compile(r"P(?:(\d{1,3})Y)?(?:(\d{1,4})M)?(?:(\d{1,4})W)?(?:(\d{1,5})D)?(?:T.*)?")
_UNITS = ("year", "month", "week", "day")
_TIMES_A_DAY = {
    "daily": 1, "once daily": 1, "twice daily": 2, "three times daily": 3, "four times daily": 4,
}  # fmt: skip
_REGIMEN_STATES = {"STARTED": State.ACTIVE, "COMPLETED": State.ENDED, "DISCONTINUED": State.ENDED}
_CLASSES = {
    "UNCERTAIN_SIGNIFICANCE": "variant of uncertain significance",
    "PATHOGENIC": "pathogenic",
    "LIKELY_PATHOGENIC": "pathogenic",
}
_MARKS = (
    "phenotypicFeatures", "metaData", "proband", "members", "subject", "biosamples",
    "medicalActions",
)  # fmt: skip


def is_phenopacket(fields: Mapping[str, object]) -> bool:
    keys = {camel_case(key) for key in fields if isinstance(fields[key], dict | list)}
    return not keys.isdisjoint(_MARKS)


def read_phenopackets(
    fields: Mapping[str, object], name: str, fallback_id: str, on_error: OnError
) -> Iterator[Record]:
    try:
        document = msgspec.convert(pruned_fields(fields), Document, strict=False)
    except msgspec.ValidationError as fault:
        raise InputError(name, f"is not a valid version 2 Phenopacket: {fault}") from None
    packets = {"#proband": document.proband} if document.proband else {}
    packets |= {f"#relatives[{n}]": packet for n, packet in enumerate(document.relatives)}
    packets |= {f"#members[{n}]": packet for n, packet in enumerate(document.members)}
    for place, packet in (packets or {"": document}).items():
        try:
            yield _Reader(packet, name + place, fallback_id).record()
        except ValueError as fault:  # From one of its dates.
            on_error(InputError(name + place, f"has a field that {fault}"))


def _age_parts(time: Time | None) -> list[tuple[int, str]]:
    found = _DURATION.fullmatch(time.age.iso8601duration) if time and time.age else None
    counts = found.groups() if found else ()
    return [(int(count), unit) for count, unit in zip(counts, _UNITS, strict=False) if count]


def _dosed(entry: Entry, dose: DoseInterval) -> Entry:
    amount, times = dose.quantity, _TIMES_A_DAY.get(dose.schedule_frequency.label.lower(), 0)
    detail = daily_dose(amount.value, amount.unit_name, times) if amount.value else ""
    began, ended = day_of(dose.interval.start), day_of(dose.interval.end)
    return replace(entry, began=began, ended=ended, detail=detail)


class _Reader:
    def __init__(self, packet: Packet, source: str, fallback_id: str) -> None:
        self.packet, self.source = packet, source
        self.builder = RecordBuilder(str(packet.subject.id or packet.id or fallback_id), source)
        self.diagnosed = {disease.term.id for disease in packet.diseases}
        self.own_ids = {"", packet.subject.id, *(sample.id for sample in packet.biosamples)}

    def record(self) -> Record:
        packet, subject, builder = self.packet, self.packet.subject, self.builder
        builder.born = day_of(subject.date_of_birth)
        builder.sex = subject.sex
        builder.deceased = subject.vital_status.status.upper() == "DECEASED"
        parts = _age_parts(subject.time_at_last_encounter)
        parts = [part for part in parts if part[0]][:2] or parts[-1:]
        builder.age = " ".join(f"{count} {unit}s" for count, unit in parts) + " old" * bool(parts)
        for number, disease in enumerate(packet.diseases):
            self._add_disease(disease, f"diseases[{number}]")
        for number, feature in enumerate(packet.phenotypic_features):
            self._add_feature(feature, f"phenotypicFeatures[{number}]")
        for number, measurement in enumerate(packet.measurements):
            self._add_measurement(measurement, f"measurements[{number}]")
        for number, sample in enumerate(packet.biosamples):
            self._add_biosample(sample, f"biosamples[{number}]")
        for number, action in enumerate(packet.medical_actions):
            self._add_action(action, f"medicalActions[{number}]")
        for number, interpretation in enumerate(packet.interpretations):
            self._add_interpretation(interpretation, f"interpretations[{number}]")
        return builder.build()

    def _entry(
        self,
        kind: EntryKind,
        term: Term,
        place: str,
        began: Time | None = None,
        ended: Time | None = None,
    ) -> Entry:
        system, _, code = term.id.partition(":")
        codes = (Code(system, code),) if code else ()
        entry = Entry(term.label, self._source(place), kind, codes, ended=self._day(ended))
        minute = minute_of(began.timestamp) if began else 0
        return replace(entry, began=self._day(began), minute=minute)

    def _source(self, place: str) -> str:
        return f"{self.source}{'.' if '#' in self.source else '#'}{place}"

    def _day(self, time: Time | None) -> Interval | None:
        if time is None:
            return None
        if written := time.timestamp or (time.interval and time.interval.start):
            return day_of(written)
        born, parts = self.builder.born, _age_parts(time)
        if not (born and parts):
            return None
        earliest, latest = born.earliest, born.latest
        for count, unit in parts:
            earliest, latest = shift(earliest, count, unit), shift(latest, count, unit)
        return Interval(earliest, shift(shift(latest, 1, parts[-1][1]), -1, "day"))

    def _add_disease(self, disease: Disease, place: str) -> None:
        stages = (*disease.disease_stage, *disease.clinical_tnm_finding)
        self._add_problem(disease, disease.term, ", ".join(term.label for term in stages), place)

    def _add_feature(self, feature: Feature, place: str) -> None:
        detail = ", ".join(term.label for term in [feature.severity, *feature.modifiers] if term)
        self._add_problem(feature, feature.type, detail.lower(), place)

    def _add_problem(self, problem: Disease | Feature, term: Term, detail: str, place: str) -> None:
        entry = self._entry(EntryKind.CONDITION, term, place, problem.onset, problem.resolution)
        state = State.RESOLVED if problem.resolution else State.UNSTATED
        state = State.ABSENT if problem.excluded else state
        self.builder.add(replace(entry, state=state, detail=detail))

    def _add_interpretation(self, interpretation: Interpretation, place: str) -> None:
        disease = interpretation.diagnosis.disease
        if disease and disease.id not in self.diagnosed:
            is_open = interpretation.progress_status in ("IN_PROGRESS", "UNSOLVED", "COMPLETED")
            entry = self._entry(EntryKind.CONDITION, disease, place)
            self.builder.add(replace(entry, state=State.SUSPECTED if is_open else State.UNSTATED))
        for finding in interpretation.diagnosis.genomic_interpretations:
            self._add_variant(finding, place)

    def _add_measurement(self, measurement: Measurement, place: str) -> None:
        entry = self._entry(
            EntryKind.OBSERVATION, measurement.assay, place, measurement.time_observed
        )
        typed: list[tuple[Entry, Quantity | None]] = [
            (replace(entry, text=part.type.label, codes=()), part.quantity)
            for part in measurement.complex_value.typed_quantities
        ]
        for found, quantity in typed or [(entry, measurement.value.quantity)]:
            if quantity:
                normal = quantity.reference_range
                found = replace(found, value=quantity.value, unit=quantity.unit_name)
                found = replace(found, low=normal.low, high=normal.high)
            self.builder.add(replace(found, detail=measurement.value.ontology_class.label))

    def _add_biosample(self, sample: Biosample, place: str) -> None:
        if sample.individual_id not in ("", self.packet.subject.id):
            self.builder.skip("biosample", "it is from someone else", self._source(place))
            return
        time, histology = sample.time_of_collection, sample.histological_diagnosis
        if histology and histology.label != "Negative Finding":
            entry = self._entry(EntryKind.CONDITION, histology, place)
            self.builder.add(replace(entry, recorded=self._day(time)))
        findings = (*sample.pathological_tnm_finding, *sample.diagnostic_markers)
        for term in filter(None, (sample.tumor_grade, sample.pathological_stage, *findings)):
            entry = self._entry(EntryKind.OBSERVATION, Term(label=term.label), place, time)
            self.builder.add(entry)
        for measurement in sample.measurements:
            self._add_measurement(measurement, place)
        for feature in sample.phenotypic_features:
            self._add_feature(feature, place)
        if sample.procedure:
            self._add_action(Action(procedure=sample.procedure), place)

    def _add_action(self, action: Action, place: str) -> None:
        if procedure := action.procedure:
            entry = self._entry(
                EntryKind.PROCEDURE, procedure.code, place, procedure.performed, procedure.performed
            )
            self.builder.add(replace(entry, state=State.ENDED))
        elif action.radiation_therapy:
            self.builder.add(self._entry(EntryKind.PROCEDURE, Term(label="Radiotherapy"), place))
        elif regimen := action.therapeutic_regimen:
            term = regimen.ontology_class or Term(label=regimen.external_reference.description)
            entry = self._entry(EntryKind.DRUG, term, place, regimen.start_time, regimen.end_time)
            self.builder.add(
                replace(entry, state=_REGIMEN_STATES.get(regimen.regimen_status, State.UNSTATED))
            )
        elif treatment := action.treatment:
            state = State.ENDED if action.treatment_termination_reason else State.UNSTATED
            entry = replace(self._entry(EntryKind.DRUG, treatment.agent, place), state=state)
            for dosed in [_dosed(entry, dose) for dose in treatment.dose_intervals] or [entry]:
                self.builder.add(dosed)

    def _add_variant(self, finding: Genomic, place: str) -> None:
        variant = finding.variant_interpretation
        descriptor = variant.variation_descriptor
        gene = finding.gene or descriptor.gene_context
        if (
            not gene
            or finding.interpretation_status == "REJECTED"
            or "BENIGN" in variant.acmg_pathogenicity_classification
            or finding.subject_or_biosample_id not in self.own_ids
        ):
            reason = "it is benign, rejected, someone else's or in no named gene"
            self.builder.skip("variant", reason, self._source(place))
            return
        written = [expression.value for expression in descriptor.expressions]
        protein = [change for change in written if "p." in change]
        changes = [
            next(filter(None, [*protein, descriptor.label, *written]), ""),
            descriptor.structural_type.label.replace("_", " "),
            _CLASSES.get(variant.acmg_pathogenicity_classification, ""),
        ]
        entry = self._entry(EntryKind.OBSERVATION, Term(label="Variant"), place)
        self.builder.add(
            replace(entry, detail=variant_in_words(gene.symbol, [gene.value_id], changes, ""))
        )
