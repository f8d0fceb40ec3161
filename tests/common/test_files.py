import gzip
import io
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialsieve.common.errors import InputError
from trialsieve.common.files import decode_text, find_sources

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


def test_folders_are_walked_in_the_order_of_their_names(tmp_path, monkeypatch):
    for name in ("b.txt", "a-1.txt", "a/z.txt", ".git/x.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    assert [source.name for source in find_sources(["."])] == ["a/z.txt", "a-1.txt", "b.txt"]
