"""Every API route's answer when the database or the disk fails: a JSON 503 that names the cause."""

import logging
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from api.refusals import body_of
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.limits import MEGABYTE
from coverage_hub.operations import storage
from coverage_hub.work.outages import Outage, outage_of

# The uploader gives up at once if it is asked to wait ten seconds by a hub that it has not yet reached.
_RETRY_AFTER_SECONDS = 5

logger = logging.getLogger(__name__)


class OutageMiddleware(MiddlewareMixin):
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        super().__init__(get_response)
        connection_created.connect(_limit_lock_waits)  # Here, so that migrations and workers wait as long as needed.

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        in_api = request.resolver_match and request.resolver_match.func.__module__.startswith("api.")
        if not in_api:
            return None
        length = request.META.get("CONTENT_LENGTH", "")
        return unavailable(error, request.path_info, int(length) if length.isdecimal() else 0, request.read)


def unavailable(error: Exception, path: str, size: int, read: Callable[[int], bytes]) -> HttpResponse | None:
    """None if the error is no outage. `size` is that of the request's body, and `read` gives what is left of it."""
    if not (outage := outage_of(error)):
        return None
    logger.error("A request failed, as %s", outage.value, exc_info=error)
    if outage is not Outage.DATABASE_DOWN:  # Every health check finds that by itself.
        storage.note_failure(size)
    _discard(read)
    message = f"The hub cannot take this request, as {outage.value}. Try again; if it lasts, tell its administrator."
    body = body_of(InputError(outage.name.lower(), message), path)
    return JsonResponse(body, status=503, headers={"Retry-After": str(_RETRY_AFTER_SECONDS)})


def _discard(read: Callable[[int], bytes]) -> None:
    """A client that is still sending when the connection closes sees a reset, and not the answer."""
    with suppress(OSError):
        for _ in range(settings.LIMITS.request_bytes // MEGABYTE + 1):
            if not read(MEGABYTE):
                break


def _limit_lock_waits(connection: BaseDatabaseWrapper, **_: object) -> None:
    """PostgreSQL waits for a lock for ever by default. This is SQLite's limit, unless the operator has set one."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT set_config('lock_timeout', '20s', false) WHERE current_setting('lock_timeout') = '0'"
            )
