"""A Parquet file as a table of text cells."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from glob import escape
from itertools import chain
from pathlib import Path

import duckdb

from trialsieve.common.archives import MAX_EXPANSION
from trialsieve.common.errors import InputError
from trialsieve.common.files import Source
from trialsieve.common.tables import Cells, Table

_AS_TEXT = "SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM source"
_ALWAYS_ALLOWED = 64 * 2**20
_MEMORY = "500 MB"
# With no temporary directory, DuckDB cannot spill patients' rows to disk.
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "temp_directory": "",
    "memory_limit": _MEMORY,
    "threads": 1,
    "autoinstall_known_extensions": False,
}


def read_parquet(source: Source) -> Table:
    with _opened(source) as database:
        table = database.sql(_AS_TEXT)
        _check_expansion(source, table)
        return Table(source.name, table.columns, partial(_rows, source))


def _rows(source: Source) -> Cells:
    with _opened(source) as database:
        batches = iter(partial(database.execute(_AS_TEXT).fetchmany, 2048), [])
        yield from enumerate(map(list, chain.from_iterable(batches)), 1)


def _check_expansion(source: Source, table: duckdb.DuckDBPyRelation) -> None:
    """A value that repeats is stored once, so a small file can stand for any amount of text."""
    size = Path(source.file).stat().st_size if source.file else len(source.read_bytes())
    allowed = _ALWAYS_ALLOWED + MAX_EXPANSION * size
    rows = table.limit(allowed // len(table.columns) + 1)
    sizes = rows.aggregate("coalesce(sum(strlen(COLUMNS(*)) + 1), 0)").fetchall()[0]
    if sum(sizes) > allowed:
        raise InputError(source.name, f"expands more than the limit of {MAX_EXPANSION} times")


@contextmanager
def _opened(source: Source) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database in which the file is the view `source`."""
    on_disk = source.file and not source.gzipped and escape(str(Path(source.file).resolve()))
    try:
        with duckdb.connect(config=_SETTINGS) as database:
            table = database.read_parquet(on_disk or io.BytesIO(source.read_bytes()))
            table.create_view("source")
            yield database
    except duckdb.OutOfMemoryException:
        raise InputError(source.name, f"takes more than the limit of {_MEMORY} to read") from None
    except duckdb.Error:
        raise InputError(source.name, "is not a readable Parquet file") from None
