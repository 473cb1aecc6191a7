"""A build's failing and flaky tests, as its page, its comment and the API report them."""

from itertools import islice
from typing import NamedTuple

from django.db.models import QuerySet

from coverage_hub.builds import flakes
from coverage_hub.builds.models import Build, ResultSet
from coverage_hub.engine.testing.changes import MOST_LISTED


class Failure(NamedTuple):
    name: str
    is_failing: bool  # Otherwise it passed here, and is only flaky.
    is_flaky: bool
    flaky_on: str  # The default branch, if it is known to be flaky there.
    message: str


def failures_of(build: Build, visible: QuerySet[ResultSet], flaky: flakes.FlakyOn | None = None) -> list[Failure]:
    """The failing tests, and then the flaky ones. Messages come from the `visible` results alone."""
    if not build.tests:
        return []
    flaky = flakes.known_in([build])[build.pk] if flaky is None else flaky
    failing = dict.fromkeys(build.tests.failing.first)
    names = [*failing, *islice((name for name in flaky if name not in failing), MOST_LISTED)]
    messages = messages_of(visible, names)
    return [
        Failure(name, name in failing, name in flaky, flaky.get(name, ""), messages.get(name, "")) for name in names
    ]


def messages_of(visible: QuerySet[ResultSet], names: list[str]) -> dict[str, str]:
    """Each test's latest."""
    found: dict[str, str] = {}
    latest_first = visible.exclude(messages=None).order_by("-pk").values_list("messages", flat=True)
    for messages in latest_first.iterator(chunk_size=10) if names else ():
        found = {name: messages[name] for name in names if messages and name in messages} | found
        if len(found) == len(names):
            break
    return found
