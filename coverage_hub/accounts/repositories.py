"""What pages and the API may change about a repository. Each function raises InputError.

The caller has checked that the person maintains it. Whatever takes more than that is checked here.
"""

from difflib import unified_diff

from django.contrib.auth.models import User
from django.db import transaction

from coverage_hub.builds.submission import branch_name
from coverage_hub.engine import config
from coverage_hub.engine.errors import InputError
from coverage_hub.forges import connections
from coverage_hub.repos import audit, naming, tokens
from coverage_hub.repos.access import Viewer, check_allowed
from coverage_hub.repos.models import Repository, Visibility, new_badge_token

MOST_CONFIG_CHARACTERS = 100_000


@transaction.atomic
def add(slug: str, visibility: str, default_branch: str, *, by: User) -> tuple[Repository, str]:
    """Also its upload token."""
    _check_may_take(by, slug := slug.strip("/"))
    if not (default_branch := branch_name(default_branch)):
        raise InputError("invalid_field", "The default branch needs a name, such as main.")
    columns = Visibility(visibility).columns
    repository = naming.add(slug, default_branch=default_branch, approved=by.is_superuser, **columns)
    return repository, tokens.issue(repository)


@transaction.atomic
def rename(repository: Repository, slug: str, *, by: User) -> str:
    """A warning, if there is one."""
    _lock(repository)
    _check_maintains_owner(by, repository.slug)
    _check_may_take(by, slug := slug.strip("/"))
    warning = naming.warning_about_move(repository, slug)
    if not by.is_superuser:  # Or any name on the forge could be read with the hub's credentials.
        connections.approve(repository, approved=False)
    naming.rename(repository, slug)
    return warning


@transaction.atomic
def approve(repository: Repository, slug: str, approved: bool, *, by: User) -> None:
    """`slug` is the name that the administrator meant, as that says what the hub will read on the forge."""
    if not by.is_superuser:
        raise InputError("forbidden", "Only an administrator can approve a repository.")
    _lock(repository)
    if slug.strip("/").lower() != repository.slug.lower():
        raise InputError("conflict", f"It has been renamed to {repository.slug}. Check the name and try again.")
    connections.approve(repository, approved=approved)


@transaction.atomic
def set_visibility(repository: Repository, visibility: str) -> None:
    _lock(repository)
    if visibility != repository.visibility:
        check_allowed(visibility)
        audit.record("repository.visibility_changed", repository, was=repository.visibility, now=visibility)
        _save(repository, **Visibility(visibility).columns)


@transaction.atomic
def set_config(repository: Repository, text: str) -> None:
    config.parse(text := text.replace("\r\n", "\n"))
    _lock(repository)
    if text != repository.config:
        audit.record("repository.configured", repository, lines=_changed_lines(repository.config, text))
        _save(repository, config=text)


@transaction.atomic
def set_badge_colours(repository: Repository, badge_yellow: int | None = None, badge_green: int | None = None) -> None:
    _lock(repository)
    yellow = repository.badge_yellow if badge_yellow is None else badge_yellow
    green = repository.badge_green if badge_green is None else badge_green
    if green < yellow:
        raise InputError("invalid_field", f"Green cannot begin below yellow, which begins at {yellow}%.")
    if (yellow, green) != (repository.badge_yellow, repository.badge_green):
        audit.record("repository.badge_colours_changed", repository, yellow=yellow, green=green)
        _save(repository, badge_yellow=yellow, badge_green=green)


@transaction.atomic
def replace_badge_token(repository: Repository) -> None:
    audit.record("token.badge_replaced", repository)
    _save(repository, badge_token=new_badge_token())


@transaction.atomic
def delete(repository: Repository) -> None:
    _lock(repository)
    audit.record("repository.deleted", repository)
    repository.delete()


def _changed_lines(old: str, new: str) -> list[str]:
    """As in a diff, without its headings."""
    lines = list(unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm=""))[2:]
    return [line for line in lines if not line.startswith("@@")]


def _lock(repository: Repository) -> None:
    Repository.lock(repository.pk)
    try:
        repository.refresh_from_db()
    except Repository.DoesNotExist:
        raise InputError("not_found", f"{repository.slug} has just been deleted.") from None


def _save(repository: Repository, **columns: object) -> None:
    for name, value in columns.items():
        setattr(repository, name, value)
    repository.save(update_fields=columns)


def _check_may_take(user: User, slug: str) -> None:
    """An owner's token sends uploads, source included, to whatever bears the name. So its names are the owner's."""
    _check_maintains_owner(user, slug)
    holder = naming.find(slug)
    if holder and not Viewer(user).maintained().filter(pk=holder.pk).exists():
        raise InputError(
            "slug_taken",
            f"{slug} is another repository's former name, and still leads there. An administrator can reuse it.",
        )


def _check_maintains_owner(user: User, slug: str) -> None:
    owners = Viewer(user).maintained_owners()
    if not user.is_superuser and not (slug.isprintable() and owners.filter(slug=naming.owner_slug(slug)).exists()):
        owner = naming.owner_slug(slug) or "an owner"
        raise InputError("forbidden", f"That requires a maintainer of all of {owner}, or an administrator.")
