"""With the disk full, or the database down, read-only or locked, every door says so, and so does the hub's health."""

import base64
import json
import os
import resource
import sqlite3
from contextlib import ExitStack, closing, contextmanager

import psycopg
import pytest
from django.db import connection
from django.db.backends.signals import connection_created

from coverage_hub.builds.models import Blob
from coverage_hub.operations import storage
from tests.operations.watching import descendants
from tests.support.client import sha
from tests.support.clones import lcov
from tests.support.hubs import LiveHub
from tests.support.servers import ON_POSTGRES, Postgres, absent, eventually


def noise(size):
    """Text that no compression makes smaller than `size`."""
    return base64.b32encode(os.urandom(size)).decode()


def requests_for(repo, size):
    """An upload of at least this size for each door, as a method, a route, a content type and a body."""
    report = f"TN:{noise(size)}\n{lcov({'a.py': [1, 0]})}"
    query = f"?token={repo.token}&commit={sha(1)}&branch=main"
    ticket = repo.hub.http.post(f"/upload/v4{query}").text.split()[1].removeprefix(repo.hub.url)
    source = {"name": "a.py", "source": noise(size), "coverage": [1]}
    job = {"repo_token": repo.token, "commit_sha": sha(1), "service_branch": "main", "source_files": [source]}
    parts = {'"commit"': sha(1), '"branch"': "main", '"report"; filename="lcov.info"': report}
    form = "".join(f"--x\r\nContent-Disposition: form-data; name={k}\r\n\r\n{v}\r\n" for k, v in parts.items())
    legacy = f"# path=lcov.info\n{report}<<<<<< EOF\n"
    return {
        "v2": ("POST", "/api/v2/uploads", "multipart/form-data; boundary=x", f"{form}--x--\r\n"),
        "coveralls": ("POST", "/api/v1/jobs", "application/json", json.dumps(job)),
        "codecov v2": ("POST", f"/upload/v2{query}", "text/plain", legacy),
        "codecov storage": ("PUT", ticket, "text/plain", legacy),
    }


def over_http(repo, method, route, content_type, body, *, chunked=False):
    headers = {"Authorization": f"Bearer {repo.token}", "Content-Type": content_type}
    return repo.hub.http.request(method, route, content=iter([body.encode()]) if chunked else body, headers=headers)


def assert_refused(reply, *causes):
    """Each cause is a code and its words."""
    assert (reply.status_code, reply.headers["Content-Type"]) == (503, "application/json"), reply.text[:300]
    assert reply.headers["Retry-After"] == "5"
    assert dict(causes)[reply.json()["code"]] in reply.json()["message"]


def execute(*statements):
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


@contextmanager
def on_every_connection(statement):
    def prepare(connection, **_):
        connection.cursor().execute(statement)

    connection.close()
    connection_created.connect(prepare)
    try:
        yield
    finally:
        connection_created.disconnect(prepare)
        connection.close()


@contextmanager
def full():
    if not ON_POSTGRES:
        execute("VACUUM")
        with on_every_connection("PRAGMA max_page_count = 1"):  # SQLite takes that as the present size.
            yield
        return
    execute(
        "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'",
        f"CREATE TRIGGER no_room BEFORE INSERT ON {Blob._meta.db_table} EXECUTE FUNCTION no_room()",
    )
    try:
        yield
    finally:
        execute("DROP FUNCTION no_room CASCADE")


def read_only():
    return on_every_connection("SET default_transaction_read_only = on" if ON_POSTGRES else "PRAGMA query_only = on")


@contextmanager
def locked():
    with ExitStack() as stack:
        if ON_POSTGRES:
            other = stack.enter_context(psycopg.connect(Postgres.url_for(connection.settings_dict["PORT"], "postgres")))
            other.execute(f"LOCK {Blob._meta.db_table}")
        else:
            stack.enter_context(closing(sqlite3.connect(connection.settings_dict["NAME"]))).execute("BEGIN IMMEDIATE")
        stack.enter_context(on_every_connection("SET lock_timeout = 50" if ON_POSTGRES else "PRAGMA busy_timeout = 50"))
        yield


