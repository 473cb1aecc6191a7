"""GitHub's token for a job, which Coveralls' action sends by default.

GitHub tells which repository it was issued for, but not for which run, and a fork's run gets one too. As it dies
with its job, it belongs to some run that is under way: it is trusted only if all of those are the repository's own.
"""

import re
from dataclasses import dataclass

from django.db.models import Q

from coverage_hub.builds.submission import Origin
from coverage_hub.engine.errors import InputError
from coverage_hub.forges import links
from coverage_hub.forges.admission import forks
from coverage_hub.forges.admission.checks import asking_the_forge, check_slug, forbidden, forges_for, merged_head
from coverage_hub.forges.models import Forge, Link
from coverage_hub.forges.remote.api import Access, Project
from coverage_hub.forges.remote.errors import OutageError, RefusedError
from coverage_hub.forges.remote.github import GitHub, Run
from coverage_hub.repos.models import Repository

PATTERN = re.compile(r"ghs_[!-~]{1,4000}")

_INSTEAD = "Use the repository's upload token, which starts with covhub_."


def grant_for(token: str, slug: str) -> "JobTokenGrant":
    forges = list(Forge.objects.filter(kind="github"))
    forges = forges_for(slug, forges) if len(forges) > 1 else forges
    if len(forges) != 1:  # One server's token must not be shown to another.
        raise InputError(
            "unauthorized", f"This is GitHub's token, and the hub cannot pick a connected GitHub for it. {_INSTEAD}"
        )
    forge = forges[0]
    with asking_the_forge():
        project = _issued_for(forge, token)
    if project is None:
        raise InputError("unauthorized", f"GitHub does not know this as the token of a running job. {_INSTEAD}")
    link = links.find(forge, project.id, project.path)
    if not (link and link.repository.approved):
        raise forbidden(f"The token was issued for {project.path}, which an administrator has not added. {_INSTEAD}")
    check_slug(link, project.path, slug)
    with asking_the_forge():
        links.tie(link, project.id)
    return JobTokenGrant(link, project.path)


def _issued_for(forge: Forge, token: str) -> Project | None:
    links.check_not_paused(forge)
    try:
        return GitHub(Access(forge.url, forge.api_url, secret=token)).sole_project()
    except RefusedError:
        return None
    except OutageError as error:
        if not error.until:  # A rate limit would be this token's own.
            links.pause(forge, error)
        raise


@dataclass(frozen=True)
class JobTokenGrant:
    link: Link
    path: str

    @property
    def repositories(self) -> Q:
        return Q(pk=self.link.repository_id)

    def admit(self, slug: str, origin: Origin) -> tuple[Repository, Origin]:
        link = self.link
        check_slug(link, self.path, slug)
        with asking_the_forge():
            api = links.reach(link)
            assert isinstance(api, GitHub)
            runs = api.live_runs()
            from_forks = [
                run for run in runs if not run.head_repository or str(run.head_repository.id) != link.project_id
            ]
            pull = api.pull(origin.pull_request) if origin.pull_request else None
            if (pull and pull.source_id != link.project_id) or any(str(run.id) == origin.run for run in from_forks):
                return link.repository, forks.untrusted(link, origin)
            if from_forks:
                if pull and link.fork_uploads:
                    return link.repository, forks.untrusted(link, origin)
                raise forbidden(f"A fork's run is under way, and GitHub's token may be that run's. {_INSTEAD}")
            if not _is_running(api, runs, origin, pull.branch if pull else origin.branch):
                raise forbidden(f"GitHub has no run under way for this commit and branch. {_INSTEAD}")
        return link.repository, origin


def _is_running(api: GitHub, runs: list[Run], origin: Origin, branch: str) -> bool:
    if not origin.commit:  # A finish call.
        return bool(runs)
    heads = {run.head_sha for run in runs if branch in ("", run.head_branch)}
    return origin.commit in heads or bool(origin.pull_request and heads and merged_head(api, origin.commit) in heads)
