from django.conf import settings
from django.db import models
from django.utils import timezone


class Link(models.Model):
    """Lets its bearer into an account, once. Only its digest is kept."""

    digest = models.CharField(max_length=64, unique=True)
    # With no user, it makes the first administrator. With no issuer, it came from the command line.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    issuer = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


class GroupCheck(models.Model):
    """When the OpenID Connect provider last named an account's groups, and what lets the hub ask again."""

    account = models.OneToOneField("socialaccount.SocialAccount", models.CASCADE, related_name="+")
    sealed_refresh_token = models.TextField(default="")
    valid_until = models.DateTimeField()
    renew_at = models.DateTimeField()
    renewing = models.BooleanField(default=False)


class SentForm(models.Model):
    """The form that a page last sent, and the answer to it. See `resubmission`."""

    page = models.CharField(max_length=64, unique=True)
    content = models.CharField(max_length=64)
    sealed_answer = models.TextField(default="")  # Empty until there is one.
    created_at = models.DateTimeField(default=timezone.now, db_index=True)


class SignInAttempt(models.Model):
    """A password that was wrong, or is still being checked."""

    username = models.TextField()
    address = models.TextField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
