"""What a request carries: held in memory alone, within limits, and never quoted in an error."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, TypeVar

import msgspec
from fastapi import Depends, HTTPException, Request
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser

from trialsieve.common.errors import InputError, TrialsieveError
from trialsieve.common.files import Source, unpack

MAX_BODY_BYTES = 50 * 2**20
MAX_PLAIN_FORM_BYTES = 2 * 2**20
"""Decoding a form that is not multipart takes some 60 times its size. The app's pages send none."""
MAX_BYTES_AT_ONCE = 4 * MAX_BODY_BYTES
MAX_UNPACKED_BYTES = 500 * 2**20
MAX_FILES = 10_000

Shape = TypeVar("Shape", bound=msgspec.Struct)

# msgspec's other messages may quote a value or a key.
_HARMLESS = re.compile(r"Expected `[^`]+`[\w `|,<>=.]*|Object missing required field `\w+`")
_PLACE = re.compile(r" - at `\$\.([\w.\[\]]+)`$")


class _MemoryParser(MultiPartParser):
    spool_max_size = MAX_BODY_BYTES + 1  # Past this size, an upload would go to a temporary file.


@dataclass(frozen=True, repr=False)
class Form:
    values: dict[str, list[str]]
    files: dict[str, list[Source]]

    def read(self, shape: type[Shape]) -> Shape:
        """An empty value takes the default, and a field typed `tuple[...]` takes every value."""
        given = {
            field.name: values if getattr(field.type, "__origin__", None) is tuple else values[-1]
            for field in msgspec.structs.fields(shape)
            if (values := [value for value in self.values.get(field.name, []) if value.strip()])
        }
        try:
            return msgspec.convert(given, shape, strict=False)
        except msgspec.ValidationError as fault:
            raise _invalid(fault) from None


class _Incoming:
    """One request's body. It counts towards what the server holds until the request is answered."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.size = 0

    async def chunks(self, limit: int) -> AsyncGenerator[bytes, None]:
        declared = self.request.headers.get("content-length", "")
        if declared.isdecimal() and int(declared) > limit:
            raise _too_large("is", limit)
        async for chunk in self.request.stream():
            self.size += len(chunk)
            if self.size > limit:
                raise _too_large("is", limit)
            # Small requests, such as decisions, are never turned away.
            if self.size > MAX_PLAIN_FORM_BYTES and self._held_by_all() > MAX_BYTES_AT_ONCE:
                raise HTTPException(503, "the server is busy with other uploads: try again soon")
            yield chunk

    def _held_by_all(self) -> int:
        return sum(body.size for body in self.request.app.state.incoming)


async def _incoming(request: Request) -> AsyncIterator[_Incoming]:
    held: set[_Incoming] = request.app.state.incoming
    held.add(body := _Incoming(request))
    try:
        yield body
    finally:
        held.remove(body)


Incoming = Annotated[_Incoming, Depends(_incoming)]


async def read_form(body: _Incoming, limit: int) -> Form:
    headers = body.request.headers
    parser: MultiPartParser | FormParser
    if headers.get("content-type", "").startswith("multipart/form-data"):
        parser = _MemoryParser(
            headers, body.chunks(limit), max_files=MAX_FILES, max_part_size=limit
        )
    else:
        parser = FormParser(headers, body.chunks(MAX_PLAIN_FORM_BYTES), max_part_size=limit)
    try:
        parsed = await parser.parse()
    except MultiPartException as fault:
        raise HTTPException(400, fault.message) from None
    form = Form({}, {})
    for name, value in parsed.multi_items():
        if isinstance(value, str):
            form.values.setdefault(name, []).append(value.replace("\r\n", "\n"))
        elif value.filename:
            form.files.setdefault(name, []).append(
                Source.of_bytes(value.filename, await value.read())
            )
    await parsed.close()
    return form


async def _form(body: Incoming) -> Form:
    return await read_form(body, MAX_BODY_BYTES)


async def _body(body: Incoming) -> bytes:
    return b"".join([chunk async for chunk in body.chunks(MAX_BODY_BYTES)])


Posted = Annotated[Form, Depends(_form)]
Body = Annotated[bytes, Depends(_body)]


def read_json(body: bytes, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(body, type=shape)
    except msgspec.ValidationError as fault:
        raise _invalid(fault) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise HTTPException(400, "the body is not JSON in UTF-8, or is nested too deeply") from None


def pasted(name: str, text: str) -> Source:
    """As a file, since it may be FHIR or C-CDA. The byte order mark settles its encoding."""
    return Source.of_bytes(name, text.encode("utf-8-sig"))


def bounded(sources: Iterable[Source]) -> list[Source]:
    """Refuses small archives that would fill the memory. The readers name any damaged file."""
    listed, total = list(sources), 0
    for source in listed:
        with suppress(InputError):
            for member in unpack(source):
                with suppress(InputError), member.open() as stream:
                    while chunk := stream.read(2**20):
                        total += len(chunk)
                        if total > MAX_UNPACKED_BYTES:
                            raise _too_large("unpacks to", MAX_UNPACKED_BYTES)
    return listed


def _too_large(verb: str, limit: int) -> HTTPException:
    return HTTPException(
        413, f"the upload {verb} more than the limit of {limit // 2**20} MB: use the command line"
    )


def _invalid(fault: msgspec.ValidationError) -> TrialsieveError:
    message = str(fault)
    place = _PLACE.search(message[-200:])
    if message.startswith("Object contains unknown field"):
        reason = "has a field that the API does not take; see /openapi.json"
    elif harmless := _HARMLESS.match(message):
        reason = f"is not valid: {harmless[0].strip().replace('Expected', 'expected')}"
    else:
        reason = "is not valid"
    return TrialsieveError(f"{repr(place[1]) if place else 'the request'} {reason}")
