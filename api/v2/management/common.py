"""What a management route acts on. Whatever the caller may not read is as absent as what does not exist."""

from typing import Any

from django.contrib.auth.models import User
from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework.serializers import CharField

from api.v2 import lookup
from api.v2.forms import optional_text
from api.v2.routes import Query
from api.v2.serializers import Serializer
from coverage_hub.builds.models import Build
from coverage_hub.engine.errors import InputError
from coverage_hub.repos.access import Viewer
from coverage_hub.repos.models import Repository
from coverage_hub.repos.roles import Scope


class DoneSerializer(Serializer):
    """A change that leaves nothing to show."""

    message = CharField(source="*", help_text="What was done, for people.")


class SecretSerializer(Serializer):
    """A secret that is shown only once."""

    secret = CharField(source="*")


class ScopeQuery(Serializer):
    repo = optional_text("A repository's slug, such as `github/acme/shop`.")
    owner = optional_text("In place of `repo`, an owner such as `github/acme`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if bool(attrs["repo"]) == bool(attrs["owner"]):
            raise InputError("missing_field", "Give one of `repo` and `owner` in the query string.")
        return attrs


def maintained_repository(user: User, slug: str) -> Repository:
    return check_maintains(user, lookup.repository(Viewer(user), slug))


def maintained_build(user: User, build_id: int) -> Build:
    build = lookup.build(Viewer(user), build_id)
    check_maintains(user, build.repository)
    return build


def maintained_scope(user: User, query: Query) -> Scope:
    if query["repo"]:
        return maintained_repository(user, query["repo"])
    return get_object_or_404(Viewer(user).maintained_owners(), slug=printable(query["owner"]).strip("/").lower())


def check_maintains(user: User, repository: Repository) -> Repository:
    if not Viewer(user).maintained().filter(pk=repository.pk).exists():
        raise InputError("forbidden", f"That requires a maintainer of {repository.slug}, and {user} is not one.")
    return repository


def check_administrator(user: User) -> None:
    if not user.is_superuser:
        raise InputError("forbidden", f"That requires an administrator, and {user} is not one.")


def printable(name: str) -> str:
    """Nothing has any other name, and PostgreSQL refuses to look for some."""
    if not name.isprintable():
        raise Http404
    return name
