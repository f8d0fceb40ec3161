"""What a request carries: held in memory alone, within limits, and never quoted in an error."""

import re
from collections.abc import AsyncGenerator, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, TypeVar

import msgspec
from fastapi import Depends, HTTPException, Request
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser

from trialsieve.common.errors import InputError, TrialsieveError
from trialsieve.common.files import Source, unpack

MAX_BODY_BYTES = 50 * 2**20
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


async def _form(request: Request) -> Form:
    headers, stream = request.headers, _within_limit(request)
    parser: MultiPartParser | FormParser
    if headers.get("content-type", "").startswith("multipart/form-data"):
        parser = _MemoryParser(headers, stream, max_files=MAX_FILES, max_part_size=MAX_BODY_BYTES)
    else:
        parser = FormParser(headers, stream, max_part_size=MAX_BODY_BYTES)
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


async def _body(request: Request) -> bytes:
    return b"".join([chunk async for chunk in _within_limit(request)])


Posted = Annotated[Form, Depends(_form)]
Body = Annotated[bytes, Depends(_body)]


def read_json(body: bytes, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(body, type=shape)
    except msgspec.ValidationError as fault:
        raise _invalid(fault) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise HTTPException(400, "the body is not JSON in UTF-8, or is nested too deeply") from None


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


async def _within_limit(request: Request) -> AsyncGenerator[bytes, None]:
    declared, size = request.headers.get("content-length", ""), 0
    if declared.isdecimal() and int(declared) > MAX_BODY_BYTES:
        raise _too_large("is", MAX_BODY_BYTES)
    async for chunk in request.stream():
        size += len(chunk)
        if size > MAX_BODY_BYTES:
            raise _too_large("is", MAX_BODY_BYTES)
        yield chunk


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
