"""An upload's test results, from the door to the batches that a build is judged with."""

from collections.abc import Sequence

from django.conf import settings
from django.db.models import QuerySet, Sum
from django.db.models.functions import Coalesce

from coverage_hub.builds import blobs, trees
from coverage_hub.builds.models import Build, Job, ResultSet
from coverage_hub.builds.submission import prose
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.formats import junit
from coverage_hub.engine.formats.inflate import inflate
from coverage_hub.engine.jobs import Slot
from coverage_hub.engine.reading import ReportFile
from coverage_hub.engine.testing.changes import Changes
from coverage_hub.engine.testing.reading import read_results, slowest
from coverage_hub.engine.testing.results import MOST_MESSAGE_CHARACTERS, Counts
from coverage_hub.engine.testing.suite import Batch, Suite, merge

READ_FIELDS = ["suite", "timings", "size", "counts", "warnings", "messages"]

_SMALL = 64 * 1024
_MOST_WARNING_CHARACTERS = 2000


def screen(files: Sequence[ReportFile]) -> None:
    """Refuses results that come alone and are plainly of no use. With coverage, they only ever cost a warning."""
    limits, unpacked, cases = settings.LIMITS, 0, 0
    for file in (file for file in files if junit.is_junit(file.data)):
        try:
            unpacked += len(data := inflate(file.data, limits, spent=unpacked))
        except InputError as error:
            raise error.about(file.name) from error
        limits.check("test_results", cases := cases + junit.count(data, limits))
    if unpacked < _SMALL:
        read_results(files, limits)


def read(row: ResultSet, files: Sequence[ReportFile]) -> None:
    """Sets READ_FIELDS, in memory."""
    build = row.upload.build
    others = sets_of(build).filter(attempt=row.attempt).exclude(pk=row.pk)
    try:
        found = read_results(files, settings.LIMITS, others.aggregate(held=Sum("size", default=0))["held"])
    except InputError as error:
        row.warnings = [prose(f"Left out the test results. {error.message}", _MOST_WARNING_CHARACTERS)]
        return
    suite = merge([Batch(0, row.slot, found.statuses, is_partial=found.is_partial)])
    # A shard is a part of an earlier build's whole suite, however the tests were shared out this time.
    row.suite = blobs.put_suite(suite, trees.neighbour(build.repository, build.parents or ()).suite)
    row.timings = blobs.put_value(found.seconds) if found.seconds else ""
    row.counts, row.size = Counts.of(found.statuses), len(found.statuses)
    row.warnings = [prose(warning, _MOST_WARNING_CHARACTERS) for warning in found.warnings]
    row.messages = {name: prose(text, MOST_MESSAGE_CHARACTERS) for name, text in found.messages.items()} or None


def sets_of(build: Build) -> QuerySet[ResultSet]:
    return ResultSet.objects.filter(upload__build=build).defer("messages").order_by("pk")


def batches_of(build: Build) -> list[Batch]:
    if not build.has_results:
        return []
    # The jobs of a parallel build all count, so the results that came with one do not replace another job's.
    attempt = Coalesce("attempt", "upload__job__attempt") if build.parallel else "attempt"
    rows = sets_of(build).exclude(suite="").values_list("suite", "pk", "flag", "name", attempt, "upload__job")
    suites = dict(blobs.each_suite(row[0] for row in rows))
    return [
        Batch(pk, Slot(flag, name), suites[digest].statuses, attempt, is_partial=not suites[digest].slots, job=job)
        for digest, pk, flag, name, attempt, job in rows
    ]


def suite_as_base(build: Build) -> Suite:
    """Its own tests, and for each flag that it carries those of the build that ran it."""
    own = blobs.suite(build.suite)
    carried = build.jobs.filter(current=True, carried_from__suite__gt="") if build.carried else Job.objects.none()
    by_flag, slots, repeats = dict(own.by_flag), list(own.slots), dict(own.repeats)
    for flag, digest in carried.values_list("flag", "carried_from__suite").distinct():
        if flag in (theirs := blobs.suite(digest)).by_flag and flag not in by_flag:
            by_flag[flag], repeats[flag] = theirs.by_flag[flag], theirs.repeats.get(flag, [])
            slots += [slot for slot in theirs.slots if slot.flag == flag]
    return own if by_flag.keys() == own.by_flag.keys() else Suite(by_flag, slots, repeats)


def note(build: Build, changes: Changes) -> None:
    """Sets the build's fields about tests, in memory."""
    if changes.head.by_flag:
        timings = slowest(blobs.timings(sets_of(build).values_list("timings", flat=True)))
        build.tests, build.timings = changes.summary(), blobs.put_value(timings) if timings else ""
        build.suite = blobs.put_suite(changes.head, build.base.suite if build.base else "")
