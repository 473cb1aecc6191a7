from django.db import models
from django.utils import timezone


class HubState(models.Model):
    """The one row that all processes of a hub share. It is in no backup."""

    key_fingerprint = models.CharField(max_length=64)
    cleanup_due_at = models.DateTimeField(default=timezone.now)
    cleaned_at = models.DateTimeField(null=True)


class Heartbeat(models.Model):
    """When any worker last worked in a lane. It is in no backup."""

    lane = models.CharField(max_length=32, primary_key=True)
    at = models.DateTimeField()
