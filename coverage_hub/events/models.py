from django.db import models
from django.utils import timezone

from coverage_hub.builds.models import Build
from coverage_hub.repos.models import Owner, Repository
from coverage_hub.work.models import Work
from coverage_hub.work.tasks import EVENTS

VERDICT_CHANGED, BRANCH_REGRESSED, WAIVER_GRANTED = "verdict.changed", "branch.regressed", "waiver.granted"
EVENT_TYPES = (VERDICT_CHANGED, BRANCH_REGRESSED, WAIVER_GRANTED)
TEST = "hook.test"


class Hook(models.Model):
    """An address that gets the events of one repository, or of all of an owner's."""

    class Kind(models.TextChoices):
        WEBHOOK = "webhook", "Signed webhook"
        SLACK = "slack", "Slack-style chat"

    owner = models.ForeignKey(Owner, models.CASCADE, null=True, related_name="hooks")
    repository = models.ForeignKey(Repository, models.CASCADE, null=True, related_name="hooks")
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=100, default="")
    events = models.JSONField()
    team = models.CharField(max_length=255, default="")

    host = models.CharField(max_length=255)  # The rest of the address may be a secret, and is never shown.
    sealed_url = models.TextField()
    sealed_secret = models.TextField(default="")  # Only a webhook has one.

    paused_until = models.DateTimeField(null=True)  # Set when its receiver has run into the timeout.
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name or self.host

    @property
    def scope(self) -> Repository | Owner:
        scope = self.repository or self.owner
        assert scope
        return scope


class Delivery(Work):
    """One event on its way to one hook, and afterwards a line of the log."""

    lane = EVENTS

    class State(models.TextChoices):
        WAITING = "waiting"
        DELIVERED = "delivered"
        FAILED = "failed"

    hook = models.ForeignKey(Hook, models.CASCADE, related_name="deliveries", db_index=False)
    build = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")
    event_id = models.CharField(max_length=40)
    event = models.CharField(max_length=30)
    body = models.TextField()  # Emptied once the delivery has ended.

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    tries = models.PositiveIntegerField(default=0)
    status = models.PositiveSmallIntegerField(null=True)  # The HTTP status of the receiver's last answer.
    error = models.TextField(default="")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        indexes = [
            models.Index(fields=["hook", "id"], name="delivery_by_hook"),
            models.Index(fields=["state", "hook", "repository", "id"], name="delivery_by_state"),
        ]


class LastResult(Work):
    """A build's last final result, which the next one is compared with. It is due while it waits for late jobs."""

    lane = EVENTS

    build = models.OneToOneField(Build, models.CASCADE, related_name="last_result")
    outcome = models.CharField(max_length=20, default="")  # Empty until the build has had a final result.
    faults = models.CharField(max_length=32, default="")  # A digest of its open findings' rules and teams.
    teams = models.JSONField(default=list)
    # Set when it first breaks the gate on the default branch: each rule with each team, and its base's commit then.
    regressions = models.JSONField(default=list)
    regressed_from = models.CharField(max_length=64, default="")
