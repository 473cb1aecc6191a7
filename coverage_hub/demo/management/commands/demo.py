from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.core.management import BaseCommand
from django.db import transaction
from django.utils import timezone

from coverage_hub.builds import intake, sources
from coverage_hub.builds.submission import Facts, Origin, Payload, Submission
from coverage_hub.demo import story, suite
from coverage_hub.engine import config
from coverage_hub.engine.listing import blob_id
from coverage_hub.repos import naming
from coverage_hub.repos.models import Repository
from coverage_hub.work import lanes
from coverage_hub.work.tasks import BUILDS

SLUG = "sample/coverage-hub/bookshop"
BETWEEN_COMMITS = timedelta(hours=23)

_NEIGHBOURS = ("warehouse", "storefront")  # So that there is something to rank, and teams that span repositories.


class Tip(NamedTuple):
    sha: str
    files: story.Files


class Command(BaseCommand):
    help = "Load the sample repositories, unless they are there."

    @transaction.atomic
    def handle(self, *args: Any, **options: Any) -> None:
        if naming.find(SLUG):
            return
        _play(SLUG, story.steps(), BETWEEN_COMMITS)
        for name in _NEIGHBOURS:
            _play(f"{naming.owner_slug(SLUG)}/{name}", story.steps(name), 5 * BETWEEN_COMMITS)


def _play(slug: str, steps: list[story.Step], between_commits: timedelta) -> None:
    if naming.find(slug):
        return
    repository, tips = naming.add(slug, public=True, sample=True), {"main": Tip("", {})}
    for run, step in enumerate(steps, 1):
        parent = tips.get(step.branch, tips["main"])
        files = step.apply(tips[step.merges].files if step.merges else parent.files)
        tips[step.branch] = tip = Tip(blob_id(f"{slug} {run}".encode()), files)
        origin = Origin(tip.sha, step.branch, str(run), step.pull_request)
        moment = timezone.now() - between_commits * (len(steps) - run)
        _run_ci(repository, origin, _facts(step, tip, parent, moment), step, files)
        _backdate(repository, origin, moment)


def _facts(step: story.Step, tip: Tip, parent: Tip, moment: datetime) -> Facts:
    return Facts(
        target="main" if step.pull_request else "",
        message=step.message,
        committer="sample",
        service="sample-ci",
        files={path: blob_id(text.encode()) for path, text in tip.files.items()},
        config=tip.files.get(config.FILE_NAME),
        ancestry={tip.sha: [parent.sha] if parent.sha else []},
        dates={tip.sha: moment},
    )


def _run_ci(repository: Repository, origin: Origin, facts: Facts, step: story.Step, files: story.Files) -> None:
    sources.store(repository.pk, (text.encode() for text in files.values()))
    runs = suite.run_suites(files, slow_network=step.slow_network, retries=not step.pull_request)
    parallel = len(runs) > 1
    for flag, (report, attachments) in runs.items():
        upload = Submission(Payload([report]), facts, flag=flag, parallel=parallel, attachments=attachments)
        intake.accept(repository, origin, upload)
    if parallel:
        intake.finish(repository, origin, facts)
    while lanes.step(BUILDS):
        pass


def _backdate(repository: Repository, origin: Origin, moment: datetime) -> None:
    repository.builds.filter(run=origin.run).update(created_at=moment, last_upload_at=moment)
    repository.uploads.filter(build__run=origin.run).update(created_at=moment)
    repository.branches.filter(latest__run=origin.run).update(updated_at=moment)
    repository.pull_requests.filter(latest__run=origin.run).update(updated_at=moment)
