"""The limits in docs/limits.md, each just passed, through the command line under a memory cap."""

import gzip
import os
import random
import struct
import subprocess
import sys

import pytest

from tests.common.packing import docx_file, tarred, with_part, xlsx_file, zipped
from trialsieve.common.archives import FREE_BYTES, MAX_MEMBERS
from trialsieve.common.files import MAX_DOCUMENT_BYTES, MAX_JSON_VALUES
from trialsieve.common.plain_yaml import MAX_DEPTH
from trialsieve.common.tables import MAX_ROW_CELLS
from trialsieve.common.workbooks import MAX_SHEET_ROWS
from trialsieve.common.xml import MAX_MARKS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

CAP_KB = 2**20
EXPANDS = "expands more than the limit"


def blanks(share=1):
    return b" " * (FREE_BYTES // share + 1)


def zip_of_many():
    """Only the record that ends a Zip64 file, as writing a million members takes long."""
    count = MAX_MEMBERS + 1
    record = struct.pack("<4sQ2H2L4Q", b"PK\6\6", 44, 45, 45, 0, 0, count, count, 0, 0)
    return record + struct.pack("<4sLQL", b"PK\6\7", 0, 0, 1) + zipped({})


def laughs():
    levels = (f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    return f'<!DOCTYPE a [<!ENTITY e0 "ha">{"".join(levels)}]><a b="&e9;">&e9;</a>'.encode()


def aliases():
    levels = (f"k{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 7))
    return "\n".join(["k0: &a0 [x]", *levels]).encode()


def many_tags():
    return b"<a>" + b"<b/>" * MAX_MARKS + b"</a>"


def dense_office_file(content):
    return with_part(content, "more.xml", lambda _: blanks())


def office_file_of_many_tags(content):
    tags = b"".join(random.Random(1).choices([b"<b/>" * 9, b"<i/>" * 9], k=MAX_MARKS // 9 + 1))
    return with_part(content, "more.xml", lambda _: tags)


def sheet():
    return xlsx_file(["id", "criteria", "note"], ["A", "Gout", "Gout"])


def tall_sheet():
    far = f'<row r="{MAX_SHEET_ROWS + 1}"'.encode()
    return with_part(sheet(), "xl/worksheets/sheet1.xml", lambda x: x.replace(b'<row r="2"', far))


CASES = {
    "large.xml": (None, "larger than the limit"),
    "line.jsonl": (None, "has a line longer than"),
    "dense.xml.gz": (lambda: gzip.compress(blanks()), EXPANDS),
    "dense.jsonl.gz": (lambda: gzip.compress(blanks()), EXPANDS),
    "member.zip": (
        lambda: zipped({"a.xml": blanks(), "b": random.Random(1).randbytes(10**5)}),
        EXPANDS,
    ),
    "total.zip": (lambda: zipped({f".{n}": blanks(16) for n in range(16)}), EXPANDS),
    "total.tar.gz": (lambda: tarred({f".{n}": blanks(16) for n in range(16)}, "gz"), EXPANDS),
    "member.tar.xz": (lambda: tarred({"a.xml": blanks()}, "xz"), EXPANDS),
    "many.zip": (zip_of_many, "more than the limit of 1,000,000 files"),
    "nested.zip": (lambda: zipped({"a.zip": zipped({"a.xml": "<a/>"})}), "not opened"),
    "deep.json": (lambda: b"[" * 100_000 + b"]" * 100_000, "is nested"),
    "values.json": (lambda: b"[" + b"0," * MAX_JSON_VALUES + b"0]", "JSON values"),
    "wide.csv": (lambda: b"id,criteria,note\nA" + b"," * (MAX_ROW_CELLS + 1), "cells a row"),
    "long.txt": (lambda: b"Inclusion criteria:\n" + b"Gout\n" * 10**6, "000,000 characters"),
    "deep.xml": (lambda: b"<a>" * 257 + b"</a>" * 257, "256 levels"),
    "text.xml": (lambda: b"<a>" + b"x" * (10**7 + 1) + b"</a>", "10 MB in one text"),
    "laughs.xml": (laughs, "entities that multiply"),
    "tags.xml": (many_tags, "XML tags"),
    "tags.html": (many_tags, "XML tags"),
    "deep.yaml": (lambda: b"[" * (MAX_DEPTH + 1) + b"]" * (MAX_DEPTH + 1), "40 levels"),
    "aliases.yaml": (aliases, "values"),
    "dense.xlsx": (lambda: dense_office_file(sheet()), EXPANDS),
    "tall.xlsx": (tall_sheet, "1,048,576 rows"),
    "dense.docx": (lambda: dense_office_file(docx_file("Gout")), EXPANDS),
    "tags.docx": (lambda: office_file_of_many_tags(docx_file("Gout")), "XML tags"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (make, _) in CASES.items():
        (folder / name).write_bytes(make() if make else b"")
        if not make:
            os.truncate(folder / name, MAX_DOCUMENT_BYTES + 1)
    yield folder
    for name in CASES:
        (folder / name).unlink()


@pytest.mark.parametrize(
    ("command", "left_out"),
    [
        (["index"], (".docx", ".html")),
        (["patient"], ()),
        (["literature", "index"], (".docx", ".html", ".xlsx", ".yaml", ".json", ".csv", ".txt")),
    ],
    ids=["trials", "patients", "articles"],
)
def test_input_past_a_limit_is_refused_in_one_line(folder, command, left_out):
    names = [name for name in CASES if not name.endswith(left_out)]
    capped = ["sh", "-c", f'ulimit -v {CAP_KB}; exec "$@"', "sh", sys.executable]
    result = subprocess.run(
        [*capped, "-m", "trialsieve", *command, *names], capture_output=True, text=True, cwd=folder
    )
    errors = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
    assert (result.returncode, len(errors)) == (1, len(names)), result.stderr
    for name in names:
        [line] = [line for line in errors if line.startswith(f"error: {name}")]
        assert CASES[name][1] in line
