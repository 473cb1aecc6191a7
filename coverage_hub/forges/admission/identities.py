"""What a verified CI identity may upload: its own commit, on its own branch or pull request."""

from dataclasses import dataclass

import msgspec
from django.db import transaction
from django.db.models import Q
from msgspec.structs import replace

from coverage_hub.builds.submission import Origin
from coverage_hub.engine.errors import InputError
from coverage_hub.forges import connections, links
from coverage_hub.forges.admission import forks, oidc
from coverage_hub.forges.admission.checks import asking_the_forge, check_slug, forbidden, merged_head, named
from coverage_hub.forges.models import Link
from coverage_hub.forges.remote.api import Identity
from coverage_hub.repos import roles
from coverage_hub.repos.models import GroupRole, Member, Repository


def grant_for(token: str, slug: str) -> "IdentityGrant | forks.ForkGrant":
    forges, claims = oidc.verify(token)
    try:
        identity = forges[0].adapter.identity(claims)
    except msgspec.ValidationError as error:
        raise InputError("unauthorized", f"The identity token is not that of a CI job: {error}.") from error
    link = next(filter(None, (links.find(forge, identity.project_id, identity.path) for forge in forges)), None)

    # On GitLab, a fork's merge request runs with the fork's identity.
    fork = forks.ForkGrant.find(slug) if identity.for_pull_request and not identity.pull_request else None
    if fork and fork.link.forge in forges and fork.link != link:
        return forks.ForkGrant(fork.link, identity.project_id)
    if link is None:
        taken = any(named(forge, identity.path) for forge in forges)
        advice = "The repository of that name has another id on the forge" if taken else "Add it first"
        raise forbidden(f"The token was issued for {identity.path[:300]}, which this hub does not have. {advice}.")
    check_slug(link, identity.path, slug)
    if not (link.project_id and link.repository.approved):
        _vouch(link, identity)
    return IdentityGrant(link, identity)


@transaction.atomic
def _vouch(link: Link, identity: Identity) -> None:
    repository = link.repository
    if not repository.approved:
        # Anyone may have taken this name here, to wait for a private repository's CI to send its source.
        its = roles.applying_to(repository)
        has_roles = Member.objects.filter(its, user__is_superuser=False) or GroupRole.objects.filter(its)
        has_readers = repository.public or repository.internal or has_roles
        if not identity.own_code or (has_readers and not identity.public):
            raise forbidden(f"An administrator must approve {repository.slug} first. Its upload token works already.")
        connections.approve(repository)
    with asking_the_forge():
        links.tie(link, identity.project_id)


@dataclass(frozen=True)
class IdentityGrant:
    link: Link
    identity: Identity

    @property
    def repositories(self) -> Q:
        return Q(pk=self.link.repository_id)

    def admit(self, slug: str, origin: Origin) -> tuple[Repository, Origin]:
        link, identity = self.link, self.identity
        check_slug(link, identity.path, slug)
        if not identity.own_code:
            return link.repository, forks.untrusted(link, origin)
        with asking_the_forge():
            self._check_commit(origin.commit)
            return link.repository, self._on_own_ref(origin)

    def _check_commit(self, commit: str) -> None:
        claimed = self.identity.commit
        if commit in ("", claimed):
            return
        # The token names the test merge, and a job may check out, or a client name, the head instead.
        if not (self.identity.for_pull_request and merged_head(links.reach(self.link), claimed) == commit):
            raise forbidden(f"The token was issued for commit {claimed[:12]}, not for {commit[:12]}.")

    def _on_own_ref(self, origin: Origin) -> Origin:
        link, identity, number = self.link, self.identity, origin.pull_request
        if identity.pull_request:
            if number not in (None, identity.pull_request):
                raise forbidden(f"The token was issued for pull request {identity.pull_request}, not for {number}.")
            return replace(origin, pull_request=identity.pull_request, branch=identity.branch)
        if number:
            pull = links.reach(link).pull(number)
            if pull.source_id != link.project_id:
                return forks.untrusted(link, origin)
            if pull.branch != identity.branch or identity.is_tag:
                raise forbidden(f"The token was issued for {identity.branch}, which is not pull request {number}.")
        elif identity.for_pull_request:
            raise forbidden("The token was issued for a pull request. Name it in the upload.")
        elif origin.branch not in ("", identity.branch):
            raise forbidden(f"The token was issued for {identity.branch}, not for {origin.branch}.")
        elif identity.is_tag and identity.branch == link.repository.default_branch:
            raise forbidden(f"The token was issued for the tag {identity.branch}, not for the branch.")
        return replace(origin, branch=identity.branch)
