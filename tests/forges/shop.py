"""A small project on a forge, with its repository in the hub, and the CI that uploads for it."""

import io
import json
from dataclasses import dataclass
from itertools import count
from unittest.mock import patch

import pytest
from django.db.models import F
from django.utils import timezone

from coverage_hub.engine.listing import md5
from coverage_hub.forges.models import Forge, Link
from coverage_hub.forges.schedule import ERRANDS
from tests.support.client import visible_text
from tests.support.clones import lcov, numbered
from tests.support.hubs import LiveHub
from tests.support.project import Project, hit

# Both make the same queries, so the second pass needs only one.
FAKE_FORGES = ["github", pytest.param("gitlab", marks=pytest.mark.first_pass_only)]

CART = numbered(10)
LONGER_CART = CART + numbered(5, "new")
COVERED = {"cart.py": hit(10, (1, 10))}
FAILING = {"cart.py": hit(15, (1, 10))}
PASSING = {"cart.py": hit(15, (1, 15))}

_runs = count(500)


def connect(hub, forge, *options, name="", secret=""):
    arguments = ["forge", "add", name or forge.kind, f"--kind={forge.kind}", f"--url={forge.url}", *options]
    if isinstance(hub, LiveHub):
        return hub.command(*arguments, input=secret or forge.token)
    with patch("sys.stdin", io.StringIO(f"{secret or forge.token}\n")):
        return hub.command(*arguments)


def let_retries_come(hub):
    """As if the time of every pause and retry had come."""
    now = timezone.now()
    Forge.objects.update(paused_until=None)
    for errands in ERRANDS:
        errands.objects.filter(due_at__gt=now).update(due_at=now)
    hub.settle()


def let_polls_come(hub, time):
    """As if this much time had passed with no upload and no webhook."""
    hub.settle()
    Forge.objects.update(paused_until=F("paused_until") - time)
    Link.objects.update(due_at=F("due_at") - time)
    hub.settle()


@dataclass
class Shop(Project):
    forge: object = None

    @classmethod
    def on(cls, forge, hub, *, public=True):
        connect(hub, forge)
        getattr(forge, "calls", []).clear()
        return cls(forge.clone.path, hub.add_repo(f"{forge.kind}/{forge.path}", public=public), forge)

    @property
    def hub(self):
        return self.repo.hub

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def start(self, files=()):
        """A first commit on main, fully covered. Returns its build."""
        self.commit({"cart.py": CART, **dict(files)})
        self.forge.push("main")
        return self.report(COVERED)

    def propose(self, files=None, branch="topic", **options):
        """Opens a pull request, which by default adds five lines. Returns its number."""
        self.git("checkout", "-b", branch)
        self.commit(files or {"cart.py": LONGER_CART})
        self.forge.push(branch)
        return self.forge.open_pull(branch, **options)

    def report(self, hits, **fields):
        """Returns the build."""
        run = str(fields.pop("run", next(_runs)))
        reply = self.try_report(hits, run=run, **fields)
        assert reply.status_code == 200, reply.text
        return self.repo.builds(run=run)[0]

    def try_report(self, hits, *, pull_request=None, token=None, run=None, **fields):
        """HEAD as the official Coveralls reporter sends it: digests, and no source, file list or ancestry."""
        commit, message = self.git("log", "-1", "--format=%H %s").split(" ", 1)
        job = {
            "repo_token": self.repo.token if token is None else token,
            "repo_name": self.forge.path,
            "service_name": self.forge.kind,
            "service_number": str(run or next(_runs)),
            "service_pull_request": pull_request,
            "git": {"branch": "topic" if pull_request else "main", "head": {"id": commit, "message": message}},
            "source_files": [
                {"name": path, "source_digest": md5((self.path / path).read_bytes()), "coverage": lines}
                for path, lines in hits.items()
            ],
        }
        if branch := fields.pop("branch", None):
            job["git"]["branch"] = branch
        return self.hub.http.post("/api/v1/jobs", files={"json_file": json.dumps(job | fields)})

    def try_upload(self, token, hits=COVERED, **fields):
        """As curl would, with some other credential than the upload token, or with none."""
        data = {"commit": self.head, "branch": "main", "run": next(_runs)} | fields
        return self.hub.http.post(
            "/api/v2/uploads",
            params={"repo": data.pop("repo", self.repo.slug)},
            data=data,
            files={"report": lcov(hits)},
            headers={"Authorization": f"Bearer {token}"} if token else {},
        )

    def built(self, reply):
        assert reply.status_code == 202, reply.text
        return self.repo.build(reply.json()["build"])

    def states(self, sha=None):
        return {context: each["state"] for context, each in self.forge.statuses(sha or self.head).items()}

    def page(self, route):
        reply = self.hub.http.get(route, follow_redirects=True)
        assert reply.status_code == 200, reply.status_code
        return visible_text(reply.text)

    def badge(self, branch=""):
        return self.repo.get(f"/repos/{self.repo.slug}/badge.json", branch=branch).json()["message"]

    def allow(self, option):
        self.hub.command("forge", "options", self.repo.slug, f"--{option}")
