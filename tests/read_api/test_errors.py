"""Mistakes that people make with curl. Each is told its cause."""

import pytest

from tests.support.client import sha
from tests.support.clones import lcov

FIELDS = {"commit": sha("a"), "branch": "main"}
REPORT = {"report": ("lcov.info", lcov({"a.py": [1]}))}


def typed(text):
    """A multipart field with no file name, as `-F report=lcov.info` sends it."""
    return None, text


@pytest.mark.parametrize(
    ("request_", "status", "code", "cause"),
    [
        ({"data": FIELDS, "files": {"report": typed("lcov.info")}}, 400, "invalid_field", "write @ before the name"),
        ({"data": FIELDS, "files": {"report": typed("")}}, 400, "missing_field", "`report` is missing"),
        ({"data": FIELDS, "files": {"file": REPORT["report"]}}, 400, "missing_field", "-F report=@lcov.info"),
        ({"data": FIELDS, "files": {"report": ("lcov.info", "")}}, 400, "empty_report", "lcov.info: The file is empty"),
        ({"json": FIELDS}, 415, "unsupported_media_type", "The body is application/json"),
        ({"data": FIELDS}, 415, "unsupported_media_type", "as curl does with -F"),
        ({"data": FIELDS | {"commit": ""}, "files": REPORT}, 400, "missing_field", "`commit` is empty"),
        ({"data": FIELDS | {"branch": ""}, "files": REPORT}, 400, "missing_field", "`branch` is empty"),
        ({"data": FIELDS | {"pull_request": "false"}, "files": REPORT}, 400, "invalid_field", "`pull_request`: "),
        ({"data": FIELDS, "files": REPORT | {"parents": ("x", "y")}}, 400, "invalid_field", "`parents` must be"),
        ({}, 400, "missing_field", "`commit` is missing"),
    ],
)
def test_a_mistaken_upload_is_told_why(repo, request_, status, code, cause):
    reply = repo.hub.http.post("/api/v2/uploads", headers={"Authorization": f"Bearer {repo.token}"}, **request_)
    assert (reply.status_code, reply.json()["code"]) == (status, code)
    assert cause in reply.json()["message"]
    assert repo.builds() == []


def test_a_wrong_token_is_told_from_a_missing_one(repo):
    for header, cause in {"Bearer oops": "is not known", "Bearer": "is missing", "Basic YTpi": "is missing"}.items():
        reply = repo.hub.http.post("/api/v2/uploads", data=FIELDS, files=REPORT, headers={"Authorization": header})
        assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert cause in reply.json()["message"]
    assert repo.hub.http.get("/api/v2/repos", headers={"Authorization": "Bearer oops"}).status_code == 401


def test_optional_fields_may_be_empty_and_finish_takes_json(repo):
    unset = dict.fromkeys(("attempt", "flag", "name", "pull_request", "parents", "message"), "")
    build = repo.upload(lcov({"a.py": [1]}), commit=sha("a"), run="5", parallel=True, **unset)

    def finish(body):
        headers = {"Authorization": f"token {repo.token}", "Content-Type": "application/json"}
        return repo.hub.http.post("/api/v2/finish/", content=body, headers=headers).json()

    assert [finish(body)["code"] for body in ("[]", "null", "{", "[" * 100_000)] == ["parse_error"] * 4
    assert finish('{"run": 5}') == {"builds": [build["id"]]}


def test_every_unknown_path_and_method_answers_in_json(hub):
    for path in ("", "/", "/nothing", "/nothing//", "/builds/x", "/builds/" + "9" * 30, "/repos/a%00b", "/a%0Ab"):
        reply = hub.http.get(f"/api/v2{path}", headers={"Accept": "text/html"})
        assert (reply.status_code, reply.json()["code"]) == (404, "not_found"), path
    assert hub.http.post("/api/v2/nothing").json()["code"] == "not_found"
    for method, path in (("GET", "uploads"), ("PUT", "builds/1"), ("OPTIONS", "repos"), ("POST", "docs")):
        reply = hub.http.request(method, f"/api/v2/{path}")
        assert (reply.status_code, reply.json()["code"]) == (405, "method_not_allowed")
        assert reply.json()["message"].startswith("This route takes ")


def test_a_bad_query_names_its_field(repo):
    assert "`repo` is missing" in repo.get("/api/v2/builds").json()["message"]
    for field, value in {"commit": "main", "branch": "a\0", "pull_request": 2**40, "limit": 0, "cursor": "x"}.items():
        reply = repo.get("/api/v2/builds", repo=repo.slug, **{field: value})
        assert (reply.status_code, reply.json()["message"].startswith(f"`{field}`: ")) == (400, True)
