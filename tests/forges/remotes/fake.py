"""What the fake forges share: a loopback server, a real git repository behind it, and an OIDC issuer."""

import json
import re
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, unquote, urlencode, urlsplit

import jwt
import pygit2
from cryptography.hazmat.primitives.asymmetric import rsa

PROJECT_ID, FORK_ID = 101, 202


@cache
def rsa_key(name):
    return rsa.generate_private_key(65537, 2048)


def date_of(signature):
    return datetime.fromtimestamp(signature.time, timezone(timedelta(minutes=signature.offset)))


def route(method, pattern):
    def mark(function):
        function.route = method, re.compile(pattern)
        return function

    return mark


@dataclass
class Answer(Exception):  # noqa: N818 (a handler returns or raises one)
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


def refusal(status, message, **headers):
    return Answer(status, {"message": message}, {name.replace("_", "-"): value for name, value in headers.items()})


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: object
    json: object

    @property
    def token(self):
        return self.headers.get("Authorization", "").removeprefix("Bearer ")

    def __str__(self):
        return f"{self.method} {self.path}"


@dataclass
class Fault:
    pattern: str
    answer: Answer
    times: float
    too_late: bool


@dataclass
class Pull:
    ref: str  # In the one git repository, which also holds the forks' commits.
    target: str
    branch: str
    source_id: int
    open: bool = True


