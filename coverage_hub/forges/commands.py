"""`/coverage waive REASON` and `/coverage unwaive`, as comments on a pull request.

A webhook only says where to look, and many hubs get none. So the comments of a pull request that has something to
waive or withdraw are also read at intervals.
"""

from collections.abc import Callable
from datetime import timedelta
from functools import cache

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from coverage_hub.builds import waivers
from coverage_hub.builds.models import Build, Waiver
from coverage_hub.builds.submission import prose
from coverage_hub.engine.errors import InputError
from coverage_hub.forges import comment, statuses
from coverage_hub.forges.errands import Visit
from coverage_hub.forges.models import Conversation, Link, Lookup
from coverage_hub.forges.remote.api import Comment, Pull
from coverage_hub.forges.remote.asking import is_command
from coverage_hub.forges.remote.errors import RefusedError
from coverage_hub.repos import audit

_MOST_AT_ONCE = 20
_ROUNDING = timedelta(seconds=1)  # Forges cut a comment's time down to whole seconds.

# A command most often follows a red mark closely, so the pause grows with the mark's age.
_PAUSE_BY_AGE = 1 / 6
_SHORTEST_PAUSE, _SHORTEST_WITH_WEBHOOKS = timedelta(seconds=10), timedelta(minutes=2)
_LONGEST_PAUSE, _OLDEST_POLLED = timedelta(minutes=30), timedelta(days=14)

_USAGE = "Write /coverage waive followed by a reason, or /coverage unwaive."


class _NotYetError(Exception):
    """The build is being judged again, after which its conversation is taken up anyway."""


def obey(conversation: Conversation, pull: Pull, visit: Visit) -> None:
    """Deal once with each new command, in their order."""
    if not _is_contested(conversation):
        return
    said = visit.api.comments(conversation.number)
    new = sorted(each for each in said if each.id > conversation.obeyed and is_command(each.body))
    ask = cache(lambda name, id_: visit.api.may_merge(Comment(0, name, "", id_), pull.target))
    for each in new[:_MOST_AT_ONCE]:
        why = _objection(each, ask)
        try:
            with transaction.atomic():
                why = why or _carry_out(each, conversation, pull)
                conversation.obeyed, conversation.refused_at = each.id, prose(pull.head, 64)
                conversation.refusal = why and comment.refusal(prose(each.author), why)
                conversation.save(update_fields=["obeyed", "refusal", "refused_at"])
        except _NotYetError:
            return


def plan_next_look(conversation: Conversation) -> None:
    repository = conversation.repository
    is_open = repository.pull_requests.filter(number=conversation.number, closed=False).exists()
    if not (is_open and _is_contested(conversation)):
        return
    now, latest = timezone.now(), _builds(conversation).order_by("-id").values_list("last_upload_at", flat=True).first()
    link = Link.objects.filter(repository=repository).select_related("forge").first()
    if link and latest and now - latest < _OLDEST_POLLED:
        shortest = _SHORTEST_WITH_WEBHOOKS if link.forge.sealed_webhook_secret else _SHORTEST_PAUSE
        due = now + min(max((now - latest) * _PAUSE_BY_AGE, shortest), _LONGEST_PAUSE)
        Conversation.objects.filter(Q(due_at=None) | Q(due_at__gt=due), pk=conversation.pk).update(due_at=due)


def _is_contested(conversation: Conversation) -> bool:
    """Whether a command could do anything. One that is given before then is refused once it could."""
    recent = _builds(conversation).order_by("-id").only("commit", "head", "findings")[:_MOST_AT_ONCE]
    at_head = [each for each in recent if each.subject == recent[0].subject]
    return any(each.has_open_findings or each.is_waived for each in at_head)


def _objection(command: Comment, may_merge: Callable[[str, str], bool]) -> str:
    if command.edited:
        return "An edited comment is not obeyed, as others can edit it. Write a new one."
    try:
        allowed = may_merge(command.author, command.author_id)
    except RefusedError as error:
        return f"The forge would not say who may merge. {error}"
    return "" if allowed else "Only someone who may merge this pull request can waive, or withdraw a waiver."


def _carry_out(command: Comment, conversation: Conversation, pull: Pull) -> str:
    """Why it was not possible, or ""."""
    # Only its first paragraph counts, as a reply by mail goes on with a signature and a quote.
    match command.body.replace("\r\n", "\n").partition("\n\n")[0].split():
        case ["/coverage", "waive" | "waive:", *reason]:
            return _waive(command, " ".join(reason), conversation, pull)
        case ["/coverage", "unwaive", *_]:
            return _unwaive(command, conversation, pull)
    return _USAGE


def _unwaive(command: Comment, conversation: Conversation, pull: Pull) -> str:
    """The pull request's own waivers and its branch's, and none that it has inherited from its base."""
    repository, builds = conversation.repository, _builds(conversation)
    of_its_branch = Q(pull_request=None, branch__in=builds.values("branch"), target=pull.target, covers__in=builds)
    own = repository.waivers.filter(Q(pull_request=conversation.number) | of_its_branch)
    with audit.acting(audit.Actor(prose(command.author), audit.Way.COMMENT)):
        withdrawn = waivers.withdraw(own, repository, command.author)
    return "" if withdrawn else "This pull request has no waiver in force."


def _waive(command: Comment, reason: str, conversation: Conversation, pull: Pull) -> str:
    if not (build := _seen_by(command, conversation)):
        return "This pull request had no result when the comment was written. Write a new one."
    if not build.settled:
        raise _NotYetError
    if build.findings_since and command.created_at and build.findings_since > command.created_at + _ROUNDING:
        return "The result has changed since the comment was written. Write a new one."
    if (build.target or conversation.repository.default_branch) != pull.target:
        return "The result is for another target branch. Run CI again, and write a new comment."
    try:
        waivers.grant(build, waivers.Signer(command.author, Waiver.Way.COMMENT), reason)
    except InputError as error:
        return error.message
    return ""


def _seen_by(command: Comment, conversation: Conversation) -> Build | None:
    """The build whose result stood when the comment was written. Nobody can waive what is uploaded later."""
    if not command.created_at:
        return None
    earlier = _builds(conversation).filter(last_upload_at__lt=command.created_at + _ROUNDING)
    if not (newest := earlier.order_by("-id").first()):
        return None
    at_head = Lookup.at_head(conversation.repository, conversation.number, newest.subject).filter(build__in=earlier)
    lookup = statuses.best(at_head.select_related("build"))
    return lookup.build if lookup else None


def _builds(conversation: Conversation) -> QuerySet[Build]:
    return conversation.repository.builds.filter(pull_request=conversation.number, uncommitted=False)
