"""Timing a call or a command."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import psutil

TRIALSIEVE = (sys.executable, "-m", "trialsieve")


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    """Resident in all the command's processes at once. A page that two share counts twice."""

    def __str__(self) -> str:
        cpu, peak = duration(self.cpu_seconds), megabytes(self.peak_bytes)
        return f"{duration(self.seconds)} (CPU {cpu}), peak {peak}"


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def run(*command: object, **options) -> Usage:
    """Drops the output. A failure raises CalledProcessError, with the standard error."""
    words, ended = list(map(str, command)), threading.Event()
    start, cpu_before = time.perf_counter(), _cpu_of_children()
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, **streams, **options) as process, ThreadPoolExecutor(1) as thread:
        peak = thread.submit(_peak_memory, psutil.Process(process.pid), ended)
        try:
            errors = process.communicate()[1]
            taken = time.perf_counter() - start
        finally:
            ended.set()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words, stderr=errors)
    return Usage(taken, _cpu_of_children() - cpu_before, peak.result())


def median_run(times: int, *command: object, **options) -> Usage:
    return sorted(run(*command, **options) for _ in range(times))[times // 2]


def spread(times: Iterable[float]) -> str:
    times = list(times)
    median, high = map(duration, np.percentile(times, [50, 95]))
    return f"median {median}, 95th percentile {high}, of {len(times)}"


def duration(taken: float) -> str:
    if taken >= 120:
        return f"{taken / 60:.1f} min"
    return f"{taken:.3g} s" if taken >= 1 else f"{float(f'{taken * 1000:.3g}'):g} ms"


def megabytes(count: int) -> str:
    return f"{count / 1e6:,.0f} MB"


def _cpu_of_children() -> float:
    used = os.times()
    return used.children_user + used.children_system


def _peak_memory(root: psutil.Process, ended: threading.Event) -> int:
    """Samples ever less often, so that it takes next to nothing from a long job on every core."""
    peak, pause = 0, 0.02
    while not ended.wait(pause):
        with suppress(psutil.NoSuchProcess):
            tree = [root, *root.children(recursive=True)]
            peak = max(peak, sum(process.memory_info().rss for process in tree))
        pause = min(pause * 1.01, 0.25)
    return peak
