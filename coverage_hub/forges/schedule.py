"""Which errands a change calls for. Nothing here calls a forge."""

from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal

from coverage_hub.builds.models import Build
from coverage_hub.builds.submission import MOST_NUMBER
from coverage_hub.forges import links
from coverage_hub.forges.models import Conversation, Forge, Link, Lookup, Posting, Roster
from coverage_hub.forges.remote.api import Event
from coverage_hub.repos import audit
from coverage_hub.repos.models import Repository
from coverage_hub.work import tasks

ERRANDS = (Link, Lookup, Posting, Conversation, Roster)

# Sent with `build`, under the repository's lock, when its lookup has ended and left its result final.
lookup_ended = Signal()


def on_build_changed(build: Build, **_: object) -> None:
    """The caller holds the repository's lock."""
    # The one is no result for the commit that the forge has, and nobody waits for the other.
    if build.uncommitted or build.backfilled:
        return
    repository = build.repository
    if not (repository.approved and (link := links.link_of(repository))):
        _drop_head(build)
        return
    queued = build.event == "merge_group" or build.branch.startswith("gh-readonly-queue/")
    in_pipeline = link.forge.kind == "gitlab" and build.service.startswith("gitlab") and build.trusted
    posting, _created = Posting.objects.get_or_create(
        repository=repository,
        commit=build.subject,
        push=build.pull_request is None and not queued,
        pipeline=build.run if in_pipeline else "",
    )
    Lookup.objects.get_or_create(build=build, defaults={"repository": repository, "posting": posting})
    tasks.request(Lookup.objects.filter(build=build), posting=posting)
    tasks.request(_postings_of(build))
    if build.pull_request:
        Conversation.objects.get_or_create(repository=repository, number=build.pull_request)


def on_build_deleted(build: Build, **_: object) -> None:
    """Its statuses and comment pass to another build of the commit, or are withdrawn."""
    tasks.request(_postings_of(build))
    tasks.request(conversation_of(build).exclude(comment_id=None), commented=Conversation.OUTDATED)


def _drop_head(build: Build) -> None:
    """Nobody will keep it fresh any more, and a stale one would hide every later build."""
    repository, number = build.repository, build.pull_request
    ref = repository.pull_requests.filter(number=number) if number else repository.branches.filter(name=build.branch)
    ref.exclude(forge_head="").update(forge_head="")


def after_lookup(lookup: Lookup) -> None:
    tasks.request(_postings_of(lookup.build))
    if (ended := Lookup.objects.select_related("build").get(pk=lookup.pk)).is_final:
        tasks.request(conversation_of(lookup.build))
        lookup_ended.send(Lookup, build=ended.build)


@transaction.atomic
def on_event(forge: Forge, event: Event) -> None:
    """Webhooks come late and out of order, so they only say where to look. Going private alone cannot wait."""
    link = links.find(forge, event.project.id, event.project.path)
    if not link or not link.repository.approved:
        return
    repository = link.repository
    Repository.lock(repository.pk)
    links.hide_if_made_private(link, event.project)
    if links.differs(link, event.project) or (event.branch and event.branch == link.former_default):
        tasks.request(Link.objects.filter(pk=link.pk), polling=False)
    if not (event.pull_request or event.branch):  # It may be about a member or a team.
        tasks.request(Roster.objects.filter(repository=repository))
    if event.pull_request and 0 < event.pull_request <= MOST_NUMBER:
        tasks.request(Conversation.objects.filter(repository=repository, number=event.pull_request))
    tasks.request(_latest_lookup(repository, event.branch), located=False, matched="")
    tasks.request(_latest_lookup(repository, event.source_branch), matched="")


def _latest_lookup(repository: Repository, branch: str) -> QuerySet[Lookup]:
    if not (branch and branch.isprintable()):
        return Lookup.objects.none()
    return Lookup.objects.filter(build__in=repository.branches.filter(name=branch).values("latest"))


def _postings_of(build: Build) -> QuerySet[Posting]:
    ids = Lookup.objects.filter(build=build).values_list("posting", "push_posting").first()
    return Posting.objects.filter(pk__in=ids or ())


@transaction.atomic
def resend(build: Build) -> None:
    """Fetch and post afresh, also what the hub believes to be there already."""
    Repository.lock(build.repository_id)
    audit.record("build.resent", build.repository, build=build.number)
    Forge.objects.filter(links__repository=build.repository_id).update(paused_until=None)
    on_build_changed(build)
    Lookup.objects.filter(build=build).update(located=False, described="", sourced="", matched="", gaps=[], failures=0)
    _postings_of(build).update(build=None, posted={}, annotated="", failures=0)
    conversation_of(build).update(commented="", failures=0)


def catch_up(forge: Forge) -> None:
    """Learn each repository's id and visibility now, as a webhook that reports a change is compared with them."""
    for repository in Repository.objects.filter(slug__istartswith=f"{forge.name}/", approved=True):
        links.link_of(repository)
    tasks.request(forge.links.filter(repository__approved=True), polling=False)


def watch(repository: Repository) -> None:
    """Learn its visibility on the forge now, as a dormant repository has no upload that would."""
    if link := links.link_of(repository):
        tasks.request(Link.objects.filter(pk=link.pk), polling=True)


def retry_failed(forge: Forge) -> None:
    """For when its credentials or address have been put right."""
    for model in ERRANDS:
        failed = model.objects.filter(repository__links__forge=forge).exclude(error="")
        tasks.request(failed, failures=0)


def conversation_of(build: Build) -> QuerySet[Conversation]:
    return Conversation.objects.filter(repository=build.repository_id, number=build.pull_request or 0)
