"""One chat completion from an OpenAI-compatible server."""

import os
import time
from http import HTTPStatus
from ipaddress import ip_address

import msgspec
import requests
from msgspec import Struct
from requests.adapters import HTTPAdapter
from urllib3.exceptions import LocationParseError
from urllib3.util import Retry, Url, parse_url

from trialsieve.common.errors import TrialsieveError
from trialsieve.matching.reader.prompts import Prompt
from trialsieve.matching.reader.replies import schema_of
from trialsieve.matching.reader.report import Fault, ReaderError
from trialsieve.matching.reader.settings import KEY_VARIABLE, ReaderSettings

MAX_REPLY_BYTES = 2**20

_ENDPOINT = "/chat/completions"
_READ_BYTES = 64
"""Few, so that a server which drips its reply still meets the deadline."""
_WHEN_BUSY = Retry(
    total=2,
    connect=0,
    read=False,
    other=0,
    status_forcelist=(HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE),
    allowed_methods=("POST",),
    backoff_factor=0.5,
    respect_retry_after_header=False,
    raise_on_status=False,
)


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class TokenCounts(Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Completion(Struct):
    choices: tuple[_Choice]
    usage: TokenCounts | None = None


class Client:
    """Making one checks the address and the consent; it opens no connection."""

    def __init__(self, settings: ReaderSettings) -> None:
        address = _address(settings.url)
        self._is_local = _is_loopback(address.host or "")
        if not (self._is_local or settings.allow_remote):
            raise TrialsieveError(
                f"{address.host} is not this machine: to send it patient text, "
                "add --llm-allow-remote"
            )
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise TrialsieveError(f"{KEY_VARIABLE} holds characters that no key has")
        self._url, self._settings = address.url, settings

    def complete(self, prompt: Prompt, reply_tokens: int) -> Completion:
        schema = {"name": "reply", "strict": True, "schema": schema_of(prompt.reply)}
        request = {
            "model": self._settings.model,
            "messages": [
                {"role": "system", "content": prompt.instructions},
                {"role": "user", "content": prompt.data},
            ],
            "response_format": {"type": "json_schema", "json_schema": schema},
            "temperature": 0,
            "max_tokens": reply_tokens,
        }
        deadline = time.monotonic() + self._settings.timeout
        try:
            with self._session() as session:
                response = session.post(
                    self._url,
                    json=request,
                    timeout=self._settings.timeout,
                    allow_redirects=False,
                    stream=True,
                )
                with response:
                    body = _body(response, deadline)
        except requests.RequestException:
            late = time.monotonic() >= deadline
            raise ReaderError(Fault.TIMEOUT if late else Fault.UNREACHABLE) from None
        if response.status_code != HTTPStatus.OK:
            raise ReaderError(_refusal(response.status_code, body))
        try:
            return msgspec.json.decode(body, type=Completion)
        except (ValueError, RecursionError):
            raise ReaderError(Fault.BAD_REPLY) from None

    def _session(self) -> requests.Session:
        session = requests.Session()
        # A proxy variable would take a request for this machine off it.
        session.trust_env = not self._is_local
        session.auth = self._authorise
        session.mount(self._url.partition(":")[0] + "://", HTTPAdapter(max_retries=_WHEN_BUSY))
        return session

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request


def _address(url: str) -> Url:
    """Parsed as requests will parse it, so the host that is checked is the one that is called."""
    try:
        address = parse_url(url.strip())
    except LocationParseError:
        address = Url()
    if address.scheme not in ("http", "https") or not address.host:
        raise TrialsieveError("write the server's address as http://127.0.0.1:8080/v1")
    if address.auth or address.query:
        raise TrialsieveError(f"the address takes no password or query: set {KEY_VARIABLE}")
    path = (address.path or "").rstrip("/").removesuffix(_ENDPOINT) or "/v1"
    return address._replace(path=path + _ENDPOINT, fragment=None)


def _is_loopback(host: str) -> bool:
    """No name is looked up: what it resolves to can change before the request."""
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _body(response: requests.Response, deadline: float) -> bytearray:
    body = bytearray()
    for chunk in response.iter_content(_READ_BYTES):
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise ReaderError(Fault.BAD_REPLY)
        if time.monotonic() > deadline:
            raise ReaderError(Fault.TIMEOUT)
    return body


def _refusal(status: int, body: bytearray) -> Fault:
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return Fault.UNAUTHORISED
    if status == HTTPStatus.NOT_FOUND or status < HTTPStatus.BAD_REQUEST:
        return Fault.NOT_FOUND
    overflows = status == HTTPStatus.BAD_REQUEST and b"context" in body
    return Fault.TOO_LONG if overflows else Fault.REFUSED
