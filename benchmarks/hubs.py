"""A hub started as a user starts it, and a CI job that uploads to it."""

import compileall
import io
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from coverage_hub.engine.listing import blob_id
from tests.support.client import Repo
from tests.support.hubs import LiveHub
from tests.support.servers import Postgres, Redis

_ROOT = Path(__file__).parent.parent


@contextmanager
def running_hub(
    *arguments: str, postgres: bool = False, workers: int = 1, environment: Mapping[str, str] | None = None
) -> Iterator[LiveHub]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="coverage-hub-bench-")))
        environment = dict(environment or {})
        if postgres:
            database, redis = stack.enter_context(Postgres(durable=True)), stack.enter_context(Redis())
            environment |= {"DATABASE_URL": database.new_database(), "REDIS_URL": redis.url}
        stack.enter_context(redirect_stdout(io.StringIO()))  # The hub prints its log as it stops.
        hub = stack.enter_context(LiveHub(folder, environment, fresh=True))
        hub.serve(*arguments)
        for _ in range(workers if postgres else workers - 1):  # On SQLite, `serve` has started one.
            hub.start_worker()
        yield hub


@contextmanager
def hubs_now_and_at(commit: str) -> Iterator[list[LiveHub]]:
    """This tree's hub and an earlier commit's, or none if the clone lacks that commit."""
    archive = subprocess.run(["git", "archive", commit], cwd=_ROOT, capture_output=True)
    if archive.returncode:
        yield []
        return
    with tempfile.TemporaryDirectory(prefix="coverage-hub-bench-") as earlier, ExitStack() as stack:
        subprocess.run(["tar", "-x"], cwd=earlier, input=archive.stdout, check=True)
        compileall.compile_dir(earlier, quiet=1)  # As installing it would.
        # With one web process, the one that passed the health check is the one that is timed.
        environments = ({"PYTHONPATH": str(tree), "WEB_CONCURRENCY": "1"} for tree in (_ROOT, earlier))
        yield [stack.enter_context(running_hub(environment=each)) for each in environments]


class Commit:
    """A commit's files and its report."""

    def __init__(self, files: Mapping[str, bytes], report: bytes) -> None:
        self.files, self.report = files, report
        self._checkout = {"files": {path: blob_id(content) for path, content in files.items()}, "sends_sources": True}

    def upload(self, repo: Repo, **fields: object) -> dict[str, Any]:
        """Send the report and then the sources that the hub lacks, as the uploader does. Returns the judged build."""
        reply = repo.post("uploads", self.report, checkout=self._checkout, **{"branch": "main", **fields})
        receipt = repo.receipt(reply.raise_for_status().json()["id"])
        if wanted := receipt["wanted_sources"]:
            repo.hub.http.post(
                f"/api/v2/uploads/{receipt['id']}/sources",
                data={"last": "true"},
                files={"sources": self._archive(wanted)},
                headers={"Authorization": f"Bearer {repo.token}"},
            ).raise_for_status()
        return repo.judged(receipt["build"])

    def _archive(self, paths: Mapping[str, str]) -> bytes:
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as tar:
            for path in paths:
                member = tarfile.TarInfo(path)
                member.size = len(self.files[path])
                tar.addfile(member, io.BytesIO(self.files[path]))
        return archive.getvalue()
