"""The hub's own settings, on data that belongs to this test process alone."""

import atexit
import os
import shutil
import tempfile

from tests.support.servers import ON_POSTGRES, Postgres, free_port

for name in [*os.environ]:
    if name in ("DATABASE_URL", "REDIS_URL", "PYTHONDONTWRITEBYTECODE") or name.startswith("COVERAGE_HUB_"):
        del os.environ[name]

os.environ["COVERAGE_HUB_DATA"] = tempfile.mkdtemp(prefix="coverage-hub-tests-")
atexit.register(shutil.rmtree, os.environ["COVERAGE_HUB_DATA"], ignore_errors=True)

POSTGRES_PORT = free_port()
if ON_POSTGRES:
    os.environ["DATABASE_URL"] = Postgres.url_for(POSTGRES_PORT, "postgres")

from coverage_hub.settings import *  # noqa: E402, F403

os.environ.pop("DATABASE_URL", None)
if not ON_POSTGRES:
    # The tests that kill a hub start one of its own, which keeps the real setting.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # noqa: F405
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
