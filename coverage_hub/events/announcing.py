"""Which changes are events, and which hooks get them. All of this runs under the repository's lock.

Results are recorded whether or not there is a hook, so a hook that is added later hears only of later changes.
"""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from coverage_hub.builds.history import history_around
from coverage_hub.builds.models import Build, State, Waiver
from coverage_hub.builds.models.build import COUNTS_FOR_BRANCH, NEWEST_FIRST, OF_A_BRANCH, up_to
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
        if _is_new_regression(build):
            _announce(BRANCH_REGRESSED, data, hooks, build)
    first_regression = {} if last.regressions else _regression_of(build)
    LastResult.objects.filter(pk=last.pk).update(**_record_of(build), **first_regression)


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
    known = {} if build.state == State.PENDING else _record_of(build) | _regression_of(build)
    return LastResult.objects.get_or_create(build=build, defaults={"repository_id": build.repository_id, **known})[0]


def _record_of(build: Build) -> dict[str, object]:
    return {"outcome": payloads.outcome_of(build), "faults": _faults(build), "teams": payloads.teams_of(build)}


def _regression_of(build: Build) -> dict[str, object]:
    if not (regressions := _regressions(build)):
        return {}
    return {"regressions": sorted(regressions), "regressed_from": build.base.commit if build.base else ""}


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
    """Neither a run that was repeated nor that of an outdated push may have the last word."""
    runs = build.repository.builds.filter(COUNTS_FOR_BRANCH, commit=build.commit, setup=build.setup)
    repeats = runs.filter(branch=build.branch, pull_request=build.pull_request, last_result__outcome__gt="")
    if repeats.exclude(up_to(build)).exists():
        return True
    if build.pull_request is None:
        tip = _later_commits(build).order_by(*NEWEST_FIRST).values_list("commit", flat=True).first()
        return tip is not None and history_around(build).is_surely_no_ancestor(build.commit, tip)
    ours = build.repository.pull_requests.filter(number=build.pull_request)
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


def _regressions(build: Build) -> set[str]:
    """What it breaks on the default branch, as one key for each rule and team."""
    is_on_it = build.trusted and build.pull_request is None and build.branch == build.repository.default_branch
    broken = filter(_is_regression, build.findings) if is_on_it else ()
    return {f"{each.rule} {team} {each.scope}" for each in broken for team in each.teams or [""]}


def _is_regression(finding: findings.Finding) -> bool:
    """`minimum` and `paths` stay broken from one commit to the next, even while coverage rises."""
    if finding.outcome is not findings.Outcome.BROKEN or finding.rule is findings.Rule.PATHS:
        return False
    if finding.rule is findings.Rule.MINIMUM:
        before = finding.figure.percent_before if finding.figure else None
        return before is not None and float(before) >= (finding.limit or 0)
    return True


def _is_new_regression(build: Build) -> bool:
    """The commit need not be the newest: the next one is compared with it, and so would not show what it lost."""
    if not (regressions := _regressions(build)):
        return False
    regressed, later = LastResult.objects.exclude(regressions=[]), _later_commits(build)
    was_told = regressed.filter(build__in=build.repository.builds.filter(commit=build.commit))
    if was_told.exists() or later.filter(created_at__lt=timezone.now() - NEWS_FOR).exists():
        return False
    # A later commit that was compared across this one may have reported the same.
    across = regressed.filter(build__in=later).exclude(regressed_from=build.commit)
    across = across.exclude(regressed_from__in=later.values("commit"))
    return bool(regressions.difference(*across.values_list("regressions", flat=True)))


def _later_commits(build: Build) -> QuerySet[Build]:
    later = _of_its_branch(build).filter(position__gte=build.position).exclude(up_to(build))
    return later.exclude(commit=build.commit)


def _of_its_branch(build: Build) -> QuerySet[Build]:
    return build.repository.builds.filter(OF_A_BRANCH, branch=build.branch)


def _announce(event_type: str, data: BuildData, hooks: list[Hook], build: Build) -> None:
    # A team hears that its finding is gone. A branch's next commit lacks the finding even if nothing was fixed.
    previous = data.previous if event_type == VERDICT_CHANGED else None
    former = previous.teams if previous and previous.teams and _replaces(build, previous) else []
    event, teams = Event(event_type, data), set(map(_team_key, [*data.teams, *former]))
    for hook in hooks:
        if event_type in hook.events and (not hook.team or _team_key(hook.team) in teams):
            deliveries.enqueue(hook, event, build.repository_id)


def _replaces(build: Build, previous: Previous) -> bool:
    """Whether both results are for one pull request or one commit."""
    return bool(build.pull_request) or Build.objects.filter(pk=previous.build, commit=build.commit).exists()


def _team_key(team: str) -> str:
    return team.lower().removeprefix("@")
