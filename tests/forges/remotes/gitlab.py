"""GitLab's API, with the limits and errors that GitLab documents."""

import re
from datetime import timedelta
from fnmatch import fnmatchcase
from urllib.parse import quote

from tests.forges.remotes.fake import FORK_ID, Answer, FakeForge, date_of, refusal, route

LEVELS = {"guest": 10, "planner": 15, "read": 20, "write": 30, "admin": 40, "owner": 50}


class FakeGitLab(FakeForge):
    kind = "gitlab"
    token = "glpat-" + "t" * 20

    def __init__(self, clone):
        super().__init__(clone)
        self.issuer = self.url
        self.pipelines, self.quick_actions = [], []
        self.may_write_to_fork = False
        self.memberships = {}  # By name, fields that differ from those of an active member.
        self.groups = {}  # The members of invited groups. A group's name may be among the mergers.

    def rename(self, path):
        self.path = path

    def identity(self, aud, sha, ref="main", pipeline_source="push", **changes):
        claims = {"aud": aud, "sha": sha, "ref": ref, "ref_type": "branch", "pipeline_source": pipeline_source}
        claims |= {"project_id": str(self.project_id), "project_path": self.path}
        return self.signed(claims | {"project_visibility": "public" if self.public else "private"}, **changes)

    def start_pipeline(self, sha, ref, source="push", *, project_id=None, jobs=()):
        number = next(self.ids)
        self.pipelines.insert(0, {"id": 9000 + number, "iid": number, "sha": sha, "ref": ref, "source": source})
        self.pipelines[0] |= {"project_id": project_id or self.project_id, "jobs": list(jobs)}
        return self.pipelines[0]

    def shown(self, number):
        """The statuses in a merge request's head pipeline: one that ran for it, else its source branch's."""
        pull = self.pulls[number]
        at_head = [each for each in self.pipelines if each["sha"] == self.head_of(pull)]
        own = [each for each in at_head if each["source"] == "merge_request_event"]
        own += [each for each in at_head if (each["project_id"], each["ref"]) == (pull.source_id, pull.branch)]
        return {each["context"]: each["state"] for each in self.posted if own and each["pipeline"] == own[0]["id"]}

    def webhook(self, secret, *, pull_request=None, branch=None, comment=None):
        project = self.project() | {"visibility_level": 20 if self.public else 0}
        del project["visibility"]
        event = {"object_kind": "push", "ref": f"refs/heads/{branch or 'other'}"}
        if pull_request:
            event = {"object_kind": "merge_request", "object_attributes": {"iid": pull_request}}
        if pull_request in self.pulls:
            event["object_attributes"]["source_branch"] = self.pulls[pull_request].branch
        if comment:
            on = "merge_request" if comment.number in self.pulls else "issue"
            note = {"id": comment.id, "note": comment.body, "action": "update" if comment.edited_at else "create"}
            event = {"object_kind": "note", "object_attributes": note, on: {"iid": comment.number}}
        return {"json": event | {"project": project}, "headers": {"X-Gitlab-Token": secret}}

    def admit(self, call):
        if not call.path.startswith("/api/v4/"):
            return call.path
        if self.token not in (call.token, call.headers.get("PRIVATE-TOKEN")):
            raise refusal(401, "401 Unauthorized")
        path = call.path.removeprefix("/api/v4").replace(f"/projects/{FORK_ID}/", "F/")
        return re.sub(f"^/projects/({self.project_id}|{quote(self.path, safe='')})(?=/|$)", "P", path)

    @route("GET", "/user")
    def user(self, call):
        return {"username": self.login, "id": self.id_of(self.login)}

    @route("GET", "P")
    def project(self, call=None):
        names = {"id": self.project_id, "path_with_namespace": self.path, "default_branch": self.default_branch}
        invited = [{"group_id": self.id_of(name), "group_access_level": 30} for name in self.groups]
        return names | {"visibility": "public" if self.public else "private", "shared_with_groups": invited}

    @route("GET", "P/members/all")
    def members(self, call):
        ids = [self.id_of(name) for name, role in self.roles.items() if role != "none"]
        return self.page(call, [self.member(call, each) for each in ids], 20)

    @route("GET", r"P/members/all/(\d+)")
    def member(self, call, user_id):
        name = self._name_of(user_id)
        usual = {"access_level": LEVELS[self.roles[name]], "state": "active", "expires_at": None}
        return {"id": int(user_id), "username": name} | usual | self.memberships.get(name, {})

    @route("GET", r"/groups/(\d+)")
    def group(self, call, group_id):
        return {"name": self._name_of(group_id)}

    @route("GET", r"/groups/(\d+)/members/(\d+)")
    def group_member(self, call, group_id, user_id):
        if self._name_of(user_id) not in self.groups[self._name_of(group_id)]:
            raise refusal(404, "404 Not found")
        return {"access_level": 30, "state": "active"}

    def _name_of(self, number):
        return {each: name for name, each in self.account_ids.items()}[int(number)]

    @route("GET", "P/protected_branches")
    def protected_branches(self, call):
        def grants(mergers):
            if not mergers:
                return [{"access_level": 30 if mergers is None else 0, "user_id": None, "group_id": None}]
            return [{"access_level": 40, "group_id" if m in self.groups else "user_id": self.id_of(m)} for m in mergers]

        rules = [{"name": name, "merge_access_levels": grants(mergers)} for name, mergers in self.protected.items()]
        return self.page(call, rules, 20)

    @route("GET", "P/merge_requests")
    def list_merge_requests(self, call):
        wanted = {name: call.query[name] for name in ("state", "source_branch") if name in call.query}
        every = (self.merge_request(call, number) for number in reversed(self.pulls))
        return self.page(call, [each for each in every if each.items() >= wanted.items()], 20)

    @route("GET", r"P/merge_requests/(\d+)")
    def merge_request(self, call, number):
        pull = self.pulls[int(number)]
        return {
            "iid": int(number),
            "title": f"Work on {pull.branch}",
            "state": "opened" if pull.open else "closed",
            "author": {"username": "visitor"},
            "sha": self.head_of(pull),
            "source_branch": pull.branch,
            "target_branch": pull.target,
            "source_project_id": pull.source_id,
        }

    @route("GET", "P/repository/branches/([^/]+)")
    def branch(self, call, name):
        protected = any(fnmatchcase(name, rule) for rule in self.protected)
        return {"commit": _described(self.commit(f"refs/heads/{name}")), "protected": protected}

    @route("GET", "P/repository/commits")
    def commits(self, call):
        return self.page(call, [_described(commit) for commit in self.log(call.query["ref_name"])], 20)

    @route("GET", "P/repository/merge_base")
    def merge_base(self, call):
        return _described(self.common_ancestor(*call.query["refs[]"]))

    @route("GET", "P/repository/tree")
    def tree(self, call):
        entries = self.entries(call.query["ref"])
        return self.page(call, [{"path": path, "id": blob, "type": "blob"} for path, blob in entries], 20)

    @route("GET", "P/repository/files/([^/]+)/raw")
    def raw(self, call, path):
        return self.content(call.query["ref"], path)

    @route("GET", r"P/repository/archive\.tar\.gz")
    def archive(self, call):
        return self.tarball(call.query["sha"])

    @route("GET", "([PF])/pipelines")
    def list_pipelines(self, call, project):
        return self.page(call, [each for each in self._pipelines_of(project) if each["sha"] == call.query["sha"]], 20)

    def _pipelines_of(self, project):
        return [each for each in self.pipelines if (each["project_id"] == FORK_ID) == (project == "F")]

    @route("POST", r"([PF])/statuses/(\w+)")
    def status(self, call, project, sha):
        if project == "F" and not self.may_write_to_fork:
            raise refusal(403, "403 Forbidden")
        status = call.json
        self.commit(sha)
        if status["state"] not in ("pending", "running", "success", "failed", "canceled", "skipped"):
            raise refusal(400, "state does not have a valid value")
        if any(len(status.get(name, "")) > 255 for name in ("name", "ref", "description", "target_url")):
            raise refusal(400, "is too long (maximum is 255 characters)")
        pipeline = self._pipeline_for(project, sha, status)
        if status["name"] in pipeline["jobs"]:
            raise Answer(400, {"message": {"name": ["has already been taken"]}})
        place = {"sha": sha, "context": status["name"], "pipeline": pipeline["id"]}
        states = [each["state"] for each in self.posted if each.items() >= place.items()]
        if states[-1:] == [status["state"]] == ["pending"]:
            raise refusal(400, "Cannot transition status via :enqueue from :pending")
        self.posted.append(status | place | {"state": status["state"].replace("failed", "failure")})
        return status

    def _pipeline_for(self, project, sha, status):
        wanted = {"sha": sha, "ref": status.get("ref"), "id": status.get("pipeline_id")}
        for pipeline in self._pipelines_of(project):
            if all(value in (None, pipeline[name]) for name, value in wanted.items()):
                return pipeline
        if wanted["id"] or not (ref := wanted["ref"] or next(iter(self.git.branches.with_commit(sha)), None)):
            raise refusal(404, "404 References for commit Not Found")
        return self.start_pipeline(sha, ref, "external", project_id=FORK_ID if project == "F" else None)

    @route("GET", r"P/merge_requests/(\d+)/notes")
    def list_notes(self, call, number):
        return self.page(call, [self._note(each) for each in reversed(self.comments(int(number)))], 20)

    def _note(self, comment):
        updated = comment.edited_at or comment.created_at + timedelta(milliseconds=7)  # Saving it takes a moment.
        times = {"created_at": comment.created_at, "updated_at": updated}
        times = {name: each.isoformat(timespec="milliseconds") for name, each in times.items()}
        author = {"username": comment.author, "id": self.id_of(comment.author)}
        return {"id": comment.id, "body": comment.body, "author": author, "system": False} | times | comment.extras

    @route("POST", r"P/merge_requests/(\d+)/notes")
    def add_note(self, call, number):
        return {"id": self.say(number, self._body_of(call), self.login).id}

    @route("PUT", r"P/merge_requests/\d+/notes/(\d+)")
    def edit_note(self, call, note_id):
        return {"id": self.edit(note_id, self._body_of(call)).id}

    def _body_of(self, call):
        if len(body := call.json["body"]) > 1_000_000:
            raise refusal(400, "note is too long (maximum is 1000000 characters)")
        self.quick_actions += [line for line in body.splitlines() if line.lstrip().startswith("/")]
        return body


def _described(commit):
    return {
        "id": str(commit.id),
        "parent_ids": [str(parent) for parent in commit.parent_ids],
        "message": commit.message,
        "author_name": commit.author.name,
        "committer_name": commit.committer.name,
        "authored_date": date_of(commit.author).isoformat(timespec="milliseconds"),
        "committed_date": date_of(commit.committer).isoformat(timespec="milliseconds"),
    }
