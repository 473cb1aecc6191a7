"""Waiving a build's findings, withdrawing that, and a repository's list of waivers."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.models import User
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import CharField, ChoiceField, IntegerField

from api.v2 import lookup, paging
from api.v2.authentication import viewer_of, writer_of
from api.v2.errors import ErrorSerializer, validated
from api.v2.forms import RepositoryQuery
from api.v2.routes import Query, View, reads
from api.v2.serializers import Serializer, TextOrNull, texts
from coverage_hub.builds import waivers
from coverage_hub.builds.models import Build, Waiver
from coverage_hub.engine.errors import InputError
from coverage_hub.repos import audit
from coverage_hub.repos.access import Viewer


class WaiverSerializer(Serializer):
    """A maintainer's acceptance of a build's findings."""

    id = IntegerField()
    by = CharField(help_text="A name on the hub or, for a comment, on the forge.")
    reason = CharField()
    way = ChoiceField(Waiver.Way.values)
    created_at = serializers.DateTimeField()
    findings = texts("What was waived, in sentences.")
    build = IntegerField(source="build_id", allow_null=True, help_text="The waived build, or null if it was deleted.")
    commit = CharField()
    branch = TextOrNull()
    pull_request = IntegerField(allow_null=True)
    withdrawn_by = TextOrNull()
    withdrawn_at = serializers.DateTimeField(allow_null=True)


class WaiveSerializer(Serializer):
    reason = CharField(help_text=f"Say why, in at most {waivers.MOST_REASON_CHARACTERS} characters.")


class WaiversQuery(RepositoryQuery):
    limit = paging.limit_field(30, 100)
    cursor = paging.cursor_field()


_PAGE = paging.page_of(WaiverSerializer)


@reads("List waivers", _PAGE, WaiversQuery)
def list_waivers(request: Request, query: Query) -> paging.Page:
    """The newest first, withdrawn ones included."""
    return paging.newest_first(request, lookup.repository(viewer_of(request), query["repo"]).waivers.all(), query)


def _described(
    method: str, name: str, summary: str, description: str, success: dict[int, Any], **inputs: Any
) -> Callable[[View], View]:
    about: dict[str, Any] = {"operation_id": name, "tags": ["waivers"], "summary": summary, "description": description}
    return extend_schema(methods=[method], responses={**success, "default": ErrorSerializer}, **about, **inputs)


@_described(
    "POST",
    "waive_build",
    "Waive a build's findings",
    "With a maintainer's personal token that has write scope. The build is `pending` until it is judged again.",
    {201: WaiverSerializer},
    request=WaiveSerializer,
)
@_described(
    "DELETE",
    "withdraw_waivers",
    "Withdraw a build's waivers",
    "Withdraws the waivers that cover the build and its pull request's. Returns the ones that were in force.",
    {200: _PAGE},
)
@api_view(["POST", "DELETE"])
def waive(request: Request, build_id: int) -> Response:
    user = writer_of(request)
    build = _maintained(user, build_id)
    if request.method == "DELETE":
        with audit.acting(audit.Actor(user.username, audit.Way.API)):
            withdrawn = waivers.withdraw(waivers.of_build(build), build.repository, user.username)
        return Response(_PAGE(paging.Page(withdrawn, None)).data)
    reason = validated(WaiveSerializer(data=request.data)).validated_data["reason"]
    waiver = waivers.grant(build, waivers.Signer(user.username, Waiver.Way.API, user), reason)
    return Response(WaiverSerializer(waiver).data, 201)


def _maintained(user: User, build_id: int) -> Build:
    build = lookup.build(Viewer(user), build_id)
    if not Viewer(user).maintained().filter(pk=build.repository_id).exists():
        raise InputError("forbidden", f"Only a maintainer of {build.repository.slug} may waive, and {user} is not one.")
    return build
