"""Whether the hub can store an upload now.

Writing on every health check would cost too much. So a trial write is made only while there is a reason for doubt:
a request has failed to store something, or a disk has next to no room left.
"""

import mmap
import os
import struct
import tempfile
import threading
import time
from functools import lru_cache
from pathlib import Path

from django.db import Error, connection

from coverage_hub.engine.limits import MEGABYTE
from coverage_hub.work.outages import Outage, outage_of

_USUAL_TRIAL_BYTES, _MOST_TRIAL_BYTES = MEGABYTE, 16 * MEGABYTE
# A trial is as large as the failed request, but only for so long: one huge upload must not keep a hub unhealthy.
_SIZE_COUNTS_SECONDS = 60

# When a request last failed, and its size. It is kept in memory, as the disk may be full. gunicorn imports this
# module before it forks, so all web processes of a server share the mapping.
_FAILURE = struct.Struct("dq")
_last_failure = mmap.mmap(-1, _FAILURE.size)
_one_trial_at_a_time = threading.Lock()


def note_failure(request_bytes: int) -> None:
    _last_failure[:] = _FAILURE.pack(time.monotonic(), min(request_bytes, _MOST_TRIAL_BYTES))


def current_outage() -> Outage | None:
    failure = _last_failure[:]
    failed_at, size = _FAILURE.unpack(failure)
    if not failed_at and not _is_short_of_room():
        return None
    now = time.monotonic()
    size = max(size if now - failed_at < _SIZE_COUNTS_SECONDS else 0, _USUAL_TRIAL_BYTES)
    with _one_trial_at_a_time:
        outage = _trial(size, cache_key=(failed_at, int(time.monotonic())))  # At most one a second.
    if not outage and _last_failure[:] == failure:
        _last_failure[:] = bytes(_FAILURE.size)
    return outage


def _is_short_of_room() -> bool:
    try:
        folders = [tempfile.gettempdir()]
        if connection.vendor == "sqlite":
            folders.append(str(Path(connection.settings_dict["NAME"]).parent))
        disks = [os.statvfs(folder) for folder in folders]
    except OSError:
        return True
    # A file system with no fixed size reports no blocks.
    return any(disk.f_blocks and disk.f_bavail * disk.f_frsize < _USUAL_TRIAL_BYTES for disk in disks)


@lru_cache(maxsize=1)
def _trial(size: int, cache_key: object) -> Outage | None:
    """Store bytes where an upload's go: in a temporary file, and then in the database."""
    data = os.urandom(size)  # PostgreSQL would compress anything else.
    try:
        with tempfile.TemporaryFile() as spool:
            spool.write(data)
        _store_and_delete(data)
    except (OSError, Error) as error:
        return outage_of(error) or Outage.DISK_ERROR
    return None


def _store_and_delete(data: bytes) -> None:
    """Two commits, as SQLite writes nothing before one. The daily clean-up collects a blob that is left behind."""
    # The gateway imports this module before Django has loaded the models.
    from coverage_hub.builds import blobs
    from coverage_hub.builds.models import Blob

    impatience = "PRAGMA busy_timeout = 500" if connection.vendor == "sqlite" else "SET lock_timeout = 500"
    try:
        with connection.cursor() as cursor:
            cursor.execute(impatience)  # A health check cannot wait as long for a lock as an upload does.
        digest = blobs.put(data)
        Blob.objects.filter(digest=digest).delete()
    finally:
        connection.close()  # The next one has the usual timeout.
