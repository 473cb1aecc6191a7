"""Reading one upload into its job's report."""

import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from coverage_hub.builds import blobs, configs, default_branch, results, sources, teams, trees
from coverage_hub.builds.models import Branch, Build, Job, ResultSet, Upload
from coverage_hub.builds.queue import judge_again
from coverage_hub.builds.submission import Attachments, Payload
from coverage_hub.configuring.places import unread_notice
from coverage_hub.engine import codec, unreported
from coverage_hub.engine.config import FILE_NAME
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.listing import Listing, blob_id
from coverage_hub.engine.paths import Checkout
from coverage_hub.engine.reading import Reading, ReportFile, read_reports
from coverage_hub.engine.testing import by_test
from coverage_hub.repos.models import Repository
from coverage_hub.work import leases, tasks

SOURCES_WAIT = timedelta(seconds=60)  # For an uploader that was asked for sources. Each batch restarts the wait.

_UNCOMMITTED = (
    "The work tree has uncommitted changes, so this build will not be a base or set a badge. "
    "If CI made the changes, pass --run with its run's id."
)

_CRASHED = "Left out the test results, as reading this upload crashed a worker twice."
_MOST_TRIES_WITH_ATTACHMENTS = 2  # They may be what crashes the worker, and must not cost the coverage.

_RECEIPT = [
    *("state", "error", "warnings", "matched", "ignored", "unmatched", "unchecked", "seconds"),
    *("wanted_sources", "sources_awaited_until", "attachments"),
]


def process(upload: Upload) -> None:
    started = time.monotonic()
    attachments = _attachments(upload)
    row = _read_results(upload, attachments)
    if upload.payload:
        _read_coverage(upload, attachments.contexts, row, started)
        return
    upload.seconds, warnings = time.monotonic() - started, row.warnings if row else []
    if row and row.suite:
        upload.state, upload.warnings = Upload.State.PROCESSED, warnings
        _conclude(upload, row)
    else:
        _fail(upload, " ".join(warnings), row)


def _read_coverage(upload: Upload, contexts: Sequence[ReportFile], row: ResultSet | None, started: float) -> None:
    build = upload.build
    tree = blobs.listing(build.tree)
    payload = codec.load(blobs.get(upload.payload), Payload)
    try:
        checkout = Checkout(tree.digests if tree.whole else None, payload.root, payload.base_path, payload.submodules)
        reading = read_reports(payload.reports, checkout, settings.LIMITS, contexts)
        _check_paths(reading)
    except InputError as error:
        _fail(upload, error.message, row)
        return

    report, listing, like = reading.report, _listing(reading, tree), _like(upload)
    stored = {"report": blobs.put_report(report, like.report), "listing": blobs.put_listing(listing, like.listing)}
    if reading.sources:
        _store_sources(upload, stored["listing"], reading.sources.values())
    job = stored | _store_by_test(upload, reading, like)
    upload.state, upload.error, upload.unchecked = Upload.State.PROCESSED, "", not tree.whole
    upload.warnings, upload.unmatched = [*payload.warnings, *reading.warnings], reading.unmatched
    upload.warnings += [*(row.warnings if row else ()), *_about_the_setup(build, tree)]
    config = configs.likely(build)
    upload.ignored = list(filter(config.ignores, report.paths))
    upload.matched = len(report.paths) - len(upload.ignored)
    upload.wanted_sources = _lacking_sources(upload, listing.digests, tree) if payload.sends_sources else {}
    # A retry that gzips its report again has other bytes, and is the same upload.
    job["unpacked_content"] = codec.digest(job["report"], sorted(reading.contents))
    upload.seconds = time.monotonic() - started
    # This figure is shown until the build ends, so it counts what the build will.
    measured = report.table.select(config.measures).totals if upload.ignored else report.totals
    _conclude(upload, row, **job, totals=report.totals, figure=Figure(measured, count_branches=config.count_branches))


