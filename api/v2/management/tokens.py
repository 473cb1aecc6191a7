"""Upload tokens, and the caller's personal tokens."""

from django.contrib.auth.models import User
from django.http import Http404
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, CharField, DateTimeField, IntegerField

from api.v2 import paging
from api.v2.authentication import person_of
from api.v2.management.common import DoneSerializer, ScopeQuery, SecretSerializer, maintained_scope
from api.v2.routes import Query, manages, reads
from api.v2.serializers import Serializer
from coverage_hub.repos import tokens


class TokenSerializer(Serializer):
    """A token, without its secret."""

    id = IntegerField()
    hint = CharField(help_text="Its first characters.")
    name = CharField(help_text="What a personal token is for.")
    writes = BooleanField(help_text="Whether a personal token has write scope.")
    created_at = DateTimeField()


class NewTokenSerializer(Serializer):
    name = CharField(max_length=100, help_text="What it is for.")
    writes = BooleanField(default=False, help_text="Give it write scope.")


class MadeTokenSerializer(Serializer):
    """A new personal token."""

    id = IntegerField(source="token.pk")
    secret = CharField(help_text="It is shown only once.")


_TOKENS = paging.page_of(TokenSerializer)


@reads("List upload tokens", _TOKENS, ScopeQuery)
def list_upload_tokens(request: Request, query: Query) -> paging.Page:
    """A repository or an owner has one at most."""
    return paging.Page(list(maintained_scope(person_of(request), query).tokens.all()), None)


@manages("POST", "Make an upload token", SecretSerializer, query=ScopeQuery, status=201)
def replace_upload_token(user: User, query: Query) -> str:
    """It replaces the present one."""
    return tokens.rotate(maintained_scope(user, query))


@manages("DELETE", "Revoke an upload token", DoneSerializer, query=ScopeQuery)
def revoke_upload_token(user: User, query: Query) -> str:
    tokens.revoke(scope := maintained_scope(user, query))
    return f"{scope.slug} has no upload token."


@reads("List your personal tokens", _TOKENS)
def list_personal_tokens(request: Request) -> paging.Page:
    return paging.Page(list(person_of(request).tokens.order_by("-id")), None)


@manages("POST", "Make a personal token", MadeTokenSerializer, NewTokenSerializer, status=201)
def create_personal_token(user: User, form: Query) -> dict[str, object]:
    secret = tokens.issue(user, form["name"], writes=form["writes"])
    return {"token": tokens.find(secret), "secret": secret}


@manages("DELETE", "Revoke a personal token", DoneSerializer)
def revoke_personal_token(user: User, token_id: int) -> str:
    if not tokens.revoke(user, token_id):
        raise Http404
    return "The token is revoked."
