"""The ranked pages of a company with 2,000 active repositories, beside the same pages of the demo."""

import re
from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.utils import timezone

from benchmarks.contenders import medians
from benchmarks.first_view_rows import VIEWS, first_view
from benchmarks.hubs import running_hub
from benchmarks.inputs import Inputs
from benchmarks.results import Result, agree, at_most
from coverage_hub.builds.models import Branch, Build, Slice, State
from coverage_hub.demo.management.commands.demo import SLUG as DEMO
from coverage_hub.engine.account import Change
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.order import position_at
from coverage_hub.engine.totals import Totals
from coverage_hub.engine.verdict.result import Verdict
from coverage_hub.insights import rollups
from coverage_hub.repos import naming
from coverage_hub.work import lanes
from coverage_hub.work.tasks import BUILDS
from tests.support.client import sha

OWNER = "github/acme"

_TEAMS, _TEAMS_EACH = 40, 3
_DAYS_AGO = range(95, 0, -5)


def rankings(inputs: Inputs) -> Iterator[Result]:
    count, one_process = inputs.files * 2 // 5, {"WEB_CONCURRENCY": "1"}
    with running_hub(environment=one_process) as hub, running_hub("--demo", environment=one_process) as demo:
        hub.command("manage", "shell", "--command", f"from benchmarks import ranking_rows; ranking_rows.fill({count})")
        sample = naming.owner_slug(DEMO)
        for work, address, in_demo, first_row in [
            ("home", "/", "/", f"service-{count - 1}"),
            ("an owner", f"/{OWNER}", f"/{sample}", f"service-{count - 1}"),
            ("an owner's teams", f"/{OWNER}/-/teams", f"/{sample}/-/teams", "team-"),
            ("one team", f"/{OWNER}?team=acme/team-0", f"/{sample}?team=sample/payments", "service-"),
        ]:
            run, reference = medians(
                partial(first_view, hub, address), partial(first_view, demo, in_demo), rounds=VIEWS
            )
            rows = re.findall(r'<th scope="row">.*?</th>', run.output, re.DOTALL)
            agree(f"The rows of {address}", (len(rows) > 10, first_row in rows[0]), (True, True))
            figures = f"{1000 * run.seconds:.0f} ms; the demo {1000 * reference.seconds:.0f} ms"
            work = f"First view: {work}, {count:,} repositories"
            yield at_most(work, figures, run.seconds / reference.seconds, 3, "times the demo's")


@transaction.atomic
def fill(count: int) -> None:
    """Builds are written straight into the database, and the hub sums them up. The last repository falls the most."""
    for number in range(count):
        repository = naming.add(f"{OWNER}/service-{number}", public=True)
        teams = [f"@acme/team-{(number + n) % _TEAMS}" for n in range(_TEAMS_EACH)] + ["unowned"]
        base = None
        for days in _DAYS_AGO:
            at, figure = timezone.now() - timedelta(days), Figure(Totals(50, 400_000, 100_000 + days * number))
            base = Build.objects.create(
                **dict.fromkeys(["key", "number"], str(days)),
                repository=repository,
                commit=sha(days),
                branch="main",
                committed_at=at,
                position=position_at(at),
                state=State.COMPLETE,
                settled=True,
                verdict=Verdict(True),
                base=base,
                figure=figure,
                change=Change(new_lines=40, new_covered=30),
                codeowners="github:",
                new_by_team={teams[0]: (40, 30)},
            )
            Slice.objects.bulk_create(
                Slice(build=base, kind=Slice.Kind.TEAM, name=team, figure=figure) for team in teams
            )
        Branch.objects.create(repository=repository, name="main", latest=base, measured=base)
        rollups.request(repository)
    while lanes.step(BUILDS):
        pass


ROWS = {"rankings": rankings}
