"""The hooks of a repository or of an owner, and the log of their deliveries."""

from django import forms
from django.contrib.auth.decorators import login_required
from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from coverage_hub.actions import Action, page
from coverage_hub.builds import teams
from coverage_hub.engine.errors import InputError
from coverage_hub.events import hooks
from coverage_hub.events.models import (
    BRANCH_REGRESSED,
    EVENT_TYPES,
    TEST,
    VERDICT_CHANGED,
    WAIVER_GRANTED,
    Delivery,
    Hook,
)
from coverage_hub.insights.models import Rollup
from coverage_hub.repos.access import Viewer
from coverage_hub.repos.models import Repository
from coverage_hub.repos.roles import Scope
from coverage_hub.web import lookup, query

_PER_PAGE = 25
_EVENTS = {
    VERDICT_CHANGED: "a build gets a result, or its result changes",
    BRANCH_REGRESSED: "a commit on the default branch breaks the gate",
    WAIVER_GRANTED: "a maintainer waives findings",
}


class AddHook(Action[Scope]):
    name = "add"
    blamed = "url"

    kind = forms.ChoiceField(choices=Hook.Kind.choices)
    url = forms.CharField(
        max_length=hooks.MOST_URL_CHARACTERS,
        label="Address",
        help_text="It is stored encrypted, and only its host is shown again.",
        widget=forms.TextInput({"autocomplete": "off", "inputmode": "url"}),
    )
    title = forms.CharField(max_length=100, required=False, label="Name", help_text="Optional, such as the channel.")
    events = forms.MultipleChoiceField(
        choices=[(each, f"{each}: {meaning}") for each, meaning in _EVENTS.items()],
        initial=EVENT_TYPES,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one event."},
    )
    team = forms.CharField(
        max_length=255,
        required=False,
        help_text="Optional. A CODEOWNERS team, such as @acme/payments. The hook gets only events that name it.",
    )

    def apply(self) -> HttpResponse:
        asked = dict(self.cleaned_data)
        hook, secret = hooks.add(self.subject, name=asked.pop("title"), **asked)
        return self.show_once(secret) if secret else self.done(f"The hook {hook} is added.")


class _HookAction(Action[Scope]):
    hook = forms.IntegerField(widget=forms.HiddenInput)

    def chosen(self) -> Hook:
        if hook := self.subject.hooks.filter(pk=self.cleaned_data["hook"]).first():
            return hook
        raise InputError("conflict", "That hook has been removed.")


class SendTest(_HookAction):
    name = "test"

    def apply(self) -> HttpResponse:
        hooks.send_test(hook := self.chosen())
        return self.done(f"A test is on its way to {hook}. The log shows the result.")


class RemoveHook(_HookAction):
    name = "remove"

    def apply(self) -> HttpResponse:
        hooks.remove(hook := self.chosen())
        return self.done(f"The hook {hook} is removed.")


def _has_unknown_team(hook: Hook) -> bool:
    of_scope = Q(repository=hook.repository_id) if hook.repository_id else Q(repository__owner=hook.owner_id)
    return bool(hook.team) and not Rollup.objects.filter(of_scope, team__iexact=teams.named(hook.team)).exists()


@login_required
def hooks_page(request: HttpRequest, slug: str) -> HttpResponse:
    scope = lookup.maintained_scope(Viewer(request.user), slug)
    log = Delivery.objects.filter(hook__in=scope.hooks.all()).select_related("hook", "repository").defer("body")
    repository = scope if isinstance(scope, Repository) else None
    return page(
        request,
        "manage/hooks.html",
        scope,
        [AddHook, SendTest, RemoveHook],
        scope=scope,
        repository=repository,
        hooks=[(hook, _has_unknown_team(hook)) for hook in scope.hooks.order_by("id")],
        owners_hooks=repository.owner.hooks.count() if repository else 0,
        testing=log.filter(state=Delivery.State.WAITING, event=TEST).count(),
        log=query.page(request, log.order_by("-id"), _PER_PAGE),
    )
