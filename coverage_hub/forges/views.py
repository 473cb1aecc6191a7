"""The administrator's page of forges, and a repository's options for its own."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST

from coverage_hub.actions import REPLACED, Action, page
from coverage_hub.builds.models import Build
from coverage_hub.engine.errors import InputError
from coverage_hub.forges import connections, links, rosters, schedule
from coverage_hub.forges.forms import ConnectForm, OptionsForm
from coverage_hub.forges.models import Forge, Link, Lookup, Roster
from coverage_hub.repos import naming
from coverage_hub.repos.access import Viewer

RECENT_BUILDS = 10


class _Connect(Action[None], ConnectForm):
    name = "connect"  # type: ignore[assignment, misc]  # The field of that name is in `fields`.

    def current(self) -> dict[str, Any]:
        return {f"the forge {forge.name}": forge.sealed_secret for forge in Forge.objects.all()}

    def wanted(self) -> dict[str, Any]:
        return {f"the forge {self._draft.name}": REPLACED}

    def clean(self) -> None:
        """The forge is asked here, as `apply` holds the database's lock."""
        if self.errors:
            return
        try:
            self._draft = connections.draft(**self.cleaned_data)
            self._login = connections.check_draft(self._draft)
        except InputError as error:
            raise forms.ValidationError(f"It is not connected. {error}") from None

    def attempt(self) -> HttpResponse | None:
        response = super().attempt()
        self.hide_secret()
        return response

    def apply(self) -> HttpResponse:
        return self.done(f"{connections.save(self._draft).name} works. The hub posts as {self._login}.")


class _OnForge(Action[None]):
    @property
    def forge(self) -> Forge:
        name = self.data.get("name", "")
        return get_object_or_404(Forge, name=name if name.isprintable() else "")


class _Test(_OnForge):
    name = "test"

    def attempt(self) -> HttpResponse:
        try:
            return self.done(f"{self.forge.name} works. The hub posts as {connections.check(self.forge)}.")
        except InputError as error:
            messages.error(self.request, f"{self.forge.name} does not work. {error}")
            return redirect("forges")


class _RenewWebhookSecret(_OnForge):
    name = "webhook"

    def current(self) -> dict[str, Any]:
        return {f"the webhook secret of {forge.name}": forge.sealed_webhook_secret for forge in Forge.objects.all()}

    def wanted(self) -> dict[str, Any]:
        return {f"the webhook secret of {self.forge.name}": REPLACED}

    def apply(self) -> HttpResponse:
        messages.success(self.request, f"{self.forge.name} has a new webhook secret.")
        return self.show_once(connections.renew_webhook_secret(self.forge))


class _SwitchRoles(_OnForge):
    name = "roles"

    on = forms.BooleanField(required=False, widget=forms.HiddenInput)

    def apply(self) -> HttpResponse:
        rosters.switch(self.forge, on=self.cleaned_data["on"])
        return self.done(f"Roles {'now' if self.cleaned_data['on'] else 'no longer'} follow {self.forge.name}.")


class _Remove(_OnForge):
    name = "remove"

    def apply(self) -> HttpResponse:
        connections.remove(self.forge)
        return self.done("The forge is disconnected.")


class _SaveOptions(Action[Link], OptionsForm):
    name = "save"

    def __init__(self, request: HttpRequest, link: Link) -> None:
        super().__init__(request, link)
        self.fields["annotations"].disabled = not link.forge.app_id

    def current(self) -> dict[str, Any]:
        return {name: getattr(self.subject, name) for name in self.base_fields}

    def apply(self) -> HttpResponse:
        connections.set_options(self.subject.repository, **self.edits)
        return self.done("Saved.")


@sensitive_post_parameters("secret")
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def forges(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise Http404
    listed = Forge.objects.annotate(repositories=Count("links")).order_by("name")
    actions = (_Connect, _Test, _RenewWebhookSecret, _SwitchRoles, _Remove)
    unread = Roster.objects.exclude(error="").select_related("repository")[:RECENT_BUILDS]
    return page(request, "forges/forges.html", None, actions, forges=listed, unread_rosters=unread)


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def options(request: HttpRequest, slug: str) -> HttpResponse:
    named = naming.find(slug)
    repository = get_object_or_404(Viewer(request.user).maintained(), pk=named.pk if named else 0)
    if not (link := links.link_of(repository)):
        return render(request, "forges/options.html", {"repository": repository})
    if request.POST:  # The page has one form, so a script need not name it.
        request.POST = request.POST.copy()  # type: ignore[assignment]
        request.POST["action"] = _SaveOptions.name  # type: ignore[misc]
    recent = Lookup.objects.filter(repository=repository).select_related("build", "posting").order_by("-build_id")
    context = {"repository": repository, "link": link, "lookups": recent[:RECENT_BUILDS]}
    return page(request, "forges/options.html", link, [_SaveOptions], roster=repository.rosters.first(), **context)


@login_required
@require_POST
def resend(request: HttpRequest, build_id: int) -> HttpResponse:
    build = get_object_or_404(Build, pk=build_id, repository__in=Viewer(request.user).maintained())
    schedule.resend(build)
    messages.success(request, "The result will be sent to the forge again.")
    return redirect(build)
