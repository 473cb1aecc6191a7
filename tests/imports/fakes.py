"""Codecov's and Coveralls' read APIs on a loopback port. Neither is a recording of the live service.

As a script, it serves both with a made-up history until it is stopped:

    python -m tests.imports.fakes --port 8900 --token secret --commits 500 github/acme/shop github/acme/docs
"""

import argparse
import hashlib
import json
import math
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

START = datetime(2020, 1, 1, tzinfo=UTC)


@dataclass
class Commit:
    sha: str
    at: datetime
    hits: int | None = 80  # None if it has no report.
    partials: int = 0
    lines: int = 100
    branch: str | None = "main"
    message: str = "Change"
    finished: bool = True
    has_counts: bool = True  # On Coveralls.

    def on_codecov(self):
        totals = None
        if self.hits is not None:
            misses, coverage = self.lines - self.hits - self.partials, 10_000 * self.hits // (self.lines or 1) / 100
            totals = {"files": 3, "lines": self.lines, "hits": self.hits, "misses": misses, "partials": self.partials}
            totals |= {"coverage": coverage, "branches": self.partials, "methods": 0, "sessions": 1}
        facts = {"commitid": self.sha, "message": self.message, "timestamp": self._time, "branch": self.branch}
        return facts | {"state": "complete" if self.finished else "pending", "ci_passed": True, "totals": totals}

    def on_coveralls(self):
        build = {"commit_sha": self.sha, "commit_message": self.message, "created_at": self._time, "url": None}
        build |= {"branch": self.branch, "covered_percent": None}
        if self.hits is not None and self.finished and self.lines:
            # A partial line has two branches, of which one was taken.
            covered = self.hits + self.partials
            build["covered_percent"] = 100 * (covered + self.partials) / (self.lines + 2 * self.partials)
            if self.has_counts:
                build |= {"covered_lines": covered, "missed_lines": self.lines - covered, "relevant_lines": self.lines}
                build |= {"covered_branches": self.partials, "relevant_branches": 2 * self.partials}
        return build

    @property
    def _time(self):
        return f"{self.at:%Y-%m-%dT%H:%M:%SZ}"


def commit(number, **fields):
    """Dated a day after the number before. Its id is `tests.support.client.sha(number)`."""
    return Commit(hashlib.sha1(str(number).encode()).hexdigest(), **{"at": START + timedelta(number), **fields})


def made_up(count, end, between=timedelta(hours=7), branch="main"):
    """Newest first: a slow rise with some noise, and one dip to 55%."""

    def hits(n):
        return 5500 if n == count // 3 else round(6800 + 1000 * n / count + 120 * math.sin(17 * n / count)) + n * 7 % 31

    return [
        commit(n, at=end - between * (count - n), hits=hits(n), partials=200, lines=10_000, branch=branch)
        for n in reversed(range(count))
    ]


class Request(NamedTuple):
    path: str
    page: int
    authorization: str | None


class Reply(NamedTuple):
    status: int
    body: object = {}
    headers: dict = {}


class FakeServices:
    """`histories` has each slug's commits, newest first. `before` sees each request, and may return a `Reply` to it."""

    def __init__(self, token="", port=0, page_size=None):
        self.token, self.page_size = token, page_size
        self.histories, self.default_branches, self.inactive, self.requests = {}, {}, set(), []
        self.before = lambda request: None
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, address, authorization):
        path, query = urlsplit(address).path, dict(parse_qsl(urlsplit(address).query))
        self.requests.append(request := Request(path, int(query.get("page", 1)), authorization))
        if reply := self.before(request):
            return reply
        codecov = re.fullmatch(r"/api/v2/(\w+)/([^/]+)/repos/(?:([^/]+)/commits/)?", path)
        if self.token and authorization != f"{'bearer' if codecov else 'token'} {self.token}":
            return Reply(401, {"detail": "Invalid token."})
        if codecov:
            return self._codecov(f"{codecov[1]}/{codecov[2].replace(':', '/')}", codecov[3], request, query)
        if (commits := self.histories.get(path[1:].removesuffix(".json"))) is None:
            return Reply(404)
        shown, pages = _page(commits, request.page, self.page_size or 5)
        builds = [each.on_coveralls() for each in shown]
        return Reply(200, {"page": request.page, "pages": pages, "total": len(commits), "builds": builds})

    def _codecov(self, owner, name, request, query):
        if name:
            items, as_json = self.histories.get(f"{owner}/{name}"), Commit.on_codecov
        else:
            hidden = self.inactive if query.get("active") == "true" else set()
            items = [slug for slug in self.histories if slug.rpartition("/")[0] == owner and slug not in hidden]
            as_json = self._repository
        shown, pages = _page(items or [], request.page, self.page_size or int(query.get("page_size", 20)))
        if items is None or request.page > pages:
            return Reply(404, {"detail": "Not found."})
        following = f"{self.url}{request.path}?page={request.page + 1}" if request.page < pages else None
        results = list(map(as_json, shown))
        return Reply(200, {"count": len(items), "next": following, "total_pages": pages, "results": results})

    def _repository(self, slug):
        branch = self.default_branches.get(slug, "main")
        return {
            "name": slug.rpartition("/")[2],
            "private": False,
            "branch": branch,
            "active": slug not in self.inactive,
        }


def _page(items, number, size):
    return items[(number - 1) * size : number * size], max(math.ceil(len(items) / size), 1)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body, headers = self.server.fake.answer(self.path, self.headers["Authorization"])
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(ConnectionError):  # The client was killed.
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


def main():
    parser = argparse.ArgumentParser(description="Serve a made-up history as both Codecov and Coveralls would.")
    parser.add_argument("slugs", nargs="*", default=["github/acme/shop"])
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--token", default="", help="by default none is needed")
    parser.add_argument("--commits", type=int, default=500)
    parser.add_argument("--branch", default="main")
    options = parser.parse_args()
    with FakeServices(options.token, options.port) as fake, suppress(KeyboardInterrupt):
        for slug in options.slugs:
            fake.histories[slug] = made_up(options.commits, datetime.now(UTC), branch=options.branch)
            fake.default_branches[slug] = options.branch
        print(fake.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
