"""Tokens that use the API as their user."""

from typing import cast

from django import forms
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

from coverage_hub.actions import Action, page
from coverage_hub.repos import tokens


class CreateToken(Action[User]):
    name = "create"

    purpose = forms.CharField(max_length=100, label="What is it for?")
    writes = forms.BooleanField(
        required=False, label="Write scope", help_text="It can also waive findings, and manage whatever you can."
    )

    def apply(self) -> HttpResponse:
        asked = self.cleaned_data
        return self.show_once(tokens.issue(self.subject, asked["purpose"], writes=asked["writes"]))


class RevokeToken(Action[User]):
    name = "revoke"

    token = forms.IntegerField(widget=forms.HiddenInput)

    def apply(self) -> HttpResponse:
        tokens.revoke(self.subject, self.cleaned_data["token"])
        return self.done("The token is revoked.")


@login_required
def personal_tokens(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    held = user.tokens.order_by("-id")
    return page(request, "account/tokens.html", user, [CreateToken, RevokeToken], tokens=held)
