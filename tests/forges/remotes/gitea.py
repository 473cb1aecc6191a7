"""A real Gitea on loopback, and one repository in it."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from datetime import datetime
from html.parser import HTMLParser
from itertools import count
from pathlib import Path
from urllib.parse import quote

import httpx

from tests.forges.remotes.fake import Comment
from tests.support.client import visible_text
from tests.support.servers import eventually, free_port, program

INSTALLED = "/var/tmp/coverage-hub-gitea-1.25.5/bin"  # By .ci/install.
OWNER, BOT, PASSWORD = "acme", "hub-bot", "only-for-this-test"
LEAST_SCOPES = ["write:repository", "write:issue", "read:user"]

_CONFIGURATION = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[service]
DISABLE_REGISTRATION = true
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[actions]
ENABLED = false
[oauth2]
; The default would generate an RSA key at each start.
JWT_SIGNING_ALGORITHM = HS256
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[openid]
ENABLE_OPENID_SIGNIN = false
[repository]
DISABLE_MIGRATIONS = true
[webhook]
ALLOWED_HOST_LIST = loopback
"""


class Gitea:
    def __init__(self, more_settings=""):
        self._more_settings = more_settings
        self._program = program("gitea", INSTALLED)
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self.http = httpx.Client(base_url=f"{self.url}/api/v1", timeout=60, trust_env=False, verify=False)
        self.numbers, self._tokens = count(1), {}

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="coverage-hub-gitea-"))
        (settings := self._folder / "app.ini").write_text(_CONFIGURATION.format(port=self._port) + self._more_settings)
        if user := "nobody" if os.geteuid() == 0 else None:  # Gitea refuses to run as root.
            for path in (self._folder, settings):
                shutil.chown(path, user)
        home, search = str(self._folder), f"{Path(self._program).parent}:/usr/bin:/bin"
        where = {"user": user, "cwd": home, "env": {"HOME": home, "GITEA_WORK_DIR": home, "PATH": search}}
        gitea = [self._program, "--config", settings]
        self._process = subprocess.Popen([*gitea, "web"], stdout=subprocess.DEVNULL, **where)
        self._run = lambda *arguments: subprocess.check_output([*gitea, *arguments], text=True, **where)
        try:
            eventually(lambda: self._process.poll() is not None or self._is_healthy(), seconds=120)
            self.owner_token, self.token = self.token_of(OWNER, ["all"]), self.token_of(BOT)
        except BaseException:
            self.__exit__()
            raise
        self.http.headers["Authorization"] = f"token {self.owner_token}"
        return self

    def __exit__(self, *_):
        self.http.close()
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def token_of(self, name, scopes=LEAST_SCOPES, *, site_admin=False):
        """Makes the account if it is new."""
        if name not in self._tokens:
            self._tokens[name] = self._run(*_new_user(name, scopes), f"--admin={site_admin}").split("... ")[-1][:40]
        return self._tokens[name]

    def call(self, method, route, *, by=OWNER, **body):
        headers = {"Authorization": f"token {self.token_of(by)}"}
        reply = self.http.request(method, route, json=body or None, headers=headers)
        assert reply.is_success, reply.text
        return reply.json() if reply.content and "json" in reply.headers["Content-Type"] else reply.text

    def id_of(self, name):
        return self.call("GET", "/user", by=name)["id"]

    def register_application(self, redirect_uri):
        """An OAuth2 application. Returns its client id and secret."""
        fields = {"name": f"hub-{next(self.numbers)}", "redirect_uris": [redirect_uri], "confidential_client": True}
        application = self.call("POST", "/user/applications/oauth2", **fields)
        return application["client_id"], application["client_secret"]

    def sign_in(self, browser, authorize_url, name):
        """Signs in and consents, where Gitea asks. Returns the reply that the application's callback leads to.

        Gitea remembers who signed in, so each person needs an httpx.Client of their own.
        """
        self.token_of(name)
        page = browser.get(authorize_url, follow_redirects=True)
        answers = {"/user/login": {"user_name": name, "password": PASSWORD}, "/login/oauth/grant": {"granted": "true"}}
        for action, fields in answers.items():
            if str(page.url).startswith(f"{self.url}/") and f'action="{action}"' in page.text:
                page = browser.post(self.url + action, data=_Inputs(page.text).values | fields, follow_redirects=True)
        assert not str(page.url).startswith(f"{self.url}/"), f"Gitea stopped at {page.url}: {visible_text(page.text)}"
        return page

    def _is_healthy(self):
        with suppress(httpx.TransportError):
            return self.http.get(f"{self.url}/api/healthz").is_success


