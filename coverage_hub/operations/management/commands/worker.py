import os
import signal
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from coverage_hub.operations import retention, startup
from coverage_hub.work import embedded
from coverage_hub.work.restarts import keep_running
from coverage_hub.work.supervisor import Child, supervise
from coverage_hub.work.tasks import BUILDS, EVENTS, FORGES


class Command(BaseCommand):
    help = "Process uploads and deliver results: through Celery with REDIS_URL, else from the database alone."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--concurrency", type=int, default=settings.WORKER_PROCESSES, help="processes that read uploads"
        )

    def handle(self, *args: Any, concurrency: int, **options: Any) -> None:
        if concurrency < 1:
            raise CommandError("--concurrency must be 1 or more.")
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        startup.prepare()
        keep_running("The daily clean-up", retention.run_daily)
        if not settings.REDIS_URL:
            embedded.run()
        os.environ["CELERY_SKIP_CHECKS"] = "1"  # They would load every page and API into each worker.
        # A pool for each lane, so that a slow forge or hook cannot occupy the workers of another.
        pools = [(BUILDS, "prefork", concurrency), (FORGES, "threads", 4), (EVENTS, "threads", 4)]
        sys.exit(supervise([_celery(*pool) for pool in pools]))


def _celery(lane: str, pool: str, concurrency: int) -> Child:
    options = [f"--queues={lane}", f"--hostname={lane}-{os.getpid()}@%h", f"--pool={pool}", f"-c{concurrency}"]
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    return Child([sys.executable, "-m", "celery", "-qA", "coverage_hub", "worker", *options, *quiet], restart=True)
