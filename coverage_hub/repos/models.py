import secrets

from django.conf import settings
from django.db import models
from django.utils import timezone


def new_badge_token() -> str:
    return secrets.token_urlsafe(12)


class Owner(models.Model):
    """All but the last part of a slug, in lower case: `github/acme`."""

    slug = models.CharField(max_length=255, unique=True)

    def get_absolute_url(self) -> str:
        return f"/{self.slug}"


class Visibility(models.TextChoices):
    PRIVATE = "private"
    INTERNAL = "internal"
    PUBLIC = "public"

    @property
    def columns(self) -> dict[str, bool]:
        return {"public": self is self.PUBLIC, "internal": self is self.INTERNAL}


class Repository(models.Model):
    owner = models.ForeignKey(Owner, models.CASCADE, related_name="repositories")
    slug = models.CharField(max_length=255, unique=True)
    public = models.BooleanField(default=False)
    internal = models.BooleanField(default=False)  # Anyone who is signed in reads it. Never set with `public`.
    # Added or approved by an administrator, or vouched for by a CI identity: only then is its forge called.
    approved = models.BooleanField(default=False)
    sample = models.BooleanField(default=False)
    default_branch = models.CharField(max_length=255, default="main")
    former_default_branches = models.JSONField(default=list)
    config = models.TextField(blank=True)  # Stands in for a missing .coverage-hub.toml.
    badge_token = models.CharField(max_length=32, default=new_badge_token)  # Opens badges, and nothing else.
    badge_yellow = models.PositiveSmallIntegerField(default=80)
    badge_green = models.PositiveSmallIntegerField(default=90)
    created_at = models.DateTimeField(default=timezone.now)
    build_counter = models.PositiveIntegerField(default=0)

    def get_absolute_url(self) -> str:
        return f"/{self.slug}"

    @property
    def visibility(self) -> Visibility:
        return Visibility.PUBLIC if self.public else Visibility.INTERNAL if self.internal else Visibility.PRIVATE

    @property
    def forge_name(self) -> str:
        return self.slug.partition("/")[0]

    @property
    def path(self) -> str:
        """Its name on the forge: `acme/shop`."""
        return self.slug.partition("/")[2]

    @property
    def name(self) -> str:
        return self.slug.rpartition("/")[2]

    @classmethod
    def lock(cls, repository_id: int) -> None:
        """Take turns with every other transaction that changes this repository's builds."""
        cls.objects.select_for_update(no_key=True).filter(pk=repository_id).values("pk").first()


class Name(models.Model):
    """A slug that leads to a repository, in lower case: its own, or one it had before."""

    slug = models.CharField(max_length=255, unique=True)
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="names")


class Member(models.Model):
    """A user's role in one repository, or in all of an owner's."""

    class Role(models.TextChoices):
        VIEWER = "viewer"
        MAINTAINER = "maintainer"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    owner = models.ForeignKey(Owner, models.CASCADE, null=True, related_name="members")
    repository = models.ForeignKey(Repository, models.CASCADE, null=True, related_name="members")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "owner"], name="one_role_per_owner"),
            models.UniqueConstraint(fields=["user", "repository"], name="one_role_per_repository"),
        ]


class GroupRole(models.Model):
    """The role of everyone in one of the OpenID Connect provider's groups, in a repository or in all of an owner's."""

    group = models.CharField(max_length=255)
    owner = models.ForeignKey(Owner, models.CASCADE, null=True, related_name="group_roles")
    repository = models.ForeignKey(Repository, models.CASCADE, null=True, related_name="group_roles")
    role = models.CharField(max_length=10, choices=Member.Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["group", "owner"], name="one_group_role_per_owner"),
            models.UniqueConstraint(fields=["group", "repository"], name="one_group_role_per_repository"),
        ]


class GroupMember(models.Model):
    """The provider has said that an account is in a group."""

    account = models.ForeignKey("socialaccount.SocialAccount", models.CASCADE, related_name="+")
    group = models.CharField(max_length=255)
    valid_until = models.DateTimeField()


class ForgeRole(models.Model):
    """The forge has said that one of its accounts has access. Its holder may not have signed in here yet."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="forge_roles")
    server = models.CharField(max_length=255)  # The forge's address, as an account's id means nothing on another.
    account_id = models.CharField(max_length=64, db_index=True)
    role = models.CharField(max_length=10, choices=Member.Role)
    valid_until = models.DateTimeField()


class Outsider(models.Model):
    """Someone who signed themselves up through a public forge. Closing sign-up must not make them an insider."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")


class AuditEntry(models.Model):
    """One change to who may do what, or to what the hub keeps. It holds names, so it outlives what they name."""

    class Way(models.TextChoices):
        PAGE = "page"
        API = "api"
        COMMAND = "command"
        COMMENT = "comment"
        AUTOMATIC = "automatic"

    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    actor = models.CharField(max_length=255)  # Empty for a command on the server, and for the hub itself.
    way = models.CharField(max_length=10, choices=Way)
    action = models.CharField(max_length=50)
    target = models.CharField(max_length=255)
    details = models.JSONField(default=dict)


class Token(models.Model):
    """Uploads to one repository, uploads to any of an owner's, or acts as a user. Only its digest is kept."""

    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=16)  # Its first characters, to tell tokens apart.
    name = models.CharField(max_length=100, blank=True)
    repository = models.ForeignKey(Repository, models.CASCADE, null=True, related_name="tokens")
    owner = models.ForeignKey(Owner, models.CASCADE, null=True, related_name="tokens")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="tokens")
    writes = models.BooleanField(default=False)  # A personal token otherwise only reads.
    manages = models.BooleanField(default=False)  # Unset on a token from before the management API.
    created_at = models.DateTimeField(default=timezone.now)
