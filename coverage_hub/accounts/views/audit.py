"""The audit log, for administrators."""

from datetime import UTC, datetime, time

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from coverage_hub.repos import audit
from coverage_hub.repos.models import AuditEntry
from coverage_hub.web import query

_PER_PAGE = 50
_DATE = forms.DateInput({"type": "date"})


class _Filter(forms.Form):
    actor = forms.CharField(required=False, label="Who")
    action = forms.CharField(required=False, label="What", widget=forms.Select)
    target = forms.CharField(required=False, label="Repository, owner or person")
    since = forms.DateField(required=False, label="From", widget=_DATE)
    until = forms.DateField(required=False, label="To", widget=_DATE)


@never_cache
@login_required
def audit_log(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise Http404
    form = _Filter(request.GET)
    actions = set(AuditEntry.objects.values_list("action", flat=True).distinct())
    names = sorted({*actions, *(action.partition(".")[0] for action in actions)})
    form.fields["action"].widget.choices = [("", "Anything"), *zip(names, names, strict=True)]
    entries = AuditEntry.objects.none()
    if form.is_valid():
        asked = form.cleaned_data
        for name, hour in {"since": time.min, "until": time.max}.items():
            asked[name] = asked[name] and datetime.combine(asked[name], hour, UTC)
        entries = audit.entries(**asked)
    return render(request, "manage/audit.html", {"form": form, "page": query.page(request, entries, _PER_PAGE)})
