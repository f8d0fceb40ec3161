"""Tab-separated knowledge tables, checked against a typed row as they load."""

import csv
from pathlib import Path
from typing import TypeVar

import msgspec

from trialsieve.common.errors import InputError

Row = TypeVar("Row", bound=msgspec.Struct)


def load_table(path: Path, row_type: type[Row]) -> list[Row]:
    """Read a table with a header. `#` starts a comment line, and an empty cell takes the default.

    The cell of a field typed `tuple[...]` holds several values, joined by `|`.
    """
    several = {
        field.encode_name
        for field in msgspec.structs.fields(row_type)
        if getattr(field.type, "__origin__", None) is tuple
    }
    with path.open(encoding="utf-8", newline="") as stream:
        reader = csv.reader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)
        lines = (cells for cells in reader if cells and not cells[0].startswith("#"))
        header = next(lines)
        rows = []
        for cells in lines:
            values = {
                name: cell.split("|") if name in several else cell
                for name, cell in zip(header, cells, strict=False)
                if cell
            }
            try:
                if len(cells) > len(header):
                    raise msgspec.ValidationError("more cells than the header has")
                rows.append(msgspec.convert(values, row_type, strict=False))
            except msgspec.ValidationError as fault:
                raise InputError(f"{path}, line {reader.line_num}", str(fault)) from None
    return rows
