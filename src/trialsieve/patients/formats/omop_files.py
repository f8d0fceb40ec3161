"""Which files are the tables of an OMOP export."""

import re

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source
from trialsieve.common.tables import TABLE_SUFFIXES, Table, column_key, read_table

_PART = re.compile(r"(?:part|data)?_?\d.*")
_UNMISTAKABLE = ("condition_occurrence", "drug_exposure", "procedure_occurrence", "device_exposure")


def table_name(source: Source) -> str:
    """`person` for PERSON.csv, person_001.csv and person/part-0.parquet; empty for other files."""
    if source.suffix not in (*TABLE_SUFFIXES, ".parquet"):
        return ""
    stem = column_key(source.path.name.partition(".")[0])
    if _PART.fullmatch(stem) and source.suffix == ".parquet":
        return column_key(source.path.parent.name.partition(".")[0])
    return re.sub(r"_\d+$", "", stem)


def folder_of(source: Source) -> str:
    is_part = table_name(source) not in column_key(source.path.name)
    return (source.path.parent.parent if is_part else source.path.parent).as_posix()


def is_person_table(source: Source) -> bool:
    if table_name(source) != "person":
        return False
    try:
        columns = open_table(source, "person_id").keys
    except InputError:
        return True  # The reader says what is wrong with it.
    return "gender_concept_id" in columns or "year_of_birth" in columns


def is_omop_table(source: Source) -> bool:
    return source.suffix == ".parquet" or table_name(source) in _UNMISTAKABLE


def open_table(source: Source, key: str) -> Table:
    if source.suffix == ".parquet":
        from trialsieve.patients.formats.parquet import read_parquet

        return read_parquet(source)
    table = read_table(source, [key])
    # Athena's vocabulary files are tab-separated and leave quotation marks bare.
    is_athena = key == "concept_id" and table.separator == "\t" and source.suffix == ".csv"
    return read_table(source, [key], quoted=False) if is_athena else table
