"""A little of everything that a hub stores, and what its API then says.

`make release-fixture` runs this module, which writes both into releases/ for every later release to open.
"""

import io
import json
import sys
from importlib.metadata import version
from pathlib import Path
from unittest import mock
from urllib.parse import urlencode

import pytest

from tests.operations.public_names import public_names
from tests.support.client import sha
from tests.support.clones import numbered

RELEASE = version("coverage-hub")
RELEASES = Path(__file__).with_name("releases")
SECRET_KEY = "the key of the hubs that wrote the releases' data sets"
FORGE_TOKEN = "a-forge-token"

_CONFIG = 'ignore = ["gen/**"]\n[components.api]\npaths = ["api/**"]\n'


def fill(hub):
    """Returns a private repository that has a history, and a personal token that reads everything."""
    # Not at the top: run as a program, this module is imported before Django is set up.
    from django.contrib.auth.models import User

    from coverage_hub.repos import tokens
    from coverage_hub.repos.models import Repository

    shop = hub.add_repo(public=False)
    Repository.objects.update(config=_CONFIG)

    def ci(run, commit, cart, app, **fields):
        fields = {"commit": sha(commit), "service_number": run, "parallel": True, **fields}
        shop.coveralls({"api/cart.py": (numbered(len(cart), "cart"), cart)}, flag_name="api", **fields)
        if app:
            files = {"web/café.js": (numbered(len(app), "app"), app), "gen/api.js": ("x\n", [0])}
            shop.coveralls(files, flag_name="web", **fields)
        shop.finish(run, carryforward="web")

    ci(1, "a", [1, 1, 1, 0], [2, 2, 0])
    ci(2, "a", [1, 1, 0, 0], [2, 2, 0])  # A line flips.
    ci(3, "b", [1, 1, 1, 0, 2**40, None], None, message="Grüße")  # `web` is carried forward.
    ci(4, "c", [0, 1, 1, 0, 1, None, 0], [2, 2, 7], branch="discounts", service_pull_request=7)

    with mock.patch("sys.stdin", io.StringIO(FORGE_TOKEN)):  # No slug starts with its name, so it is never called.
        hub.command("forge", "add", "unused", "--kind=gitea", f"--url={hub.url}")
    return shop, tokens.issue(User.objects.create_superuser("admin"))


def answers(hub, token):
    """Every read that the API leads to from the list of repositories, by route."""
    found = {}

    def read(route, **query):
        route += f"?{urlencode(query)}" if query else ""
        found[route] = answer(hub, token, route)
        return found[route]

    for repository in read("repos")["results"]:
        for route in ("branches", "trend", "flaky"):
            read(route, repo=repository["slug"])
        for build in read("builds", repo=repository["slug"])["results"]:
            if read(own := f"builds/{build['id']}")["state"] != "complete" or build["expired"]:
                continue
            if build["base"]:
                read(f"{own}/comparison")
            for file in read(f"{own}/files")["results"]:
                read(f"{own}/file", path=file["path"])
            for job in build["jobs"]:
                read(f"jobs/{job['id']}/files")
                if job["upload"]:
                    read(f"uploads/{job['upload']}")
    return found


def answer(hub, token, route):
    reply = hub.http.get(f"/api/v2/{route}", headers={"Authorization": f"Bearer {token}"})
    assert reply.status_code == 200, (route, reply.text)
    return json.loads(reply.text.replace(hub.url, ""))


def write_release(hub, settings):
    settings.SECRET_KEY = SECRET_KEY
    shop, token = fill(hub)
    depot = hub.add_repo("github/acme/depot")
    stem = RELEASES / RELEASE
    RELEASES.mkdir(exist_ok=True)
    with hub.worker_stopped():
        report = "SF:a.c\nDA:1,1\nDA:2,0\nBRDA:1,0,0,1\nBRDA:1,0,1,0\nend_of_record\n"
        unread = depot.post("uploads", report, commit=sha("d"), branch="main").json()["build"]
        record = {"personal_token": token, "upload_token": shop.token, "answers": answers(hub, token)}
        hub.command("backup", f"{stem}.backup")
    record["once_read"] = {f"builds/{unread}": answer(hub, token, f"builds/{unread}")}
    Path(f"{stem}.json").write_text(json.dumps(record, ensure_ascii=False) + "\n", encoding="utf-8")
    Path(f"{stem}.names").write_text("".join(f"{name}\n" for name in public_names(RELEASES)))


if __name__ == "__main__":
    sys.exit(pytest.main([__file__, "--quiet", "--override-ini=python_functions=write_release"]))
