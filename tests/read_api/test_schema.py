"""The OpenAPI schema says what the routes do, and the docs page says what the schema does."""

import os
import re

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.client import sha, visible_text
from tests.support.clones import lcov
from tests.support.results import junit, named

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
FORM = "multipart/form-data"
MANAGEMENT = ("audit", "forges", "hooks", "members", "people", "settings", "tokens", "upkeep")
EXAMPLES = int(os.environ.get("TEST_EXAMPLES", 6))  # For each route: with valid input, and again with invalid input.


def test_the_schema_is_valid_and_drawn_with_no_warning(hub, tmp_path):
    hub.command("spectacular", "--validate", "--fail-on-warn", f"--file={tmp_path / 'schema.yml'}")
    schema = hub.http.get("/api/v2/schema").json()
    assert schema["servers"] == [{"url": hub.url}]
    assert schema["components"]["schemas"]["UploadFormRequest"]["properties"]["report"]["items"]["format"] == "binary"


def test_the_docs_page_shows_every_route_and_its_links_lead_somewhere(hub):
    page = hub.http.get("/api/v2/docs").text
    for path, operations in hub.http.get("/api/v2/schema").json()["paths"].items():
        for method in operations:
            assert f"{method.upper()} {path} " in visible_text(page)
    assert "-F report=@lcov.info" in visible_text(page)
    assert set(re.findall('href="#([^"]+)"', page)) <= set(re.findall(' id="([^"]+)"', page))


def test_generated_requests_get_no_500_and_only_replies_that_the_schema_describes(shop, member, hub):
    for count in (1, 0):  # So that there is a flaky line, and a branch, to describe.
        report = lcov({"a.py": [count]}).replace("end_of", f"BRDA:1,0,0,{count}\nend_of")
        shop.upload(report, commit=sha("f"), run=f"r{count}")
    shop.upload(lcov({"a.py": [1]}), tests=[junit(test_it="failed")], commit=sha("e"), branch="tested")
    tested = shop.builds(commit=sha("e"))[0]["id"]
    red = {"checkout": {"config": "[gate]\nminimum = 50"}, "commit": sha("d"), "branch": "red"}
    waivable = shop.upload(lcov({"a.py": [0]}), **red)["id"]
    job = shop.head["jobs"][0]
    real = {"build_id": shop.head["id"], "job_id": job["id"], "upload_id": job["upload"], "slug": shop.slug}
    real |= {"repo": shop.slug, "path": "api/cart.py", "base": shop.base["id"]}
    real |= {
        "commit": sha("b"),
        "commits": sha("b"),
        "branch": "main",
        "report": [report.encode()],
        "sources": b"\0" * 1024,
    }

    schema = schemathesis.openapi.from_dict(hub.http.get("/api/v2/schema").json())
    operations = sorted((each for each in operations_of(schema) if not manages(each)), key=lambda each: each.method)
    succeeded = set()

    def send(case):
        token = member.token if case.method.upper() == "GET" else shop.token
        if checked(case, hub, hub.write_token if case.path.endswith("/waive") else token):
            succeeded.add(case.operation.label)

    for operation in operations:
        explore(operation, send, real)
    # These need one of several optional fields, which generated requests hit only by luck.
    for route, fields in (("uploads", ("commit", "branch", "report")), ("finish", ("commit",))):
        send(schema[f"/api/v2/{route}"]["POST"].Case(body={name: real[name] for name in fields}, media_type=FORM))
    test, waive = (schema[f"/api/v2/builds/{{build_id}}/{route}"] for route in ("test", "waive"))
    send(test["GET"].Case(path_parameters={"build_id": tested}, query={"name": named("test_it")}))
    send(waive["POST"].Case(path_parameters={"build_id": waivable}, body={"reason": "Safe"}, media_type=FORM))
    send(schema["/api/v2/waivers"]["GET"].Case(query={"repo": shop.slug}))
    assert succeeded == {operation.label for operation in operations}


def test_the_same_holds_for_the_management_routes(hub, repo):
    """Generated values name nothing that exists, so `test_management_api.py` has the requests that succeed."""
    schema = schemathesis.openapi.from_dict(hub.http.get("/api/v2/schema").json())
    real = {"repo": repo.slug, "owner": "", "slug": repo.slug, "username": "dev"}
    real |= {"url": "none", "api_url": "", "issuer": ""}  # So that no forge or hook is ever called.
    hub.command("user", "add", "dev")
    statuses = set()

    def send(case):
        if isinstance(case.body, dict) and "url" in case.body:
            case.body["url"] = real["url"]
        statuses.add(checked(case, hub, hub.write_token))

    for operation in sorted(filter(manages, operations_of(schema)), key=lambda each: each.method == "delete"):
        explore(operation, send, real, EXAMPLES // 2)
    assert statuses == {True, False}


def operations_of(schema):
    return [each.ok() for each in schema.get_all_operations()]


def manages(operation):
    return operation.definition.raw["tags"][0] in MANAGEMENT


def checked(case, hub, token):
    """Whether the request succeeded."""
    reply = case.call(base_url=hub.url, headers={"Authorization": f"Bearer {token}"})
    case.validate_response(reply, checks=CHECKS)
    return reply.status_code < 300


def explore(operation, send, real, examples=EXAMPLES):
    def with_real(values):
        return {name: real.get(name, value) for name, value in values.items()} if isinstance(values, dict) else values

    for mode in GenerationMode:

        @settings(
            max_examples=examples,
            derandomize=True,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode))
        def run(case):
            send(case)
            # Random ids and slugs stop at a 404, so each request is sent again for things that exist.
            case.path_parameters, case.query, case.body = map(with_real, (case.path_parameters, case.query, case.body))
            send(case)

        # Any text is a name, so a route that takes nothing else has no invalid input.
        if mode is GenerationMode.POSITIVE or operation.body or operation.query or "_id}" in operation.path:
            run()
