"""The settings of a repository, and of an owner."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from coverage_hub.accounts import repositories
from coverage_hub.accounts.views.members import MEMBER_ACTIONS, members_of
from coverage_hub.accounts.views.slugs import Approve, Rename, visibility_field
from coverage_hub.actions import Action, page
from coverage_hub.badges import embed
from coverage_hub.builds.default_branch import likely_default_branch, set_default_branch
from coverage_hub.engine import config
from coverage_hub.engine.errors import InputError
from coverage_hub.repos import tokens
from coverage_hub.repos.access import Viewer
from coverage_hub.repos.models import Owner, Repository
from coverage_hub.web import lookup


class General(Action[Repository]):
    name = "general"
    blamed = "default_branch"

    default_branch = forms.CharField(max_length=255)
    renamed = forms.BooleanField(
        required=False,
        label="The branch was renamed",
        help_text="Its builds move to the new name, and its old addresses lead there. "
        "Leave this off to make another branch the default.",
    )
    visibility = visibility_field()

    def current(self) -> dict[str, Any]:
        return {"default_branch": self.subject.default_branch, "visibility": self.subject.visibility}

    def apply(self) -> HttpResponse:
        if branch := self.edits.get("default_branch"):
            set_default_branch(self.subject, branch, rename=self.cleaned_data["renamed"])
        if visibility := self.edits.get("visibility"):
            repositories.set_visibility(self.subject, visibility)
        return self.done(f"Saved. The repository is {self.subject.visibility}.")


class Configuration(Action[Repository]):
    name = "config"
    blamed = "config"

    config = forms.CharField(
        label=config.FILE_NAME,
        required=False,
        max_length=repositories.MOST_CONFIG_CHARACTERS,
        widget=forms.Textarea(
            {"rows": 8, "spellcheck": "false", "placeholder": 'ignore = ["vendor/**"]\n\n[gate]\npatch = 80'}
        ),
    )

    def current(self) -> dict[str, Any]:
        return {"config": self.subject.config}

    def apply(self) -> HttpResponse:
        if not self.edits:
            return self.done("You changed nothing in the configuration.")
        repositories.set_config(self.subject, self.cleaned_data["config"])
        return self.done("The configuration is saved. It applies to builds that begin from now on.")


class BadgeColours(Action[Repository]):
    name = "colours"
    blamed = "badge_green"

    badge_yellow = forms.IntegerField(min_value=0, max_value=100, label="Yellow from (%)")
    badge_green = forms.IntegerField(min_value=0, max_value=100, label="Green from (%)")

    def current(self) -> dict[str, Any]:
        return {"badge_yellow": self.subject.badge_yellow, "badge_green": self.subject.badge_green}

    def apply(self) -> HttpResponse:
        repositories.set_badge_colours(self.subject, **self.edits)
        return self.done("The badge's colours are saved.")


class ReplaceBadgeToken(Action[Repository]):
    name = "badge_token"

    def current(self) -> dict[str, Any]:
        return {"the badge token": self.subject.badge_token}

    def apply(self) -> HttpResponse:
        repositories.replace_badge_token(self.subject)
        return self.done("The badge has a new token. Embed it again wherever it is shown.")


class _TokenAction(Action[Repository | Owner]):
    def current(self) -> dict[str, Any]:
        return {"the upload token": self.subject.tokens.values_list("pk", flat=True).last()}


class ReplaceUploadToken(_TokenAction):
    name = "token"

    def apply(self) -> HttpResponse:
        to = reverse("setup", args=[self.subject.slug]) if isinstance(self.subject, Repository) else ""
        return self.show_once(tokens.rotate(self.subject), to)


class RevokeOwnerToken(_TokenAction):
    name = "revoke"

    def apply(self) -> HttpResponse:
        tokens.revoke(self.subject)
        return self.done("The token is revoked.")


class Delete(Action[Repository]):
    name = "delete"
    blamed = "confirm"

    confirm = forms.CharField(label="Type its full name to confirm", widget=forms.TextInput({"autocomplete": "off"}))

    def apply(self) -> HttpResponse:
        slug = self.subject.slug
        if self.cleaned_data["confirm"] != slug:
            raise InputError("invalid_field", f"Type {slug} to delete it.")
        repositories.delete(self.subject)
        return self.done(f"{slug} is deleted.", "/")


@login_required
def settings_page(request: HttpRequest, slug: str) -> HttpResponse:
    owners = Viewer(request.user).maintained_owners()
    repository = lookup.maintained_scope(Viewer(request.user), slug)
    if isinstance(repository, Owner):
        return _owner_settings(request, repository)
    actions = (General, Configuration, BadgeColours, ReplaceBadgeToken, ReplaceUploadToken)
    return page(
        request,
        "manage/repository.html",
        repository,
        (*actions, *MEMBER_ACTIONS, Approve, Rename, Delete),
        repository=repository,
        token=repository.tokens.last(),
        maintains_owner=owners.filter(pk=repository.owner_id).exists(),
        badge=embed.snippets(repository)["Markdown"],
        likely_default=likely_default_branch(repository),
        **members_of(repository),
    )


@login_required
def setup(request: HttpRequest, slug: str) -> HttpResponse:
    """From a new token to a badge."""
    repository = lookup.repository(request, slug, maintained=True)
    return page(
        request,
        "manage/setup.html",
        repository,
        [ReplaceUploadToken],
        repository=repository,
        token=repository.tokens.last(),
        badge=embed.snippets(repository)["Markdown"],
        hub=settings.HUB_URL,
    )


def _owner_settings(request: HttpRequest, owner: Owner) -> HttpResponse:
    return page(
        request,
        "manage/owner.html",
        owner,
        [*MEMBER_ACTIONS, ReplaceUploadToken, RevokeOwnerToken],
        owner=owner,
        token=owner.tokens.last(),
        hub=settings.HUB_URL,
        **members_of(owner),
    )
