"""The way in for every door. What these functions return is committed, and so may be acknowledged."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, Max, Q, QuerySet
from django.utils import timezone
from msgspec.structs import replace

from coverage_hub.builds import ancestry, blobs, facts, joining, results, trees
from coverage_hub.builds.models import Build, Finish, Job, ResultSet, State, Upload
from coverage_hub.builds.queue import judge_again
from coverage_hub.builds.screening import screened
from coverage_hub.builds.signals import build_changed
from coverage_hub.builds.submission import Attachments, Facts, Origin, Submission
from coverage_hub.engine import codec
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.listing import DOCUMENTATION
from coverage_hub.repos.models import Repository
from coverage_hub.work import tasks

_ASKING_FOR_EACH_JOB = ("gitlab-ci", "circleci")


@dataclass(frozen=True)
class Received:
    """Each part is new, or the one that already held the same."""

    upload: Upload  # The job's, if there is one.
    job: Job | None = None
    results: ResultSet | None = None


def accept(repository: Repository, origin: Origin, submission: Submission) -> Job:
    """The job that holds this upload: a new one, or the one that already held it."""
    check_rate(repository)
    job = _receive_coverage(repository, origin, submission).job
    assert job is not None
    return job


def receive(repository: Repository, origin: Origin, submission: Submission) -> Received:
    """As `accept`, for an upload that may bring test results and no report."""
    check_rate(repository)
    if submission.payload.reports or not submission.attachments.results:
        return _receive_coverage(repository, origin, submission)
    results.screen(submission.attachments.results)
    _require_commit(origin)
    submission = replace(submission, ci_id=joining.run_id(submission))
    tree, attached = trees.store(repository, origin.commit, submission.facts), blobs.put_value(submission.attachments)
    with transaction.atomic():
        Repository.lock(repository.pk)
        joined = joining.build_for_results(repository, origin, submission.ci_id) if submission.codecov else None
        build = joined or _build_for(repository, origin, submission.facts, submission.ci_id)
        if not joined:  # What Codecov's client guesses must not overrule another's knowledge.
            facts.record(build, submission.facts, tree)
        row, is_new = _add_results(build, _with_attempt(build, submission), attached)
        if is_new:
            build.last_upload_at = timezone.now()
            _save(build)
    return Received(row.upload, results=row)


def finish(
    repository: Repository,
    origin: Origin,
    known: Facts,
    carryforward: Sequence[str] = (),
    *,
    tests_failed: bool = False,
) -> list[Build]:
    """End the builds of a run or, with none, of a commit. There may be none yet: the call is kept for them."""
    tree = trees.store(repository, origin.commit, known)
    with transaction.atomic():
        Repository.lock(repository.pk)
        builds = list(_named_by(repository, origin))
        if not (origin.run or origin.commit) and len(builds) != 1:
            raise InputError(
                "ambiguous_finish",
                f"The finish call names no run, and {len(builds) or 'no'} builds are pending. Send the run's number.",
            )
        if not builds and carryforward and origin.commit:
            builds = [_build_for(repository, origin, known)]
        if origin.run or not builds:
            key = _finish_key(origin.run or origin.commit, origin)
            Finish.objects.create(
                repository=repository, key=key, carryforward=sorted(carryforward), tests_failed=tests_failed
            )
        for build in builds:
            if build.commit == origin.commit and build.uncommitted == bool(_uncommitted(origin, known)):
                facts.record(build, known, tree)
            _mark_finished(build, carryforward, tests_failed)
            _save(build)
    return builds


def skip(repository: Repository, origin: Origin, known: Facts) -> Build:
    """Pass a commit that ran no tests. An upload to the same build outweighs this."""
    _require_commit(origin)
    tree = trees.store(repository, origin.commit, known)
    with transaction.atomic():
        build = _build_for(repository, origin, known)
        facts.record(build, known, tree)
        build.skipped = True
        _save(build)
    return build


def check_rate(repository: Repository) -> None:
    recent = repository.uploads.filter(created_at__gt=timezone.now() - timedelta(minutes=1))
    settings.LIMITS.check("uploads_per_minute", recent.count() + 1)


def _receive_coverage(repository: Repository, origin: Origin, submission: Submission) -> Received:
    payload = replace(submission.payload, reports=screened(submission.payload.reports))
    content = codec.digest(sorted(report.data for report in payload.reports), payload.base_path)
    _require_commit(origin)
    tree, stored = trees.store(repository, origin.commit, submission.facts), blobs.put_value(payload)
    attached = blobs.put_value(submission.attachments) if submission.attachments != Attachments() else ""
    with transaction.atomic():
        build = _build_for(repository, origin, submission.facts, submission.ci_id)
        is_news = facts.record(build, submission.facts, tree)
        submission, upload, row = _with_attempt(build, submission), None, None
        job = _duplicate(build, submission, content)
        if job is None:
            upload, is_news = _add_upload(build, stored, attached), True
            job = _add_job(upload, submission, content)
        elif job.tests_failed != submission.tests_failed:
            job.tests_failed, is_news = submission.tests_failed, True
            job.save(update_fields=["tests_failed"])
        if submission.attachments.results:
            row, is_new = _add_results(build, submission, attached, upload)
            is_news |= is_new
        if is_news or (build.parallel and not submission.parallel):
            build.sends_sources |= payload.sends_sources
            build.parallel &= submission.parallel
            build.codecov |= submission.codecov
            build.last_upload_at = timezone.now()
            _apply_finishes(build, submission.ci_id)
            _save(build)
    assert job.upload is not None
    return Received(job.upload, job, row)


def _require_commit(origin: Origin) -> None:
    if not origin.commit:
        raise InputError("missing_field", "`commit` is missing. Send the id that `git rev-parse HEAD` prints.")


def _build_for(repository: Repository, origin: Origin, known: Facts, ci_id: str = "") -> Build:
    Repository.lock(repository.pk)
    edits = _uncommitted(origin, known)  # Each state of a work tree is a build of its own.
    names = origin.run, origin.commit, origin.pull_request, origin.trusted, origin.run or origin.branch
    key = codec.digest(*names, *edits, *["backfill"] * known.backfill)
    build = repository.builds.filter(key=key).first()
    if build := build or _same_merge(repository, origin, known) or _same_pipeline(repository, origin, known):
        build.branch = build.branch or origin.branch
        return build
    build = Build(
        repository=repository,
        key=key,
        number=origin.run or ci_id or _next_number(repository),
        run=origin.run,
        commit=origin.commit,
        branch=origin.branch,
        pull_request=origin.pull_request,
        trusted=origin.trusted,
        uncommitted=bool(edits),
        backfilled=known.backfill,
        settings_config=repository.config,
    )
    ancestry.place_on_arrival(build)
    build.save()
    if not (edits or known.backfill):
        joining.adopt_results(build, known.head)
    return build


def _same_merge(repository: Repository, origin: Origin, known: Facts) -> Build | None:
    """Agents that each merge a pull request for themselves make different commits of the same two parents."""
    parents = set(known.parents or ())
    if not (origin.run and origin.pull_request and len(parents) == 2 and known.head in parents):
        return None
    of_the_run = repository.builds.filter(head=known.head, run=origin.run, pull_request=origin.pull_request)
    live = of_the_run.filter(trusted=origin.trusted, expired=False)
    return next((build for build in live if set(build.parents or ()) == parents), None)


def _same_pipeline(repository: Repository, origin: Origin, known: Facts) -> Build | None:
    """Some services tell each job which pull request is open for its branch. That may change between two jobs."""
    if not (origin.run and known.service in _ASKING_FOR_EACH_JOB):
        return None
    of_the_run = repository.builds.filter(commit=origin.commit, run=origin.run, service=known.service)
    found = of_the_run.filter(branch=origin.branch, trusted=origin.trusted, expired=False)
    return next((build for build in found if None in (build.pull_request, origin.pull_request)), None)


def _uncommitted(origin: Origin, known: Facts) -> list[tuple[str, str]]:
    """The edited paths, with their blob ids. Edits that CI makes are the same in every run, and do not count."""
    if origin.run or known.service or known.backfill:
        return []
    paths = {path for path in (*known.modified, *known.uncommitted) if not path.lower().endswith(DOCUMENTATION)}
    return [(path, known.modified.get(path, "")) for path in sorted(paths)]


def _next_number(repository: Repository) -> str:
    Repository.objects.filter(pk=repository.pk).update(build_counter=F("build_counter") + 1)
    repository.refresh_from_db(fields=["build_counter"])
    return str(repository.build_counter)


def _with_attempt(build: Build, submission: Submission) -> Submission:
    """Number the attempt from its id. A retry starts after the job has ended, so their uploads come in order."""
    if submission.attempt is not None or not (submission.attempt_id and build.run):
        return submission
    job, _, own = submission.attempt_id.rpartition("/")
    prefix = f"{codec.digest(job)}/"
    ci_id = prefix + codec.digest(own)
    known: dict[str, int | None] = dict(build.jobs.filter(ci_id__startswith=prefix).values_list("ci_id", "attempt"))
    if build.has_results:
        known |= dict(results.sets_of(build).filter(ci_id__startswith=prefix).values_list("ci_id", "attempt"))
    return replace(submission, ci_id=ci_id, attempt=known.get(ci_id, len(known) + 1))


def _duplicate(build: Build, submission: Submission, content: str) -> Job | None:
    same = build.jobs.filter(flag=submission.flag, name=submission.name, content=content)
    if submission.attempt is not None:
        same = same.filter(attempt=submission.attempt)
    elif not (build.run or submission.parallel):
        # The same report after another one is the job run once more, and not a retry.
        latest = build.jobs.filter(flag=submission.flag, name=submission.name).order_by("-position")
        same = same.filter(pk__in=latest.values("pk")[:1])
    return same.exclude(upload__state=Upload.State.FAILED).first()


def _add_upload(build: Build, payload: str, attachments: str) -> Upload:
    """Uploads with a job, and those of results alone, may each be as many as the limit on jobs."""
    settings.LIMITS.check("jobs", build.uploads.filter(job__isnull=not payload).count() + 1)
    upload = build.uploads.create(repository_id=build.repository_id, payload=payload, attachments=attachments)
    tasks.request(Upload.objects.filter(pk=upload.pk))
    return upload


def _add_results(
    build: Build, submission: Submission, attachments: str, upload: Upload | None = None
) -> tuple[ResultSet, bool]:
    """Also whether they are new. With no `upload` to go with, they get one of their own."""
    content = codec.digest(sorted(file.data for file in submission.attachments.results))
    names = {"flag": submission.flag, "name": submission.name, "attempt": submission.attempt, "content": content}
    if held := results.sets_of(build).filter(**names).exclude(upload__state=Upload.State.FAILED, suite="").first():
        return held, False
    build.has_results, upload = True, upload or _add_upload(build, "", attachments)
    return ResultSet.objects.create(upload=upload, ci_id=submission.ci_id, **names), True


def _add_job(upload: Upload, submission: Submission, content: str) -> Job:
    build = upload.build
    held = build.jobs.aggregate(position=Max("position", default=0), attempt=Max("attempt", default=0))
    attempt = submission.attempt
    if attempt is None:
        attempt = held["attempt"] + 1 if build.finished and submission.flag else 1
    return build.jobs.create(
        upload=upload,
        position=held["position"] + 1,
        flag=submission.flag,
        name=submission.name,
        attempt=attempt,
        ci_id=submission.ci_id,
        content=content,
        tests_failed=submission.tests_failed,
    )


def _named_by(repository: Repository, origin: Origin) -> QuerySet[Build]:
    builds = repository.builds.filter(trusted=origin.trusted).order_by("id")
    if not origin.trusted:
        builds = builds.filter(pull_request=origin.pull_request)
    grouped_by_commit = Q(run="", commit=origin.commit)
    if not origin.run:
        still_open = Q(state=State.PENDING, parallel=True, finished=False, skipped=False)
        return builds.filter(grouped_by_commit if origin.commit else still_open)
    sent_that_id = Q(run="", pk__in=Job.objects.filter(ci_id=origin.run).values("build"))
    # Unlike an OR, each part of a union uses an index of its own.
    first, *rest = (builds.order_by().filter(each) for each in (Q(number=origin.run), sent_that_id, grouped_by_commit))
    return builds.filter(pk__in=list(first.values_list("pk", flat=True).union(*(each.values("pk") for each in rest))))


def _finish_key(name: str, origin: Origin | Build) -> str:
    return codec.digest(name, origin.trusted or origin.pull_request)


def _apply_finishes(build: Build, ci_id: str) -> None:
    """Apply finish calls that arrived before this upload. An old call belongs to another build, because commits
    run again and Jenkins reuses run numbers.
    """
    names = [build.run] if build.run else filter(None, (ci_id, build.commit))
    calls = build.repository.finishes.filter(key__in=[_finish_key(name, build) for name in names])
    for call in calls.filter(created_at__gt=timezone.now() - settings.BUILD_DEADLINE).order_by("id"):
        _mark_finished(build, call.carryforward, call.tests_failed)
        if call.key == _finish_key(build.commit, build):  # It cannot tell the commit's builds apart, so it ends one.
            call.delete()


def _mark_finished(build: Build, carryforward: Sequence[str], tests_failed: bool) -> None:
    build.finished, build.tests_failed = True, tests_failed
    build.carryforward = sorted({*build.carryforward, *carryforward})


def _save(build: Build) -> None:
    facts.save(build)
    judge_again(Build.objects.filter(pk=build.pk))
    build_changed.send(Build, build=build)
