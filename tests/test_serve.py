"""The hub as a user starts it."""

import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import CommandError

from coverage_hub.operations import startup
from tests.operations.watching import descendants
from tests.support.client import sha
from tests.support.clones import lcov
from tests.support.hubs import COMMAND, LiveHub
from tests.support.servers import eventually, listens

MANUAL = Path(__file__).parents[1] / "docs" / "operations.md"


def test_uploads_become_judged_builds_even_chunked_and_with_a_doubled_slash(live_hub):
    repo = live_hub.add_repo()
    repo.judged(repo.upload(lcov({"a.py": [1, 1, 0, 0]}), commit=sha(1)))
    job = f'{{"repo_token": "{repo.token}", "commit_sha": "{sha(2)}", "service_branch": "main", '
    parts = [job.encode(), b'"source_files": [{"name": "a.py", "coverage": [1, 1, 1, 0]}]}']
    headers = {"Content-Type": "application/json"}
    reply = live_hub.http.post(f"{live_hub.url}//api/v1/jobs", content=iter(parts), headers=headers)
    assert reply.json()["message"] == "Job #2.1"
    assert repo.judged(repo.builds()[0])["headline"] == "75.0% (+25.0%) from 50.0%"


def test_ctrl_c_and_kill_both_end_every_process_and_the_secret_key_is_kept(tmp_path):
    with LiveHub(tmp_path, fresh=True) as hub:
        keys = set()
        for number, status in ((signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)):
            server = hub.serve()
            keys.add((tmp_path / "data" / "secret_key").read_text())
            server.send_signal(number)
            assert server.wait(60) == status
            eventually(lambda: not descendants(server) and not listens(hub.port))  # noqa: B023
        assert len(keys) == 1
        assert "Traceback" not in hub.log.read_text()


def refusal(folder, *command, **environment):
    environment = os.environ | {"COVERAGE_HUB_DATA": str(folder)} | environment
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    return done.stderr


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert f"cannot listen on {address}" in refusal(tmp_path, *COMMAND, "serve", "--bind", address)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("COVERAGE_HUB_URL", "coverage.example.com"),
        ("COVERAGE_HUB_SECRET_KEY", "hunter2"),
        ("COVERAGE_HUB_DATA", f"{os.devnull}/data"),
        ("COVERAGE_HUB_MAX_FILES", "200k"),
        ("COVERAGE_HUB_KEEP_UPLOADS_DAYS", "-1"),
        ("COVERAGE_HUB_LEASE_SECONDS", "0"),
        ("DATABASE_URL", "postgres://hub:hunter2/#@db/hub"),
        ("REDIS_URL", "hunter2@redis"),
    ],
)
def test_a_bad_setting_is_named_and_no_password_is_repeated(tmp_path, name, value):
    message = refusal(tmp_path, sys.executable, "-c", "import coverage_hub.settings", **{name: value})
    assert message.startswith(f"coverage-hub: {name} ")
    assert "hunter2" not in message


def test_a_process_with_another_secret_key_is_refused_until_that_is_adopted(hub, settings):
    startup.prepare()
    settings.SECRET_KEY = "another"
    with pytest.raises(CommandError, match="another secret key"):
        startup.prepare()
    hub.command("adopt_secret_key")
    startup.prepare()


def test_the_manual_lists_every_setting(settings):
    source = "".join(path.read_text() for path in (settings.PACKAGE_DIR / "settings").glob("*.py"))
    names = set(re.findall(r'environment\.\w+\(\s*"(\w+)"', source))
    names |= {f"COVERAGE_HUB_MAX_{name.upper()}" for name in vars(settings.LIMITS)}
    providers = ("COVERAGE_HUB_GIT", "COVERAGE_HUB_OIDC")  # They are in accounts.md.
    assert [name for name in names if not name.startswith(providers) and f"`{name}`" not in MANUAL.read_text()] == []
