"""The hub's side of a backfill: checking the token, listing the commits that it has, and uploading the others."""

from __future__ import annotations

import json
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from .. import ci, credentials, reports
from ..commands import Commands
from ..errors import InputError, UnavailableError
from ..hub import Json, address
from ..job import Job
from ..options import Options, parse
from ..output import Console
from ..transport import File, Form, Transport

# The tests may have taken an hour, so an outage or a rate limit gets more patience than `upload` has.
RETRY_PAUSES = (30, 60)


class Held(NamedTuple):
    """What the hub has of one commit."""

    usable: bool = False  # A build holds this job, and measuring it again would add nothing.
    from_ci: bool = False  # A complete build came from CI or by hand, and a backfill must not compete with it.
    attempt: int = 0  # The latest of this job.


class Destination:
    """Making one checks the address and the token."""

    def __init__(self, options: Options, branch: str, console: Console) -> None:
        self.url = address(options.url)
        if not options.token:
            # A CI job's identity is valid only for that job's own commit, and expires long before a backfill ends.
            raise InputError("No token. Set COVERAGE_HUB_TOKEN, or pass --token, with the repository's upload token.")
        token = credentials.token_source(options.token, self.url, pull_request=False, console=console)
        self._transport = Transport(token, console)
        self._slot = (options.flag or "").strip(), (options.name or "").strip()
        self.branch = branch.removeprefix("refs/heads/")
        self.repo = options.repo or ci.detect(os.environ).get("repo", "")
        self.repo = self.check()

    def check(self, config: str | None = None) -> str:
        """The repository's slug. Raises InputError if the hub refuses the token, or this `.coverage-hub.toml`."""
        checkout = File("checkout", "checkout.json", json.dumps({"config": config}).encode())
        form = Form({"repo": self.repo, "branch": self.branch}, [checkout])
        return str(self._transport.call(f"{self.url}/api/v2/uploads/check", form, expected="repo")["repo"])

    def held(self) -> defaultdict[str, Held]:
        """By commit."""
        held: defaultdict[str, Held] = defaultdict(Held)
        for build in self._builds():
            if build["pull_request"] or build["uncommitted"] or not build["trusted"]:
                continue
            own = (job for job in build["jobs"] if not job["carried_from"])
            attempts = [job["attempt"] for job in own if (job["flag"] or "", job["name"] or "") == self._slot]
            complete, before = build["state"] == "complete", held[build["commit"]]
            # An earlier backfill's last upload may still be in the queue.
            queued = build["state"] == "pending" and not build["ci_url"]
            held[build["commit"]] = Held(
                usable=before.usable or ((complete or queued) and (bool(attempts) or not any(self._slot))),
                from_ci=before.from_ci or (complete and not build["backfilled"]),
                attempt=max([before.attempt, *attempts]),
            )
        return held

    def _builds(self) -> Iterator[Json]:
        query = {"repo": self.repo, "branch": self.branch, "limit": "100"}
        while True:
            page = self._transport.call(f"{self.url}/api/v2/builds?{urlencode(query)}", expected="results")
            yield from page["results"]
            if not page["next"]:
                return
            # The link has the hub's public address, which may not be the one that we were given.
            query = dict(parse_qsl(urlsplit(page["next"]).query))


class PastUpload:
    """Collects and sends the reports that the command left in a worktree."""

    def __init__(self, options: Options, destination: Destination, root: Path, console: Console) -> None:
        self._console = console
        self._options = own = parse(["upload", "--no-fetch"])
        own.backfill, own.run = True, None
        own.url, own.token, own.repo, own.branch = destination.url, options.token, destination.repo, destination.branch
        own.flag, own.name = options.flag, options.name
        own.reports = [_movable("--report", path, root) for path in options.reports]
        own.base_path = _movable("--base-path", options.base_path, root) if options.base_path else None

    def collect(self, sha: str, folder: Path, started: float) -> list[reports.Report]:
        """`started` is when the command began. A report that came with the commit says nothing about this run."""
        self._options.commit = sha
        with _inside(folder):
            job = Job(self._options)
            try:
                found = reports.collect(self._options, job, self._console)
            except InputError as error:
                raise InputError(str(error).replace("upload PATH", "--report PATH")) from None
            unchanged = job.sources.files.keys() - job.sources.modified.keys() if job.sources else set()
            fresh = [each for each in found if each.place not in unchanged or _written(job.root / each.place) > started]
        if not fresh:
            raise InputError(f"{found[0].name} is part of the commit, and the command did not write it.")
        return fresh

    def send(self, found: list[reports.Report], folder: Path, *, tests_failed: bool, earlier_attempt: int) -> None:
        self._options.tests_failed = tests_failed
        self._options.attempt = earlier_attempt + 1 if earlier_attempt else None
        with _inside(folder):
            for pause in (*RETRY_PAUSES, None):
                try:
                    Commands(self._options, self._console).upload(found)
                    return
                except UnavailableError as error:
                    if pause is None:
                        raise
                    self._console.warn(f"{error} Trying again in {pause} s.")
                    time.sleep(pause)


def _movable(option: str, path: Path, root: Path) -> Path:
    """The path from the current folder, so that it means the same in a worktree."""
    for absolute in (Path(os.path.normpath(Path.cwd() / path)), path.resolve()):
        if absolute.is_relative_to(root):
            return Path(os.path.relpath(absolute))
    raise InputError(
        f"{option} {path} is outside the checkout, where one commit's files would be left for the next. "
        "Give a path inside it."
    )


def _written(path: Path) -> float:
    return path.stat().st_mtime


@contextmanager
def _inside(folder: Path) -> Iterator[None]:
    before = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)
