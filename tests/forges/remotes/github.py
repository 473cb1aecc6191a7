"""GitHub Enterprise Server's API, with the limits and errors that GitHub documents."""

import hmac
import json
import re
import time
from datetime import UTC

import jwt
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.forges.remotes.fake import Answer, FakeForge, date_of, refusal, route, rsa_key

APP_ID = "4711"
ROLES = ("read", "triage", "write", "maintain", "admin")


def _require(condition, problem):
    if not condition:
        raise Answer(422, {"message": "Validation Failed", "errors": [{"message": problem}]})


class FakeGitHub(FakeForge):
    kind = "github"
    token = "ghp_" + "t" * 36

    def __init__(self, clone):
        super().__init__(clone)
        self.issuer = f"{self.url}/_services/token"
        self.former_paths, self.check_runs, self.runs = [], [], []
        self.installation_tokens, self.job_tokens = set(), {}
        self.most_entries = 100_000
        self.owner_type, self.teams, self.rules = "Organization", {}, []  # A team's name may be among the mergers.
        self.job = {}  # What the running job's identity token says.

    @property
    def private_key(self):
        return rsa_key("app").private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()

    def rename(self, path):
        self.former_paths.append(self.path)
        self.path = path

    def identity(self, aud, sha, ref="refs/heads/main", event_name="push", **changes):
        claims = {"aud": aud, "sha": sha, "ref": ref, "event_name": event_name, "repository": self.path}
        visibility = "public" if self.public else "private"
        return self.signed(
            claims | {"repository_id": str(self.project_id), "repository_visibility": visibility}, **changes
        )

    def start_run(self, sha, branch="main", source_id=None):
        """A run under way. Returns its id and its job's token."""
        source = {"id": source_id or self.project_id}
        self.runs.append({"id": (run := next(self.ids)), "head_sha": sha, "head_branch": branch})
        self.runs[-1] |= {"head_repository": source, "status": "in_progress"}
        self.job_tokens[token := f"ghs_{run:036}"] = [self.repository()]
        return run, token

    def webhook(self, secret, *, pull_request=None, branch=None, comment=None):
        event = {"number": pull_request} if pull_request else {"ref": f"refs/heads/{branch}"} if branch else {}
        if pull_request in self.pulls:
            event["pull_request"] = self.pull(None, pull_request)
        if comment:
            issue = {"number": comment.number} | ({"pull_request": {}} if comment.number in self.pulls else {})
            event = {"action": "edited" if comment.edited_at else "created", "issue": issue}
            event["comment"] = self._described(comment)
        body = json.dumps({**event, "repository": self.repository()}).encode()
        signature = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
        return {"content": body, "headers": {"X-Hub-Signature-256": signature, "Content-Type": "application/json"}}

    def admit(self, call):
        if not call.path.startswith("/api/v3/"):
            return call.path
        path = call.path.removeprefix("/api/v3")
        if not call.headers.get("User-Agent"):
            raise refusal(403, "Please make sure your request has a User-Agent header")
        if re.fullmatch("/app(/.*)?|.*/installation", path):
            self._check_app(call.token)
        elif call.token not in (self.token, *self.installation_tokens, *self.job_tokens):
            raise refusal(401, "Bad credentials")
        by_id = f"/repositories/{self.project_id}"
        for former in self.former_paths:
            if f"{path}/".startswith(f"/repos/{former}/"):
                moved = f"{self.url}/api/v3{by_id}{path.removeprefix(f'/repos/{former}')}"
                raise Answer(301 if call.method == "GET" else 307, headers={"Location": moved})
        return re.sub(f"^(/repos/{self.path}|{by_id})(?=/|$)", "R", path)

    def _check_app(self, token):
        try:
            claims = jwt.decode(token, rsa_key("app").public_key(), ["RS256"], issuer=APP_ID)
        except jwt.PyJWTError:
            raise refusal(401, "A JSON web token could not be decoded") from None
        if claims["exp"] > time.time() + 600:
            raise refusal(401, "'Expiration time' claim ('exp') is too far in the future")

    @route("GET", "/job/identity")
    def job_identity(self, call):
        return {"value": self.identity(call.query["audience"], **self.job)}

    @route("GET", "/user")
    def user(self, call):
        if call.token != self.token:
            raise refusal(403, "Resource not accessible by integration")
        return {"login": self.login}

    @route("GET", "/app")
    def app(self, call):
        return {"slug": "hub"}

    @route("GET", "R/installation")
    def installation(self, call):
        return {"id": 9}

    @route("POST", "/app/installations/9/access_tokens")
    def access_token(self, call):
        self.installation_tokens.add(token := f"ghs_{APP_ID}_{next(self.ids)}.{'x' * 500}")
        return {"token": token}

    @route("GET", "/installation/repositories")
    def installed(self, call):
        if call.token not in self.job_tokens:
            raise refusal(403, "You must authenticate with an installation access token")
        return {"total_count": len(self.job_tokens[call.token]), "repositories": self.job_tokens[call.token]}

    @route("GET", "R")
    def repository(self, call=None):
        owner = {"login": self.path.partition("/")[0], "type": self.owner_type}
        names = {"id": self.project_id, "full_name": self.path, "owner": owner}
        return names | {"private": not self.public, "default_branch": self.default_branch}

    @route("GET", "R/actions/runs")
    def workflow_runs(self, call):
        return {"workflow_runs": [run for run in self.runs if run["status"] == call.query["status"]]}

    @route("GET", "R/pulls")
    def list_pulls(self, call):
        """A `head` that names no owner filters nothing."""
        owner, _, branch = call.query.get("head", "").rpartition(":")
        owners = {self.project_id: self.path.partition("/")[0]}
        found = [
            self.pull(call, number)
            for number, pull in reversed(self.pulls.items())
            if pull.open == (call.query.get("state", "open") == "open")
            if not owner or (owners.get(pull.source_id), pull.branch) == (owner, branch)
        ]
        return self.page(call, found, 30)

    @route("GET", r"R/pulls/(\d+)")
    def pull(self, call, number):
        pull = self.pulls[int(number)]
        return {
            "number": int(number),
            "title": f"Work on {pull.branch}",
            "state": "open" if pull.open else "closed",
            "user": {"login": "visitor"},
            "head": {"sha": self.head_of(pull), "ref": pull.branch, "repo": {"id": pull.source_id}},
            "base": {"sha": str(self.commit(pull.target).id), "ref": pull.target, "repo": {"id": self.project_id}},
        }

    @route("GET", "R/collaborators")
    def collaborators(self, call):
        """`roles` holds each account's highest role, from a team or from the organization too."""
        if call.token == self.token and self.roles[self.login] not in ROLES[2:]:
            raise refusal(403, "Must have push access to view repository collaborators.")

        def described(name, role):
            names = ("pull", "triage", "push", "maintain", "admin")
            permissions = {each: rank <= ROLES.index(role) for rank, each in enumerate(names)}
            return self._account(name) | {"role_name": role, "permissions": permissions}

        return self.page(call, [described(name, role) for name, role in self.roles.items() if role != "none"], 30)

    @route("GET", "/orgs/[^/]+/teams")
    def list_teams(self, call):
        if self.owner_type != "Organization":
            raise refusal(404, "Not Found")
        return self.page(call, [{"slug": slug} for slug in self.teams], 30)

    @route("GET", "R/collaborators/([^/]+)/permission")
    def permission(self, call, name):
        if call.token == self.token and self.roles[self.login] not in ("write", "admin"):
            raise refusal(403, "Must have push access to view collaborator permission.")
        role = self.roles.get(name, "none")
        role = "read" if role == "none" and self.public else role
        base = {"triage": "read", "maintain": "write"}.get(role, role)
        return {"permission": base, "role_name": role, "user": self._account(name)}

    @route("GET", "/orgs/[^/]+/teams/([^/]+)/members")
    def team_members(self, call, slug):
        return self.page(call, [self._account(name) for name in self.teams[slug]], 30)

    @route("GET", "R/rules/branches/(.+)")
    def branch_rules(self, call, name):
        return self.page(call, [{"type": rule} for rule in self.rules], 30)

    @route("GET", "R/branches/(.+)/protection")
    def protection(self, call, name):
        """For an App, the hub's role "admin" stands for the Administration permission."""
        if self.roles[self.login] != "admin":
            raise refusal(404, "Not Found") if call.token == self.token else refusal(403, "Resource not accessible")
        if name not in self.protected:
            raise refusal(404, "Branch not protected")
        if (mergers := self.protected[name]) is None:
            return {}
        users = [self._account(each) for each in mergers if each not in self.teams]
        return {"restrictions": {"users": users, "teams": [{"slug": each} for each in mergers if each in self.teams]}}

    @route("GET", "R/branches/(.+)")
    def branch(self, call, name):
        if name in self.renamed_branches:
            moved = f"{self.url}/api/v3/repos/{self.path}/branches/{self.renamed_branches[name]}"
            return Answer(301, headers={"Location": moved})
        head = {"sha": str(self.commit(f"refs/heads/{name}").id)}
        return {"name": name, "commit": head, "protected": name in self.protected or bool(self.rules)}

    @route("GET", "R/commits")
    def commits(self, call):
        def person(signature):
            return {"name": signature.name, "date": f"{date_of(signature).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"}

        def described(commit):
            people = {"author": person(commit.author), "committer": person(commit.committer)}
            parents = [{"sha": str(parent)} for parent in commit.parent_ids]
            return {"sha": str(commit.id), "parents": parents, "commit": {"message": commit.message, **people}}

        return self.page(call, [described(commit) for commit in self.log(call.query["sha"])], 30)

    @route("GET", r"R/compare/(.+)\.\.\.(.+)")
    def compare(self, call, base, head):
        return {"merge_base_commit": {"sha": str(self.common_ancestor(base, head).id)}}

    @route("GET", r"R/git/trees/(\w+)")
    def tree(self, call, sha):
        entries = [{"path": path, "sha": blob, "type": "blob"} for path, blob in self.entries(sha)]
        return {"tree": entries[: self.most_entries], "truncated": len(entries) > self.most_entries}

    @route("GET", "R/contents/(.+)")
    def contents(self, call, path):
        content = self.content(call.query["ref"], path)
        return content if "vnd.github.raw" in call.headers["Accept"] else {"encoding": "base64", "size": len(content)}

    @route("GET", r"R/tarball/(\w+)")
    def archive(self, call, sha):
        return Answer(302, headers={"Location": f"{self.url}/_codeload/{sha}?token=brief"})

    @route("GET", r"/_codeload/(\w+)")
    def download(self, call, sha):
        return self.tarball(sha)

    @route("POST", r"R/statuses/(\w+)")
    def status(self, call, sha):
        status = call.json
        _require(sha in self.git, f"No commit found for SHA: {sha}")
        _require(status["state"] in ("pending", "success", "failure", "error"), "state is not included in the list")
        _require(len(status["description"]) <= 140, "description is too long (maximum is 140 characters)")
        _require(max(status["description"] + status["context"]) <= "\uffff", "doesn't accept 4-byte Unicode")
        earlier = [each for each in self.posted if (each["sha"], each["context"]) == (sha, status["context"])]
        _require(len(earlier) < 1000, "This SHA and context has reached the maximum number of statuses.")
        self.posted.append(status | {"sha": sha})
        return status

    @route("POST", "R/check-runs")
    def check_run(self, call):
        if call.token not in self.installation_tokens:
            raise refusal(403, "You must authenticate via a GitHub App.")
        output = call.json["output"]
        _require(call.json["name"] and call.json["head_sha"] in self.git and output["title"], "Invalid request.")
        _require(0 < len(output["summary"].encode()) <= 65_535, "Only 65535 characters are allowed")
        _require(len(output["annotations"]) <= 50, "No more than 50 items are allowed")
        for each in output["annotations"]:
            _require(each.keys() >= {"path", "start_line", "end_line", "annotation_level", "message"}, "Missing keys")
        self.check_runs.append(call.json)
        return {"id": next(self.ids)}

    @route("GET", r"R/issues/(\d+)/comments")
    def list_comments(self, call, number):
        return self.page(call, [self._described(each) for each in self.comments(int(number))], 30)

    @route("POST", r"R/issues/(\d+)/comments")
    def add_comment(self, call, number):
        author = "hub[bot]" if call.token in self.installation_tokens else self.login
        return {"id": self.say(number, self._body_of(call), author).id}

    @route("PATCH", r"R/issues/comments/(\d+)")
    def edit_comment(self, call, comment_id):
        return {"id": self.edit(comment_id, self._body_of(call)).id}

    def _account(self, name):
        return {"login": name, "id": self.id_of(name)}

    def _described(self, comment):
        times = {"created_at": comment.created_at, "updated_at": comment.edited_at or comment.created_at}
        times = {name: f"{each:%Y-%m-%dT%H:%M:%SZ}" for name, each in times.items()}
        return {"id": comment.id, "body": comment.body, "user": self._account(comment.author)} | times | comment.extras

    def _body_of(self, call):
        _require(len(call.json["body"]) <= 65_536, "Body is too long (maximum is 65536 characters)")
        return call.json["body"]
