"""No thread or process of a worker dies unnoticed."""

import re
import subprocess
import sys
import time

import pytest

from coverage_hub.work.restarts import Backoff
from tests.support.client import sha
from tests.support.clones import lcov
from tests.support.hubs import LiveHub
from tests.support.servers import eventually

# Python runs these at the start of every process. This one holds open the gap in which Celery has marked a task as
# bound, and has not yet given it a request stack.
_SLOW_BINDING = """
import time
from celery.app.task import Task

Task.annotate = classmethod(lambda cls: time.sleep(0.5))
"""

# In each process, this ends each of the hub's threads twice, in a way that `except Exception` does not catch.
_DYING_THREADS = """
import collections, os, sys, threading, time

deaths = collections.Counter()

def strike(frame, event, _):
    code = frame.f_code
    if "coverage_hub" in code.co_filename and code.co_name in ("_serve", "_sweep", "send_forever", "run_daily"):
        key = os.getpid(), threading.current_thread().name
        if event == "call" and deaths[key] < 2:
            deaths[key] += 1
            raise SystemExit

threading.setprofile(strike)

def sleep(seconds, sleep=time.sleep):
    sleep(seconds)
    if deaths[os.getpid(), threading.current_thread().name] == 1:
        sys.setprofile(strike)  # Raising has unset it.

time.sleep = sleep
"""


def hub_with(code, folder, stack=()):
    (folder / "sitecustomize.py").write_text(code)
    return LiveHub(folder, dict(stack) | {"PYTHONPATH": str(folder)})


def verdict(hub):
    repo = hub.add_repo()
    return repo.judged(repo.upload(lcov({"a.py": [1, 0]}), commit=sha(1)))["headline"]


def test_the_lanes_do_not_race_as_the_worker_starts(tmp_path):
    with hub_with(_SLOW_BINDING, tmp_path) as hub:
        hub.serve()
        assert verdict(hub) == "50.0%. first build"
        assert "Traceback" not in hub.log.read_text()


def test_each_thread_that_dies_is_logged_and_restarted(stack, tmp_path):
    names = [
        "The daily clean-up",
        *(["The sweep", "The doorbell"] if stack else ["The builds lane", "The forges lane", "The events lane"]),
    ]
    with hub_with(_DYING_THREADS, tmp_path, stack) as hub:
        hub.serve()
        if stack:
            hub.start_worker()
        assert verdict(hub) == "50.0%. first build"
        expected = {(name, pause) for name in names for pause in ("0.25", "0.5")}
        pattern = r"(The [\w -]+) failed, and starts again in (\S+) s"
        eventually(lambda: set(re.findall(pattern, hub.log.read_text())) == expected)
        eventually(lambda: "coverage_hub_last_cleanup_timestamp_seconds 0" not in hub.http.get("/metrics").text)


_SUPERVISOR = """
import sys
from coverage_hub.work.supervisor import Child, supervise

supervise([Child([sys.argv[1]], restart=True)])
"""


@pytest.mark.parametrize(
    ("script", "logged"),
    [("exit 3", "ended with status 3"), ('rm "$0"', "could not be replaced")],
    ids=["ends", "gone"],
)
def test_a_process_that_keeps_failing_is_logged_and_tried_again(tmp_path, script, logged):
    program, log = tmp_path / "program", tmp_path / "log"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o700)
    with log.open("w") as file, subprocess.Popen([sys.executable, "-c", _SUPERVISOR, program], stderr=file) as process:
        try:
            eventually(lambda: log.read_text().count(logged) >= 2)
            assert process.poll() is None
        finally:
            process.terminate()


def test_the_pause_doubles_up_to_a_limit_and_is_forgotten_after_a_steady_run(monkeypatch):
    backoff = Backoff()
    assert [backoff.next_pause() for _ in range(7)] == [0.25, 0.5, 1, 2, 4, 5, 5]
    later = time.monotonic() + 60
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert backoff.next_pause() == 0.25
