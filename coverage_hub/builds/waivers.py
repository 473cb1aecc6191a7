"""Granting and withdrawing waivers. The caller has checked the right to do so."""

from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from coverage_hub.builds import blobs, evaluation
from coverage_hub.builds.models import Build, State, Waiver
from coverage_hub.builds.queue import judge_again
from coverage_hub.builds.signals import waiver_granted
from coverage_hub.builds.submission import prose
from coverage_hub.engine import codec
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.reach import MERGE_QUEUE
from coverage_hub.engine.verdict import sentences
from coverage_hub.repos import audit
from coverage_hub.repos.models import Repository

MOST_REASON_CHARACTERS = 500

_MOST_RECONSIDERED = 1000  # Of the builds since the waived change's base.
_CHANGED = "The build's result has changed. Look at it again, and then waive it."


class Signer(NamedTuple):
    name: str
    way: Waiver.Way
    user: User | None = None  # None for someone whom only the forge knows.


def grant(build: Build, signer: Signer, reason: str, *, seen: str | None = None) -> Waiver:
    """Accept the build's open findings. `seen` is the `version_of` what the signer saw. Raises InputError."""
    reason, repository = _checked(reason), build.repository
    repeated = repository.waivers.filter(build=build, by=prose(signer.name), reason=reason, withdrawn_at=None)
    if not build.is_waivable and (earlier := repeated.last()):  # A second click, or a client's retry.
        return earlier
    _require_open_findings(build)
    if seen not in (None, version_of(build)):
        raise InputError("not_waivable", _CHANGED)
    if (claim := evaluation.claim(build)) is None:
        judge_again(Build.objects.filter(pk=build.pk))
        raise InputError("not_waivable", _CHANGED)
    row = Waiver(
        repository=repository,
        build=build,
        commit=build.subject,
        branch=build.branch if build.trusted else "",
        pull_request=build.pull_request,
        target=build.target or repository.default_branch,
        start=build.base.commit if build.base else "",
        claim=blobs.put_value(claim),
        listing=build.listing,
        findings=[sentences.reason(each) for each in build.findings if each.is_open],
        by=prose(signer.name),
        user=signer.user,
        way=signer.way,
        reason=reason,
    )
    with transaction.atomic():
        Repository.lock(repository.pk)
        now = Build.objects.filter(pk=build.pk, settled=True).first()
        if not now or version_of(now) != version_of(build):
            raise InputError("not_waivable", _CHANGED)
        row.save()
        row.covers.add(build)
        with audit.acting(audit.Actor(row.by, audit.Way(signer.way))):
            audit.record("waiver.granted", repository, waiver=row.pk, build=build.number, reason=reason)
        judge_again(Build.objects.filter(pk__in=[build.pk, *_held_up(row, build.base)]))
        waiver_granted.send(Waiver, waiver=row, build=build)
    return row


@transaction.atomic
def withdraw(waivers: QuerySet[Waiver], repository: Repository, by: str) -> list[Waiver]:
    """Returns the waivers that were still in force. Every build that they covered is judged again."""
    Repository.lock(repository.pk)
    ids = list(waivers.filter(withdrawn_at=None).values_list("pk", flat=True))
    Waiver.objects.filter(pk__in=ids).update(withdrawn_at=timezone.now(), withdrawn_by=prose(by))
    for waiver_id in ids:
        audit.record("waiver.withdrawn", repository, waiver=waiver_id)
    if ids:  # A build that is being judged may have read the waiver, and not yet said so.
        covered = Waiver.covers.through.objects.filter(waiver__in=ids).values("build")
        judge_again(repository.builds.filter(Q(pk__in=covered) | Q(due_at__isnull=False)))
    return list(Waiver.objects.filter(pk__in=ids).order_by("id"))


def of_build(build: Build) -> QuerySet[Waiver]:
    """The waivers that were granted on the build or cover it, and its pull request's."""
    own = Q(pull_request=build.pull_request) if build.pull_request else Q(build=build)
    return build.repository.waivers.filter(own | Q(pk__in=build.waivers.values("pk")))


def version_of(build: Build) -> str:
    return codec.digest(build.findings, build.account)


def _checked(reason: str) -> str:
    if len(reason := " ".join(reason.split())) > MOST_REASON_CHARACTERS:
        raise InputError("invalid_field", f"The reason is longer than {MOST_REASON_CHARACTERS} characters.")
    if not any(map(str.isalnum, reason)):
        raise InputError("missing_field", "A waiver needs a reason. Say why these lines may go untested.")
    return prose("".join(filter(str.isprintable, reason)), MOST_REASON_CHARACTERS)


def _require_open_findings(build: Build) -> None:
    if build.shown_state == State.PENDING:
        raise InputError("not_waivable", "The build has no verdict yet. Waive it once it has one.")
    if build.expired:
        raise InputError("not_waivable", "The build's line data has expired. Run CI again, and waive the new build.")
    if not build.has_open_findings:
        raise InputError("not_waivable", "The build has no broken or undecided finding to waive.")


def _held_up(waiver: Waiver, start: Build | None) -> list[int]:
    """The builds that a new waiver may reach, and that have an open finding or are about to be judged."""
    builds = waiver.repository.builds.filter(expired=False)
    of_the_change = Q(commit=waiver.commit) | Q(pull_request=waiver.pull_request or 0)
    branches = {waiver.branch, waiver.target, waiver.repository.default_branch}
    since_the_start = builds.filter(position__gte=start.position if start else 0).order_by("position")
    later = since_the_start.filter(Q(branch__in=branches) | Q(branch__startswith=MERGE_QUEUE))
    rows = (each.values_list("pk", "settled", "findings") for each in (builds.filter(of_the_change), later))
    return [
        pk
        for part in rows
        for pk, settled, findings in part[:_MOST_RECONSIDERED]
        if not settled or any(each.is_open for each in findings)
    ]
