"""The page behind a one-time link. Opening it spends nothing, so a chat's preview does no harm."""

from allauth.account.adapter import get_adapter
from django import forms
from django.conf import settings
from django.contrib.auth import login, password_validation
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from coverage_hub.accounts import links, throttle
from coverage_hub.accounts.models import Link
from coverage_hub.actions import Action, page
from coverage_hub.engine.errors import InputError
from coverage_hub.repos import audit
from coverage_hub.repos.models import Repository

_NEW_PASSWORD = forms.PasswordInput({"autocomplete": "new-password"})


class ChoosePassword(Action[Link]):
    name = "password"

    username = forms.CharField(max_length=150, widget=forms.TextInput({"autocomplete": "username"}))
    password = forms.CharField(strip=False, widget=_NEW_PASSWORD, help_text="At least 10 characters.")
    again = forms.CharField(strip=False, widget=_NEW_PASSWORD, label="Password, again")

    def __init__(self, request: HttpRequest, link: Link) -> None:
        super().__init__(request, link)
        self.account = link.user or User(is_superuser=True)
        self.initial["username"] = self.account.username
        self.fields["username"].disabled = link.user is not None

    def clean_username(self) -> str:
        if not self.subject.user:
            self.account.username = get_adapter().clean_username(self.cleaned_data["username"])
        return self.account.username

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        password_validation.validate_password(password, self.account)
        return password

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ.")
        self.account.set_password(self.cleaned_data["again"])  # Slow by design, so before the transaction.

    def apply(self) -> HttpResponse:
        if not links.spend(self.subject):
            raise InputError("link_spent", "This link has just been used.")
        self.account.save(update_fields=["password"] if self.subject.user else None)
        with audit.acting(audit.Actor(self.account.username, audit.Way.PAGE)):
            audit.record("user.password_set" if self.subject.user else "user.first_administrator", self.account)
        throttle.forgive(self.account.username)
        login(self.request, self.account, settings.AUTHENTICATION_BACKENDS[0])
        nothing_yet = self.account.is_superuser and not Repository.objects.filter(sample=False).exists()
        return self.done(f"You are signed in as {self.account}.", reverse("new_repository") if nothing_yet else "/")


def link_page(request: HttpRequest, key: str) -> HttpResponse:
    if link := links.find(key):
        return page(request, "account/link.html", link, [ChoosePassword], account=link.user, key=key)
    return render(request, "account/link_spent.html", status=404)
