from datetime import datetime
from typing import Any

from django.db import models
from django.db.models.functions import Coalesce
from django.utils import timezone

from coverage_hub.builds.models.fields import BlobField, blob_indexes, struct_field
from coverage_hub.engine import wording
from coverage_hub.engine.account import Change
from coverage_hub.engine.base import Reason
from coverage_hub.engine.config import flag_scope
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.history import Standing
from coverage_hub.engine.jobs import Slot, labels
from coverage_hub.engine.testing.changes import Summary
from coverage_hub.engine.totals import Totals
from coverage_hub.engine.verdict import sentences
from coverage_hub.engine.verdict.findings import Doubt, Finding, Outcome
from coverage_hub.engine.verdict.result import Verdict
from coverage_hub.repos.models import Repository
from coverage_hub.work.models import Work
from coverage_hub.work.tasks import BUILDS


class State(models.TextChoices):
    PENDING = "pending"
    COMPLETE = "complete"
    INCOMPLETE = "incomplete"
    SKIPPED = "skipped"
    FAILED = "failed"


UNSWEPT = models.Q(swept=False, expired=False)

# As `Entry.is_on`.
OF_A_BRANCH = models.Q(pull_request=None, trusted=True, uncommitted=False)

# The builds for which `Build.counts_for_branch` holds.
COUNTS_FOR_BRANCH = models.Q(state=State.COMPLETE, trusted=True, uncommitted=False, partial=False)


# The one order of `engine.order`, as the database sorts it.
OLDEST_FIRST = ("position", "run_rank", "id")
NEWEST_FIRST = tuple(f"-{column}" for column in OLDEST_FIRST)

# Of one commit's builds, as `Past.newest`. Anyone may upload an untrusted build that claims a commit.
_OUTSIDE_CI = models.ExpressionWrapper(models.Q(run="", service=""), models.BooleanField())
BEST_FIRST: tuple[Any, ...] = ("-trusted", "uncommitted", _OUTSIDE_CI.asc(), *NEWEST_FIRST)

# As `Build.dated_at`.
DATED_AT = Coalesce("committed_at", "created_at")


