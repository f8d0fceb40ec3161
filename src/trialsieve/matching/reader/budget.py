"""A limit on tokens that holds while requests overlap."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from threading import Condition

from trialsieve.matching.reader.report import Fault, ReaderError


class Budget:
    def __init__(self, tokens: int | None) -> None:
        self._left = inf if tokens is None else tokens
        self._held = 0
        self._changed = Condition()

    @contextmanager
    def hold(self, least: int, most: int) -> Iterator[int]:
        """Set aside as many tokens as a request may use. Others' unused tokens are waited for."""
        with self._changed:
            self._changed.wait_for(lambda: not self._held or self._left - self._held >= most)
            granted = int(min(most, self._left - self._held))
            if granted < least:
                raise ReaderError(Fault.OVER_BUDGET)
            self._held += granted
        try:
            yield granted
        finally:
            with self._changed:
                self._held -= granted
                self._changed.notify_all()

    def spend(self, tokens: int) -> None:
        with self._changed:
            self._left -= tokens
