from django.db import models

from coverage_hub.repos.models import Repository


class ServiceName(models.TextChoices):
    CODECOV = "codecov"
    COVERALLS = "coveralls"


class ImportedPoint(models.Model):
    """A commit's totals as another service had them. It is not a build, so no verdict, badge or status can read it."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="imported_points", db_index=False)
    service = models.CharField(max_length=10, choices=ServiceName)
    commit = models.CharField(max_length=64)
    branch = models.CharField(max_length=255)  # As the service named it. Renames are applied on reading.
    at = models.DateTimeField()
    percent = models.FloatField()
    # Coveralls has no counts for builds before 2023.
    covered_lines = models.PositiveIntegerField(null=True)
    relevant_lines = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "commit", "branch", "service"], name="one_point_per_commit")
        ]
        # The chart samples a whole history from this index alone. The date leads, so a renamed branch needs no sort.
        indexes = [
            models.Index(fields=["repository", "at", "id", "branch", "service", "percent"], name="point_by_date")
        ]


class Cursor(models.Model):
    """How far a service's list has been read. It is saved in one transaction with each page's points."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="import_cursors", db_index=False)
    service = models.CharField(max_length=10, choices=ServiceName)
    address = models.TextField()  # Of the list.

    # The pass that is under way: the date that it began at, and the last page and entry that it read.
    newest_at = models.DateTimeField(null=True)
    page = models.PositiveIntegerField(default=0)  # 0 between passes.
    last_commit = models.TextField(default="")
    last_at = models.DateTimeField(null=True)

    complete_until = models.DateTimeField(null=True)  # The `newest_at` of the last pass that ended.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "address"], name="one_cursor_per_list")]