def give_up(upload: Upload) -> None:
    _fail(upload, "Reading this upload crashed a worker several times. The hub's log says why; it may lack memory.")


def note_offer(upload: Upload, paths: Iterable[str], *, last: bool) -> None:
    """Ask for sources before a worker has read the upload, as the uploader may be gone by then.

    On a pending upload, `sources_awaited_until` is the time at which the uploader left.
    """
    wanted = {} if last else _lacking_sources(upload, paths, blobs.listing(upload.build.tree))
    with transaction.atomic():
        # The worker writes its receipt under this lock. Its list is exact, so an offer never replaces it.
        Repository.lock(upload.repository_id)
        pending = Upload.objects.filter(pk=upload.pk, state=Upload.State.PENDING)
        pending.update(wanted_sources=wanted, sources_awaited_until=timezone.now() if last else None)


@transaction.atomic
def note_sources(upload: Upload, *, last: bool) -> None:
    """The uploader has sent a batch of the sources that its receipt asked for."""
    Repository.lock(upload.repository_id)
    waiting = Upload.objects.filter(pk=upload.pk, sources_awaited_until__isnull=False)
    if not last:
        waiting.update(sources_awaited_until=timezone.now() + SOURCES_WAIT)
    elif waiting.update(sources_awaited_until=None, wanted_sources={}):
        judge_again(Build.objects.filter(pk=upload.build_id))


def _attachments(upload: Upload) -> Attachments:
    if not upload.attachments or upload.attempts > _MOST_TRIES_WITH_ATTACHMENTS:
        return Attachments()
    return codec.load(blobs.get(upload.attachments), Attachments)


def _read_results(upload: Upload, attachments: Attachments) -> ResultSet | None:
    row = ResultSet.objects.filter(upload=upload).first() if upload.build.has_results else None
    if row and attachments.results:
        row.upload = upload
        results.read(row, attachments.results)
    elif row and upload.attachments:
        row.warnings = [_CRASHED]
    return row


def _store_by_test(upload: Upload, reading: Reading, like: Job) -> dict[str, object]:
    if not (tests := len(by_test.tests_in(reading.by_test))):
        return {}  # An upload that is read again for a late file list has no attachments, and keeps what they said.
    others = upload.build.jobs.filter(attempt=upload.job.attempt, upload__isnull=False).exclude(upload=upload)
    try:
        held = others.aggregate(held=Sum("tests_with_coverage", default=0))["held"]
        settings.LIMITS.check("tests_with_coverage", held + tests)
    except InputError as error:
        reading.warnings.append(f"Coverage by test is left out. {error.message}")
        return {"by_test": "", "tests_with_coverage": 0}
    return {"by_test": blobs.put_like(by_test.pack(reading.by_test), like.by_test), "tests_with_coverage": tests}


def _about_the_setup(build: Build, tree: Listing) -> Iterator[str]:
    if build.uncommitted:
        yield _UNCOMMITTED
    if build.own_config is None and not build.settings_config:
        if notice := unread_notice(tree.digests):
            yield notice
        elif FILE_NAME in tree.digests and Repository.objects.filter(pk=build.repository_id, links=None).exists():
            yield f"This client does not send {FILE_NAME}. Paste it in the repository's settings, or connect the forge."
    if not build.pull_request and default_branch.may_be_meant(build.repository, build.branch):
        yield (
            f"The default branch, {build.repository.default_branch}, has no build, so the badge says unknown. "
            f"If {build.branch} is your default branch, say so in the repository's settings."
        )


def _check_paths(reading: Reading) -> None:
    for path in reading.report.paths:
        if "\0" in path:
            raise InputError("malformed_report", f"The report names a file that cannot exist: {path[:100]!r}.")


def _listing(reading: Reading, tree: Listing) -> Listing:
    """What each measured file held. The report's own version wins, as that is what ran."""
    stated = reading.digests | {path: blob_id(source) for path, source in reading.sources.items()}
    return Listing({path: stated.get(path) or tree.digests.get(path, "") for path in reading.report.paths})


