"""Where an administrator adds people, lets them back in, and locks them out."""

from typing import ClassVar

from allauth.account.adapter import get_adapter
from django import forms
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse

from coverage_hub.accounts import links, people
from coverage_hub.actions import Action, page

PAGE_SIZE = 50


class AddPerson(Action[None]):
    name = "add"

    username = forms.CharField(max_length=150, help_text="Letters, digits and @ . + - _")
    administrator = forms.BooleanField(required=False, help_text="Sees and manages every repository and person.")

    def clean_username(self) -> str:
        return str(get_adapter().clean_username(User.normalize_username(self.cleaned_data["username"])))

    def apply(self) -> HttpResponse:
        user = people.add(self.cleaned_data["username"], administrator=self.cleaned_data["administrator"])
        return self.show_once(links.issue(user, self.user))


class NewLink(Action[None]):
    name = "link"

    person = forms.ModelChoiceField(User.objects.filter(is_active=True), widget=forms.HiddenInput)

    def apply(self) -> HttpResponse:
        return self.show_once(links.issue(self.cleaned_data["person"], self.user))


class _Change(Action[None]):
    columns: ClassVar[dict[str, bool]]
    outcome: ClassVar[str]

    person = forms.ModelChoiceField(User.objects.all(), widget=forms.HiddenInput)

    def apply(self) -> HttpResponse:
        person = self.cleaned_data["person"]
        people.change(person, by=self.user, **self.columns)
        return self.done(f"{person} {self.outcome}.", self.request.get_full_path())


class Promote(_Change):
    name, columns, outcome = "promote", {"is_superuser": True}, "is an administrator now"


class Demote(_Change):
    name, columns, outcome = "demote", {"is_superuser": False}, "is no longer an administrator"


class Deactivate(_Change):
    name, columns, outcome = "deactivate", {"is_active": False}, "is signed out, and their API tokens stop working"


class Reactivate(_Change):
    name, columns, outcome = "reactivate", {"is_active": True}, "can sign in again"


@login_required
def users(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise Http404
    everyone = User.objects.order_by("-is_active", "username").prefetch_related("socialaccount_set")
    shown = Paginator(everyone, PAGE_SIZE).get_page(request.GET.get("page"))
    actions = (AddPerson, NewLink, Promote, Demote, Deactivate, Reactivate)
    return page(request, "manage/users.html", None, actions, people=shown, days=links.LIFETIME.days)
