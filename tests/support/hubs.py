"""A hub to test against: in this process, or started as a user starts it."""

import io
import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path

import httpx
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.db import connection, connections
from django.db.models import F
from django.utils import timezone

from coverage_hub.builds.models import Build, Finish
from coverage_hub.work import lanes
from coverage_hub.work.supervisor import end_with_parent
from coverage_hub.wsgi import application
from tests.support.client import Repo
from tests.support.servers import eventually, free_port

SLUG = "github/acme/shop"
COMMAND = [sys.executable, "-m", "coverage_hub"]
_SQLITE = "data/hub.sqlite3"


class Hub:
    def __init__(self, url):
        self.url = url
        self.http = httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False)

    def add_repo(self, slug=SLUG, *, public=True, default_branch="main"):
        token = self.command("repo", "add", slug, f"--default-branch={default_branch}", *["--public"] * public)
        return Repo(self, slug, token.strip())

    @cached_property
    def write_token(self):
        """That of an administrator called chief."""
        self.command("user", "add", "chief", "--admin")
        return self.command("user", "token", "chief", "--write").strip()

    def try_waive(self, build, reason="It is safe", *, token=None, method="POST"):
        headers = {"Authorization": f"Bearer {token or self.write_token}"}
        return self.http.request(
            method, f"/api/v2/builds/{build['id']}/waive", data={"reason": reason}, headers=headers
        )

    def waive(self, build, reason="It is safe"):
        reply = self.try_waive(build, reason)
        assert reply.status_code == 201, reply.text
        return reply.json()


class _QuietHandler(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass


class _Server(ThreadedWSGIServer):
    """Its threads hand their database connections on, as a new one for each would double the time of a request."""

    idle = []

    def process_request_thread(self, *request):
        with suppress(IndexError):
            connections["default"] = self.idle.pop()
        super().process_request_thread(*request)

    def _close_connections(self):
        connections["default"].inc_thread_sharing()
        self.idle.append(connections["default"])


class LocalServer:
    def __init__(self):
        self.hub = None
        self._server = _Server(("127.0.0.1", 0), _QuietHandler)
        self._server.set_app(self._answer)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, environ, start_response):
        response = application(environ, start_response)
        if environ["REQUEST_METHOD"] not in ("GET", "HEAD") and self.hub.working:
            self.hub.settle()
        return response


def _may_have_work(lane):
    """Most looks find nothing, and the ORM takes far longer to build its queries than this one takes to run."""
    tables = [kind.model._meta.db_table for kind in lanes.LANES[lane]]
    query = " UNION ALL ".join(f"SELECT 1 FROM {table} WHERE due_at <= %s" for table in tables)
    with connection.cursor() as cursor:
        cursor.execute(query, [connection.ops.adapt_datetimefield_value(timezone.now())] * len(tables))
        return bool(cursor.fetchall())


class LocalHub(Hub):
    """A test fails if the hub logs an error during it, unless the test empties `errors`."""

    def __init__(self, server):
        super().__init__(server.url)
        server.hub = self
        self.working = True
        self.errors = []
        self._handler = logging.Handler(logging.ERROR)
        self._handler.emit = lambda record: self.errors.append(self._handler.format(record))
        self._turn = threading.Lock()

    def __enter__(self):
        logging.getLogger().addHandler(self._handler)
        return self

    def __exit__(self, *_):
        logging.getLogger().removeHandler(self._handler)
        self.http.close()
        assert not self.errors, "\n".join(self.errors)

    def command(self, *arguments):
        call_command(*arguments, stdout=(output := io.StringIO()))
        return output.getvalue()

    def settle(self):
        """Do all the work that is due, as the worker would."""
        with self._turn:
            for _ in range(10_000):
                worked = [lanes.step(lane) for lane in lanes.LANES if _may_have_work(lane)]
                if not any(worked):
                    return
        raise AssertionError("the work never ends")

    @contextmanager
    def worker_stopped(self):
        self.working = False
        yield
        self.working = True
        self.settle()

    def let_pass(self, time):
        """As if every upload and finish call had been this much earlier."""
        Build.objects.update(last_upload_at=F("last_upload_at") - time)
        Build.objects.filter(due_at__gt=timezone.now()).update(due_at=F("due_at") - time)
        Finish.objects.update(created_at=F("created_at") - time)
        self.settle()


class LiveHub(Hub):
    """Migrating takes seconds, so on SQLite it gets a copy of an empty, migrated database unless it is `fresh`."""

    def __init__(self, folder, environment=(), command=COMMAND, *, fresh=False):
        self.port = free_port()
        super().__init__(f"http://127.0.0.1:{self.port}")
        folder.mkdir(exist_ok=True)
        self.folder, self.log, self.processes = folder, folder / "log", []
        self.environment = {"COVERAGE_HUB_DATA": str(folder / "data"), "COVERAGE_HUB_URL": self.url}
        self.environment |= dict(environment)
        self._command = command
        if command == COMMAND and not fresh and "DATABASE_URL" not in self.environment:
            (folder / "data").mkdir(mode=0o700, exist_ok=True)
            (folder / _SQLITE).write_bytes(_migrated_sqlite())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        for process in self.processes:
            self.kill(process)
        if self.log.exists():
            print(self.log.read_text())  # Shown if the test failed.

    def command(self, *arguments, **options):
        done = subprocess.run([*self._command, *arguments], capture_output=True, text=True, **self._where(), **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *arguments):
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                [*self._command, *arguments],
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=end_with_parent,
                **self._where(),
            )
        self.processes.append(process)
        return process

    def serve(self, *arguments):
        process = self.start("serve", "--bind", f"127.0.0.1:{self.port}", *arguments)
        eventually(lambda: process.poll() is not None or self._is_healthy(), seconds=120)
        assert process.poll() is None, self.log.read_text()
        return process

    def start_worker(self, concurrency=1):
        return self.start("worker", f"--concurrency={concurrency}")

    def kill(self, process):
        """SIGKILL for a process that we started, and all of its children."""
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _where(self):
        inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        return {"cwd": self.folder, "env": inherited | self.environment}

    def _is_healthy(self):
        with suppress(httpx.TransportError):
            return self.http.get("/healthz").is_success


def migrated_database(postgres):
    """The address of a new database that has the hub's tables already."""
    return postgres.new_database(template=_migrated_template(postgres))


@cache
def _migrated_template(postgres):
    with tempfile.TemporaryDirectory() as folder:
        _migrate(Path(folder), {"DATABASE_URL": postgres.new_database("migrated")})
    return "migrated"


@cache
def _migrated_sqlite():
    with tempfile.TemporaryDirectory() as folder:
        _migrate(Path(folder))
        return Path(folder, _SQLITE).read_bytes()


def _migrate(folder, environment=()):
    with LiveHub(folder, environment, fresh=True) as hub:
        hub.command("manage", "migrate")
