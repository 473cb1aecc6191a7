"""The lines that differ between a build and its base, or between any two builds."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from coverage_hub.builds import comparison
from coverage_hub.builds.caveats import caveats
from coverage_hub.builds.models import Build, State
from coverage_hub.engine import config, wording
from coverage_hub.engine.never_ran import Obstacle
from coverage_hub.web import changes, lookup, query
from coverage_hub.web.build_names import builds_named, name_of
from coverage_hub.web.excerpts import Excerpter
from coverage_hub.web.views.common import Context, about_repository

_FILES_PER_PAGE = 10
_FUNCTIONS_PER_PAGE = 10
_ROWS_PER_FILE = 400
_OBSTACLES = {
    Obstacle.NO_SOURCE: "The hub lacks the source of one version or both",
    Obstacle.NO_PARSER: "The hub has no parser for the language, or the parser failed",
    Obstacle.NO_REPORT: "Changed, but in no report",
}


def with_base(request: HttpRequest, build_id: int) -> HttpResponse:
    build = lookup.build(request, build_id)
    if not (build.base and build.account) or build.shown_state == State.PENDING:
        return redirect(build)  # Which says why there is nothing to compare.
    component = query.choice(request, "component", ("", *config.parse(build.config).components))
    context = _lines(request, build.base, build, changes.stored(build, component))
    return render(request, "pages/changes.html", context | {"component": component})


def between(request: HttpRequest, build_id: int, base_id: int) -> HttpResponse:
    head, base = lookup.build(request, build_id), lookup.build(request, base_id)
    if head.repository_id != base.repository_id:
        raise Http404
    context = about_repository(request, head.repository) | {"names": {"base": name_of(base), "head": name_of(head)}}
    if problems := [f"Build {each.number} has no line data to compare." for each in (base, head) if not each.report]:
        return render(request, "pages/compare.html", context | {"problems": problems, "builds": [base, head]})
    found, figure = changes.between(base, head), comparison.figure_between(base, head)
    never_ran = changes.never_ran(base, head)
    context |= {
        "sides": {"From": base, "To": head},
        "figure": figure,
        "summary": wording.summary(figure.totals, found.change),
        "causes": found.causes(figure),
        "functions": query.page(request, never_ran.functions, _FUNCTIONS_PER_PAGE, "functions"),
        "unread": [(_OBSTACLES[obstacle], paths) for obstacle, paths in never_ran.unread.items()],
    }
    return render(request, "pages/compare.html", context | _lines(request, base, head, found, on_request=True))


def choose(request: HttpRequest, slug: str) -> HttpResponse:
    repository = lookup.repository(request, slug)
    names = {"base": query.text(request, "base"), "head": query.text(request, "head")}
    meant = {side: builds_named(repository, name) for side, name in names.items() if name}
    chosen = {side: builds[0] for side, builds in meant.items() if len(builds) == 1}
    if len(chosen) == len(names):
        return redirect(f"{chosen['head'].get_absolute_url()}/compare/{chosen['base'].pk}")
    candidates = [build for builds in meant.values() if len(builds) > 1 for build in builds]
    names["base"] = names["base"] or repository.default_branch
    context = {
        "names": names | {side: name_of(build) for side, build in chosen.items()},
        "problems": [_problem(names[side], builds) for side, builds in meant.items() if side not in chosen],
        "builds": list(dict.fromkeys(candidates)) or repository.builds.order_by("-id")[:10],
    }
    return render(request, "pages/compare.html", about_repository(request, repository) | context)


def _problem(name: str, meant: list[Build]) -> str:
    if meant:
        return f"“{name}” could mean any of the builds below. Give its branch, pull request or commit."
    return (
        f"No branch, build or commit is named “{name}”. "
        "A tag or a pull request is known only if CI has uploaded for it. Otherwise give its commit."
    )


def _lines(
    request: HttpRequest, base: Build, head: Build, found: changes.Changes, *, on_request: bool = False
) -> Context:
    key = query.choice(request, "lines", ("", *changes.GROUPS))
    page = query.page(request, found.by_group[key] if key else found.files, _FILES_PER_PAGE)
    return {
        "repository": head.repository,
        "base": base,
        "build": head,
        "caveats": caveats(base, head),
        "newer": lookup.newer_builds(base, head) if on_request else lookup.newer_builds(head),
        "changes": found,
        "changes_url": request.path,
        "group": changes.GROUPS.get(key),
        "group_count": found.counts.get(key),
        "page": page,
        "excerpts": Excerpter(base, head, key, _ROWS_PER_FILE, on_request).of(list(page)),
    }
