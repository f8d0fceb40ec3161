"""A Parquet file as a table of text cells."""

import io
from functools import partial
from glob import escape
from itertools import chain
from pathlib import Path

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source
from trialsieve.common.tables import Cells, Table

# With no temporary directory, DuckDB cannot spill patients' rows to disk.
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "temp_directory": "",
    "memory_limit": "500MB",
    "threads": 1,
    "autoinstall_known_extensions": False,
}


def read_parquet(source: Source) -> Table:
    rows = _rows(source)
    return Table(source.name, next(rows)[1], lambda: (row for row in _rows(source) if row[0]))


def _rows(source: Source) -> Cells:
    """The header is row 0."""
    import duckdb

    try:
        with duckdb.connect(config=_SETTINGS) as database:
            file = (
                escape(str(Path(source.file).resolve()))
                if source.file and not source.gzipped
                else io.BytesIO(source.read_bytes())
            )
            table = database.read_parquet(file)
            yield 0, table.columns
            table.create_view("source")
            result = database.execute("SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM source")
            batches = iter(partial(result.fetchmany, 10_000), [])
            yield from enumerate(map(list, chain.from_iterable(batches)), 1)
    except duckdb.Error:
        raise InputError(source.name, "is not a readable Parquet file") from None
