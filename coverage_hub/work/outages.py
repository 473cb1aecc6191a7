"""Telling a failure of the database or the disk from a fault in a request or a task."""

import errno
from enum import Enum

from django.db import InterfaceError, OperationalError


class Outage(Enum):
    """A name, in lower case, is the API's error code. A value is the cause, for people."""

    DISK_FULL = "the disk is full"
    DISK_ERROR = "the disk is full or failing"
    DISK_READ_ONLY = "the disk is read-only"
    DATABASE_READ_ONLY = "the database is read-only"
    DATABASE_LOCKED = "the database is locked"
    DATABASE_DOWN = "the database does not answer"


_BY_ERRNO: dict[int | None, Outage] = {
    errno.ENOSPC: Outage.DISK_FULL,
    errno.EDQUOT: Outage.DISK_FULL,
    errno.EFBIG: Outage.DISK_FULL,
    errno.EIO: Outage.DISK_ERROR,
    errno.EROFS: Outage.DISK_READ_ONLY,
}
# By how SQLite's error name, or PostgreSQL's SQLSTATE, begins.
_BY_DATABASE_CODE = {
    "SQLITE_FULL": Outage.DISK_FULL,
    "SQLITE_IOERR": Outage.DISK_ERROR,  # SQLite reports a quota or a file size limit so too.
    "SQLITE_READONLY": Outage.DATABASE_READ_ONLY,
    "SQLITE_BUSY": Outage.DATABASE_LOCKED,
    "SQLITE_LOCKED": Outage.DATABASE_LOCKED,
    "53100": Outage.DISK_FULL,  # disk_full
    "58030": Outage.DISK_ERROR,  # io_error
    "25006": Outage.DATABASE_READ_ONLY,  # read_only_sql_transaction
    "55P03": Outage.DATABASE_LOCKED,  # lock_not_available
    "40P01": Outage.DATABASE_LOCKED,  # deadlock_detected
}
_BAD_STATEMENT = ("SQLITE_ERROR", "54")  # Such as one too big for the database, which no waiting will mend.


def outage_of(error: BaseException) -> Outage | None:
    # The earlier errors count too: after a full disk, the rollback fails with an error of its own.
    link: BaseException | None = error
    while link:
        if isinstance(link, OSError) and link.errno in _BY_ERRNO:
            return _BY_ERRNO[link.errno]
        for code, outage in _BY_DATABASE_CODE.items():
            if _database_code(link).startswith(code):
                return outage
        link = link.__context__
    if isinstance(error, OperationalError | InterfaceError):
        return None if _database_code(error.__cause__).startswith(_BAD_STATEMENT) else Outage.DATABASE_DOWN
    return None


def _database_code(error: BaseException | None) -> str:
    return getattr(error, "sqlite_errorname", "") or getattr(error, "sqlstate", "") or ""
