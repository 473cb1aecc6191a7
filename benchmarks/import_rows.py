"""A long history imported from a fake Codecov, and its trend beside the demo's."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial

from benchmarks.contenders import medians
from benchmarks.hubs import running_hub
from benchmarks.inputs import Inputs
from benchmarks.page_rows import VIEWS, fetch, milliseconds
from benchmarks.results import Result, agree, at_most
from benchmarks.stopwatch import Run, timed
from coverage_hub.demo.management.commands.demo import SLUG as DEMO
from tests.imports.fakes import FakeServices, made_up
from tests.support.client import sha
from tests.support.clones import lcov
from tests.support.hubs import COMMAND, LiveHub


def imports(inputs: Inputs) -> Iterator[Result]:
    count = 5 * inputs.builds
    with running_hub("--demo") as demo, running_hub() as hub, FakeServices() as fake:
        short, long = (_import(hub, fake, commits) for commits in (count // 10, count))
        figures = f"{long.megabytes:.0f} MB in {long.seconds:.1f} s; {count // 10:,} commits {short.megabytes:.0f} MB"
        yield at_most(f"Memory to import {count:,} commits", figures, long.megabytes / short.megabytes, 1.2, "times")

        address = f"/{_slug(count)}?range=all"
        first, page = fetch(hub, address), hub.http.get(address).text
        agree("The chart", (re.findall(r"(\d+) points imported", page), "57.0%" in page), ([str(count)], True))
        views = partial(fetch, hub, address), partial(fetch, demo, f"/{DEMO}?range=all")
        run, reference = medians(*views, rounds=VIEWS)
        figures = f"{milliseconds(run)}; first view {milliseconds(first)}; the demo {milliseconds(reference)}"
        work = f"Page: trend of all {count:,} imported commits"
        yield at_most(work, figures, run.seconds / reference.seconds, 3, "times the demo's")


def _import(hub: LiveHub, fake: FakeServices, count: int) -> Run:
    """Into a repository that has one build, so that its page has every part, and whose default branch was renamed."""
    repo = hub.add_repo(_slug(count), default_branch="master")
    hub.command("repo", "default-branch", repo.slug, "main", "--rename")
    repo.judged(repo.upload(lcov({"a.py": [1, 1, 1, 1, 0]}), commit=sha("own")))
    fake.histories[repo.slug] = made_up(count, datetime.now(UTC), between=timedelta(hours=1), branch="master")
    environment = (f"{name}={value}" for name, value in hub.environment.items())
    command = "env", *environment, *COMMAND, "import", "codecov", repo.slug, f"--api-url={fake.url}"
    run = timed("sh", "-c", '"$@" < /dev/null', "sh", *command)
    agree("The import", run.output.splitlines()[-1], f"{repo.slug}: {count:,} points from Codecov, {count:,} new")
    return run


def _slug(count: int) -> str:
    return f"github/acme/commits-{count}"


ROWS = {"imports": imports}
