"""Real servers on loopback, started and stopped by the tests that need them."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from coverage_hub.work.supervisor import end_with_parent

ON_POSTGRES = os.environ.get("TEST_STACK") == "postgres"
TOOLS = Path(__file__).parents[2] / ".tools/bin"  # Where `make test` installs clients.


def absent(reason):
    """A test whose server or browser is not installed skips, except in CI."""
    (pytest.fail if os.environ.get("TEST_EVERYTHING") else pytest.skip)(reason)


def program(name, *folders):
    return shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]])) or absent(
        f"{name} is not installed"
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=60, pause=0.05):
    """The first true value of `condition()`. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(pause)
    return value


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


class Postgres:
    def __init__(self, port=None, *, durable=False):
        self.port = port or free_port()
        self._durable = durable
        self.bin = Path(program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)))
        self.bin = self.bin.resolve().parent
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.

    @staticmethod
    def url_for(port, database):
        return f"postgres://hub@127.0.0.1:{port}/{database}"

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="coverage-hub-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        initdb = [self.bin / "initdb", "-D.", "-Uhub", "-Atrust", "-EUTF8", "--no-locale", "--no-sync"]
        subprocess.run(initdb, cwd=self._folder, user=self._user, check=True, capture_output=True)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = ["-D.", "-h127.0.0.1", f"-p{self.port}", "-k", "", *([] if self._durable else ["-F"])]
        self._process = subprocess.Popen(
            [self.bin / "postgres", *options],
            cwd=self._folder,
            user=self._user,
            stderr=subprocess.DEVNULL,
            preexec_fn=end_with_parent,
        )
        eventually(lambda: self._execute("SELECT 1"))

    def stop(self):
        """As a crash would: the next start recovers from the log."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def new_database(self, name=None, template="template1"):
        name = name or f"hub_{uuid.uuid4().hex}"
        assert self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url_for(self.port, name)

    def _execute(self, statement):
        url = self.url_for(self.port, "postgres")
        with suppress(psycopg.OperationalError), psycopg.connect(url, autocommit=True) as connection:
            return bool(connection.execute(statement))


class Redis:
    def __init__(self):
        self._program = program("redis-server")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        command = [self._program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=end_with_parent)
        eventually(lambda: listens(self.port))

    def stop(self):
        self._process.kill()
        self._process.wait()
