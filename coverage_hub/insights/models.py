from django.db import models

from coverage_hub.builds.models import Build
from coverage_hub.repos.models import Repository
from coverage_hub.work.models import Work
from coverage_hub.work.tasks import BUILDS

PERIODS = (7, 30, 90)  # In days.


class Refresh(Work):
    """Bringing a repository's rollups up to date. It is due after each result of its default branch, and each day."""

    lane = BUILDS

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository"], name="one_refresh_per_repository")]


class Rollup(models.Model):
    """One period of a repository's default branch, or of a team's files in it. Rankings read these alone.

    The counts take in branch outcomes where the repository's percentage does.
    """

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="rollups", db_index=False)
    team = models.CharField(max_length=255)  # Empty for the whole repository.
    days = models.PositiveSmallIntegerField()

    build = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")  # The one that the badge shows.
    covered = models.BigIntegerField()
    relevant = models.BigIntegerField()
    covered_before = models.BigIntegerField()  # At the start of the period, or in the first build since.
    relevant_before = models.BigIntegerField()
    known_days = models.PositiveSmallIntegerField()  # Fewer than `days` if its first figure is more recent.
    builds = models.PositiveIntegerField()  # These three are of the period.
    new_lines = models.BigIntegerField()
    new_covered = models.BigIntegerField()
    series = models.BinaryField()  # See `series`.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "days", "team"], name="one_rollup_per_period")]
