"""Asking the forge at intervals about each public repository, as GitLab and Gitea never say that one went private.

A link's errand is always due again later, so it needs no scheduler and survives a restart.
"""

import random
from contextlib import suppress

from django.db import transaction
from django.utils import timezone

from coverage_hub.forges import links, renames, rosters, schedule
from coverage_hub.forges.errands import Visit
from coverage_hub.forges.models import Link
from coverage_hub.forges.remote.errors import MissingError, TemporaryError
from coverage_hub.repos.models import Repository


def catch_up(row: Link, visit: Visit) -> None:
    """The link's errand. Reaching a repository is what follows its changes."""
    if not row.polling:
        _reach(visit)
    elif _is_watched(visit.link):
        with suppress(TemporaryError):  # The next poll is the retry, so a forge in trouble gets no extra calls.
            _reach(visit)


def plan_next(link: Link) -> None:
    # A little early and at random, so that repositories that were connected together drift apart.
    delay = link.forge.adapter.poll_interval * random.uniform(0.8, 1)
    Link.objects.filter(pk=link.pk, due_at=None).update(due_at=timezone.now() + delay, polling=True)
    rosters.start(link)


def on_repository_saved(instance: Repository, *, created: bool, **_: object) -> None:
    """Going private is detected against the last visibility seen, so record that from the start."""
    if created and instance.approved:
        schedule.watch(instance)


def _is_watched(link: Link) -> bool:
    may_go_private = link.repository.public and (link.public or not link.path)
    return link.repository.approved and (may_go_private or bool(link.former_default))


def _reach(visit: Visit) -> None:
    try:
        api = visit.api
    except MissingError:
        _hide_if_out_of_sight(visit.link)
        raise
    renames.settle(visit.link, api)


def _hide_if_out_of_sight(link: Link) -> None:
    """Any account can see a public repository, so one that ours cannot see is private or deleted."""
    if not link.public or link.forge.app_id:  # An App also loses sight of a public one by being uninstalled.
        return
    if not link.forge.api().login():  # A proxy may answer 404 to everything while the forge is down.
        return
    with transaction.atomic():
        Repository.lock(link.repository_id)
        if Link.objects.filter(pk=link.pk, public=True).update(public=False):
            links.hide(link.repository)
