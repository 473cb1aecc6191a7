"""What a maintainer may change after the fact."""

from django.db import transaction
from django.db.models import QuerySet

from coverage_hub.builds import blobs, configs, default_branch, refs, sources
from coverage_hub.builds.batches import batched
from coverage_hub.builds.history import entry_of, history_around
from coverage_hub.builds.models import Build, Job, ResultSet, RetiredJob, Upload
from coverage_hub.builds.outdating import outdate_others
from coverage_hub.builds.queue import judge_again
from coverage_hub.builds.signals import build_deleted
from coverage_hub.engine.jobs import Slot
from coverage_hub.repos import audit
from coverage_hub.repos.models import Repository

set_default_branch = default_branch.set_default_branch  # Release 0.1.0 had it here.


@transaction.atomic
def delete_build(build: Build) -> None:
    """Whatever took a base, a carried job or flaky evidence from it is judged again."""
    repository = build.repository
    Repository.lock(repository.pk)
    history = history_around(build)
    if not (now := repository.builds.filter(pk=build.pk).first()):  # It may have been judged, or deleted, since.
        return
    build = now
    audit.record("build.deleted", repository, build=build.number, commit=build.subject)
    others = [each.id for each in history.other_runs(entry_of(build))]
    others += [*Job.objects.filter(carried_from=build).values_list("build", flat=True)]
    outdate_others(build, history.without(build.pk))
    build_deleted.send(Build, build=build)
    release_blobs(Build.objects.filter(pk=build.pk))
    sources.orphan(repository.pk, build.pk)
    Build.objects.filter(pk=build.pk).delete()
    refs.follow(build, history)
    repository.branches.filter(latest=None, measured=None).delete()
    repository.pull_requests.filter(latest=None, number=build.pull_request or 0).delete()
    judge_again(repository.builds.filter(pk__in=others))


def release_blobs(builds: QuerySet[Build]) -> None:
    """The blobs of these builds, their jobs, uploads and test results, all about to be deleted or emptied."""
    blobs.release_all(builds, Job.objects.filter(build__in=builds), Upload.objects.filter(build__in=builds))
    blobs.release_all(ResultSet.objects.filter(upload__build__in=builds))


def on_repository_deleted(instance: Repository, **_: object) -> None:
    release_blobs(instance.builds.all())
    blobs.release_all(instance.waivers.all())


@transaction.atomic
def retire_job(repository: Repository, slot: Slot, shards: int = 1) -> None:
    """Of several jobs that share a name, only this many are retired."""
    Repository.lock(repository.pk)
    audit.record("build.job_retired", repository, job=slot.label)
    RetiredJob.objects.bulk_create(
        RetiredJob(repository=repository, flag=slot.flag, name=slot.name) for _ in range(shards)
    )
    waiting = repository.builds.exclude(missing=[]).values_list("pk", "missing")
    for batch in batched([pk for pk, missing in waiting if slot in missing]):
        judge_again(Build.objects.filter(pk__in=batch))


@transaction.atomic
def judge_by_todays_config(build: Build) -> None:
    """For a pull request's build, which otherwise keeps the configuration that it began with."""
    Repository.lock(build.repository_id)
    audit.record("build.reconfigured", build.repository, build=build.number)
    judge_again(Build.objects.filter(pk=build.pk), chosen_config=configs.todays(build))
