"""One job of a build."""

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from coverage_hub.builds import results
from coverage_hub.builds.models import Job, ResultSet, State
from coverage_hub.engine import wording
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.jobs import job_headline
from coverage_hub.web import lookup
from coverage_hub.web.file_list import file_list
from coverage_hub.web.files import files_of
from coverage_hub.web.views.common import about_build, progress_of

_MOST_RESULTS = 20


def job(request: HttpRequest, job_id: int) -> HttpResponse:
    job = lookup.job(request, job_id)
    build = job.build
    compared = job.current and build.shown_state != State.PENDING
    alone = compared and len(build.slots) == 1
    base_report = _base_report(job) if compared else ""
    files = files_of(job.report, base_report, build.account if base_report else "", build.config, partial=not alone)
    figure = job.figure
    if build.slots and not compared:  # Its stored figure was made before the build's configuration was certain.
        figure = Figure(files.table.totals, count_branches=files.config.count_branches)
    context = {
        "job": job,
        "compared": compared,
        "figure": figure,
        "headline": job_headline(figure, has_base=build.base_id is not None),
        "summary": wording.summary(figure.totals, build.change if alone else None),
        "changes_url": f"{build.get_absolute_url()}/changes" if build.account else "",
        "files": file_list(request, files, job) if job.report else None,
        "progress": progress_of(build),
        "results": _results_of(job) if build.has_results else [],
    }
    return render(request, "pages/job.html", about_build(request, build) | context)


def _results_of(job: Job) -> list[ResultSet]:
    """The results of the job's own upload, or else ones sent separately under its flag and name."""
    of_its_slot = results.sets_of(job.build).filter(flag=job.flag, name=job.name).exclude(suite="")
    apart = of_its_slot.filter(Q(attempt=None) | Q(attempt=job.attempt), upload__job=None)
    return list(of_its_slot.filter(upload__job=job) or apart[:_MOST_RESULTS])


def _base_report(job: Job) -> str:
    """That of the base's job of the same flag and name, if there is just one."""
    twins = Job.objects.filter(build=job.build.base_id or 0, current=True, flag=job.flag, name=job.name)
    reports = list(twins.values_list("report", flat=True)[:2])
    return reports[0] if len(reports) == 1 else ""
