"""Hooks, and the log of their deliveries."""

from django.contrib.auth.models import User
from django.db.models import Q
from django.shortcuts import get_object_or_404
from rest_framework.request import Request
from rest_framework.serializers import CharField, ChoiceField, DateTimeField, IntegerField, ListField

from api.v2 import paging
from api.v2.authentication import person_of
from api.v2.management.common import DoneSerializer, ScopeQuery, maintained_scope
from api.v2.routes import Query, manages, reads
from api.v2.serializers import Serializer, TextOrNull
from coverage_hub.events import hooks
from coverage_hub.events.models import EVENT_TYPES, TEST, Delivery, Hook
from coverage_hub.repos.access import Viewer


class NewHookSerializer(Serializer):
    kind = ChoiceField(Hook.Kind.values, default=Hook.Kind.WEBHOOK.value, help_text="`slack` sends a chat message.")
    url = CharField(max_length=hooks.MOST_URL_CHARACTERS, help_text="Only its host is shown again.")
    name = CharField(max_length=100, default="", allow_blank=True, help_text="A label for the hook.")
    events = ListField(child=ChoiceField(EVENT_TYPES), default=list(EVENT_TYPES), min_length=1, help_text="In JSON.")
    team = CharField(max_length=255, default="", allow_blank=True, help_text="Send only this team's findings.")


class HookSerializer(Serializer):
    """A hook, without its address and its secret."""

    id = IntegerField()
    kind = ChoiceField(Hook.Kind.values)
    name = TextOrNull()
    host = CharField()
    events = ListField(child=ChoiceField(EVENT_TYPES))
    team = TextOrNull()
    created_at = DateTimeField()


class AddedHookSerializer(Serializer):
    """A new hook."""

    hook = HookSerializer()
    secret = TextOrNull(help_text="A webhook's signing secret. It is shown only once.")


class DeliverySerializer(Serializer):
    """One event for one hook."""

    id = IntegerField()
    event = ChoiceField([*EVENT_TYPES, TEST])
    event_id = CharField(help_text="As in the header `webhook-id`.")
    build = IntegerField(source="build_id", allow_null=True)
    state = ChoiceField(Delivery.State.values)
    tries = IntegerField()
    status = IntegerField(allow_null=True, help_text="The HTTP status of the receiver's last answer.")
    error = TextOrNull()
    next_try_at = DateTimeField(source="due_at", allow_null=True, help_text="Null while an earlier event waits.")
    created_at = DateTimeField()


class DeliveriesQuery(Serializer):
    limit = paging.limit_field(100, 1000)
    cursor = paging.cursor_field()


@reads("List hooks", paging.page_of(HookSerializer), ScopeQuery)
def list_hooks(request: Request, query: Query) -> paging.Page:
    """A repository's list leaves out its owner's hooks."""
    return paging.Page(list(maintained_scope(person_of(request), query).hooks.order_by("id")), None)


@manages("POST", "Add a hook", AddedHookSerializer, NewHookSerializer, ScopeQuery, status=201)
def add_hook(user: User, query: Query, form: Query) -> hooks.Added:
    return hooks.add(maintained_scope(user, query), **form)


@manages("DELETE", "Remove a hook", DoneSerializer)
def remove_hook(user: User, hook_id: int) -> str:
    hooks.remove(_maintained(user, hook_id))
    return "The hook is removed, with its deliveries."


@manages("POST", "Test a hook", DeliverySerializer, status=202)
def test_hook(user: User, hook_id: int) -> Delivery:
    """A worker sends it. The hook's deliveries tell how it ended."""
    return hooks.send_test(_maintained(user, hook_id))


@reads("List a hook's deliveries", paging.page_of(DeliverySerializer), DeliveriesQuery)
def list_deliveries(request: Request, hook_id: int, query: Query) -> paging.Page:
    """The newest first."""
    return paging.newest_first(request, _maintained(person_of(request), hook_id).deliveries.defer("body"), query)


def _maintained(user: User, hook_id: int) -> Hook:
    viewer = Viewer(user)
    theirs = Q(repository__in=viewer.maintained()) | Q(owner__in=viewer.maintained_owners())
    return get_object_or_404(Hook.objects.filter(theirs), pk=hook_id)