class _Inputs(HTMLParser):
    """The hidden fields of a page's forms."""

    def __init__(self, page):
        super().__init__()
        self.values = {}
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        if tag == "input" and (field := dict(attrs)).get("type") == "hidden":
            self.values[field["name"]] = field.get("value", "")


def _new_user(name, scopes):
    account = [f"--username={name}", f"--password={PASSWORD}", f"--email={name}@example.invalid"]
    token = ["--access-token", f"--access-token-scopes={','.join(scopes)}"]
    return ["admin", "user", "create", *account, "--must-change-password=false", *token]


def _comment(number, found):
    created_at = datetime.fromisoformat(found["created_at"])
    return Comment(found["id"], number, found["user"]["login"], found["body"], created_at)


class GiteaRepository:
    """Driven as a fake forge is. The hub's account is a collaborator who may write."""

    kind = "gitea"
    login = BOT

    def __init__(self, server, clone, organization=""):
        self.server, self.clone, self.url, self.token = server, clone, server.url, server.token
        owner = f"/orgs/{organization}" if organization else "/user"
        self.path = server.call("POST", f"{owner}/repos", name=f"shop-{next(server.numbers)}")["full_name"]
        self.call("PUT", f"/collaborators/{BOT}", permission="write")

    def call(self, method, route="", **body):
        return self.server.call(method, f"/repos/{self.path}{route}", **body)

    def push(self, *branches):
        credentials = f"http.extraHeader=Authorization: token {self.server.owner_token}"
        self.clone.git("-c", credentials, "push", "--force", f"{self.url}/{self.path}.git", *branches)
        for branch in branches:  # Gitea takes note of a push in the background.
            route, sha = f"/repos/{self.path}/branches/{quote(branch)}", self.clone.git("rev-parse", branch)
            eventually(lambda route=route, sha=sha: sha in self.server.http.get(route).text)

    def add_account(self, name, role):
        self.server.token_of(name)
        if role == "none":
            self.call("DELETE", f"/collaborators/{name}")
        else:
            self.call("PUT", f"/collaborators/{name}", permission=role)
        return str(self.server.id_of(name))

    def protect(self, branch, mergers=None):
        allowed = {} if mergers is None else {"enable_merge_whitelist": True, "merge_whitelist_usernames": mergers}
        self.call("POST", "/branch_protections", rule_name=branch, enable_push=True, **allowed)

    @contextmanager
    def comment_webhooks(self, url, secret):
        """Meanwhile Gitea itself tells that address of comments."""
        config, events = (
            {"url": url, "content_type": "json", "secret": secret},
            ["issue_comment", "pull_request_comment"],
        )
        hook = self.call("POST", "/hooks", type="gitea", active=True, events=events, config=config)
        try:
            yield
        finally:
            self.call("DELETE", f"/hooks/{hook['id']}")

    def set_default_branch(self, name):
        self.call("PATCH", default_branch=name)

    def rename_default_branch(self, name):
        old = self.call("GET")["default_branch"]
        self.clone.git("branch", "-m", old, name)
        self.call("PATCH", f"/branches/{old}", name=name)

    def open_pull(self, branch, target="main"):
        return self.call("POST", "/pulls", head=branch, base=target, title=f"Work on {branch}")["number"]

    def close_pull(self, number):
        self.call("PATCH", f"/pulls/{number}", state="closed")

    def statuses(self, sha):
        latest = self.call("GET", f"/commits/{sha}/status")["statuses"] or []
        return {each["context"]: each | {"state": each["status"]} for each in latest}

    def comments(self, number):
        return [_comment(number, each) for each in self.call("GET", f"/issues/{number}/comments")]

    def say(self, number, body, author=OWNER):
        return _comment(number, self.call("POST", f"/issues/{number}/comments", by=author, body=body))

    def edit(self, comment_id, body):
        """As the owner. It waits for the next second, before which Gitea would show no edit."""
        route = f"/issues/comments/{comment_id}"
        written = datetime.fromisoformat(self.call("GET", route)["created_at"])
        time.sleep(max(0, written.timestamp() + 1 - time.time()))
        self.call("PATCH", route, body=body)

    def delete_comment(self, comment):
        self.call("DELETE", f"/issues/comments/{comment.id}")
