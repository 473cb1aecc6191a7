"""Adding and renaming repositories. A former name keeps working until another repository takes it."""

import re

from django.db import transaction
from django.db.models import Q
from django.dispatch import Signal

from coverage_hub.engine.errors import InputError
from coverage_hub.repos import access, audit
from coverage_hub.repos.models import Name, Owner, Repository

# A slug is also a URL path, so it may not begin like one of the hub's own routes.
RESERVED = frozenset(
    [
        "accounts",
        "admin",
        "api",
        "builds",
        "healthz",
        "jobs",
        "metrics",
        "r",
        "repos",
        "static",
        "upload",
        "webhook",
        "webhooks",
    ]
)

renamed = Signal()  # Sent with `repository`, inside the transaction.

_PART = re.compile(r"(?!\.\.?$|-$)[A-Za-z0-9_.-]+")


def find(slug: str) -> Repository | None:
    return Repository.objects.filter(names__slug=slug.lower()).first() if slug.isprintable() else None


@transaction.atomic
def add(slug: str, **fields: object) -> Repository:
    _check_free(slug)
    repository = Repository.objects.create(slug=slug, owner=_owner_of(slug), **fields)
    access.check_allowed(repository.visibility)
    _take_name(repository)
    audit.record("repository.added", repository, visibility=repository.visibility)
    return repository


@transaction.atomic
def rename(repository: Repository, slug: str) -> None:
    _check_free(slug, but_for=repository)
    audit.record("repository.renamed", slug, was=repository.slug)
    repository.slug, repository.owner = slug, _owner_of(slug)
    repository.save(update_fields=["slug", "owner"])
    _take_name(repository)
    renamed.send(Repository, repository=repository)


def warning_about_move(repository: Repository, slug: str) -> str:
    """Ask before renaming. CI may well upload with the old owner's token."""
    owner = repository.owner
    if owner.slug == owner_slug(slug) or not owner.tokens.exists():
        return ""
    return (
        f"The token of {owner.slug} does not upload to {slug}. "
        f"If its CI uses that token, give CI the repository's own or that of {owner_slug(slug)}."
    )


def owner_slug(slug: str) -> str:
    return slug.lower().rpartition("/")[0]


def _take_name(repository: Repository) -> None:
    Name.objects.update_or_create(slug=repository.slug.lower(), defaults={"repository": repository})


def _owner_of(slug: str) -> Owner:
    return Owner.objects.get_or_create(slug=owner_slug(slug))[0]


def _check_free(slug: str, but_for: Repository | None = None) -> None:
    parts = slug.lower().split("/")
    if len(parts) < 3 or len(slug) > 255 or not all(_PART.fullmatch(part) for part in slug.split("/")):
        raise InputError(
            "invalid_slug",
            f"{slug[:300]!r} is not a slug. Write FORGE/OWNER/NAME, such as github/acme/shop, "
            "in letters, digits, dots, dashes and underscores.",
        )
    if parts[0] in RESERVED or {"commit", "pull"} & set(parts[3:-1]):
        raise InputError("invalid_slug", f"{slug} would clash with one of the hub's own pages. Choose another slug.")
    others = Repository.objects.exclude(pk=but_for.pk if but_for else 0)
    if others.filter(slug__iexact=slug).exists():
        raise InputError("slug_taken", f"{slug} already exists.")
    if others.filter(Q(owner__slug=slug.lower()) | Q(slug__iexact=owner_slug(slug))).exists():
        raise InputError("slug_taken", f"{slug} would make one name both a repository and a group of them.")
