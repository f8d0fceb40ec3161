import gzip
import io
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialsieve.common import files
from trialsieve.common.errors import InputError
from trialsieve.common.files import decode_text, find_sources
from trialsieve.common.xml import parse_xml

NOTE = "Temp 38.5°C, creatinine 80 µmol/L.\nNo cough."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_is_the_same_however_it_was_saved(encoding, newline):
    assert decode_text(NOTE.replace("\n", newline).encode(encoding), "note") == NOTE


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"], max_codepoint=0x2300)))
def test_any_utf_8_text_is_read_as_it_is(text):
    assert decode_text(text.encode(), "note") == text


def test_binary_data_is_not_taken_for_text():
    with pytest.raises(InputError, match="is not text"):
        decode_text(bytes(range(256)) * 4, "photo")


def test_folders_and_archives_are_opened_and_clutter_is_passed_over(tmp_path):
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"one"))
    (tmp_path / ".DS_Store").write_bytes(b"clutter")
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("in/b.txt", "two")
        archive.writestr("__MACOSX/b.txt", "clutter")
    with tarfile.open(tmp_path / "c.tar.gz", "w:gz") as archive:
        member = tarfile.TarInfo("../c.txt")
        member.size = 5
        archive.addfile(member, io.BytesIO(b"three"))
    sources = list(find_sources([tmp_path]))
    assert [source.read_text() for source in sources] == ["one", "two", "three"]
    assert {source.suffix for source in sources} == {".txt"}
    assert not (tmp_path.parent / "c.txt").exists()


def test_a_bad_file_is_named_and_the_rest_are_found(tmp_path):
    (tmp_path / "a.zip").write_bytes(b"not a zip")
    (tmp_path / "b.txt").write_text("fine")
    errors = []
    found = list(find_sources([tmp_path / "missing", tmp_path], errors.append))
    assert [source.path.name for source in found] == ["b.txt"]
    assert [error.source.rpartition("/")[2] for error in errors] == ["missing", "a.zip"]


def test_a_zip_bomb_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros.txt", bytes(20_000_000))
    with pytest.raises(InputError, match="expands more than"):
        list(find_sources([tmp_path]))


def test_a_file_past_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_DOCUMENT_BYTES", 1000)
    (tmp_path / "big.txt.gz").write_bytes(gzip.compress(b"x" * 2000))
    (source,) = find_sources([tmp_path])
    for read in (source.read_bytes, lambda: list(source.lines())):
        with pytest.raises(InputError, match="larger than the limit"):
            read()


def test_an_xml_entity_cannot_read_a_file(tmp_path):
    (tmp_path / "secret").write_text("confidential")
    xml = f'<!DOCTYPE a [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]><a>&x;</a>'
    assert "confidential" not in "".join(parse_xml(xml.encode(), "a.xml").itertext())
