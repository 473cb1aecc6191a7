"""The file list of a build or job, as the query string asks for it."""

from functools import lru_cache
from typing import Any

import numpy as np
from django.http import HttpRequest

from coverage_hub.builds import teams
from coverage_hub.builds.models import Build, Job
from coverage_hub.web import query
from coverage_hub.web.files import SORTS, Files, Mask, trail

PER_PAGE = 25

_FILTERS = {"all": "All", "changed": "Changed", "source": "Source changed", "coverage": "Coverage changed"}


def file_list(request: HttpRequest, files: Files, measured_by: Build | Job) -> dict[str, Any]:
    view = query.choice(request, "view", ("list", "tree"))
    folder = request.GET.get("folder", "")
    if view == "list" or not files.has_folder(folder):
        folder = ""

    scope = files.under(folder)
    if search := query.text(request, "q"):
        scope &= files.named(search)
    if component := query.text(request, "component"):
        scope &= files.in_component(component)
    if team := teams.named(query.text(request, "team")):
        build = measured_by.build if isinstance(measured_by, Job) else measured_by
        scope &= _of_team(files, build, build.codeowners, team)
    source, coverage = scope & files.source_changed, scope & files.coverage_changed
    masks = {"all": scope, "changed": source | coverage, "source": source, "coverage": coverage}
    show = query.choice(request, "show", _FILTERS)

    entries = files.flat if view == "list" or search else files.children(folder)
    if entries is not files.flat and (component or team or show != "all"):
        entries = entries.counting(masks[show], files.flat)

    default_sort = "change" if files.has_base and view == "list" else "name"
    sort = query.choice(request, "sort", (default_sort, *SORTS, *(f"-{each}" for each in SORTS)))
    order = entries.order(sort)
    page = query.page(request, order[entries.holding(masks[show])[order]], PER_PAGE)
    return {
        "measured_by": measured_by,
        "has_base": files.has_base,
        "has_branches": bool(files.table.totals.branches),
        "view": view,
        "folder": folder,
        "trail": trail(folder),
        "search": search,
        "component": component,
        "team": team,
        "show": show,
        "filters": [(key, label, int(masks[key].sum())) for key, label in _FILTERS.items()],
        "sort": sort,
        "page": page,
        "entries": [entries[index] for index in page],
    }


@lru_cache(maxsize=16)
def _of_team(files: Files, build: Build, codeowners: str, team: str) -> Mask:
    """`codeowners` is only part of the cache's key, as a build may get its CODEOWNERS file late."""
    return np.fromiter(map(teams.files_of(build, team), files.table.paths), np.bool_)
