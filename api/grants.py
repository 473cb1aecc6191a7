"""What a credential lets its bearer upload."""

from dataclasses import dataclass
from typing import Protocol

from django.db import IntegrityError
from django.db.models import Q

from coverage_hub.builds.models import Build
from coverage_hub.builds.submission import Origin
from coverage_hub.engine.errors import InputError
from coverage_hub.forges.admission import identities, job_tokens, oidc
from coverage_hub.forges.admission.forks import ForkGrant
from coverage_hub.repos import naming, tokens
from coverage_hub.repos.models import Owner, Repository

_USUAL_DEFAULT_BRANCHES = ("main", "master", "trunk")


class Grant(Protocol):
    @property
    def repositories(self) -> Q:
        """Selects those whose receipts and figures it may read."""

    def admit(self, slug: str, origin: Origin) -> tuple[Repository, Origin]:
        """Where an upload goes, and its origin as far as the credential vouches for it. Raises InputError."""


def grant_for(secret: str, slug: str = "") -> Grant:
    """`slug` is the repository that the client names, if it names one. Raises InputError."""
    token = tokens.find(secret)
    if token and token.repository:
        return _RepositoryGrant(token.repository)
    if token and token.owner:
        return _OwnerGrant(token.owner)
    if secret.strip().startswith("covhub_u_") and not token:
        raise InputError("unauthorized", "This personal token is unknown or revoked, and no personal token can upload.")
    if token:
        raise InputError("forbidden", "A personal token cannot upload. Use the repository's upload token.")
    if oidc.PATTERN.fullmatch(secret := secret.strip()):
        return identities.grant_for(secret, slug)
    if job_tokens.PATTERN.fullmatch(secret):
        return job_tokens.grant_for(secret, slug)
    if not secret and (fork := ForkGrant.find(slug)):
        return fork
    cause = "is not known to this hub; it may have been replaced" if secret else "is missing"
    forks = "" if secret else " A fork's pull request needs none once a maintainer has allowed uploads from forks."
    raise InputError(
        "unauthorized", f"The token {cause}. Use the repository's upload token, which starts with covhub_.{forks}"
    )


def check_amends(grant: Grant, build: Build) -> None:
    """For a write that names a build of the grant's repositories by id: could this bearer have uploaded to it?"""
    origin = Origin(build.commit, build.branch, build.run, build.pull_request, build.trusted)
    _, vouched = grant.admit(build.repository.slug, origin)
    if vouched.trusted != build.trusted:
        raise InputError("forbidden", "This build was uploaded with a token, so adding to it needs one too.")


@dataclass(frozen=True)
class _RepositoryGrant:
    repository: Repository

    @property
    def repositories(self) -> Q:
        return Q(pk=self.repository.pk)

    def admit(self, slug: str, origin: Origin) -> tuple[Repository, Origin]:
        return self.repository, origin  # Clients guess the slug from the git remote; the token knows.


@dataclass(frozen=True)
class _OwnerGrant:
    owner: Owner

    @property
    def repositories(self) -> Q:
        return Q(owner=self.owner)

    def admit(self, slug: str, origin: Origin) -> tuple[Repository, Origin]:
        if not slug:
            raise InputError("missing_field", f"This token is for all of {self.owner.slug}: name the `repo` too.")
        # A client cannot know what this hub calls its forge, so the first part may differ or be absent.
        forge, _, group = self.owner.slug.partition("/")
        path = slug if naming.owner_slug(slug) == group else slug.partition("/")[2]
        own_slug = f"{forge}/{path}"
        repository = naming.find(own_slug)
        if repository is None and naming.owner_slug(own_slug) == self.owner.slug:
            repository = _create(own_slug, origin)
        if repository is None or repository.owner_id != self.owner.pk:
            raise InputError("forbidden", f"This token is for {self.owner.slug}, which {slug[:300]!r} is not part of.")
        return repository, origin


def _create(slug: str, origin: Origin) -> Repository | None:
    on_default = origin.branch in _USUAL_DEFAULT_BRANCHES and origin.pull_request is None
    try:
        return naming.add(slug, default_branch=origin.branch if on_default else "main")
    except (IntegrityError, InputError):
        if repository := naming.find(slug):  # Another job of the same run got there first.
            return repository
        raise
