"""What an event says. A webhook's body is an `Event` as JSON, so a field's name is a promise to receivers."""

import uuid
from datetime import datetime
from enum import StrEnum

from django.utils import timezone
from msgspec import Struct, field

from coverage_hub.builds.models import Build, State, Waiver
from coverage_hub.engine.verdict import sentences
from coverage_hub.engine.verdict.findings import Finding
from coverage_hub.repos.links import url_of


class Outcome(StrEnum):
    PASSED = "passed"
    WAIVED = "waived"
    WARNED = "warned"  # An informational gate let an open finding pass.
    FAILED = "failed"
    INCOMPLETE = "incomplete"
    SKIPPED = "skipped"
    NO_RESULT = "no_result"


class FindingData(Struct):
    rule: str
    scope: str | None
    outcome: str
    message: str
    lines: str | None
    teams: tuple[str, ...]


class Previous(Struct):
    """The result that an event's replaces."""

    build: int
    outcome: Outcome
    teams: list[str]


class WaiverData(Struct):
    id: int
    by: str
    reason: str


class BuildData(Struct):
    repository: str
    build: int
    number: str
    commit: str
    message: str
    branch: str | None
    pull_request: int | None
    trusted: bool
    outcome: Outcome
    previous: Previous | None
    headline: str
    findings: list[FindingData]
    teams: list[str]
    waiver: WaiverData | None
    links: dict[str, str]


class HookData(Struct):
    hook: int
    scope: str
    links: dict[str, str]


class Event(Struct):
    type: str
    data: BuildData | HookData
    id: str = field(default_factory=lambda: f"evt_{uuid.uuid4().hex}")
    timestamp: datetime = field(default_factory=timezone.now)


def outcome_of(build: Build) -> Outcome:
    """For a build that is not pending."""
    if build.state == State.FAILED:
        return Outcome.NO_RESULT
    if build.state == State.SKIPPED:
        return Outcome.SKIPPED
    if build.verdict is None:
        return Outcome.INCOMPLETE
    if not build.verdict.passed:
        return Outcome.FAILED
    return Outcome.WARNED if build.has_open_findings else Outcome.WAIVED if build.is_waived else Outcome.PASSED


def teams_of(build: Build) -> list[str]:
    return sorted({team for finding in build.findings for team in finding.teams})


def describe(build: Build, previous: Previous | None = None, waiver: Waiver | None = None) -> BuildData:
    links = {"build": url_of(build), "repository": url_of(build.repository)}
    if build.pull_request:
        links["pull_request"] = f"{links['repository']}/pull/{build.pull_request}"
    return BuildData(
        repository=build.repository.slug,
        build=build.pk,
        number=build.number,
        commit=build.subject,
        message=build.message.partition("\n")[0],
        branch=build.branch or None,
        pull_request=build.pull_request,
        trusted=build.trusted,
        outcome=outcome_of(build),
        previous=previous,
        headline=build.headline,
        findings=list(map(_finding, build.findings)),
        teams=teams_of(build),
        waiver=WaiverData(waiver.pk, waiver.by, waiver.reason) if waiver else None,
        links=links,
    )


def _finding(finding: Finding) -> FindingData:
    return FindingData(
        rule=finding.rule,
        scope=finding.scope or None,
        outcome=finding.outcome,
        message=sentences.message(finding),
        lines=sentences.places(finding) or None,
        teams=finding.teams,
    )
