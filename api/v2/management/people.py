"""Accounts, for administrators."""

from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, CharField, DateTimeField

from api.v2 import paging
from api.v2.authentication import person_of
from api.v2.management.common import SecretSerializer, check_administrator
from api.v2.routes import Query, manages, reads
from api.v2.serializers import Serializer
from coverage_hub.accounts import links, people
from coverage_hub.engine.errors import InputError


class PeopleQuery(Serializer):
    limit = paging.limit_field(100, 1000)
    cursor = paging.cursor_field()


class NewPersonSerializer(Serializer):
    username = CharField(max_length=150, help_text="Letters, digits and @ . + - _")
    administrator = BooleanField(default=False, help_text="Sees and manages every repository and person.")


class PersonChangeSerializer(Serializer):
    administrator = BooleanField(required=False, help_text="Sees and manages every repository and person.")
    active = BooleanField(required=False, help_text="False signs them out, and their tokens stop working.")


class PersonSerializer(Serializer):
    """An account."""

    username = CharField()
    administrator = BooleanField(source="is_superuser")
    active = BooleanField(source="is_active")
    last_sign_in = DateTimeField(source="last_login", allow_null=True)


class InvitationSerializer(Serializer):
    """A new account."""

    username = CharField()
    link = CharField(help_text="Their one-time sign-in link. It is shown only once.")


@reads("List people", paging.page_of(PersonSerializer), PeopleQuery)
def list_people(request: Request, query: Query) -> paging.Page:
    check_administrator(person_of(request))
    return paging.in_order(request, User.objects.order_by("username"), query)


@manages("POST", "Add a person", InvitationSerializer, NewPersonSerializer, status=201)
@transaction.atomic
def add_person(user: User, form: Query) -> dict[str, str]:
    check_administrator(user)
    person = people.add(**form)
    return {"username": person.username, "link": links.issue(person, user)}


@manages("PATCH", "Change a person", PersonSerializer, PersonChangeSerializer)
def change_person(user: User, username: str, form: Query) -> User:
    person = _named(user, username)
    people.change(person, by=user, is_superuser=form.get("administrator"), is_active=form.get("active"))
    return person


@manages("POST", "Make a sign-in link", SecretSerializer, status=201)
def make_sign_in_link(user: User, username: str) -> str:
    """It replaces the person's earlier one."""
    if not (person := _named(user, username)).is_active:
        raise InputError("conflict", f"{person} is deactivated. Reactivate them first.")
    return links.issue(person, user)


def _named(user: User, username: str) -> User:
    check_administrator(user)
    if person := people.find(username):
        return person
    raise Http404
