"""A commit's statuses: those of its best build, as they should stand now."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from django.db import transaction

from coverage_hub.builds import configs
from coverage_hub.builds.history import entry_of
from coverage_hub.builds.models import Build, Slice, State
from coverage_hub.engine import config
from coverage_hub.engine.history import BY_RUN
from coverage_hub.engine.jobs import Slot
from coverage_hub.engine.verdict import sentences
from coverage_hub.engine.verdict.findings import Finding
from coverage_hub.engine.verdict.result import Verdict
from coverage_hub.forges import annotations
from coverage_hub.forges.errands import Visit
from coverage_hub.forges.models import Conversation, Lookup, Posting
from coverage_hub.forges.remote.api import Status, Subject
from coverage_hub.forges.remote.errors import UnseenError
from coverage_hub.repos.links import url_of
from coverage_hub.work import tasks

NAME = "coverage-hub"
MOST_CHARACTERS = 140  # GitHub's limit, and the tightest.

Saying = tuple[Literal["pending", "success", "failure", "error"], str]

# One text for the whole wait, so that a hundred jobs are not a hundred posts.
_PENDING: Saying = "pending", "waiting for results"
_WITHDRAWN: Saying = "pending", "withdrawn, as its build was deleted. Run CI again"

_WORST_FIRST = ("failure", "error", "pending", "success")
_BUILD_PAGE = re.compile(r"/builds/([0-9]+)$")


def post(posting: Posting, visit: Visit) -> None:
    # An adopted build goes on giving its push's status, which would otherwise stay pending.
    lookups = [*posting.lookups.select_related("build"), *posting.adopted_lookups.select_related("build")]
    lookup = best(each for each in lookups if _belongs_on(posting, each))
    if lookup is None:
        _withdraw(posting, visit)
        return
    build = lookup.build
    if not lookup.is_final and build.state != State.PENDING and posting.build_id == build.pk:
        return  # The build is only being judged again, so the status should not flicker.
    if lookup.adopted and not (lookup.is_final or posting.push or posting.posted):
        return  # It may yet become a push's build again, and then nothing would end a pending status.
    branch, run = (build.branch, build.run) if build.trusted else ("", "")  # A fork may not choose a pipeline.
    subject = Subject(posting.commit, build.commit, branch, run, None if posting.push else build.pull_request)
    for status in _statuses(posting, lookup):
        _post(posting, subject, status, visit)
    Posting.objects.filter(pk=posting.pk).update(build=build if lookup.is_final else None)
    if lookup.is_final and not posting.push:
        annotations.post(posting, build, visit)


def best(lookups: Iterable[Lookup]) -> Lookup | None:
    """The build that gives a commit its status. An untrusted one does so only where there is no other.

    A later run of the same jobs replaces an earlier one. Of runs with different jobs, the worst result counts.
    """

    def rank(build: Build) -> tuple[bool, bool, Any]:
        has_results_alone = build.tests is not None and not build.slots
        return build.trusted, not has_results_alone, BY_RUN(entry_of(build))

    latest_first = sorted(lookups, key=lambda each: rank(each.build), reverse=True)
    standing: list[Lookup] = []
    ran: set[Slot] = set()
    for each in latest_first:
        own = {slot for slot in each.build.slots if slot.flag not in each.build.carried}
        if not standing or (each.build.trusted == standing[0].build.trusted and standing[0].is_final and own - ran):
            standing.append(each)
        ran |= own
    return min(standing, key=lambda each: _WORST_FIRST.index(_outcome(each)[0]), default=None)


def config_of(build: Build) -> config.Config:
    return configs.likely(build)


def _withdraw(posting: Posting, visit: Visit) -> None:
    """No forge can delete a status, so one whose build was deleted goes back to pending."""
    for context, (_, _, url) in list(posting.posted.items()):
        if (page := _BUILD_PAGE.search(url)) and not Build.objects.filter(pk=page[1]).exists():
            subject = Subject(posting.commit, posting.commit, "", posting.pipeline, posting.pull_request)
            _post(posting, subject, Status(context, *_WITHDRAWN, url_of(posting.repository)), visit)


def _post(posting: Posting, subject: Subject, status: Status, visit: Visit) -> None:
    if posting.posted.get(status.context) == list(status[1:]):
        return
    unseen, number = "", subject.pull_request
    try:
        visit.api.post_status(subject, status)
    except UnseenError as error:
        unseen = str(error)
    posting.posted = posting.posted | {status.context: list(status[1:])}
    with transaction.atomic():
        Posting.objects.filter(pk=posting.pk).update(posted=posting.posted, pull_request=number, unseen=unseen)
        if unseen:  # Only the comment can show the verdict, so one that was left out is needed after all.
            silent = Conversation.objects.filter(repository=posting.repository_id, number=number or 0, comment_id=None)
            tasks.request(silent, commented="")


def _belongs_on(posting: Posting, lookup: Lookup) -> bool:
    build = lookup.build
    if build.subject != posting.commit:
        return False
    if not build.trusted:
        rivals = Lookup.objects.filter(repository=posting.repository_id, posting__commit=posting.commit)
        if rivals.filter(posting__push=False, build__trusted=True).exists():
            return False
        # The upload names its own head, so the forge must confirm it.
        confirmed = build.repository.pull_requests.filter(number=build.pull_request or 0, forge_head=posting.commit)
        return bool(lookup.statuses) or confirmed.exists()
    # A status left pending on a test merge would block its pull request.
    may_be_merge = build.pull_request and not build.head and (build.parents is None or len(build.parents) == 2)
    return not may_be_merge or bool(lookup.described) or lookup.is_final


def _statuses(posting: Posting, lookup: Lookup) -> list[Status]:
    build, suffix = lookup.build, " (push)" * posting.push
    overall = _outcome(lookup)
    outcomes = {NAME: overall}
    gated = config_of(build).gated_scopes
    outcomes |= {f"{NAME}/{name}": overall for name in gated}
    if lookup.is_final:
        for each in (
            each for each in (build.slices.exclude(kind=Slice.Kind.TEAM) if gated else ()) if each.scope in gated
        ):
            scopes = (each.scope,) if each.verdict and build.verdict is None else (each.scope, "")
            findings = [finding for finding in build.findings if finding.scope in scopes]
            outcomes[f"{NAME}/{each.scope}"] = _judged(each.figure.headline, each.verdict, findings)
    wanted = {_plain(name) + suffix: outcome for name, outcome in outcomes.items()}
    if lookup.is_final:
        wanted |= dict.fromkeys(posting.posted.keys() - wanted.keys(), ("success", "no longer gated"))
    return [Status(name, state, _cut(_plain(text)), url_of(build)) for name, (state, text) in wanted.items()]


def _outcome(lookup: Lookup) -> Saying:
    build = lookup.build
    if not lookup.is_final:
        return _PENDING
    if build.verdict is None and (doubt := build.held_up_by):
        return "error", f"{build.headline}. {sentences.step(doubt)}"
    return _judged(build.headline, build.verdict, build.findings)


def _judged(headline: str, verdict: Verdict | None, findings: Sequence[Finding]) -> Saying:
    text = "; ".join([headline, *(verdict.reasons if verdict else ()), *sentences.briefly(findings)])
    return "error" if verdict is None else "success" if verdict.passed else "failure", text


def _plain(text: str) -> str:
    """GitHub refuses what is beyond the basic plane, such as most emoji."""
    return re.sub("[\U00010000-\U0010ffff]", "\ufffd", " ".join(text.split()))


def _cut(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else text[: MOST_CHARACTERS - 1] + "…"