@pytest.mark.parametrize(
    ("fault", "code", "cause"),
    [
        (full, "disk_full", "the disk is full"),
        (read_only, "database_read_only", "the database is read-only"),
        (locked, "database_locked", "the database is locked"),
    ],
)
def test_a_database_that_cannot_store_is_named_at_every_door_and_in_the_health(hub, repo, client, fault, code, cause):
    uploads = requests_for(repo, 100_000)

    def send(method, route, content_type, body):
        return client.generic(method, route, body, content_type, headers={"Authorization": f"Bearer {repo.token}"})

    with fault():
        for upload in uploads.values():
            assert_refused(send(*upload), (code, cause))
        health = client.get("/healthz")
        assert (health.status_code, health.json()) == (503, {"status": cause})
        assert repo.builds() == []
    eventually(lambda: client.get("/healthz").json() == {"status": "ok"})
    assert not Blob.objects.exists()
    assert [send(*upload).status_code for upload in uploads.values()] == [202, 200, 200, 200]
    assert any(error.startswith(f"A request failed, as {cause}") for error in hub.errors)
    hub.errors.clear()


def test_a_fault_in_a_statement_is_no_outage(hub, repo, client):
    client.raise_request_exception = False
    execute("ALTER TABLE builds_build RENAME TO elsewhere")
    try:
        assert client.get("/api/v2/builds", {"repo": repo.slug}).status_code == 500
    finally:
        execute("ALTER TABLE elsewhere RENAME TO builds_build")
    assert storage.current_outage() is None
    hub.errors.clear()


@pytest.mark.second_pass_only
def test_a_request_does_not_wait_for_a_lock_for_ever(hub):
    connection.close()
    with connection.cursor() as cursor:
        assert cursor.execute("SHOW lock_timeout").fetchone() == ("20s",)


@pytest.mark.second_pass_only
def test_a_database_that_is_down_is_named_at_every_door(stack, tmp_path):
    with Postgres() as postgres, LiveHub(tmp_path, stack | {"DATABASE_URL": postgres.new_database()}) as hub:
        hub.serve()
        repo = hub.add_repo()
        uploads = requests_for(repo, 10)
        postgres.stop()
        replies = [over_http(repo, *upload) for upload in uploads.values()]
        replies += [repo.get("/api/v2/repos"), repo.get("/builds/1.json"), hub.http.post("/webhooks/github")]
        for reply in replies:
            assert_refused(reply, ("database_down", "the database does not answer"))
        assert hub.http.get("/healthz").json() == {"status": "the database does not answer"}
        postgres.start()
        assert hub.http.get("/healthz").json() == {"status": "ok"}


@pytest.mark.first_pass_only
def test_a_server_whose_files_cannot_grow_is_unhealthy_in_every_process_until_they_can(tmp_path):
    if not hasattr(resource, "prlimit"):
        absent("this test needs Linux's prlimit")
    with LiveHub(tmp_path) as hub:
        server = hub.serve()
        repo = hub.add_repo()
        web = eventually(lambda: len(found := descendants(server, "gunicorn")) == 3 and found)
        uploads = requests_for(repo, 4_000_000)

        def limit_files(size):
            for pid in web:
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

        def health():
            """On new connections, which reach either process."""
            return {hub.http.get("/healthz", headers={"Connection": "close"}).status_code for _ in range(20)}

        causes = ("disk_full", "the disk is full"), ("disk_error", "the disk is full")
        limit_files(2_000_000)
        assert_refused(over_http(repo, *uploads["coveralls"]), *causes)
        assert health() == {503}
        for upload in uploads.values():
            for chunked in (True, False):
                assert_refused(over_http(repo, *upload, chunked=chunked), *causes)
                assert hub.http.get("/healthz").status_code == 503
        assert repo.builds() == []

        limit_files(resource.RLIM_INFINITY)
        eventually(lambda: health() == {200})
        assert repo.judged(repo.upload(lcov({"a.py": [1, 0]}), commit=sha(2)))["headline"] == "50.0%. first build"
