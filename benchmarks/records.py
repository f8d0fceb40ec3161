"""How fast exports are read, and in how much memory: `python -m benchmarks.records`.

Times are CPU seconds of one process. The exports are invented, and written to a temporary folder.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from time import process_time

from trialsieve import read_patients
from trialsieve.patients.reading import find_records

CONDITIONS = [("E11.9", "Type 2 diabetes"), ("I10", "Hypertension"), ("J45.909", "Asthma")]
DRUGS = ["metformin 500 MG Oral Tablet", "lisinopril 10 MG Oral Tablet"]
LABS = [("718-7", "Hemoglobin", "g/dL", 11), ("2160-0", "Creatinine", "mg/dL", 0.5)]
YEARS = range(2021, 2027)
ENTRIES = len(CONDITIONS) + len(DRUGS) + len(LABS) * len(YEARS)


def write_fhir(folder: Path, people: int) -> None:
    def coded(system: str, code: str, text: str) -> dict:
        return {"coding": [{"system": system, "code": code, "display": text}]}

    clinical = {
        "Condition": [{"code": coded("ICD-10", *condition)} for condition in CONDITIONS],
        "MedicationRequest": [
            {"status": "active", "medicationCodeableConcept": {"text": drug}} for drug in DRUGS
        ],
        "Observation": [
            {
                "code": coded("http://loinc.org", code, name),
                "effectiveDateTime": f"{year}-03-01",
                "valueQuantity": {"value": base + year % 7 / 10, "unit": unit},
            }
            for code, name, unit, base in LABS
            for year in YEARS
        ],
        "Patient": [{"gender": "female", "birthDate": "1960-05-17"}],
    }
    for kind, bodies in clinical.items():
        with (folder / f"{kind}.ndjson").open("w") as stream:
            for number, body in enumerate(bodies):
                for person in range(people):
                    subject = {
                        "id": f"{number}-{person}",
                        "subject": {"reference": f"Patient/{person}"},
                    }
                    own = {"id": str(person)} if kind == "Patient" else subject
                    stream.write(json.dumps({"resourceType": kind} | own | body) + "\n")


def write_omop(folder: Path, people: int) -> None:
    tables = {
        "person": ("gender_concept_id,year_of_birth", ["8532,1960"]),
        "condition_occurrence": (
            "condition_source_value,condition_start_date",
            [f"{code},2020-03-01" for code, _ in CONDITIONS],
        ),
        "drug_exposure": (
            "drug_source_value,drug_exposure_start_date",
            [f"{drug},2020-03-01" for drug in DRUGS],
        ),
        "measurement": (
            "measurement_source_value,measurement_date,value_as_number,unit_source_value",
            [f"{code},{y}-03-01,{base},{unit}" for code, _, unit, base in LABS for y in YEARS],
        ),
    }
    for name, (header, rows) in tables.items():
        with (folder / f"{name}.csv").open("w") as stream:
            stream.write(f"person_id,{header}\n")
            stream.writelines(f"{person},{row}\n" for row in rows for person in range(people))


def read_export(folder: Path, *, facts: bool) -> None:
    start = process_time()
    count = sum(1 for _ in (read_patients if facts else find_records)(folder))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{count:,} patients of {ENTRIES} entries: {process_time() - start:.0f} s, {peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, default=100_000)
    parser.add_argument("--records-only", action="store_true", help="draw no facts from exports")
    parser.add_argument("--read", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.read:
        read_export(options.read, facts=not options.records_only)
        return
    for name, write in {"FHIR": write_fhir, "OMOP": write_omop}.items():
        with tempfile.TemporaryDirectory() as scratch:
            write(Path(scratch), options.patients)
            print(f"{name} export, ", end="", flush=True)
            # A process of its own, so that the peak is that of the reading alone.
            command = [sys.executable, "-m", "benchmarks.records", "--read", scratch]
            subprocess.run(command + ["--records-only"] * options.records_only, check=True)


if __name__ == "__main__":
    main()
