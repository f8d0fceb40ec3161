"""Archives made in memory."""

import io
import tarfile
import zipfile


def zipped(members, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(members, packing=""):
    """A member is bytes, or the type and the target of a link."""
    content = io.BytesIO()
    quickly = {"gz": {"compresslevel": 4}, "xz": {"preset": 0}}.get(packing, {})
    with tarfile.open(fileobj=content, mode=f"w:{packing}", **quickly) as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, tuple):
                (member.type, member.linkname), data = data, b""
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def with_part(office_file, name, change):
    with zipfile.ZipFile(io.BytesIO(office_file)) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    return zipped(parts | {name: change(parts.get(name, b""))})


def docx_file(text):
    import docx

    document, content = docx.Document(), io.BytesIO()
    document.add_paragraph(text)
    document.save(content)
    return content.getvalue()


def xlsx_file(*rows):
    import openpyxl

    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()
