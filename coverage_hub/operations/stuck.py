"""Telling a queue that has stopped from one that is only long.

A lane is stuck when a task has been free to take for COVERAGE_HUB_STUCK_SECONDS, no worker holds a live lease in the
lane, and none has worked in it for that long. The heartbeat covers the moments between two tasks.
"""

from functools import cache

from django.conf import settings
from django.db import connection
from django.utils import timezone

from coverage_hub.operations.models import Heartbeat
from coverage_hub.work import lanes
from coverage_hub.work.models import Work


def record_heartbeat(sender: type[Work], **_: object) -> None:
    now = timezone.now()
    # Most calls only read, as each write is a commit that waits for the disk.
    if not Heartbeat.objects.filter(lane=sender.lane, at__gt=now - settings.WORK_STUCK / 4).exists():
        beat = Heartbeat(sender.lane, now)
        Heartbeat.objects.bulk_create([beat], update_conflicts=True, unique_fields=["lane"], update_fields=["at"])


def stuck_lanes() -> list[str]:
    now, adapt = timezone.now(), connection.ops.adapt_datetimefield_value
    with connection.cursor() as cursor:
        cursor.execute(_query(), {"now": adapt(now), "since": adapt(now - settings.WORK_STUCK)})
        return sorted(lane for (lane,) in cursor.fetchall())


@cache
def _query() -> str:
    """One statement, written once. /healthz runs it on every call, and the ORM would take longer than the request."""

    def any_row(lane: str, condition: str) -> str:
        tables = (kind.model._meta.db_table for kind in lanes.LANES[lane])
        return " OR ".join(f"EXISTS (SELECT 1 FROM {table} WHERE {condition})" for table in tables)

    waiting = "due_at < %(since)s AND (leased_until IS NULL OR leased_until < %(since)s)"
    held = "due_at <= %(now)s AND lease IS NOT NULL AND leased_until >= %(now)s"
    return " UNION ALL ".join(
        f"SELECT '{lane}' WHERE ({any_row(lane, waiting)}) "
        f"AND NOT EXISTS (SELECT 1 FROM {Heartbeat._meta.db_table} WHERE lane = '{lane}' AND at >= %(since)s) "
        f"AND NOT ({any_row(lane, held)})"
        for lane in lanes.LANES
    )
