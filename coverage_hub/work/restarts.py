"""Starting a failed thread or process again, without a hot loop."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.db import connections

_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 5
_STEADY_SECONDS = 30  # A run this long was not part of a series of failures.

logger = logging.getLogger(__name__)


class Backoff:
    """The pause before a restart, which doubles while failures follow each other closely."""

    def __init__(self) -> None:
        self._pause, self._started_at = 0.0, time.monotonic()

    def next_pause(self) -> float:
        now = time.monotonic()
        doubled = 0 if now - self._started_at > _STEADY_SECONDS else 2 * self._pause
        self._pause = min(max(doubled, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)
        self._started_at = now + self._pause
        return self._pause


def keep_running(name: str, function: Callable[[], object]) -> threading.Thread:
    """Call `function` in a new thread until it returns. Whatever it raises is logged, and it is called again."""

    def run() -> None:
        backoff = Backoff()
        while True:
            try:
                function()
                return
            except BaseException:  # SystemExit too, which would end a thread silently.
                pause = backoff.next_pause()
                logger.exception("%s failed, and starts again in %g s", name, pause)
            with suppress(Exception):
                connections.close_all()  # The failure may have left this thread's connection broken.
            time.sleep(pause)

    thread = threading.Thread(target=run, name=name, daemon=True)
    thread.start()
    return thread
