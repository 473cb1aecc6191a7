"""Which changes are events, and which hooks get them. All of this runs under the repository's lock.

Results are recorded whether or not there is a hook, so a hook that is added later hears only of later changes.
"""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from coverage_hub.builds.models import Build, State, Waiver
from coverage_hub.builds.models.build import NEWEST_FIRST, OF_A_BRANCH, up_to
from coverage_hub.engine import codec
from coverage_hub.engine.verdict import findings
from coverage_hub.events import deliveries, payloads
from coverage_hub.events.models import BRANCH_REGRESSED, VERDICT_CHANGED, WAIVER_GRANTED, Hook, LastResult
from coverage_hub.events.payloads import BuildData, Event, Outcome, Previous
from coverage_hub.forges.models import Lookup
from coverage_hub.repos.roles import applying_to
from coverage_hub.work import leases

LATE_JOB_WAIT = timedelta(minutes=1)
NEWS_FOR = timedelta(hours=1)  # From when the default branch has moved past a commit.


def on_build_changed(build: Build, **_: object) -> None:
    if build.uncommitted or build.backfilled or build.repository.sample:
        return
    last = _last_result(build)
    if build.state == State.PENDING or (last.outcome, last.faults) == (payloads.outcome_of(build), _faults(build)):
        return
    if not _is_final(build):
        return
    hooks = _hooks_of(build)
    if hooks and (until := _late_jobs_until(build)) and until > timezone.now():
        LastResult.objects.filter(pk=last.pk).update(due_at=until)
        return
    if hooks and _is_vouched_for(build) and not (_is_superseded(build) or _is_due_to_backfill(build, last)):
        data = payloads.describe(build, _previous(build, last))
        _announce(VERDICT_CHANGED, data, hooks, build)
        if _breaks_default_branch(build) and _is_new_regression(build, last):
            _announce(BRANCH_REGRESSED, data, hooks, build)
    LastResult.objects.filter(pk=last.pk).update(**_record_of(build, regressed=last.regressed))


def on_waiver_granted(build: Build, waiver: Waiver, **_: object) -> None:
    if not build.repository.sample:
        _last_result(build)  # So that the waiver's effect on a build from before the upgrade counts as a change.
        _announce(WAIVER_GRANTED, payloads.describe(build, waiver=waiver), _hooks_of(build), build)


def end_wait(last: LastResult) -> None:
    with leases.completing(last):
        on_build_changed(Build.objects.select_related("repository").get(pk=last.build_id))


def give_up(last: LastResult) -> None:
    with leases.completing(last):
        pass


def _last_result(build: Build) -> LastResult:
    """A new build is first seen while it is pending. One that has a result already is older than this table."""
    known = {} if build.state == State.PENDING else _record_of(build)
    return LastResult.objects.get_or_create(build=build, defaults={"repository_id": build.repository_id, **known})[0]


def _record_of(build: Build, *, regressed: bool = False) -> dict[str, object]:
    return {
        "outcome": payloads.outcome_of(build),
        "faults": _faults(build),
        "teams": payloads.teams_of(build),
        "regressed": regressed or _breaks_default_branch(build),
    }


def _faults(build: Build) -> str:
    """Lines and figures are left out, as they may move with every job while the result stays what it was."""
    return codec.digest(sorted((f.scope, f.rule, f.outcome, sorted(f.teams)) for f in build.findings if f.is_open))


def _is_final(build: Build) -> bool:
    """The database is asked, since a build that an upload has just unsettled does not say so in memory."""
    is_settled = Build.objects.filter(pk=build.pk, settled=True).exists()
    return is_settled and not Lookup.objects.filter(build=build, due_at__isnull=False).exists()


def _hooks_of(build: Build) -> list[Hook]:
    """They are locked, so that none is removed before its delivery commits."""
    return list(Hook.objects.filter(applying_to(build.repository)).select_for_update(no_key=True).order_by("id"))


