import os

import pytest
from django.conf import settings as django_settings
from django.db import connection, transaction

from coverage_hub.repos import schema
from coverage_hub.uploader import ci
from tests.support.browser import chromium, page  # noqa: F401
from tests.support.hubs import LiveHub, LocalHub, LocalServer, migrated_database
from tests.support.project import Project
from tests.support.servers import ON_POSTGRES, Postgres, Redis


def pytest_collection_modifyitems(config, items):
    """The second pass, on PostgreSQL, leaves out the tests that it would not change."""

    def belongs(item):
        marks = {mark.name for mark in item.iter_markers()}
        if not ON_POSTGRES:
            return "second_pass_only" not in marks
        if "about_rules" in marks and "own_queries" not in marks and not os.environ.get("TEST_RULES"):
            return False
        return {"database", "stack"} & set(item.fixturenames) and "first_pass_only" not in marks

    items[:] = filter(belongs, items)


def pytest_make_parametrize_id(val, argname):
    """Workers must agree on every test's name, and gzipped bytes hold the time."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True)
def _outside_ci(monkeypatch, tmp_path):
    """Hide the CI service and the git configuration that the tests themselves run under."""
    markers = {marker.partition("=")[0] for _, marker, _ in ci.SERVICES}
    for name in list(os.environ):
        if name in markers - {"CI"} or name.startswith(("COVERAGE_HUB_", "GITHUB_", "ACTIONS_", "GIT_")):
            monkeypatch.delenv(name)
    if os.environ.get("CI"):
        monkeypatch.setenv("CI", "true")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))


@pytest.fixture(scope="session")
def postgres():
    with Postgres(django_settings.POSTGRES_PORT) as server:
        yield server


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def _tables(request, django_db_blocker):
    if ON_POSTGRES:
        request.getfixturevalue("postgres")
    with django_db_blocker.unblock():
        schema.migrate()
        yield connection.introspection.django_table_names()


@pytest.fixture
def database(_tables):
    """With real commits, and emptied afterwards. Django's own flush takes longer than most tests do."""
    yield
    with transaction.atomic(), connection.cursor() as cursor:
        for table in _tables:
            cursor.execute(f"DELETE FROM {table}")


@pytest.fixture(scope="session")
def _local_server():
    with LocalServer() as server:
        yield server


@pytest.fixture
def hub(_local_server, database, settings):
    """The hub on a loopback port of this process. It does all due work before it answers a write."""
    settings.HUB_URL = _local_server.url
    with LocalHub(_local_server) as hub:
        yield hub


@pytest.fixture
def repo(hub):
    return hub.add_repo()


@pytest.fixture
def project(repo, tmp_path):
    """A real git repository whose CI runs the real uploader."""
    return Project.create(repo, tmp_path / "work")


@pytest.fixture
def stack(request):
    """The environment of this pass: nothing for SQLite, or a database and a Redis of the test's own."""
    if not ON_POSTGRES:
        return {}
    postgres, redis = map(request.getfixturevalue, ("postgres", "redis"))
    return {"DATABASE_URL": migrated_database(postgres), "REDIS_URL": redis.url}


@pytest.fixture
def live_hub(stack, tmp_path):
    """`coverage-hub serve` in processes of its own, with a Celery worker if the pass has Redis."""
    with LiveHub(tmp_path / "hub", stack) as hub:
        hub.serve()
        if stack:
            hub.start_worker()
        yield hub