class Stated(models.Model):
    """What CI, a forge or a maintainer has said of a build. It is written under the repository's lock."""

    key = models.CharField(max_length=32)  # Uploads with one key join one build.
    number = models.CharField(max_length=255)
    run = models.CharField(max_length=255, default="")
    commit = models.CharField(max_length=64)  # The commit that was tested.
    branch = models.CharField(max_length=255, default="")
    pull_request = models.PositiveIntegerField(null=True)
    trusted = models.BooleanField(default=True)
    uncommitted = models.BooleanField(default=False)  # It measured edits that are not in `commit`, outside CI.
    backfilled = models.BooleanField(default=False)  # It measured a past commit, long after CI would have.

    head = models.CharField(max_length=64, default="")  # The pull request's, if a merge of it was tested.
    target = models.CharField(max_length=255, default="")
    parents: list[str] | None = struct_field(list[str])
    merge_base = models.CharField(max_length=64, default="")
    named_base = models.CharField(max_length=255, default="")
    may_be_merge = models.BooleanField(default=False)  # The client names the head even if it tested a merge.
    code_digest = models.CharField(max_length=64, default="")
    tree = BlobField()  # The files as they were tested.
    files = BlobField()  # The files as they were committed, if the uploader has vouched for the list.
    patch = BlobField()
    own_config = models.TextField(null=True)  # noqa: DJ001 (an empty file is not a missing one)
    settings_config = models.TextField(default="")  # What the repository's settings held when the build began.
    chosen_config = models.TextField(null=True)  # noqa: DJ001 (a maintainer asked for this one, perhaps an empty one)
    revision = models.PositiveIntegerField(default=0)  # Rises with each piece of ancestry or source learnt.

    message = models.TextField(default="")
    author = models.CharField(max_length=255, default="")
    committer = models.CharField(max_length=255, default="")
    service = models.CharField(max_length=255, default="")
    event = models.CharField(max_length=255, default="")
    ci_url = models.TextField(default="")

    parallel = models.BooleanField(default=True)  # No upload has said that it is the only one.
    codecov = models.BooleanField(default=False)
    finished = models.BooleanField(default=False)
    skipped = models.BooleanField(default=False)
    sends_sources = models.BooleanField(default=False)
    tests_failed = models.BooleanField(default=False)  # Its latest finish call said so.
    has_results = models.BooleanField(default=False)  # Test results were sent.
    carryforward: list[str] = struct_field(list[str], list)
    created_at = models.DateTimeField(default=timezone.now)
    last_upload_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Result(models.Model):
    """What the hub made of a build. Only `judge` writes these, all in one transaction."""

    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    error = models.TextField(default="")  # Why it failed, unless it simply has no report.
    timed_out = models.BooleanField(default=False)
    run_seconds = models.FloatField(default=0)
    config = models.TextField(default="")  # The config that it was judged by.

    figure: Figure = struct_field(Figure, Figure)
    change: Change | None = struct_field(Change)
    unmeasured_files: list[str] = struct_field(list[str], list)  # The first few; the account has all.
    verdict: Verdict | None = struct_field(Verdict)
    findings: list[Finding] = struct_field(list[Finding], list)
    base = models.ForeignKey("builds.Build", models.SET_NULL, null=True, related_name="dependants")
    base_rule = models.CharField(max_length=20, default="")  # The name of a Reason.
    approximate = models.BooleanField(default=False)

    slots: list[Slot] = struct_field(list[Slot], list)
    missing: list[Slot] = struct_field(list[Slot], list)  # While pending, those that are still expected.
    carried: list[str] = struct_field(list[str], list)
    may_carry: list[str] = struct_field(list[str], list)  # The configuration's `carryforward`.

    report = BlobField()  # All jobs merged, without ignored files.
    listing = BlobField()
    account = BlobField()
    memory = BlobField()
    doubted = BlobField()  # As in engine.verdict.Result.
    running_total = BlobField()  # The merge of the job reports in `summed`, so that a new job is one more merge.
    summed: list[str] = struct_field(list[str], list)

    codeowners = models.CharField(max_length=100, default="")  # See `builds.teams`.
    new_by_team: dict[str, tuple[int, int]] = struct_field(dict[str, tuple[int, int]], dict)  # New lines, and covered.

    tests: Summary | None = struct_field(Summary)
    suite = BlobField()
    timings = BlobField()  # The seconds of its slowest tests.

    # As in engine.history.Entry.
    hidden_merge = models.BooleanField(default=False)
    setup = models.CharField(max_length=32, default="")
    coverage = models.CharField(max_length=32, default="")
    has_flips = models.BooleanField(default=False)
    has_losses = models.BooleanField(default=False)
    standing: Standing = struct_field(Standing, Standing)
    partial = models.BooleanField(default=False)  # As in `standing`, for queries.
    fingerprint = models.CharField(max_length=32, default="")
    inputs = models.CharField(max_length=32, default="")

    class Meta:
        abstract = True

    def clear_result(self) -> None:
        for field in Result._meta.fields:
            if field.name not in ("timed_out", "running_total", "summed"):
                setattr(self, field.name, None if field.null else field.get_default())