@dataclass
class Comment:
    id: int
    number: int
    author: str
    body: str
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    edited_at: datetime | None = None
    extras: dict = field(default_factory=dict)  # More fields for a fake's answer.


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = {name: each if name.endswith("[]") else each[0] for name, each in parse_qs(url.query).items()}
        answer = self.server.fake.answer(Call(self.command, url.path, query, self.headers, body and json.loads(body)))
        content = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        with suppress(ConnectionError):  # The hub has stopped waiting.
            self.send_response(answer.status)
            for name, value in {**answer.headers, "Content-Length": len(content)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_PATCH = do_PUT = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


class FakeServer:
    """Answers from its `route` methods, unless a test has scripted a fault."""

    def __init__(self):
        self.calls, self.faults = [], []
        self.answering = threading.Event()
        self.answering.set()
        self._turn = threading.Lock()
        self._routes = [each for kind in type(self).__mro__ for each in vars(kind).values() if hasattr(each, "route")]
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def fail(self, pattern, answer, *, times=float("inf"), too_late=False):
        """Calls like `POST /route` get this answer; with `too_late`, after they have had their effect."""
        self.faults.append(Fault(pattern, answer, times, too_late))

    def called(self, pattern):
        return [call for call in self.calls if re.search(pattern, str(call))]

    def answer(self, call):
        self.calls.append(call)
        self.answering.wait()
        with self._turn:
            fault = next((each for each in self.faults if each.times and re.search(each.pattern, str(call))), None)
            if not fault:
                return self._routed(call)
            fault.times -= 1
            if fault.too_late:
                self._routed(call)
            return fault.answer

    def admit(self, call):
        """Raises the answer to a call that is not let in. Returns its path, as the routes spell it."""
        return call.path

    def _routed(self, call):
        try:
            path = self.admit(call)
            for function in self._routes:
                if function.route[0] == call.method and (match := function.route[1].fullmatch(path)):
                    body = function(self, call, *map(unquote, match.groups()))
                    return body if isinstance(body, Answer) else Answer(201 if call.method == "POST" else 200, body)
        except Answer as answer:
            return answer
        except KeyError:  # No such commit, file or pull request.
            pass
        return refusal(404, "Not Found")


class FakeForge(FakeServer):
    """One repository, whose commits and branches are those of a clone."""

    login = "hub-bot"

    def __init__(self, clone):
        super().__init__()
        self.clone, self.git = clone, pygit2.Repository(clone.path)
        self.path, self.project_id, self.public, self.default_branch = "acme/shop", PROJECT_ID, True, "main"
        self.pulls, self.notes, self.posted, self.ids = {}, [], [], count(1)
        self.key_id, self.protected, self.renamed_branches = "first", {}, {}
        self.roles, self.account_ids = {self.login: "write"}, {}

    def push(self, *branches):
        """There is nothing to send."""

    def add_account(self, name, role):
        """Or changes its role: "none", "read", "write" or "admin". The hub's own account starts with "write".

        Returns the account's id, as the adapters spell it.
        """
        self.roles[name] = role
        return str(self.id_of(name))

    def id_of(self, name):
        return self.account_ids.setdefault(name, 1000 + len(self.account_ids))

    def protect(self, branch, mergers=None):
        """With `mergers`, only those accounts may merge."""
        self.protected[branch] = mergers

    def set_default_branch(self, name):
        self.default_branch = name

    def rename_default_branch(self, name):
        self.clone.git("branch", "-m", self.default_branch, name)
        self.renamed_branches[self.default_branch], self.default_branch = name, name

    def open_pull(self, branch, target="main", *, fork_branch=""):
        self.pulls[number := len(self.pulls) + 1] = Pull(
            branch, target, fork_branch or branch, FORK_ID if fork_branch else self.project_id
        )
        return number

    def close_pull(self, number):
        self.pulls[number].open = False

    def statuses(self, sha):
        return {each["context"]: each for each in self.posted if each["sha"] == sha}

    def comments(self, number):
        return [each for each in self.notes if each.number == number]

    def say(self, number, body, author="visitor"):
        self.notes.append(comment := Comment(next(self.ids), int(number), author, body))
        return comment

    def delete_comment(self, comment):
        self.notes.remove(comment)

    def edit(self, comment_id, body):
        comment = {each.id: each for each in self.notes}[int(comment_id)]
        # A forge shows no edit within the first second, and a test need not wait for that to pass.
        comment.body, comment.edited_at = body, max(datetime.now(UTC), comment.created_at + timedelta(seconds=1))
        return comment

    def commit(self, name):
        return self.git.revparse_single(name).peel(pygit2.Commit)

    def head_of(self, pull):
        return str(self.commit(pull.ref).id)

    def log(self, name):
        return list(self.git.walk(self.commit(name).id, pygit2.enums.SortMode.TOPOLOGICAL))

    def common_ancestor(self, *names):
        return self.git[self.git.merge_base(*(self.commit(name).id for name in names))]

    def entries(self, name):
        (index := pygit2.Index()).read_tree(self.commit(name).tree)
        return [(each.path, str(each.id)) for each in index]

    def content(self, name, path):
        return self.commit(name).tree[path].data

    def tarball(self, name):
        command = ["git", "archive", "--format=tar.gz", "--prefix=shop/", str(self.commit(name).id)]
        return subprocess.run(command, cwd=self.clone.path, capture_output=True, check=True).stdout

    def page(self, call, rows, usual):
        size, number = min(int(call.query.get("per_page", usual)), 100), int(call.query.get("page", 1))
        link = f'<{self.url}{call.path}?{urlencode(call.query | {"page": number + 1})}>; rel="next"'
        more = {"Link": link} if len(rows) > number * size else {}
        return Answer(200, rows[(number - 1) * size : number * size], more)

    def signed(self, claims, *, key="", **changes):
        """An identity token. A claim that is None is left out."""
        now = int(time.time())
        claims = {"iss": self.issuer, "iat": now, "nbf": now, "exp": now + 300} | claims | changes
        claims = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(claims, rsa_key(key or self.key_id), "RS256", {"kid": self.key_id})

    @route("GET", r".*/\.well-known/openid-configuration")
    def discovery(self, call):
        return {"issuer": self.issuer, "jwks_uri": f"{self.issuer}/keys"}

    @route("GET", ".*/keys")
    def keys(self, call):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(rsa_key(self.key_id).public_key(), as_dict=True)
        return {"keys": [key | {"kid": self.key_id, "alg": "RS256", "use": "sig"}]}
