"""What the ways in have in common."""

from collections.abc import Iterator
from contextlib import contextmanager

from coverage_hub.engine.errors import InputError
from coverage_hub.forges.models import Forge, Link
from coverage_hub.forges.remote.api import Api
from coverage_hub.forges.remote.errors import RefusedError, TemporaryError
from coverage_hub.repos import naming
from coverage_hub.repos.models import Repository


def forbidden(message: str) -> InputError:
    return InputError("forbidden", message)


@contextmanager
def asking_the_forge() -> Iterator[None]:
    try:
        yield
    except TemporaryError as error:
        raise InputError("forge_unavailable", f"This upload has to be checked with the forge. {error}") from error
    except RefusedError as error:
        raise forbidden(f"The forge does not confirm this upload. {error}") from error


def named(forge: Forge, slug: str) -> Repository | None:
    """A client cannot know what this hub calls its forge, so a slug's first part may differ or be absent."""
    for path in (slug, slug.partition("/")[2]):
        if (repository := naming.find(f"{forge.name}/{path}")) and repository.forge_name.lower() == forge.name:
            return repository
    return None


def forges_for(slug: str, forges: list[Forge]) -> list[Forge]:
    """The forges that have such a repository, or just the one that the slug names in full."""
    holding = [forge for forge in forges if named(forge, slug)]
    exact = naming.find(slug)
    return [forge for forge in holding if exact and exact.forge_name.lower() == forge.name] or holding


def check_slug(link: Link, path: str, slug: str) -> None:
    """`path` is the repository that the credential was issued for."""
    spellings = slug.lower(), slug.lower().partition("/")[2]
    if slug and path.lower() not in spellings and named(link.forge, slug) != link.repository:
        raise forbidden(f"The token was issued for {path[:300]}, not for {slug[:300]!r}.")


def merged_head(api: Api, commit: str) -> str:
    """The head that this commit is a test merge of, if it may be one."""
    parents = next((each.parents for each in api.history(commit, 1)), [])
    return parents[1] if len(parents) == 2 else ""