def _late_jobs_until(build: Build) -> datetime | None:
    """Until CI says that a build is finished, a failing result waits for a job that may still cover the lines."""
    is_bad = build.has_open_findings or build.state == State.FAILED
    if not (is_bad and build.parallel) or build.finished or build.timed_out:
        return None
    # With no base, nothing tells how many jobs to expect.
    wait: timedelta = min(LATE_JOB_WAIT, settings.BUILD_DEADLINE) if build.base_id else settings.BUILD_DEADLINE
    return build.last_upload_at + wait


def _is_vouched_for(build: Build) -> bool:
    """Anyone may upload an untrusted build, so it counts only if the forge has its commit as a pull request's head."""
    at_head = build.repository.pull_requests.filter(number=build.pull_request or 0, forge_head=build.subject)
    return build.trusted or at_head.exists()


def _is_superseded(build: Build) -> bool:
    """The slow run of a pull request's earlier push must not have the last word."""
    ours = build.repository.pull_requests.filter(number=build.pull_request or 0)
    latest = Build.objects.filter(pk__in=ours.values("latest"), last_result__outcome__gt="").first()
    return latest is not None and latest.subject != build.subject


def _is_due_to_backfill(build: Build, last: LastResult) -> bool:
    """`backfill --redo` has changed its base. A waiver's effect is still news."""
    base, is_about_waiver = build.base, Outcome.WAIVED in (last.outcome, payloads.outcome_of(build))
    is_redone = base and base.backfilled and base.last_upload_at > build.last_upload_at
    return bool(is_redone and last.outcome and not is_about_waiver)


def _previous(build: Build, last: LastResult) -> Previous | None:
    """A build's first result replaces that of the build before it, in its pull request or on its branch."""
    if not last.outcome:
        builds = build.repository.builds
        ours = builds.filter(pull_request=build.pull_request) if build.pull_request else _of_its_branch(build)
        earlier = ours.filter(up_to(build), last_result__outcome__gt="").order_by(*NEWEST_FIRST)
        last = LastResult.objects.filter(build__in=earlier.values("pk")[:1]).first() or last
    return Previous(last.build_id, Outcome(last.outcome), last.teams) if last.outcome else None


def _breaks_default_branch(build: Build) -> bool:
    is_on_it = build.trusted and build.pull_request is None and build.branch == build.repository.default_branch
    return is_on_it and any(map(_is_regression, build.findings))


def _is_regression(finding: findings.Finding) -> bool:
    """`minimum` and `paths` stay broken from one commit to the next, even while coverage rises."""
    if finding.outcome is not findings.Outcome.BROKEN or finding.rule is findings.Rule.PATHS:
        return False
    if finding.rule is findings.Rule.MINIMUM:
        before = finding.figure.percent_before if finding.figure else None
        return before is not None and float(before) >= (finding.limit or 0)
    return True


def _is_new_regression(build: Build, last: LastResult) -> bool:
    """The commit need not be the newest: the next one is compared with it, and so would not show what it lost."""
    was_told = build.repository.builds.filter(commit=build.commit, last_result__regressed=True)
    later = _of_its_branch(build).filter(position__gte=build.position).exclude(up_to(build))
    long_since = later.exclude(commit=build.commit).filter(created_at__lt=timezone.now() - NEWS_FOR)
    # A later commit that was compared across this one has reported its losses.
    across = later.exclude(base=build).exclude(base__in=later)
    was_overtaken = not last.outcome and across.filter(last_result__regressed=True).exists()
    return not (was_told.exists() or long_since.exists() or was_overtaken)


def _of_its_branch(build: Build) -> QuerySet[Build]:
    return build.repository.builds.filter(OF_A_BRANCH, branch=build.branch)


def _announce(event_type: str, data: BuildData, hooks: list[Hook], build: Build) -> None:
    # A team hears that its finding is gone. A branch's next commit lacks the finding even if nothing was fixed.
    previous = data.previous if event_type == VERDICT_CHANGED else None
    former = previous.teams if previous and (data.pull_request or previous.build == data.build) else []
    event, teams = Event(event_type, data), set(map(_team_key, [*data.teams, *former]))
    for hook in hooks:
        if event_type in hook.events and (not hook.team or _team_key(hook.team) in teams):
            deliveries.enqueue(hook, event, build.repository_id)


def _team_key(team: str) -> str:
    return team.lower().removeprefix("@")
