"""Adding, changing and deleting repositories."""

from django.contrib.auth.models import User
from django.db import transaction
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, CharField, ChoiceField, IntegerField

from api.v2.authentication import person_of
from api.v2.forms import RepositoryQuery
from api.v2.management.common import DoneSerializer, SecretSerializer, maintained_repository
from api.v2.routes import Query, manages, reads
from api.v2.serializers import Serializer, texts
from coverage_hub.accounts import repositories
from coverage_hub.builds.default_branch import set_default_branch
from coverage_hub.engine.errors import InputError
from coverage_hub.forges import connections
from coverage_hub.forges.models import Link
from coverage_hub.repos.models import Repository, Visibility


class NewRepositorySerializer(Serializer):
    slug = CharField(max_length=255, help_text="Such as `github/acme/shop`.")
    visibility = ChoiceField(Visibility.values, default="private", help_text="Who can read it without a role.")
    default_branch = CharField(max_length=255, default="main", help_text="The branch that its badge shows.")


class SettingsChangeSerializer(Serializer):
    slug = CharField(max_length=255, required=False, help_text="A new name. You must maintain both owners.")
    visibility = ChoiceField(Visibility.values, required=False, help_text="Who can read it without a role.")
    default_branch = CharField(max_length=255, required=False, help_text="The branch that its badge shows.")
    renamed = BooleanField(
        default=False, help_text="`default_branch` is the current branch's new name: move its builds."
    )
    config = CharField(
        max_length=repositories.MOST_CONFIG_CHARACTERS,
        required=False,
        allow_blank=True,
        help_text="Used when a commit has no `.coverage-hub.toml`.",
    )
    badge_yellow = IntegerField(min_value=0, max_value=100, required=False, help_text="From this percentage.")
    badge_green = IntegerField(min_value=0, max_value=100, required=False, help_text="From this percentage.")
    approved = BooleanField(required=False, help_text="Whether the hub may call its forge. For administrators.")
    fork_uploads = BooleanField(required=False, help_text="Take uploads from forks' pull requests.")
    annotations = BooleanField(required=False, help_text="Mark uncovered lines in diffs. Needs a GitHub App.")


class SettingsSerializer(Serializer):
    """A repository as its maintainers see it."""

    slug = CharField(source="repository.slug")
    visibility = ChoiceField(Visibility.values, source="repository.visibility")
    default_branch = CharField(source="repository.default_branch")
    config = CharField(source="repository.config")
    badge_yellow = IntegerField(source="repository.badge_yellow")
    badge_green = IntegerField(source="repository.badge_green")
    badge_token = CharField(source="repository.badge_token", help_text="Gives access to its badges, as `?t=`.")
    approved = BooleanField(source="repository.approved")
    fork_uploads = BooleanField(source="link.fork_uploads")
    annotations = BooleanField(source="link.annotations")
    warnings = texts("What this request's change may have broken.")


class AddedRepositorySerializer(SettingsSerializer):
    """A new repository's settings, and its upload token."""

    token = CharField(help_text="It is shown only once.")


@manages("POST", "Add a repository", AddedRepositorySerializer, NewRepositorySerializer, status=201)
def add_repository(user: User, form: Query) -> dict[str, object]:
    """For administrators, and the maintainers of its owner."""
    repository, token = repositories.add(**form, by=user)
    return _settings(repository) | {"token": token}


@reads("Get a repository's settings", SettingsSerializer, RepositoryQuery)
def get_settings(request: Request, query: Query) -> dict[str, object]:
    return _settings(maintained_repository(person_of(request), query["repo"]))


@manages("PATCH", "Change a repository's settings", SettingsSerializer, SettingsChangeSerializer)
@transaction.atomic
def change_repository(user: User, slug: str, form: Query) -> dict[str, object]:
    """Only the fields that are sent change, and either all of them do or none."""
    repository, warning = maintained_repository(user, slug), ""
    if form.get("slug", repository.slug) != repository.slug:
        warning = repositories.rename(repository, form["slug"], by=user)
    if "approved" in form:
        repositories.approve(repository, form.get("slug", slug), form["approved"], by=user)
    if "visibility" in form:
        repositories.set_visibility(repository, form["visibility"])
    if "default_branch" in form:
        set_default_branch(repository, form["default_branch"], rename=form["renamed"])
    if "config" in form:
        repositories.set_config(repository, form["config"])
    repositories.set_badge_colours(repository, form.get("badge_yellow"), form.get("badge_green"))
    if options := {name: form[name] for name in ("fork_uploads", "annotations") if name in form}:
        connections.set_options(repository, **options)
    return _settings(repository, warning)


@manages("DELETE", "Delete a repository", DoneSerializer)
def delete_repository(user: User, slug: str) -> str:
    """With all its builds, sources, members and tokens. It takes the present name, and not a former one."""
    repository = maintained_repository(user, slug)
    if repository.slug.lower() != slug.strip("/").lower():
        raise InputError("conflict", f"{slug} is now called {repository.slug}. Use that name to delete it.")
    repositories.delete(repository)
    return f"{repository.slug} is deleted."


@manages("POST", "Replace a badge token", SecretSerializer, query=RepositoryQuery, status=201)
def replace_badge_token(user: User, query: Query) -> str:
    repositories.replace_badge_token(repository := maintained_repository(user, query["repo"]))
    return repository.badge_token


def _settings(repository: Repository, warning: str = "") -> dict[str, object]:
    link = Link.objects.filter(repository=repository).first() or Link()
    return {"repository": repository, "link": link, "warnings": [warning] if warning else []}
