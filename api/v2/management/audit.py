"""The audit log, for administrators."""

from rest_framework.request import Request
from rest_framework.serializers import CharField, ChoiceField, DateTimeField, DictField, IntegerField

from api.v2 import paging
from api.v2.authentication import person_of
from api.v2.forms import optional_text
from api.v2.management.common import check_administrator
from api.v2.routes import Query, reads
from api.v2.serializers import Serializer, TextOrNull
from coverage_hub.repos import audit


class AuditQuery(Serializer):
    actor = optional_text("A username.")
    action = optional_text("Such as `role.granted`, or `role` for all with that prefix.")
    target = optional_text("A repository, a person, a forge, or an owner with its repositories.")
    since = DateTimeField(required=False, help_text="From this time on. A date alone is midnight, UTC.")
    until = DateTimeField(required=False, help_text="Before this time.")
    limit = paging.limit_field(100, 1000)
    cursor = paging.cursor_field()


class AuditEntrySerializer(Serializer):
    """One change."""

    id = IntegerField()
    created_at = DateTimeField()
    actor = TextOrNull(help_text="Null for a command on the server, and for the hub itself.")
    way = ChoiceField(audit.Way.values)
    action = CharField()
    target = CharField(help_text="The name that the target had at the time.")
    details = DictField(help_text="The details differ by action, and never hold a secret.")


@reads("Read the audit log", paging.page_of(AuditEntrySerializer), AuditQuery)
def list_audit_entries(request: Request, query: Query) -> paging.Page:
    """The newest first."""
    check_administrator(person_of(request))
    filters = {name: value for name, value in query.items() if name not in ("limit", "cursor")}
    return paging.newest_first(request, audit.entries(**filters), query)