def _like(upload: Upload) -> Job:
    """The job that this one probably differs least from. It may be a blank one."""
    build, own = upload.build, upload.job
    if near := trees.neighbour(build.repository, build.parents or ()).pk:
        of_its_slot = Job.objects.filter(build=near, flag=own.flag, name=own.name, current=True)
        return of_its_slot.only("report", "listing", "by_test").first() or Job()
    return Job()


def _store_sources(upload: Upload, listing: str, contents: Iterable[bytes]) -> None:
    """The job names them first, or the clean-up could delete one that was just found to be stored."""
    with transaction.atomic():
        Repository.lock(upload.repository_id)
        Job.objects.filter(upload=upload, report="").update(listing=listing)
    sources.store(upload.repository_id, contents)


def _default_build(build: Build) -> Build | None:
    branches = Branch.objects.filter(repository=build.repository, name=build.repository.default_branch)
    return Build.objects.filter(pk__in=branches.values("measured")).first()


def _lacking_sources(upload: Upload, paths: Iterable[str], tree: Listing) -> dict[str, str]:
    # A file that was measured before is wanted too, to tell its lost lines if it has left the report.
    earlier = _default_build(upload.build)
    measured_before = blobs.packed(earlier.report).table.paths if earlier else ()
    measured = dict.fromkeys([*paths, *measured_before])
    beside = unreported.worth_reading(_changed_paths(upload.build, tree, earlier), measured)
    codeowners = teams.locate(upload.repository, tree) or ()
    digests = {path: tree.digests.get(path, "") for path in (*measured, *beside, *codeowners[:1])}
    lacking = sources.lacking(upload.repository_id, filter(None, digests.values()))
    return {path: digest for path, digest in digests.items() if digest in lacking}


def _changed_paths(build: Build, tree: Listing, earlier: Build | None) -> Iterable[str]:
    if build.patch:
        return blobs.patch(build.patch)
    before = blobs.listing(earlier.tree) if earlier else Listing()
    return (path for path, _ in tree.digests.items() - before.digests.items()) if before.whole else ()


def _sources_deadline(upload: Upload) -> datetime | None:
    """Call this under the repository's lock, since the uploader may have left while the upload was being read."""
    if not upload.wanted_sources:
        return None
    left_at = Upload.objects.values_list("sources_awaited_until", flat=True).get(pk=upload.pk)
    return left_at or timezone.now() + SOURCES_WAIT


def _fail(upload: Upload, message: str, row: ResultSet | None = None) -> None:
    upload.wanted_sources = {}  # An offer may have asked for some.
    if upload.unchecked:
        # It was read once already. A file list that fits none of its paths must not undo an accepted report.
        upload.state, upload.unchecked = Upload.State.PROCESSED, False
        upload.warnings = [*upload.warnings, f"The paths are kept as written. {message}"]
    else:
        upload.state, upload.error = Upload.State.FAILED, message.replace("\0", "")
    _conclude(upload, row)


def _conclude(upload: Upload, row: ResultSet | None, **job: object) -> None:
    with leases.completing(upload):
        if row:
            row.save(update_fields=results.READ_FIELDS)
        blobs.release([upload.attachments])
        upload.attachments = ""
        upload.sources_awaited_until = _sources_deadline(upload)
        upload.save(update_fields=_RECEIPT)
        if job and upload.job.report:  # It was read before, with no file list.
            blobs.release_all(Job.objects.filter(upload=upload))
        Job.objects.filter(upload=upload).update(**job)
        build = Build.objects.filter(uploads=upload)  # Results alone may have moved to another: see `joining`.
        if upload.unchecked and build.exclude(tree="").exists():  # The file list came while we were reading.
            tasks.request(Upload.objects.filter(pk=upload.pk), state=Upload.State.PENDING)
        judge_again(build)
