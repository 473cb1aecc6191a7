from django.db import models
from django.utils import timezone

from coverage_hub.builds.models.build import Build
from coverage_hub.builds.models.fields import BlobField, blob_indexes, struct_field
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.jobs import Slot, job_headline
from coverage_hub.engine.paths import Unmatched
from coverage_hub.engine.totals import Totals
from coverage_hub.repos.models import Repository
from coverage_hub.work.models import Work
from coverage_hub.work.tasks import BUILDS


class Upload(Work):
    """What CI sent, and its receipt."""

    class State(models.TextChoices):
        PENDING = "pending"
        PROCESSED = "processed"
        FAILED = "failed"

    lane = BUILDS

    build = models.ForeignKey(Build, models.CASCADE, related_name="uploads")
    payload = BlobField()  # Empty if it brought test results alone, and so has no job.
    attachments = BlobField()  # Dropped once read: results hold all that the tests printed, and contexts are large.
    created_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    error = models.TextField(default="")
    warnings: list[str] = struct_field(list[str], list)
    matched = models.PositiveIntegerField(default=0)
    ignored: list[str] = struct_field(list[str], list)
    unmatched: list[Unmatched] = struct_field(list[Unmatched], list)
    unchecked = models.BooleanField(default=False)  # It was read with no file list to match its paths against.
    seconds = models.FloatField(default=0)

    wanted_sources: dict[str, str] = struct_field(dict[str, str], dict)  # Blob ids by path.
    sources_awaited_until = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["repository", "created_at"]), *blob_indexes("upload", "payload", "attachments")]


class Job(models.Model):
    """One upload's report, or a report that is carried forward from another build."""

    build = models.ForeignKey(Build, models.CASCADE, related_name="jobs")
    upload = models.OneToOneField(Upload, models.CASCADE, null=True, related_name="job")
    carried_from = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")
    position = models.PositiveIntegerField()
    flag = models.CharField(max_length=255, default="")
    name = models.CharField(max_length=255, default="")
    attempt = models.PositiveIntegerField(default=1)
    ci_id = models.CharField(max_length=255, default="", db_index=True)
    content = models.CharField(max_length=64)  # Equal for an upload that is sent twice.
    unpacked_content = models.CharField(max_length=32, default="")  # Unchanged if the upload is recompressed.
    tests_failed = models.BooleanField(default=False)

    report = BlobField()  # With ignored files, as the configuration may yet change.
    listing = BlobField()
    totals: Totals = struct_field(Totals, Totals)
    by_test = BlobField()
    tests_with_coverage = models.PositiveIntegerField(default=0)

    current = models.BooleanField(default=False)  # The job has been read, and no later attempt replaced it.
    figure: Figure = struct_field(Figure, Figure)

    class Meta:
        ordering = ["position"]
        indexes = blob_indexes("job", "report", "listing", "by_test")

    def get_absolute_url(self) -> str:
        return f"/jobs/{self.pk}"

    @property
    def slot(self) -> Slot:
        return Slot(self.flag, self.name)

    @property
    def number(self) -> str:
        return f"{self.build.number}.{self.position}"

    @property
    def headline(self) -> str:
        return job_headline(self.figure, has_base=self.build.base_id is not None)


class Finish(models.Model):
    """A finish call, kept for the uploads that it overtook."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="finishes")
    key = models.CharField(max_length=32, db_index=True)
    carryforward: list[str] = struct_field(list[str], list)
    tests_failed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)


class Announcement(models.Model):
    """What Codecov's `create-commit` said of a commit, kept for the uploads that follow it."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="announcements", db_index=False)
    commit = models.CharField(max_length=64)
    branch = models.CharField(max_length=255, default="")
    pull_request = models.PositiveIntegerField(null=True)
    parent = models.CharField(max_length=64, default="")
    trusted = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["repository", "commit"])]


class RetiredJob(models.Model):
    """A maintainer's decision that builds need not have this job, though an older base may have it."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="retired_jobs")
    flag = models.CharField(max_length=255)
    name = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)
