import hashlib
import re
import secrets

from django.contrib.auth.models import User
from django.db import transaction

from coverage_hub.repos import audit
from coverage_hub.repos.models import Owner, Repository, Token

# The prefix lets people and secret scanners recognise a token, and tells its kind.
PATTERN = re.compile(r"covhub_[rou]_[0-9a-f]{40}")


def issue(holder: Repository | Owner | User, name: str = "", *, writes: bool = False) -> str:
    """The secret, which cannot be retrieved later."""
    kind = "repository" if isinstance(holder, Repository) else "owner" if isinstance(holder, Owner) else "user"
    secret = f"covhub_{kind[0]}_{secrets.token_hex(20)}"
    with transaction.atomic():
        scope = {"writes": writes, "manages": True}
        token = Token.objects.create(digest=_digest(secret), hint=secret[:13], name=name, **scope, **{kind: holder})
        audit.record("token.created", holder, token=token.hint, **{"name": name, "writes": writes} if name else {})
    return secret


@transaction.atomic
def revoke(holder: Repository | Owner | User, token_id: int | None = None) -> bool:
    """One of the holder's tokens, or all. False if there was none."""
    chosen = list(holder.tokens.all() if token_id is None else holder.tokens.filter(pk=token_id))
    for token in chosen:
        audit.record("token.revoked", holder, token=token.hint)
        token.delete()
    return bool(chosen)


@transaction.atomic
def rotate(holder: Repository | Owner) -> str:
    type(holder).objects.select_for_update(no_key=True).get(pk=holder.pk)  # Or two at once would leave two tokens.
    revoke(holder)
    return issue(holder)


def find(secret: str) -> Token | None:
    if not PATTERN.fullmatch(secret := secret.strip()):
        return None
    return Token.objects.select_related("repository", "owner", "user").filter(digest=_digest(secret)).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
