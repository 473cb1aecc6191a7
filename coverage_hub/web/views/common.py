"""Context that several pages share."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest

from coverage_hub.badges import embed
from coverage_hub.builds import slice_lookup
from coverage_hub.builds.models import Build, State
from coverage_hub.builds.refs import find_branch
from coverage_hub.builds.slice_lookup import SliceKey
from coverage_hub.engine import codec
from coverage_hub.repos.models import Repository
from coverage_hub.web import lookup, query

Context = dict[str, Any]

_BADGE_FORMS = ("svg", "png")


def about_repository(request: HttpRequest, repository: Repository) -> Context:
    return {"repository": repository, "can_maintain": lookup.can_maintain(request, repository)}


def about_build(request: HttpRequest, build: Build) -> Context:
    default_branch = find_branch(build.repository)
    return {
        **about_repository(request, build.repository),
        **badge_panel(request, build.repository, "" if build.pull_request else build.branch),
        "build": build,
        "default_build": default_branch.measured if default_branch else None,
    }


def progress_of(build: Build) -> str:
    """Differs whenever a pending build has something new to show."""
    return (
        codec.digest(build.slots, build.settled, build.report, build.suite)
        if build.shown_state == State.PENDING
        else ""
    )


def badge_panel(request: HttpRequest, repository: Repository, branch: str) -> Context:
    """The badge of the flag, component or team that the page is showing, in the chosen form."""
    return badge(repository, branch, slice_lookup.named_in(request.GET), query.choice(request, "badge", _BADGE_FORMS))


def badge(repository: Repository, branch: str, part: SliceKey | None = None, form: str = "svg") -> Context:
    return {
        # By its path, as the visitor may have reached the hub under another name, and the policy allows one origin.
        "badge_path": embed.badge_url(repository, branch, part, form).removeprefix(settings.HUB_URL),
        "badge_branch": branch or repository.default_branch,
        "badge_form": form,
        "snippets": embed.snippets(repository, branch, part, form),
    }
