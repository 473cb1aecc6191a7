"""Giving roles to people and to groups, and taking them away."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from coverage_hub.engine.errors import InputError
from coverage_hub.repos import audit
from coverage_hub.repos.access import groups_claim
from coverage_hub.repos.models import GroupMember, GroupRole, Member, Owner, Repository

Scope = Repository | Owner


@transaction.atomic
def grant(scope: Scope, holder: User | str, role: str, *, by: User) -> Member | GroupRole:
    """`holder` is a person, or the name of a group."""
    if isinstance(holder, str) and not groups_claim():
        raise InputError("invalid_field", "The hub knows no groups until COVERAGE_HUB_OIDC_GROUPS_CLAIM is set.")
    if _is_for(by, holder, role) and not (by.is_superuser or _maintains_by_name(by, scope)):
        # It would outlast the group's or the forge's role that lets them give it.
        raise InputError("forbidden", "Your role here comes from a group or the forge. Ask another maintainer.")
    if (held := find(scope, holder)) and held.role == role:
        return held
    if isinstance(holder, str):
        audit.record("role.granted", scope, group=holder, role=role)
        return scope.group_roles.update_or_create(group=holder, defaults={"role": role})[0]
    audit.record("role.granted", scope, user=holder.username, role=role)
    return scope.members.update_or_create(user=holder, defaults={"role": role})[0]


def find(scope: Scope, holder: User | str) -> Member | GroupRole | None:
    if isinstance(holder, str):
        return scope.group_roles.filter(group=holder).first()
    return scope.members.filter(user=holder).first()


@transaction.atomic
def revoke(scope: Scope, row: Member | GroupRole | None) -> None:
    if row:
        holder = {"group": row.group} if isinstance(row, GroupRole) else {"user": row.user.username}
        audit.record("role.revoked", scope, **holder, role=row.role)
        row.delete()


def applying_to(scope: Scope) -> Q:
    """Selects the members or the group roles that hold in the scope."""
    return Q(repository=scope) | Q(owner=scope.owner_id) if isinstance(scope, Repository) else Q(owner=scope)


def _is_for(user: User, holder: User | str, role: str) -> bool:
    """Letting a group of one's own read is everyday work, and so does not count."""
    if isinstance(holder, str):
        return role == Member.Role.MAINTAINER and GroupMember.objects.filter(account__user=user, group=holder).exists()
    return holder == user


def _maintains_by_name(user: User, scope: Scope) -> bool:
    return Member.objects.filter(applying_to(scope), user=user, role=Member.Role.MAINTAINER).exists()
