"""Run child processes until told to stop, and leave none behind."""

import ctypes
import logging
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

from coverage_hub.work.restarts import Backoff

_PR_SET_PDEATHSIG = 1
_GRACE_SECONDS = 8  # Docker waits ten.

logger = logging.getLogger(__name__)
# Looked up now: between fork and exec, a process with threads must not load libraries.
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


@dataclass
class Child:
    command: list[str]
    restart: bool = False  # Otherwise its end is the end of all.
    files: Sequence[int] = ()

    def start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(self.command, pass_fds=self.files, preexec_fn=end_with_parent)


class _Supervised:
    """A child and its current process."""

    def __init__(self, child: Child) -> None:
        self.child, self.process = child, child.start()
        self._backoff = Backoff()
        self._restart_at: float | None = None

    def tend(self) -> bool:
        """Notice the process's end, and replace it once its pause is over. False if it has ended for good."""
        if self._restart_at is None:
            if (status := self.process.poll()) is None:
                return True
            command = " ".join(self.child.command)
            logger.error("Process %s ended with status %s: %s", self.process.pid, status, command)
            self._restart_at = time.monotonic() + self._backoff.next_pause()
        elif time.monotonic() >= self._restart_at:
            try:
                self.process, self._restart_at = self.child.start(), None
            except (OSError, subprocess.SubprocessError):
                logger.exception("Process %s could not be replaced. Trying again", self.process.pid)
                self._restart_at = time.monotonic() + self._backoff.next_pause()
        return self.child.restart


def supervise(children: Sequence[Child]) -> int:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    supervised = [_Supervised(child) for child in children]
    try:
        while not stopping.wait(0.2):
            if not all(each.tend() for each in supervised):
                return 1
        return 0
    finally:
        _stop([each.process for each in supervised])


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _GRACE_SECONDS
    for process in processes:
        try:
            process.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            process.kill()


def end_with_parent() -> None:
    """Even after `kill -9`, no orphan keeps the port or the work."""
    if _prctl:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