class Build(Work, Stated, Result):
    lane = BUILDS

    settled = models.BooleanField(default=False)  # Its result includes everything that has been received.
    findings_since = models.DateTimeField(null=True)  # When its findings last became other ones.
    expired = models.BooleanField(default=False)  # Its line data is gone; its figures stay.
    swept = models.BooleanField(default=False)  # The sources that it names are marked as kept.

    # Only `ancestry` writes these three.
    committed_at = models.DateTimeField(null=True)
    position = models.BigIntegerField(default=0)
    run_rank = models.BigIntegerField(default=0)  # A run that is no number ranks with its commit's highest so far.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "key"], name="one_build_per_key")]
        indexes = [
            models.Index(fields=["repository", column, "id"], name=f"build_by_{column}")
            for column in ("branch", "pull_request", "commit", "head", "number", "code_digest")
        ] + [
            models.Index(fields=["repository", "id"], name="build_by_repository"),
            models.Index(fields=["repository", "branch", *OLDEST_FIRST], name="build_in_order"),
            models.Index(fields=["repository", "id"], condition=models.Q(has_flips=True), name="build_with_flips"),
            models.Index(fields=["repository", "id"], condition=UNSWEPT, name="build_to_sweep"),
            *blob_indexes("build", "tree", "files", "patch", "report", "listing"),
            *blob_indexes("build", "account", "memory", "doubted", "running_total", "suite", "timings"),
        ]

    def get_absolute_url(self) -> str:
        return f"/builds/{self.pk}"

    @property
    def subject(self) -> str:
        """The commit that it gives a result for, as `Entry.subject`."""
        return self.head or self.commit

    @property
    def dated_at(self) -> datetime:
        """Its commit's date or, if no client has sent that, its arrival."""
        return self.committed_at or self.created_at

    @property
    def shown_state(self) -> State:
        """A result that is about to change is not reported."""
        return State(self.state) if self.settled else State.PENDING

    @property
    def base_reason(self) -> str:
        return Reason[self.base_rule].value if self.base_rule else ""

    @property
    def missing_jobs(self) -> list[str]:
        return [slot.label for slot in self.missing]

    @property
    def missing_labels(self) -> list[str]:
        """For display. Shards that share a name are counted."""
        return list(labels(self.missing, self.slots))

    @property
    def counts_for_branch(self) -> bool:
        """Whether its figure may stand for its commit, on a badge or a chart."""
        return self.state == State.COMPLETE and self.trusted and not (self.uncommitted or self.partial)

    @property
    def is_of_open_pull_request(self) -> bool:
        """Only a forge reports a closed pull request."""
        if self.pull_request is None or self.expired:
            return False
        return not self.repository.pull_requests.filter(number=self.pull_request, closed=True).exists()

    @property
    def has_open_findings(self) -> bool:
        return any(each.is_open for each in self.findings)

    @property
    def is_waived(self) -> bool:
        """Whether it would have an open finding but for a waiver."""
        return any(each.outcome is Outcome.WAIVED for each in self.findings) and not self.has_open_findings

    @property
    def is_waivable(self) -> bool:
        return self.shown_state != State.PENDING and not self.expired and self.has_open_findings

    @property
    def held_up_by(self) -> Doubt | None:
        """The first doubt that leaves a rule undecided."""
        return next((each.doubt for each in self.findings if each.outcome is Outcome.UNDECIDED), None)

    @property
    def headline(self) -> str:
        percent = self.figure.percent
        so_far = "" if percent is None else f"{wording.figure(percent, wording.HEADLINE)}% so far. "
        match self.state:
            case State.PENDING:
                return f"{so_far}waiting for {wording.some(self.missing_labels) or 'uploads'}"
            case State.INCOMPLETE:
                return sentences.of_an_incomplete_build(self.figure, self.findings, self.missing_labels)
            case State.SKIPPED:
                return "skipped. no tests ran"
            case State.FAILED:
                return self.error or "no report could be used"
        return self.figure.headline

    @property
    def summary(self) -> list[str]:
        return wording.summary(self.figure.totals, self.change)


def up_to(build: Build, prefix: str = "") -> models.Q:
    """This build and those before it in the one order. `prefix` leads from another model to its build."""
    position, rank, pk = (prefix + column for column in OLDEST_FIRST)
    lower_rank, lower_id = models.Q((f"{rank}__lt", build.run_rank)), models.Q((f"{pk}__lte", build.pk))
    by_run = lower_rank | (models.Q((rank, build.run_rank)) & lower_id)
    return models.Q((f"{position}__lte", build.position)) & (models.Q((f"{position}__lt", build.position)) | by_run)


class Dependency(models.Model):
    """A part of the history that a build's result was read from. `builds.dependencies` lists the topics."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+", db_index=False)
    build = models.ForeignKey(Build, models.CASCADE, related_name="dependencies")
    topic = models.CharField(max_length=300)
    low = models.BigIntegerField()
    high = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["repository", "topic", "high"], name="dependency_by_topic")]


class Slice(models.Model):
    """A flag's, a component's or a team's part of a build that has ended."""

    class Kind(models.TextChoices):
        FLAG = "flag"
        COMPONENT = "component"
        TEAM = "team"

    build = models.ForeignKey(Build, models.CASCADE, related_name="slices")
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=255)
    figure: Figure = struct_field(Figure, Figure)
    verdict: Verdict | None = struct_field(Verdict)  # Only if it has a gate.

    @property
    def scope(self) -> str:
        """What its gate's findings call it."""
        return flag_scope(self.name) if self.kind == self.Kind.FLAG else self.name


class FileRecord(models.Model):
    """A file whose figures or name differ from the base's. A file's history is its records."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+", db_index=False)
    build = models.ForeignKey(Build, models.CASCADE, related_name="file_records")
    path = models.TextField()
    renamed_from = models.TextField(default="")
    before: Totals | None = struct_field(Totals)
    after: Totals | None = struct_field(Totals)

    class Meta:
        indexes = [models.Index(fields=["repository", "path"])]
