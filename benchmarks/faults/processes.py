"""Commands in forks of this process, so that a kill lands in the work and not in the imports."""

import os
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx

from trialsieve import cli

TOKEN = "the-token-of-the-drill"
_PATIENCE_SECONDS = 120


class DrillError(Exception):
    """The product did not keep a promise."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise DrillError(otherwise)


class Ended(NamedTuple):
    status: int
    output: str
    errors: str
    seconds: float


class Fork:
    """Use it in a `with` block, which leaves none of its processes behind."""

    def __init__(self, work: Callable[[], object]) -> None:
        sys.stdout.flush()
        pipes = os.pipe(), os.pipe()
        self.pid = os.fork()
        if not self.pid:
            _become(work, *(writing for _, writing in pipes))
        self._began = time.monotonic()
        self._received = {reading: b"" for reading, _ in pipes}
        self._status: int | None = None
        for _, writing in pipes:
            os.close(writing)

    def __enter__(self) -> "Fork":
        return self

    def __exit__(self, *_: object) -> None:
        if self._status is None:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self.kill()
            os.waitpid(self.pid, 0)
        for pipe in self._received:
            os.close(pipe)

    def kill(self) -> None:
        """The process alone, and not its workers."""
        os.kill(self.pid, signal.SIGKILL)

    def first_line(self) -> str:
        output, _ = self._received
        line = os.read(output, 4096).decode().strip()
        if not line:
            raise DrillError(f"it did not start: {self.wait().errors}")
        return line

    def workers(self) -> list[str]:
        """Its children, other than the helpers that multiprocessing starts for itself."""
        found = []
        with suppress(OSError):  # A thread or a child may end while it is looked at.
            for file in Path(f"/proc/{self.pid}/task").glob("*/children"):
                for child in file.read_text().split():
                    if b"resource_tracker" not in Path(f"/proc/{child}/cmdline").read_bytes():
                        found.append(child)
        return found

    def wait(self, seconds: float = _PATIENCE_SECONDS) -> Ended:
        """Workers share its pipes, so those close only when every one of them has gone."""
        still_open, deadline = set(self._received), time.monotonic() + seconds
        while still_open:
            ready, _, _ = select.select(still_open, [], [], max(0, deadline - time.monotonic()))
            require(ready, f"it or one of its workers was still running after {seconds} s")
            for pipe in ready:
                self._received[pipe] += (chunk := os.read(pipe, 2**16))
                if not chunk:
                    still_open.remove(pipe)
        self._status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        output, errors = (text.decode(errors="replace") for text in self._received.values())
        return Ended(self._status, output, errors, time.monotonic() - self._began)


def _become(work: Callable[[], object], output: int, errors: int) -> None:
    status = 1
    try:
        os.setpgid(0, 0)
        os.dup2(output, 1)
        os.dup2(errors, 2)
        sys.stdout = os.fdopen(1, "w", closefd=False)
        sys.dont_write_bytecode = True  # A limit on file size would cut the cached files short.
        work()
        status = 0
    except SystemExit as end:
        status = end.code or 0
    finally:
        if fault := sys.exception():
            sys.excepthook(type(fault), fault, fault.__traceback__)
        sys.stdout.flush()
        os._exit(status)


def start(*words: object) -> Fork:
    def command() -> None:
        sys.argv[1:] = map(str, words)
        cli.main()

    return Fork(command)


def run(*words: object) -> Ended:
    with start(*words) as command:
        return command.wait()


def complete(*words: object) -> Ended:
    ended = run(*words)
    require(ended.status == 0, f"{words[0]} failed: {ended.errors}")
    return ended


@contextmanager
def serving(index: Path, workspace: Path) -> Iterator[tuple[Fork, httpx.Client]]:
    folders = "--index", index, "--workspace", workspace
    with (
        start("serve", *folders, "--port", 0, "--no-browser") as server,
        httpx.Client(
            base_url=server.first_line(),
            headers={"Authorization": f"Bearer {TOKEN}"},
            follow_redirects=True,
            timeout=_PATIENCE_SECONDS,
            trust_env=False,
            verify=False,  # Plain HTTP on loopback; loading certificates is slow.
        ) as client,
    ):
        yield server, client
