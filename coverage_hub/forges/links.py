"""From one of our repositories to the forge's, and keeping up with what happens to it there."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from coverage_hub.builds import default_branch
from coverage_hub.builds.submission import prose
from coverage_hub.engine.errors import InputError
from coverage_hub.forges import renames
from coverage_hub.forges.models import Forge, Link
from coverage_hub.forges.remote.api import Api, Project
from coverage_hub.forges.remote.errors import ForgeError, OutageError, RefusedError, TemporaryError
from coverage_hub.repos import audit, naming
from coverage_hub.repos.models import Repository, Visibility

LONGEST_PAUSE = timedelta(minutes=1)

logger = logging.getLogger(__name__)


def forge_of(repository: Repository) -> Forge | None:
    return None if repository.sample else Forge.objects.filter(name=repository.forge_name.lower()).first()


def link_of(repository: Repository) -> Link | None:
    """None if its forge is not connected."""
    if not (forge := forge_of(repository)):
        return None
    new = {"forge": forge, "polling": True, "due_at": timezone.now()}
    link = Link.objects.get_or_create(repository=repository, defaults=new)[0]
    if link.forge_id != forge.pk:  # It was renamed into another forge.
        link.delete()
        link = Link.objects.create(repository=repository, **new)
    link.forge, link.repository = forge, repository
    return link


def find(forge: Forge, project_id: str, path: str) -> Link | None:
    """By the permanent id. A name counts only for a repository that is not tied to an id yet."""
    if link := forge.links.filter(project_id=prose(project_id)).exclude(project_id="").first():
        current = link_of(link.repository)
        return current if current and current.forge == forge else None
    link = link_of(repository) if (repository := naming.find(f"{forge.name}/{path}")) else None
    # Anyone may take a name that a repository has given up.
    return link if link and not link.project_id and link.repository.path.lower() == path.lower() else None


def reach(link: Link) -> Api:
    """The only way to the hub's credentials for a repository. It first learns where that repository is now."""
    forge = link.forge
    if not link.repository.approved:
        raise RefusedError("The hub calls the forge only for a repository that an administrator has approved.")
    check_not_paused(forge)
    api = forge.api(link.path or link.repository.path, link.project_id)
    try:
        project = api.project()
    except TemporaryError as error:  # The forge fails even the simplest request.
        raise OutageError(str(error), pause(forge, error)) from None
    except RefusedError as error:
        if error.status == 401:  # The credentials are at fault, and not this repository.
            Forge.objects.filter(pk=forge.pk).update(error=str(error))
        raise
    if forge.failures or forge.error:
        Forge.objects.filter(pk=forge.pk, paused_until=forge.paused_until).update(failures=0, error="")
    if link.error:
        Link.objects.filter(pk=link.pk).update(error="")
    new_default = project.default_branch != link.default_branch
    follow(link, project)
    api.path, api.project_id = project.path, project.id
    if new_default:
        with suppress(ForgeError):  # The link's own errand asks again.
            renames.settle(link, api)
    return api


def check_not_paused(forge: Forge) -> None:
    if forge.paused_until and forge.paused_until > timezone.now():
        raise OutageError(forge.error, forge.paused_until)


def pause(forge: Forge, error: TemporaryError) -> datetime:
    """Leave the forge alone for as long as it asked, or else for longer each time. Returns until when."""
    stated = error.until if isinstance(error, OutageError) else None
    until = stated or timezone.now() + backoff(forge.failures, LONGEST_PAUSE)
    Forge.objects.filter(pk=forge.pk).update(paused_until=until, failures=F("failures") + 1, error=str(error))
    return until


def backoff(failures: int, longest: timedelta) -> timedelta:
    return min(timedelta(seconds=2 * 1.5 ** min(failures, 30)), longest)


def differs(link: Link, project: Project) -> bool:
    return project != (link.project_id, link.path, link.public, link.default_branch)


def follow(link: Link, project: Project) -> None:
    if not differs(link, project):
        return
    with transaction.atomic():
        Repository.lock(link.repository_id)
        link.refresh_from_db(fields=["project_id", "path", "public", "default_branch"])
        tie(link, project.id)
        hide_if_made_private(link, project)
        _follow_names(link, project)
        link.path, link.public, link.default_branch = prose(project.path), project.public, prose(project.default_branch)
        link.save(update_fields=["path", "public", "default_branch"])


def tie(link: Link, project_id: str) -> None:
    if link.project_id == project_id:
        return
    if link.project_id or link.forge.links.filter(project_id=project_id).exists():
        raise RefusedError(
            "That forge repository is linked to another repository on the hub. See `coverage-hub forge`."
        )
    link.project_id = project_id
    link.save(update_fields=["project_id"])


def hide_if_made_private(link: Link, project: Project) -> None:
    if link.public and not project.public:
        hide(link.repository)


def hide(repository: Repository) -> None:
    if Repository.objects.filter(pk=repository.pk, public=True).update(public=False):
        audit.record("repository.visibility_changed", repository, was=Visibility.PUBLIC, now=Visibility.PRIVATE)


def _follow_names(link: Link, project: Project) -> None:
    repository = link.repository
    if link.default_branch:
        new_default = project.default_branch != link.default_branch
    else:  # The hub's may be only its guess.
        new_default = repository.default_branch == "main" and not repository.builds.filter(branch="main").exists()
    try:
        if new_default and project.default_branch:
            default_branch.set_default_branch(repository, project.default_branch)
            renames.note_change(link)
        if project.path.lower() != (link.path or repository.path).lower():
            Link.objects.filter(pk=link.pk).update(path=prose(project.path))  # Or the rename would untie the two.
            naming.rename(repository, f"{link.forge.name}/{project.path}")
    except InputError as error:
        logger.warning("%s cannot follow its forge: %s", repository.slug, error)
