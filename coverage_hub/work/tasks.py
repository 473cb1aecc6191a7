"""Celery's part: one task, which works through whatever is due in a lane."""

import logging
import os
import ssl
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from celery import Celery, signals
from django.conf import settings
from django.db import close_old_connections, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from kombu import Queue

from coverage_hub.work.restarts import keep_running

if TYPE_CHECKING:
    from coverage_hub.work.models import Work

BUILDS, FORGES, EVENTS = "builds", "forges", "events"

SWEEP_SECONDS = 1
TURN_SECONDS = 5  # How long a task keeps its process before another lane may have it.
_TASK_NAME = "coverage_hub.work"

logger = logging.getLogger(__name__)

app = Celery("coverage_hub")
app.add_defaults(
    lambda: {
        "broker_url": settings.REDIS_URL or "memory://",
        "broker_connection_max_retries": None,
        "broker_connection_retry_on_startup": True,
        # A lost message costs nothing, while an acknowledgement that fails would hold its worker's slot for ever.
        "broker_transport_options": {"socket_connect_timeout": 1, "socket_timeout": 5, "ack_emulation": False},
        # Celery's default for rediss:// is to take any certificate.
        "broker_use_ssl": settings.REDIS_URL.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
        "task_queues": [Queue(lane, routing_key=lane) for lane in (BUILDS, FORGES, EVENTS)],
        "task_default_queue": BUILDS,
        "task_ignore_result": True,
        "task_publish_retry": False,
        "worker_enable_remote_control": False,
        "worker_max_memory_per_child": 1024 * 1024,  # In kB. A process that grew past it is replaced after its turn.
        "worker_prefetch_multiplier": 1,
        "CELERY_DB_REUSE_MAX": 1000,
    }
)


@app.task(name=_TASK_NAME)
def work(lane: str) -> None:
    take_turn(lane)


def take_turn(lane: str) -> None:
    """Work through what is due in a lane, for about TURN_SECONDS at most."""
    from coverage_hub.work import lanes  # Celery imports this module before Django has loaded the models.

    close_old_connections()
    turn_ends = time.monotonic() + TURN_SECONDS
    while lanes.step(lane):
        if time.monotonic() > turn_ends:
            wake(lane)
            break


def request(rows: "QuerySet[Any]", **changes: object) -> None:
    """Have a worker look at these rows once the current transaction has committed."""
    model: type[Work] = rows.model
    if rows.update(due_at=timezone.now(), requests=F("requests") + 1, **changes):
        transaction.on_commit(lambda: wake(model.lane))


def wake(lane: str) -> None:
    """Never waits: a thread sends the message, so a slow or dead Redis slows no request."""
    if settings.REDIS_URL:
        _ring(lane)
    else:
        with suppress(OSError):  # The sweep will find the work.
            wake_file(lane).touch()


def wake_file(lane: str) -> Path:
    """With no Redis, this file is the message. Watching for it costs an idle hub next to nothing."""
    return Path(settings.DATA_DIR, f"wake-{lane}")


class _Doorbell:
    """Sends a process's messages. One thread serves all lanes, as Celery's lazy set-up is not thread-safe."""

    def __init__(self) -> None:
        self._lanes: set[str] = set()  # Rings that come during a send become one.
        self._rung = threading.Event()

    def ring(self, lane: str) -> None:
        self._lanes.add(lane)
        self._rung.set()

    def send_forever(self) -> None:
        while True:
            try:
                with app.connection_for_write(transport_options={"max_retries": 0}) as connection:
                    while self._rung.wait():
                        self._rung.clear()
                        while self._lanes:
                            lane = self._lanes.pop()
                            app.send_task(_TASK_NAME, (lane,), queue=lane, connection=connection)
            except Exception as error:
                logger.warning("Could not wake a worker, so the sweep will: %s", error)
                time.sleep(SWEEP_SECONDS)


_doorbells: dict[int, _Doorbell] = {}  # By process id, as threads do not survive a fork.


def _ring(lane: str) -> None:
    new = _Doorbell()
    doorbell = _doorbells.setdefault(os.getpid(), new)  # Atomic, so only one caller starts the thread.
    doorbell.ring(lane)
    if doorbell is new:
        try:
            keep_running("The doorbell", doorbell.send_forever)
        except RuntimeError:
            del _doorbells[os.getpid()]
            logger.exception("The doorbell thread could not start. The next wake-up tries again")


@signals.setup_logging.connect
def leave_logging_to_django(**_: object) -> None:
    """Celery sets up its own handlers unless this signal has a receiver."""


@signals.worker_ready.connect
def start_sweeping(**_: object) -> None:
    keep_running("The sweep", _sweep)


def _sweep() -> None:
    """Deadlines, retries, dead workers' rows and lost messages all come to this: something is due."""
    from coverage_hub.work import lanes, leases

    while True:
        close_old_connections()
        for lane, kinds in lanes.LANES.items():
            if any(leases.due(kind.model).exists() for kind in kinds):
                wake(lane)
        (settings.DATA_DIR / "swept").touch()  # For a container's health check.
        time.sleep(SWEEP_SECONDS)
