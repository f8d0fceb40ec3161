"""The parts of the Phenopacket schema, version 2, that are read."""

import re

from msgspec import Struct


class Message(Struct, rename="camel", frozen=True):
    pass


class Term(Message, frozen=True):
    id: str = ""
    label: str = ""


class Age(Message, frozen=True):
    iso8601duration: str = ""


class Period(Message, frozen=True):
    start: str = ""
    end: str = ""


class Time(Message, frozen=True):
    age: Age | None = None
    timestamp: str = ""
    interval: Period | None = None


class VitalStatus(Message, frozen=True):
    status: str = ""


class Subject(Message, frozen=True):
    id: str | int = ""
    date_of_birth: str = ""
    time_at_last_encounter: Time | None = None
    vital_status: VitalStatus = VitalStatus()
    sex: str = ""


class Feature(Message, frozen=True):
    type: Term
    excluded: bool = False
    severity: Term | None = None
    modifiers: tuple[Term, ...] = ()
    onset: Time | None = None
    resolution: Time | None = None


class Disease(Message, frozen=True):
    term: Term
    excluded: bool = False
    onset: Time | None = None
    resolution: Time | None = None
    disease_stage: tuple[Term, ...] = ()
    clinical_tnm_finding: tuple[Term, ...] = ()


class Normal(Message, frozen=True):
    low: float | None = None
    high: float | None = None


class Quantity(Message, frozen=True):
    unit: Term = Term()
    value: float = 0
    """Protocol Buffers leave a zero out."""
    reference_range: Normal = Normal()

    @property
    def unit_name(self) -> str:
        system, _, code = self.unit.id.partition(":")
        return re.sub(r"\.(\w+)-1", r"/\1", code) if system == "UCUM" else self.unit.label


class Value(Message, frozen=True):
    quantity: Quantity | None = None
    ontology_class: Term = Term()


class TypedQuantity(Message, frozen=True):
    type: Term
    quantity: Quantity


class ComplexValue(Message, frozen=True):
    typed_quantities: tuple[TypedQuantity, ...] = ()


class Measurement(Message, frozen=True):
    assay: Term
    value: Value = Value()
    complex_value: ComplexValue = ComplexValue()
    time_observed: Time | None = None


class Procedure(Message, frozen=True):
    code: Term = Term()
    performed: Time | None = None


class Biosample(Message, frozen=True):
    id: str | int = ""
    individual_id: str | int = ""
    time_of_collection: Time | None = None
    histological_diagnosis: Term | None = None
    tumor_grade: Term | None = None
    pathological_stage: Term | None = None
    pathological_tnm_finding: tuple[Term, ...] = ()
    diagnostic_markers: tuple[Term, ...] = ()
    phenotypic_features: tuple[Feature, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    procedure: Procedure | None = None


class DoseInterval(Message, frozen=True):
    quantity: Quantity = Quantity()
    schedule_frequency: Term = Term()
    interval: Period = Period()


class Treatment(Message, frozen=True):
    agent: Term
    dose_intervals: tuple[DoseInterval, ...] = ()


class ExternalReference(Message, frozen=True):
    description: str = ""


class Regimen(Message, frozen=True):
    ontology_class: Term | None = None
    external_reference: ExternalReference = ExternalReference()
    start_time: Time | None = None
    end_time: Time | None = None
    regimen_status: str = ""


class Action(Message, frozen=True):
    procedure: Procedure | None = None
    treatment: Treatment | None = None
    radiation_therapy: Message | None = None
    therapeutic_regimen: Regimen | None = None
    treatment_termination_reason: Term | None = None


class Gene(Message, frozen=True):
    value_id: str = ""
    symbol: str = ""


class Expression(Message, frozen=True):
    value: str = ""


class Variation(Message, frozen=True):
    label: str = ""
    gene_context: Gene | None = None
    expressions: tuple[Expression, ...] = ()
    structural_type: Term = Term()


class Variant(Message, frozen=True):
    acmg_pathogenicity_classification: str = ""
    variation_descriptor: Variation = Variation()


class Genomic(Message, frozen=True):
    subject_or_biosample_id: str | int = ""
    interpretation_status: str = ""
    gene: Gene | None = None
    variant_interpretation: Variant = Variant()


class Diagnosis(Message, frozen=True):
    disease: Term | None = None
    genomic_interpretations: tuple[Genomic, ...] = ()


class Interpretation(Message, frozen=True):
    progress_status: str = ""
    diagnosis: Diagnosis = Diagnosis()


class Packet(Message, frozen=True):
    id: str | int = ""
    subject: Subject = Subject()
    phenotypic_features: tuple[Feature, ...] = ()
    diseases: tuple[Disease, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    biosamples: tuple[Biosample, ...] = ()
    interpretations: tuple[Interpretation, ...] = ()
    medical_actions: tuple[Action, ...] = ()


class Document(Packet, frozen=True):
    """A packet, a family or a cohort."""

    proband: Packet | None = None
    relatives: tuple[Packet, ...] = ()
    members: tuple[Packet, ...] = ()
