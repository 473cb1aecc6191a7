"""A repository's overview, and its lists of builds, branches, pull requests and waivers."""

from django.conf import settings
from django.db.models import Case, QuerySet, When
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from coverage_hub import uploader_archive
from coverage_hub.builds import slice_lookup
from coverage_hub.builds.default_branch import likely_default_branch
from coverage_hub.builds.models import Branch, Build, PullRequest, Slice
from coverage_hub.builds.refs import find_branch
from coverage_hub.imports import history
from coverage_hub.repos.models import Repository
from coverage_hub.web import flaky, lookup, query, treemap, trend
from coverage_hub.web.files import files_of, trail
from coverage_hub.web.views import home
from coverage_hub.web.views.common import Context, about_repository, badge_panel

PER_PAGE = 30
_GLANCE = 8


def overview_or_owner(request: HttpRequest, slug: str) -> HttpResponse:
    """In GitLab's nested groups, a path's length does not tell which it is."""
    slug = slug.removesuffix("/")
    try:
        repository = lookup.repository(request, slug)
    except Http404:
        return home.owner(request, slug)
    return _overview(request, repository)


def legacy(request: HttpRequest, path: str) -> HttpResponse:
    """Coveralls' /r/OWNER/NAME, from when it knew only GitHub."""
    url = lookup.repository(request, f"github/{path}").get_absolute_url()
    return redirect(f"{url}?{request.GET.urlencode()}" if request.GET else url)


def builds(request: HttpRequest, slug: str) -> HttpResponse:
    repository = lookup.repository(request, slug)
    name = _branch(request, repository)[0] if query.text(request, "branch") else ""
    page = query.page(request, _builds(repository, name), PER_PAGE)
    return render(request, "pages/builds.html", about_repository(request, repository) | {"page": page, "branch": name})


def branches(request: HttpRequest, slug: str) -> HttpResponse:
    repository = lookup.repository(request, slug)
    search = query.text(request, "q")
    page = query.page(request, _branches(repository).filter(name__icontains=search), PER_PAGE)
    context = {"page": page, "search": search}
    return render(request, "pages/branches.html", about_repository(request, repository) | context)


def pull_requests(request: HttpRequest, slug: str) -> HttpResponse:
    repository = lookup.repository(request, slug)
    page = query.page(request, _pull_requests(repository), PER_PAGE)
    return render(request, "pages/pull_requests.html", about_repository(request, repository) | {"page": page})


def waivers(request: HttpRequest, slug: str) -> HttpResponse:
    repository = lookup.repository(request, slug)
    page = query.page(request, repository.waivers.order_by("-id"), PER_PAGE)
    return render(request, "pages/waivers.html", about_repository(request, repository) | {"page": page})


def _overview(request: HttpRequest, repository: Repository) -> HttpResponse:
    name, branch = _branch(request, repository)
    build = branch.measured if branch else None
    context = about_repository(request, repository) | badge_panel(request, repository, name)
    context |= _trend(request, repository, name, build)
    chosen = name if query.text(request, "branch") else ""
    recent = list(_builds(repository, chosen)[:_GLANCE])
    if not recent and not repository.builds.exists():
        return render(request, "pages/empty_repository.html", context | _upload_commands())
    context |= {
        "chosen_branch": chosen,
        "likely_default": "" if build or chosen else likely_default_branch(repository),
        "newer_build": branch.latest if branch and build and branch.latest_id != build.pk else None,
        "builds": recent,
        "branches": list(_branches(repository)[:_GLANCE]),
        "pull_requests": list(_pull_requests(repository).filter(closed=False)[:4]),
    }
    if build:
        runs = flaky.all_runs(build.memory)
        context |= _code(request, build)
        context |= {"flaky": flaky.told(build, runs[:4]), "more_flaky": len(runs) > 4}
    return render(request, "pages/repository.html", context)


def _trend(request: HttpRequest, repository: Repository, branch: str, build: Build | None) -> Context:
    services = history.services_of(repository)
    imported = trend.imported_history(repository, branch, services)
    key = slice_lookup.named_in(request.GET)
    context: Context = {"branch": branch, "build": build, "part": key, "has_imports": bool(imported)}
    if services and not imported and branch == repository.default_branch:
        context["imports_branch"] = history.misplaced_on(repository)
    if not (build or imported):
        return context
    span = query.choice(request, "range", trend.RANGES)
    context |= {"parts": slice_lookup.in_use(build) if build else [], "ranges": trend.RANGES, "range": span}
    part: Slice | None = None
    if key and build:
        part = slice_lookup.of_build(build.pk, key) or slice_lookup.latest(build, key)
    if key and not part:
        return context
    return context | {
        "shown_build": part.build if part else build,
        "figure": (part or build).figure if build else None,
        "last_imported": None if build else imported[0].latest("at", "id"),
        "chart": trend.chart(repository, branch, span, part, imported),
    }


def _code(request: HttpRequest, build: Build) -> Context:
    files = files_of(build.report, "", "", build.config)
    folder = request.GET.get("folder", "")
    if not files.has_folder(folder):
        folder = files.root
    most_missed = (files.flat[index] for index in files.flat.order("missed")[:_GLANCE].tolist())
    return {
        "folder": folder,
        "trail": trail(folder),
        "tiles": treemap.tiles(files, folder),
        "most_missed": [entry for entry in most_missed if entry.figure.totals.missed_lines],
    }


def _upload_commands() -> Context:
    lines = [
        f"export COVERAGE_HUB_URL={settings.HUB_URL}",
        "export COVERAGE_HUB_TOKEN=YOUR_TOKEN",
        'curl -fsSO "$COVERAGE_HUB_URL/uploader.pyz"',
        f'echo "{uploader_archive.sha256()}  uploader.pyz" | sha256sum -c - &&',
        "  python3 uploader.pyz upload",
    ]
    curl = [
        f'curl -fsS {settings.HUB_URL}/api/v2/uploads -H "Authorization: Bearer $COVERAGE_HUB_TOKEN" \\',
        '  -F report=@lcov.info -F commit="$(git rev-parse HEAD)" -F branch="$(git branch --show-current)"',
    ]
    return {"upload_command": "\n".join(lines), "curl_command": "\n".join(curl)}


def _branch(request: HttpRequest, repository: Repository) -> tuple[str, Branch | None]:
    """The name that the branch has now, and the branch if it has builds."""
    name = query.text(request, "branch") or repository.default_branch
    branch = find_branch(repository, name)
    return (branch.name, branch) if branch else (history.present_name(repository, name), None)


def _builds(repository: Repository, branch: str) -> QuerySet[Build]:
    builds = repository.builds.order_by("-id")
    return builds.filter(branch=branch) if branch else builds


def _branches(repository: Repository) -> QuerySet[Branch]:
    default_first = Case(When(name=repository.default_branch, then=0), default=1)
    # No index gives this order, and a join would load every branch's build before sorting.
    return repository.branches.prefetch_related("measured").order_by(default_first, "-updated_at", "-id")


def _pull_requests(repository: Repository) -> QuerySet[PullRequest]:
    return repository.pull_requests.exclude(latest=None).select_related("latest").order_by("-updated_at")
