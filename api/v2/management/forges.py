"""Connecting forges, for administrators."""

from django.contrib.auth.models import User
from django.shortcuts import get_object_or_404
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, CharField, ChoiceField

from api.v2 import paging
from api.v2.authentication import person_of
from api.v2.forms import optional_text
from api.v2.management.common import DoneSerializer, SecretSerializer, check_administrator, printable
from api.v2.routes import Query, manages, reads
from api.v2.serializers import Serializer, TextOrNull
from coverage_hub.forges import connections, rosters
from coverage_hub.forges.models import Forge
from coverage_hub.forges.remote import KINDS


class ConnectionSerializer(Serializer):
    kind = ChoiceField(list(KINDS), help_text="`gitea` is also for Forgejo.")
    url = CharField(help_text="Such as `https://github.com`.")
    secret = CharField(help_text="A token, or a GitHub App's private key.")
    app_id = optional_text("A GitHub App's id.")
    api_url = optional_text("Only if the API is not in its usual place.")
    issuer = optional_text("The issuer of CI's identity tokens, if it is not the default.")


class ForgeChangeSerializer(Serializer):
    gives_roles = BooleanField(help_text="Whether people who sign in with the forge get their forge roles.")


class ForgeSerializer(Serializer):
    """A connected forge, without its credentials."""

    name = CharField(help_text="The first part of this forge's slugs.")
    kind = ChoiceField(list(KINDS))
    url = CharField()
    api_url = CharField()
    issuer = CharField()
    app_id = TextOrNull()
    webhook_url = CharField()
    gives_roles = BooleanField()
    error = TextOrNull(help_text="Why it is unavailable.")


@reads("List forges", paging.page_of(ForgeSerializer))
def list_forges(request: Request) -> paging.Page:
    check_administrator(person_of(request))
    return paging.Page(list(Forge.objects.all()), None)


@manages("PUT", "Connect a forge", ForgeSerializer, ConnectionSerializer)
def connect_forge(user: User, name: str, form: Query) -> Forge:
    """Or give it new addresses and credentials. Nothing is saved unless the forge accepts them."""
    check_administrator(user)
    forge = connections.draft(name, **form)
    connections.check_draft(forge)
    return connections.save(forge)


@manages("PATCH", "Have roles follow a forge", ForgeSerializer, ForgeChangeSerializer)
def change_forge(user: User, name: str, form: Query) -> Forge:
    rosters.switch(forge := _named(user, name), on=form["gives_roles"])
    return forge


@manages("DELETE", "Disconnect a forge", DoneSerializer)
def remove_forge(user: User, name: str) -> str:
    connections.remove(_named(user, name))
    return f"{name} is disconnected. Its repositories and builds stay."


@manages("POST", "Test a forge", DoneSerializer)
def test_forge(user: User, name: str) -> str:
    return f"{name} works. The hub posts as {connections.check(_named(user, name))}."


@manages("POST", "Replace a forge's webhook secret", SecretSerializer, status=201)
def replace_webhook_secret(user: User, name: str) -> str:
    return connections.renew_webhook_secret(_named(user, name))


def _named(user: User, name: str) -> Forge:
    check_administrator(user)
    return get_object_or_404(Forge, name=printable(name).lower())
