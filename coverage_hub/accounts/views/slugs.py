"""Adding, renaming and approving a repository."""

from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from coverage_hub.accounts import repositories
from coverage_hub.actions import Action, page
from coverage_hub.builds.submission import branch_name
from coverage_hub.engine.errors import InputError
from coverage_hub.repos.access import Viewer
from coverage_hub.repos.models import Repository, Visibility

# Release 0.1.0 had this beside a checkbox.
PUBLIC_HELP = "Anyone who can reach this hub sees its coverage and its source, without signing in."


class _VisibilitySelect(forms.Select):
    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        """Release 0.1.0 had a checkbox called `public`, which scripts may still send."""
        was_ticked = forms.CheckboxInput().value_from_datadict(data, files, "public")
        return data.get(name) or (Visibility.PUBLIC if was_ticked else Visibility.PRIVATE)


def visibility_field() -> forms.ChoiceField:
    told = (
        "Private is for people with a role, internal for anyone who is signed in, and public for anyone who can reach "
    )
    told += "this hub. Each includes the source."
    return forms.ChoiceField(choices=Visibility.choices, widget=_VisibilitySelect, help_text=told)


class AddRepository(Action[None]):
    name = "add"
    blamed = "slug"

    slug = forms.CharField(
        label="Repository",
        max_length=255,
        help_text="The forge, the owner and the name, with slashes between.",
        widget=forms.TextInput({"placeholder": "github/acme/shop", "autocapitalize": "none", "spellcheck": "false"}),
    )
    default_branch = forms.CharField(max_length=255, initial="main")
    visibility = visibility_field()

    def clean_default_branch(self) -> str:
        with suppress(InputError):
            if name := branch_name(self.cleaned_data["default_branch"]):
                return name
        raise forms.ValidationError("Give a branch's name, such as main.")

    def apply(self) -> HttpResponse:
        repository, token = repositories.add(**self.cleaned_data, by=self.user)
        return self.show_once(token, reverse("setup", args=[repository.slug]))


class Rename(Action[Repository]):
    name = "rename"
    blamed = "slug"

    slug = forms.CharField(label="Name", max_length=255)

    def current(self) -> dict[str, Any]:
        return {"slug": self.subject.slug}

    def apply(self) -> HttpResponse:
        slug = self.cleaned_data["slug"].strip("/")
        if slug == self.subject.slug or not self.edits:
            raise InputError("invalid_slug", f"Its name is {self.subject.slug}. Enter a new one.")
        if warning := repositories.rename(self.subject, slug, by=self.user):
            messages.warning(self.request, warning)
        return self.done(
            f"It is {slug} now. Its old URLs and its own token still work.", reverse("settings", args=[slug])
        )


class Approve(Action[Repository]):
    name = "approve"

    slug = forms.CharField(widget=forms.HiddenInput)  # The one that the administrator was looking at.
    approved = forms.BooleanField(required=False, widget=forms.HiddenInput)

    def apply(self) -> HttpResponse:
        slug, approved = self.cleaned_data["slug"], self.cleaned_data["approved"]
        repositories.approve(self.subject, slug, approved, by=self.user)
        return self.done(f"{slug} is approved." if approved else f"The hub no longer calls the forge for {slug}.")


@login_required
def new_repository(request: HttpRequest) -> HttpResponse:
    owners = Viewer(request.user).maintained_owners().order_by("slug")
    return page(request, "manage/new_repository.html", None, [AddRepository], owners=owners)
