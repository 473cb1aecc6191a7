"""A build, however it is reached."""

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from coverage_hub.builds import waivers
from coverage_hub.builds.models import Build, Slice, State, Upload
from coverage_hub.builds.models.build import NEWEST_FIRST
from coverage_hub.engine.account import Kind
from coverage_hub.web import build_tests, changes, flaky, lookup, query
from coverage_hub.web.excerpts import Excerpter
from coverage_hub.web.file_list import file_list
from coverage_hub.web.files import files_of
from coverage_hub.web.reasons import reasons
from coverage_hub.web.views.common import Context, about_build, progress_of
from coverage_hub.web.views.job import job as job_page

_BUILDS_PER_PAGE = 10
_EXCERPTS = 5
_JOBS_PER_PAGE = 20
_MOST_FLAKY = 8
_MOST_WAIVERS = 10


def build(request: HttpRequest, build_id: int) -> HttpResponse:
    return _page(request, lookup.build(request, build_id), {})


def commit(request: HttpRequest, slug: str, sha: str) -> HttpResponse:
    builds = lookup.all_builds_of_commit(lookup.repository(request, slug), sha)
    if not (best := builds.first()):
        raise Http404
    return _page(request, best, _siblings(request, builds, "Builds of this commit"))


def pull_request(request: HttpRequest, slug: str, number: str) -> HttpResponse:
    repository = lookup.repository(request, slug)
    found = get_object_or_404(repository.pull_requests.exclude(latest=None), number=int(number))
    builds = repository.builds.filter(pull_request=found.number).order_by(*NEWEST_FIRST)
    context = {"pull_request": found, **_siblings(request, builds, "Builds of this pull request")}
    return _page(request, lookup.build(request, found.latest_id or 0), context)


def flaky_lines(request: HttpRequest, build_id: int) -> HttpResponse:
    build = lookup.build(request, build_id)
    page = query.page(request, flaky.all_runs(build.memory), 30)
    context = {"repository": build.repository, "build": build, "page": page, "flaky": flaky.told(build, list(page))}
    return render(request, "pages/flaky.html", context)


def job(request: HttpRequest, job_id: int) -> HttpResponse:
    """Release 0.1.0 had it here."""
    return job_page(request, job_id)


def _siblings(request: HttpRequest, builds: QuerySet[Build], title: str) -> Context:
    return {"siblings": query.page(request, builds, _BUILDS_PER_PAGE, "builds"), "siblings_title": title}


def _page(request: HttpRequest, build: Build, context: Context) -> HttpResponse:
    ended = build.shown_state != State.PENDING
    base = build.base if ended else None
    slices = list(build.slices.order_by("name")) if ended else []
    components = [each for each in slices if each.kind == Slice.Kind.COMPONENT]
    jobs = build.jobs.select_related("upload", "carried_from").defer("upload__ignored", "upload__wanted_sources")
    files = files_of(build.report, base.report if base else "", build.account if base else "", build.config)
    context |= {
        "ended": ended,
        "base": base,
        "newer": [] if "pull_request" in context else lookup.newer_builds(build),
        "reasons": reasons(build) if ended else [],
        "waivers": waivers.of_build(build).order_by("-id")[:_MOST_WAIVERS] if build.findings else (),
        "version": waivers.version_of(build),
        "tests": build_tests.card(build),
        "components": components,
        "teams": [each for each in slices if each.kind == Slice.Kind.TEAM],
        "flags": [each for each in slices if each.kind == Slice.Kind.FLAG],
        "jobs": query.page(request, jobs, _JOBS_PER_PAGE, "jobs"),
        "errors": list(
            build.uploads.filter(state=Upload.State.FAILED, job__isnull=False).values_list("error", flat=True)[:3]
        ),
        "files": file_list(request, files, build) if build.report else None,
        "progress": progress_of(build),
    }
    if base and build.account:
        context |= _comparison(base, build)
    return render(request, "pages/build.html", about_build(request, build) | context)


def _comparison(base: Build, build: Build) -> Context:
    found = changes.stored(build)
    known = flaky.runs_by_path(build.memory)
    flipped = [
        run
        for file in found.by_group[Kind.FLAKY][:_MOST_FLAKY]
        for lines in [{line.line for line in file.groups[Kind.FLAKY]}]
        for run in known.get(file.change.path, ())
        if not lines.isdisjoint(run.lines)
    ]
    return {
        "changes": found,
        "changes_url": f"{build.get_absolute_url()}/changes",
        "causes": found.causes(build.figure),
        "excerpts": Excerpter(base, build).of(found.files[:_EXCERPTS]),
        "flaky": flaky.told(build, flipped[:_MOST_FLAKY]),
    }
