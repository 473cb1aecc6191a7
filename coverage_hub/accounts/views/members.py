"""The members of a repository or of an owner."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.utils import timezone

from coverage_hub.accounts import people
from coverage_hub.actions import Action
from coverage_hub.repos import roles
from coverage_hub.repos.access import Viewer, groups_claim
from coverage_hub.repos.models import GroupRole, Member, Repository


class _MemberAction(Action[roles.Scope]):
    def changed(self, message: str) -> HttpResponse:
        """Whoever gives up their own role can no longer see the page that they are on."""
        viewer = Viewer(self.user)
        maintained = viewer.maintained() if isinstance(self.subject, Repository) else viewer.maintained_owners()
        return self.done(message, "" if maintained.filter(pk=self.subject.pk).exists() else "/")


class GrantRole(_MemberAction):
    name = "grant"
    blamed = "username"

    username = forms.CharField(max_length=150)
    role = forms.ChoiceField(choices=Member.Role.choices)

    def current(self) -> dict[str, Any]:
        return {
            f"the role of {name}": role for name, role in self.subject.members.values_list("user__username", "role")
        }

    def wanted(self) -> dict[str, Any]:
        return {f"the role of {self.cleaned_data['username']}": self.cleaned_data["role"]}

    def clean_username(self) -> User:
        username = self.cleaned_data["username"]
        if user := people.find(username):
            return user
        raise forms.ValidationError(f"There is no account called {username}. An administrator can add one.")

    def apply(self) -> HttpResponse:
        user, role = self.cleaned_data["username"], self.cleaned_data["role"]
        roles.grant(self.subject, user, role, by=self.user)
        return self.changed(f"{user} is a {role} of {self.subject.slug}.")


class GrantGroupRole(_MemberAction):
    name = "grant_group"
    blamed = "group"

    group = forms.CharField(max_length=255)
    role = forms.ChoiceField(choices=Member.Role.choices, label="Its role")

    def current(self) -> dict[str, Any]:
        return {f"the role of {name}": role for name, role in self.subject.group_roles.values_list("group", "role")}

    def wanted(self) -> dict[str, Any]:
        return {f"the role of {self.cleaned_data['group']}": self.cleaned_data["role"]}

    def apply(self) -> HttpResponse:
        group, role = self.cleaned_data["group"], self.cleaned_data["role"]
        roles.grant(self.subject, group, role, by=self.user)
        return self.changed(f"Everyone in {group} is a {role} of {self.subject.slug}.")


class RemoveMember(_MemberAction):
    name = "remove"

    member = forms.IntegerField(widget=forms.HiddenInput)

    def apply(self) -> HttpResponse:
        roles.revoke(self.subject, self.subject.members.filter(pk=self.cleaned_data["member"]).first())
        return self.changed("The member is removed.")


class RemoveGroup(RemoveMember):
    name = "remove_group"

    def apply(self) -> HttpResponse:
        roles.revoke(self.subject, self.subject.group_roles.filter(pk=self.cleaned_data["member"]).first())
        return self.changed("The group is removed.")


MEMBER_ACTIONS = (GrantRole, GrantGroupRole, RemoveMember, RemoveGroup)


def members_of(scope: roles.Scope) -> dict[str, Any]:
    """What `manage/_members.html` shows."""
    applying = roles.applying_to(scope)
    on_forge = scope.forge_roles.filter(valid_until__gt=timezone.now()).count() if isinstance(scope, Repository) else 0
    return {
        "members": Member.objects.filter(applying).select_related("user", "owner").order_by("user__username", "id"),
        "groups": GroupRole.objects.filter(applying).select_related("owner").order_by("group", "id"),
        "has_groups": bool(groups_claim()),
        "on_forge": on_forge,
    }
