"""Routes that belong to no repository."""

from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from coverage_hub import uploader_archive
from coverage_hub.operations import storage
from coverage_hub.operations.stuck import stuck_lanes
from coverage_hub.work.outages import Outage, outage_of


@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """For load balancers. Stuck work is still a 200, as the hub accepts uploads and serves pages."""
    return _health(status_if_stuck=200)


@require_safe
def work_health(request: HttpRequest) -> HttpResponse:
    """For monitors that read only the status."""
    return _health(status_if_stuck=503)


def _health(status_if_stuck: int) -> HttpResponse:
    try:
        stuck = stuck_lanes()
    except Error as error:
        return JsonResponse({"status": (outage_of(error) or Outage.DATABASE_DOWN).value}, status=503)
    if outage := storage.current_outage():
        return JsonResponse({"status": outage.value}, status=503)
    if stuck:
        return JsonResponse({"status": "work is stuck", "stuck": stuck}, status=status_if_stuck)
    return JsonResponse({"status": "ok"})


@require_safe
def uploader(request: HttpRequest) -> HttpResponse:
    return HttpResponse(uploader_archive.archive(), content_type="application/zip")


@require_safe
def uploader_digest(request: HttpRequest) -> HttpResponse:
    return HttpResponse(f"{uploader_archive.sha256()}  uploader.pyz\n", content_type="text/plain")
