import gzip
import random
import tarfile
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from tests.common.packing import tarred, zipped
from trialsieve.common import archives
from trialsieve.common.errors import InputError
from trialsieve.common.files import Source, find_sources, unpack

NOTES = {f"{number}.txt": f"Note {number}. ".encode() * 30 for number in range(5)}


def contents(name, content):
    return [source.read_bytes() for source in unpack(Source.of_bytes(name, content))]


@pytest.mark.parametrize("packing", ["", "gz", "xz", "bz2"])
def test_a_tar_is_read_however_it_was_packed_and_named(packing):
    assert contents("a.tar.gz", tarred(NOTES, packing)) == list(NOTES.values())


def test_memory_does_not_grow_with_a_tar_whose_members_are_read_later(monkeypatch):
    monkeypatch.setattr(archives, "_LOOK_BACK_BYTES", 2**19)
    members = {f"{n}.txt": bytes([n]) * 100_000 for n in range(120)}
    source = Source.of_bytes("a.tgz", tarred(members, "gz"))
    tracemalloc.start()
    found = list(unpack(source))
    first_bytes = [found[n].read_bytes()[0] for n in (*range(120), 118, 3)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert first_bytes == [*range(120), 118, 3]
    assert peak < 3_000_000


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux's list of open files")
def test_a_folder_of_archives_holds_few_files_open(tmp_path):
    for number in range(20):
        (tmp_path / f"{number}.zip").write_bytes(zipped(NOTES))
        (tmp_path / f"{number}.tgz").write_bytes(tarred(NOTES, "gz"))
    before = len(list(Path("/proc/self/fd").iterdir()))
    found = list(find_sources([tmp_path]))
    assert [source.read_bytes() for source in found] == list(NOTES.values()) * 40
    assert len(list(Path("/proc/self/fd").iterdir())) <= before + 4


@pytest.mark.parametrize(
    "damage", [lambda tar: tar[:2100], lambda tar: tar.replace(b"2.t", b"x.t")]
)
def test_a_tar_that_is_damaged_at_a_header_is_reported(damage):
    with pytest.raises(InputError, match="damaged or cut short"):
        contents("a.tar", damage(tarred(NOTES)))


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tgz", "a.tar.xz", "a.txt.gz"])
def test_random_damage_gives_a_named_error_or_nothing_wrong(name):
    packers = {"a.zip": zipped, "a.txt.gz": lambda notes: gzip.compress(notes["0.txt"], mtime=0)}
    packing = {"a.tgz": "gz", "a.tar.xz": "xz"}.get(name, "")
    whole, chance = packers.get(name, lambda notes: tarred(notes, packing))(NOTES), random.Random(1)
    refused = 0
    for _ in range(300):
        content = bytearray(whole)
        content[chance.randrange(min(len(content), 2000))] ^= 1 << chance.randrange(8)
        try:
            found = contents(name, bytes(content))
        except InputError:
            refused += 1
        else:  # A plain tar has no checksum of its members.
            assert name == "a.tar" or set(found) <= set(NOTES.values())
    assert refused > 50


def test_an_archive_inside_an_archive_is_named_and_the_rest_are_read(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"inner.zip": zipped(NOTES), "b.txt": "Gout"}))
    errors = []
    assert [source.read_text() for source in find_sources([tmp_path], errors.append)] == ["Gout"]
    assert "such as inner.zip" in errors[0].reason


def test_gzipped_members_count_towards_their_archive_once(monkeypatch):
    monkeypatch.setattr(archives, "FREE_BYTES", 1_500_000)
    members = {f"{number}.txt.gz": gzip.compress(bytes(1_000_000)) for number in (1, 2)}
    first, second = unpack(Source.of_bytes("a.zip", zipped(members)))
    assert first.read_bytes() == first.read_bytes()
    with pytest.raises(InputError, match=r"a\.zip: expands more"):
        second.read_bytes()


def test_a_tar_with_too_many_members_is_refused(monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", len(NOTES) - 1)
    with pytest.raises(InputError, match="more than the limit of 4 files"):
        contents("a.tar", tarred(NOTES))


def test_a_tar_header_that_claims_a_vast_name_is_not_read():
    header = tarfile.TarInfo("name")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 2**60
    with pytest.raises(InputError, match="damaged"):
        contents("a.tar", header.tobuf(tarfile.GNU_FORMAT) + bytes(2000))


def test_a_zip_whose_unpacking_cannot_be_bounded_is_refused():
    with pytest.raises(InputError, match="other than Deflate"):
        contents("a.zip", zipped(NOTES, zipfile.ZIP_BZIP2))


def test_a_zip_made_by_powershell_keeps_its_folders():
    content = zipped({"ward\\": "", "ward\\a.txt": "Gout", "ward\\Thumbs.db": "x"})
    assert [file.name for file in unpack(Source.of_bytes("a.zip", content))] == ["a.zip/ward/a.txt"]
