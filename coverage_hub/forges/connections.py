"""What an administrator does to forges. Each function raises InputError."""

import re
import secrets
from urllib.parse import urlsplit

import httpx
import jwt
from django.db import transaction

from coverage_hub.engine.errors import InputError
from coverage_hub.forges import links, schedule, vault
from coverage_hub.forges.models import Forge, Link, Roster
from coverage_hub.forges.remote import KINDS
from coverage_hub.forges.remote.errors import ForgeError, TemporaryError
from coverage_hub.repos import audit, naming
from coverage_hub.repos.models import Repository

_ADDRESS = re.compile(r"https?://([A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?(/[\w.~-]+)*", re.A)


def connect(
    name: str, kind: str, url: str, secret: str, api_url: str = "", issuer: str = "", app_id: str = ""
) -> Forge:
    """Add a forge, or give it new addresses and credentials. Those go together, so none is ever sent elsewhere."""
    return save(draft(name, kind, url, secret, api_url, issuer, app_id))


def draft(name: str, kind: str, url: str, secret: str, api_url: str = "", issuer: str = "", app_id: str = "") -> Forge:
    """As `connect` would save it, so that `check_draft` can try it first."""
    name, url = name.lower(), _address(url, "address")
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,99}", name) or name in naming.RESERVED:
        raise InputError("invalid_field", "The name must be one that slugs can start with, such as github.")
    if Forge.objects.filter(name=name).exclude(kind=kind).exists():
        raise InputError("invalid_field", f"{name} is a forge of another kind. Remove it first.")
    return Forge(
        name=name,
        kind=kind,
        url=url,
        api_url=_address(api_url or KINDS[kind].usual_api_url(url), "API's address"),
        issuer=_address(issuer or KINDS[kind].usual_issuer(url), "issuer"),
        app_id=app_id,
        sealed_secret=vault.seal(_checked(secret.strip(), kind, app_id)),
    )


@transaction.atomic
def save(drafted: Forge) -> Forge:
    fields = {name: getattr(drafted, name) for name in ("kind", "url", "api_url", "issuer", "app_id", "sealed_secret")}
    forge = Forge.objects.update_or_create(name=drafted.name, defaults=fields)[0]
    audit.record("forge.connected", forge.name, kind=forge.kind, url=forge.url, api_url=forge.api_url)
    _resume(forge)
    schedule.catch_up(forge)
    return forge


def check(forge: Forge) -> str:
    """The account that the hub posts as, once the forge has accepted its credentials."""
    try:
        login = forge.api().login()
    except ForgeError as error:
        Forge.objects.filter(pk=forge.pk).update(error=str(error))
        raise InputError("forge_unavailable", str(error)) from error
    _resume(forge)
    return login


def check_draft(drafted: Forge) -> str:
    """As `check`. The error's code tells a forge that is down from one that refuses."""
    try:
        return drafted.api().login()
    except TemporaryError as error:
        raise InputError("forge_unavailable", str(error)) from error
    except ForgeError as error:
        raise InputError("invalid_field", f"{error} Nothing is saved. Check the token, kind and address.") from error


@transaction.atomic
def renew_webhook_secret(forge: Forge) -> str:
    """The secret, which is not shown again."""
    forge.sealed_webhook_secret = vault.seal(secret := secrets.token_hex(24))
    forge.save(update_fields=["sealed_webhook_secret"])
    audit.record("forge.webhook_secret_replaced", forge.name)
    return secret


@transaction.atomic
def remove(forge: Forge) -> None:
    audit.record("forge.removed", forge.name)
    for link in forge.links.select_related("repository"):
        forget(link.repository)
    forge.delete()


@transaction.atomic
def forget(repository: Repository) -> None:
    """Drop its tie to a repository of the forge, and all that was noted about that one. Its builds stay."""
    Repository.lock(repository.pk)
    for errands in schedule.ERRANDS:
        errands.objects.filter(repository=repository).delete()
    repository.forge_roles.all().delete()


def on_renamed(repository: Repository, **_: object) -> None:
    """The new name may be another repository of the forge, so the link is recreated. Its options stay."""
    link = Link.objects.filter(repository=repository).select_related("forge").first()
    if link and f"{link.forge.name}/{link.path}".lower() == repository.slug.lower():
        return
    forget(repository)
    if repository.approved:
        schedule.watch(repository)
    if link and (new := links.link_of(repository)) and new.forge == link.forge:
        Link.objects.filter(pk=new.pk).update(fork_uploads=link.fork_uploads, annotations=link.annotations)


@transaction.atomic
def approve(repository: Repository, *, approved: bool = True) -> None:
    """Say whether the hub may use its credentials for this repository."""
    if Repository.objects.filter(pk=repository.pk).exclude(approved=approved).update(approved=approved):
        audit.record("repository.approved" if approved else "repository.approval_withdrawn", repository)
    repository.approved = approved
    if approved:
        schedule.watch(repository)
    else:
        Roster.objects.filter(repository=repository).delete()
        repository.forge_roles.all().delete()


@transaction.atomic
def set_options(repository: Repository, **options: bool) -> Link:
    """`fork_uploads` and `annotations`. One that is not given stays."""
    if not (link := links.link_of(repository)):
        name = repository.forge_name
        raise InputError("not_found", f"There is no forge {name}. Connect it with `coverage-hub forge add`.")
    if changed := {name: value for name, value in options.items() if getattr(link, name) != value}:
        if changed.get("annotations") and not link.forge.app_id:
            raise InputError("invalid_field", "Annotations need a forge that is connected as a GitHub App.")
        Link.objects.filter(pk=link.pk).update(**changed)
        link.refresh_from_db(fields=list(changed))
        audit.record("repository.forge_options_changed", repository, **changed)
    return link


def _resume(forge: Forge) -> None:
    Forge.objects.filter(pk=forge.pk).update(paused_until=None, failures=0, error="")
    schedule.retry_failed(forge)


def _address(url: str, what: str) -> str:
    url = url.strip().rstrip("/")
    try:
        if len(url) <= 200 and _ADDRESS.fullmatch(url) and urlsplit(url).port != 0 and httpx.URL(url).host:
            return url
    except (ValueError, httpx.InvalidURL):
        pass
    # Not quoted back, since it may hold a password.
    raise InputError("invalid_field", f"The {what} must look like https://git.example.com, with no user or query.")


def _checked(secret: str, kind: str, app_id: str) -> str:
    if not app_id:
        if not re.fullmatch(r"[!-~]{1,4000}", secret):
            raise InputError("invalid_field", "The token must be one word. A private key needs its App's id too.")
        return secret
    if kind != "github" or not re.fullmatch(r"[A-Za-z0-9_.]{1,100}", app_id):
        raise InputError("invalid_field", "An App's id is for GitHub only, which shows it on the App's page.")
    try:
        jwt.encode({}, secret, "RS256")
    except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
        raise InputError("invalid_field", "An App needs its private key: all of the .pem file.") from None
    return secret
