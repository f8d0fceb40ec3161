"""No entity, archive path or link reaches outside the input, in any reader."""

import socket
import stat
import tarfile
import zipfile

import pytest

from tests.common.packing import docx_file, tarred, with_part, xlsx_file, zipped
from trialsieve import read_patients, read_trials
from trialsieve.common.files import find_sources
from trialsieve.common.xml import parse_xml
from trialsieve.literature.reading import find_records, parse_record

SECRET = "confidential"
WORDS = "Gout here"
DOCUMENTS = {
    "trial.xml": "<clinical_study><id_info><nct_id>A</nct_id></id_info>"
    "<brief_title>Gout here</brief_title></clinical_study>",
    "topics.xml": '<topics><topic number="1">Gout here</topic></topics>',
    "ccda.xml": '<ClinicalDocument xmlns="urn:hl7-org:v3"><recordTarget><patientRole/>'
    "</recordTarget><component><structuredBody><component><section><text>Gout here</text>"
    "</section></component></structuredBody></component></ClinicalDocument>",
    "note.html": "<html><p>Gout here</p></html>",
    "1.nxml": "<article><body><p>Gout here</p></body></article>",
    "set.xml": "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>1</PMID><Article>"
    "<ArticleTitle>Gout here</ArticleTitle></Article></MedlineCitation></PubmedArticle>"
    "</PubmedArticleSet>",
}
XINCLUDE = '<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="{text}" parse="text"/>'
WAYS = {
    "none": ("", ""),
    "entity": ('<!DOCTYPE a [<!ENTITY x SYSTEM "{text}">]>', "&x;"),
    "parameter": ('<!DOCTYPE a [<!ENTITY % p SYSTEM "{dtd}"> %p;]>', "&x;"),
    "dtd": ('<!DOCTYPE a SYSTEM "{dtd}">', "&x;"),
    "xinclude": ("", XINCLUDE),
}


def document(name, doctype, use):
    def changed(xml):
        body = xml.decode().rpartition("?>")[2]
        return (doctype + body.replace(WORDS, f"Gout {use} here")).encode()

    if name == "note.docx":
        return with_part(docx_file(WORDS), "word/document.xml", changed)
    if name == "sheet.xlsx":
        content = xlsx_file(["id", "criteria"], ["A", WORDS])
        for part in ("xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"):
            content = with_part(content, part, lambda xml: xml and changed(xml))
        return content
    return changed(DOCUMENTS[name].encode())


def everything_read(path):
    errors = []
    if path.name in ("trial.xml", "sheet.xlsx"):
        found = list(read_trials(path, errors.append))
    elif path.name in ("1.nxml", "set.xml"):
        records = find_records([path], errors.append)
        found = [article for record in records for article in parse_record(record, errors.append)]
    else:
        found = [one.redacted_text() for one in read_patients(path, on_error=errors.append)]
    return str([found, errors])


@pytest.mark.parametrize("name", [*DOCUMENTS, "note.docx", "sheet.xlsx"])
def test_xml_reads_no_file_and_calls_no_server(tmp_path, name):
    (tmp_path / "text").write_text(SECRET)
    (tmp_path / "dtd").write_text(f'<!ENTITY x "{SECRET}">')
    with socket.create_server(("127.0.0.1", 0)) as server:
        for base in (tmp_path.as_uri(), f"http://127.0.0.1:{server.getsockname()[1]}"):
            for way, parts in WAYS.items():
                doctype, use = (p.format(text=f"{base}/text", dtd=f"{base}/dtd") for p in parts)
                (tmp_path / name).write_bytes(document(name, doctype, use))
                read = everything_read(tmp_path / name)
                assert SECRET not in read
                assert way != "none" or "Gout" in read
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_text_after_an_entity_is_kept():
    xml = b'<!DOCTYPE a SYSTEM "a.dtd"><a>Hb &ge; 9 &own; g/dL</a>'
    assert parse_xml(xml, "a.xml").text == "Hb ≥ 9 &own; g/dL"


def test_archive_paths_and_links_touch_nothing_on_disk(tmp_path):
    (secret := tmp_path / "secret.txt").write_text(SECRET)
    (folder := tmp_path / "in").mkdir()
    escaping = {"../secret.txt": b"own", "../../secret.txt": b"own", str(secret): b"own"}
    link = zipfile.ZipInfo("link.txt")
    link.external_attr = stat.S_IFLNK << 16
    (folder / "a.zip").write_bytes(zipped(escaping | {link: str(secret)}))
    links = {"s.txt": (tarfile.SYMTYPE, str(secret)), "h.txt": (tarfile.LNKTYPE, "../secret.txt")}
    (folder / "b.tar").write_bytes(tarred(links | escaping))
    errors = []
    found = list(find_sources([folder], errors.append))
    assert [(source.read_text(), source.file) for source in found] == [("own", None)] * 6
    assert ["holds links" in error.reason for error in errors] == [True, True]
    assert (secret.read_text(), len(list(tmp_path.rglob("*")))) == (SECRET, 4)


def test_a_link_in_a_folder_is_followed_only_within_it(tmp_path):
    (secret := tmp_path / "secret.txt").write_text(SECRET)
    (folder := tmp_path / "in").mkdir()
    (folder / ".kept").write_text("own")
    (folder / ".hidden").mkdir()
    targets = {"a.txt": ".kept", "b.txt": secret, "c": tmp_path, "d": ".", "e": "e", "f": "b.txt"}
    targets |= {"g": ".hidden", "h": "gone"}
    for name, target in targets.items():
        (folder / name).symlink_to(target)
    errors = []
    assert [source.read_text() for source in find_sources([folder], errors.append)] == ["own"]
    assert sorted(error.source.rpartition("/")[2] for error in errors) == ["b.txt", *"cefgh"]
    assert [source.read_text() for source in find_sources([folder / "b.txt"])] == [SECRET]
