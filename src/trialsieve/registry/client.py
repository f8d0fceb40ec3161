"""Paced, retried requests to ClinicalTrials.gov's API v2."""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from http import HTTPStatus
from typing import TypeVar

import msgspec
import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from trialsieve.common.errors import TrialsieveError
from trialsieve.common.files import MAX_DOCUMENT_BYTES

Reply = TypeVar("Reply")

PAGE_SIZE = 1000
LONGEST_WAIT_SECONDS = 600

_ATTEMPTS = 8
_ATTEMPTS_TO_FIRST_CONNECT = 3
_TIMEOUTS_SECONDS = (15, 120)
_HALF_CHARACTER = re.compile(rb"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")
"""Such as a cut emoji, for which msgspec refuses a whole page. The group holds sound escapes."""
_NETWORK_FAULTS = (
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,
    requests.exceptions.ContentDecodingError,
)


class BadRequestError(TrialsieveError):
    """The registry does not accept the query, or the page token."""


class Page(msgspec.Struct, rename="camel"):
    studies: list[msgspec.Raw]
    next_page_token: str | None = None
    total_count: int | None = None


class _Version(msgspec.Struct, rename="camel"):
    api_version: str
    data_timestamp: datetime | None = None


class _PassingFaultError(Exception):
    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class Client:
    """urllib3's own retries end with the headers, so they miss a page that is cut short."""

    def __init__(
        self, session: requests.Session, base_url: str, pace: float, tell: Callable[[str], None]
    ) -> None:
        self._session, self._base_url = session, base_url.rstrip("/")
        self._pace, self._tell = pace, tell
        self._next_turn = 0.0
        self._has_connected = False

    def data_date(self) -> date:
        return (self._get("version", {}, _Version).data_timestamp or datetime.now(UTC)).date()

    def page(self, query: Mapping[str, str], token: str | None) -> Page:
        paging = {"pageToken": token} if token else {"countTotal": "true"}
        return self._get("studies", {**query, "pageSize": str(PAGE_SIZE), **paging}, Page)

    def _get(self, path: str, query: Mapping[str, str], kind: type[Reply]) -> Reply:
        failures = 0
        while True:
            time.sleep(max(0, self._next_turn - time.monotonic()))
            self._next_turn = time.monotonic() + self._pace
            try:
                return self._attempt(path, query, kind)
            except _PassingFaultError as fault:
                failures += 1
                attempts = _ATTEMPTS if self._has_connected else _ATTEMPTS_TO_FIRST_CONNECT
                if failures >= attempts or fault.wait > LONGEST_WAIT_SECONDS:
                    raise TrialsieveError(
                        f"the registry {fault}. Run 'trialsieve sync' again later: "
                        "it goes on from where it stopped"
                    ) from None
                wait = max(fault.wait, self._pace * 2 ** (failures - 1))
                self._tell(f"The registry {fault}; trying again in {wait:.0f} s.")
                self._next_turn = time.monotonic() + wait

    def _attempt(self, path: str, query: Mapping[str, str], kind: type[Reply]) -> Reply:
        try:
            with self._session.get(
                f"{self._base_url}/{path}", params=query, timeout=_TIMEOUTS_SECONDS, stream=True
            ) as response:
                self._has_connected = True
                _check_status(response)
                body = _HALF_CHARACTER.sub(lambda found: found[1] or b"?", _body(response))
                return msgspec.json.decode(body, type=kind)
        except requests.exceptions.SSLError:
            raise _PassingFaultError("could not be reached over a verified connection") from None
        except _NETWORK_FAULTS:
            raise _PassingFaultError("could not be reached, or broke off its reply") from None
        except requests.RequestException:
            raise TrialsieveError(
                "the registry's address cannot be used: write it as https://HOST/api/v2"
            ) from None
        except (ValueError, RecursionError):
            raise _PassingFaultError("sent a reply that is cut short or is not API v2's") from None


def _check_status(response: requests.Response) -> None:
    status = response.status_code
    if status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.REQUEST_TIMEOUT) or status >= 500:
        wait = 0.0
        with suppress(InvalidHeader, ValueError, OverflowError):
            wait = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
        raise _PassingFaultError(f"answered HTTP {status}", wait)
    if status == HTTPStatus.BAD_REQUEST:
        reason = next(response.iter_content(200), b"").decode(errors="replace")
        raise BadRequestError(f"the registry refused the request: {reason}")
    if status != HTTPStatus.OK:
        raise TrialsieveError(f"the registry answered HTTP {status}: check its address")


def _body(response: requests.Response) -> bytearray:
    body = bytearray()
    for chunk in response.iter_content(2**18):
        body += chunk
        if len(body) > MAX_DOCUMENT_BYTES:
            limit = MAX_DOCUMENT_BYTES // 2**20
            raise TrialsieveError(f"the registry sent a page larger than the limit of {limit} MB")
    return body
