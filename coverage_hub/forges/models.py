from django.conf import settings
from django.db import models
from django.utils import timezone

from coverage_hub.builds.models import Build, State
from coverage_hub.forges import vault
from coverage_hub.forges.remote import KINDS
from coverage_hub.forges.remote.api import Access, Api
from coverage_hub.repos.models import Repository
from coverage_hub.work.models import Work
from coverage_hub.work.tasks import FORGES


class Forge(models.Model):
    """A server that an administrator connected. It serves the slugs that start with its name."""

    name = models.CharField(max_length=100, unique=True)
    kind = models.CharField(max_length=20)
    url = models.CharField(max_length=255)
    api_url = models.CharField(max_length=255)
    issuer = models.CharField(max_length=255)  # Of its CI's identity tokens.
    app_id = models.CharField(max_length=100, default="")
    sealed_secret = models.TextField()  # A token, or the App's private key.
    sealed_webhook_secret = models.TextField(default="")
    gives_roles = models.BooleanField(default=False)  # Its permissions hold here, for those who sign in with it.

    # While it is down or its rate limit is spent, no work waits on it to find that out again.
    paused_until = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0)
    error = models.TextField(default="")

    class Meta:
        ordering = ["name"]

    @property
    def adapter(self) -> type[Api]:
        return KINDS[self.kind]

    @property
    def title(self) -> str:
        return self.adapter.title

    @property
    def webhook_url(self) -> str:
        return f"{settings.HUB_URL}/webhooks/{self.name}"

    def api(self, path: str = "", project_id: str = "") -> Api:
        access = Access(self.url, self.api_url, self.app_id, vault.unseal(self.sealed_secret))
        return self.adapter(access, path, project_id)


class Errand(Work):
    """Work that needs the forge. It brings about what should be so now, so doing it twice does no harm."""

    lane = FORGES

    failures = models.PositiveIntegerField(default=0)  # In a row, while the forge was otherwise up.
    error = models.TextField(default="")

    class Meta:
        abstract = True


class Link(Errand):
    """Which of the forge's repositories one of ours is. As an errand, it catches up with changes there."""

    forge = models.ForeignKey(Forge, models.CASCADE, related_name="links")
    fork_uploads = models.BooleanField(default=False)
    annotations = models.BooleanField(default=False)
    polling = models.BooleanField(default=False)  # It is due only because time has passed.

    # As last seen, and empty before that. The hub follows changes to these, and otherwise keeps its own settings.
    project_id = models.CharField(max_length=64, default="")
    path = models.CharField(max_length=255, default="")
    public = models.BooleanField(default=False)
    default_branch = models.CharField(max_length=255, default="")

    # The default branch before the last change, for as long as that may yet turn out to be a rename.
    former_default = models.CharField(max_length=255, default="")
    former_default_until = models.DateTimeField(null=True)

    fork_points = models.PositiveIntegerField(default=0)  # Of the rate limit on uploads from forks.
    fork_points_since = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository"], name="one_link_per_repository"),
            models.UniqueConstraint(
                fields=["forge", "project_id"], condition=~models.Q(project_id=""), name="one_link_per_project"
            ),
        ]


class Roster(Errand):
    """Asking who has access to the repository there, which `repos.ForgeRole` then holds."""

    checked_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository"], name="one_roster_per_repository")]


class Posting(Errand):
    """The statuses of one commit, as a pull request's head or as a push. Its builds take turns through this row."""

    commit = models.CharField(max_length=64)
    push = models.BooleanField()
    pipeline = models.CharField(max_length=255, default="")  # GitLab keeps statuses apart for each.

    build = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")  # Whose result was posted.
    posted = models.JSONField(default=dict)  # State, description and address by context.
    pull_request = models.PositiveIntegerField(null=True)  # That build's, for withdrawing the statuses from a fork.
    unseen = models.TextField(default="")  # Why the pull request does not show them.
    annotated = models.CharField(max_length=32, default="")  # Hash of the result that was annotated.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "commit", "push", "pipeline"], name="one_posting_per_commit")
        ]


class Conversation(Errand):
    """A pull request on the forge, and the hub's one comment on it."""

    OUTDATED = "outdated"  # In `commented`: the comment may describe a build that was deleted.

    number = models.PositiveIntegerField()
    target = models.CharField(max_length=255, default="")  # As last seen.
    comment_id = models.BigIntegerField(null=True)
    commented = models.CharField(max_length=32, default="")  # A digest of the comment's text.

    # This head has only a push's build, and CI has until then to build the pull request itself.
    awaited_head = models.CharField(max_length=64, default="")
    awaited_until = models.DateTimeField(null=True)

    # Commands in comments: the last one that was dealt with, and the answer to it if it was refused.
    obeyed = models.BigIntegerField(default=0)
    refusal = models.TextField(default="")
    refused_at = models.CharField(max_length=64, default="")  # The head that the answer is shown for.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "number"], name="one_conversation_per_number")]


class Lookup(Errand):
    """Fetching what a build's uploads did not bring."""

    build = models.OneToOneField(Build, models.CASCADE, related_name="lookup")
    posting = models.ForeignKey(Posting, models.CASCADE, related_name="lookups")

    located = models.BooleanField(default=False)  # Its branch's or pull request's head has been asked for.
    described = models.CharField(max_length=32, default="")  # Hash of the target that its facts were fetched for.
    listed = models.BooleanField(default=False)  # Its file list came from the forge, so its sources must too.
    sourced = models.CharField(max_length=32, default="")  # Hash of the comparison whose sources have been fetched.
    gaps = models.JSONField(default=list)  # Why some facts could not be fetched.
    matched = models.CharField(max_length=32, default="")  # Set once its branch's pull request has been asked for.

    # Set while a push's build is adopted as a pull request's (see `pushes`): what it had as a push.
    push_posting = models.ForeignKey(Posting, models.SET_NULL, null=True, related_name="adopted_lookups")
    push_merge_base = models.CharField(max_length=64, default="")

    @classmethod
    def at_head(cls, repository: Repository, number: int, head: str) -> "models.QuerySet[Lookup]":
        """The lookups of a pull request's builds that tested this head, or a merge of it."""
        ours = cls.objects.filter(repository=repository, build__pull_request=number)
        return ours.filter(models.Q(build__commit=head) | models.Q(build__head=head))

    @property
    def adopted(self) -> bool:
        return self.push_posting_id is not None

    @property
    def is_final(self) -> bool:
        """Whether the build's result will stand, as far as anyone knows."""
        return self.build.shown_state != State.PENDING and self.due_at is None

    @property
    def statuses(self) -> list[tuple[str, str]]:
        """The contexts and states on the forge that lead to this build."""
        page = self.build.get_absolute_url()
        posted = self.posting.posted | (self.push_posting.posted if self.push_posting else {})
        return sorted((context, state) for context, (state, _, url) in posted.items() if url.endswith(page))
