"""Git's side of a repository: ancestry, and where each branch and pull request stands."""

from django.db import models
from django.utils import timezone

from coverage_hub.builds.models.build import Build
from coverage_hub.builds.models.fields import struct_field
from coverage_hub.repos.models import Repository


class Commit(models.Model):
    """Learnt from trusted uploads and from the forge. Most commits have no build."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="commits")
    sha = models.CharField(max_length=64)
    parents: list[str] | None = struct_field(list[str])
    code_digest = models.CharField(max_length=64, default="")
    committed_at = models.DateTimeField(null=True)
    position = models.BigIntegerField(null=True)  # See `engine.order`.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "sha"], name="one_commit_per_sha")]
        indexes = [models.Index(fields=["repository", "position"], name="commit_by_position")]


class Edge(models.Model):
    """One of a commit's parents, as a row, so that a commit's children can be found."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+", db_index=False)
    parent = models.CharField(max_length=64)
    child = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "parent", "child"], name="one_edge_per_pair")]


class Ref(models.Model):
    latest = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")  # In any state.
    measured = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")  # Complete and trusted.
    forge_head = models.CharField(max_length=64, default="")
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Branch(Ref):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="branches")
    name = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "name"], name="one_branch_per_name")]
        indexes = [models.Index(fields=["repository", "updated_at"])]


class PullRequest(Ref):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="pull_requests")
    number = models.PositiveIntegerField()
    title = models.TextField(default="")  # Only a forge reports these two.
    closed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "number"], name="one_pull_request_per_number")]
        indexes = [models.Index(fields=["repository", "updated_at"])]

    def get_absolute_url(self) -> str:
        return f"/{self.repository.slug}/pull/{self.number}"
