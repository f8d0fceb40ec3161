"""Public files, fetched once and held to their checksums."""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from trialsieve.common.errors import InputError, TrialsieveError, require_extra

_TIMEOUT_SECONDS = 60


class PublicFile(Struct, frozen=True):
    url: str
    pin: str | None = None
    """`sha256:HEX` or `md5:HEX`, where the checksum is known."""

    @property
    def name(self) -> str:
        return urlsplit(self.url).path.rpartition("/")[2]

    def verify(self, path: Path) -> Path:
        if self.pin:
            algorithm, _, expected = self.pin.partition(":")
            if (found := checksum(path, algorithm)) != expected:
                raise InputError(
                    str(path), f"has the wrong checksum: its {algorithm} is {found}, not {expected}"
                )
        return path


@dataclass(frozen=True)
class Downloader:
    folder: Path
    allowed: bool = True
    mirror: str | None = None
    """An address under which every file is found by its name."""
    tell: Callable[[str], None] = lambda _: None

    def fetch(self, file: PublicFile) -> Path:
        path = self.folder / file.name
        if path.exists():
            return file.verify(path)
        url = f"{self.mirror.rstrip('/')}/{file.name}" if self.mirror else file.url
        if not self.allowed:
            raise InputError(str(path), f"is missing, and downloads are off; it comes from {url}")
        self.tell(f"downloading {url}")
        _download(url, file.pin, path)
        return path


def checksum(path: Path, algorithm: str = "sha256") -> str:
    """Of a file; or of a folder, from its files' names and contents."""
    if not path.is_dir():
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, algorithm).hexdigest()
    whole = hashlib.new(algorithm)
    for file in sorted(path.rglob("*")):
        if file.is_file() and "__pycache__" not in file.parts:
            name = file.relative_to(path).as_posix()
            whole.update(f"{checksum(file, algorithm)} {name!a}\n".encode())
    return whole.hexdigest()


def _download(url: str, pin: str | None, path: Path) -> None:
    require_extra("eval", "pooch")
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=2**20)
    try:
        pooch.retrieve(url, pin, path.name, path.parent, downloader=downloader)
    except requests.RequestException as fault:
        answer = fault.response
        cause = "no complete answer came" if answer is None else f"HTTP {answer.status_code}"
        raise TrialsieveError(
            f"cannot download {url}: {cause}; try again, or save the file as {path}"
        ) from None
    except ValueError:
        raise TrialsieveError(f"{url} has the wrong checksum, not {pin}; it was not kept") from None
