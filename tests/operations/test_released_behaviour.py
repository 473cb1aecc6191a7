"""What release 0.1.0 decided stays decided, and the functions that it offered still give their answers."""

from importlib import import_module

from django.apps import apps

from coverage_hub.builds import assemble, blobs, comparison
from coverage_hub.builds.history import entry_of, history_around
from coverage_hub.builds.models import Build
from coverage_hub.builds.slices import Slicer
from coverage_hub.engine import config, gate
from tests.support.project import hit
from tests.verdict.ci import Team, app, outcome


def test_an_upgrade_changes_a_verdict_only_once_there_is_news_for_it(project):
    team = Team(project)
    team.start()
    unbuilt = team.grow(101)
    team.branch()
    team.change_tests()
    build = team.upload(app(90, 101))
    assert outcome(build) == "incomplete"
    as_released = {"state": "complete", "verdict": gate.Verdict(False, ["lost_lines: 10"]), "inputs": "its digest"}
    Build.objects.filter(pk=build["id"]).update(**as_released)
    import_module("coverage_hub.builds.migrations.0003_findings_from_reasons").mark_results(apps, None)

    team.git("switch", "main")
    team.grow(102)
    team.upload(app(90, 102))
    assert outcome(team.now(build)) == "failed"
    team.git("switch", "--detach", unbuilt)
    team.upload(app(90, 101), branch="main")
    assert outcome(team.now(build)) == "passed"


def test_the_wrappers_answer_as_the_hub_does(project):
    team = Team(project)
    project.commit({".coverage-hub.toml": '[components.api]\npaths = ["api/**"]\n[components.api.gate]\n'})
    team.code({"api/a.py": 50, "web/w.py": 50})
    web = {"web/w.py": [1] * 50}
    base = Build.objects.get(pk=team.parallel({"api": {"api/a.py": [1] * 50}, "web": web})["id"])
    team.change_tests()
    team.parallel({"api": {"api/a.py": hit(50, (1, 48))}, "web": web})
    build = Build.objects.get(pk=team.parallel({"api": {"api/a.py": hit(50, (1, 47))}, "web": web})["id"])
    slicer, jobs, history = (
        Slicer(build, base, config.parse(build.config)),
        list(build.jobs.all()),
        history_around(build),
    )

    made = [*slicer.flags(jobs), *slicer.components(blobs.account(build.account), gate.Blame.EVERYTHING)]
    assert {(each.kind, each.name): (each.figure, each.verdict) for each in made} == {
        (each.kind, each.name): (each.figure, each.verdict) for each in build.slices.all()
    }
    flips = comparison.flips(entry_of(build), comparison.side_of(build), history)
    assert [(each.path, each.line) for each in flips] == [("api/a.py", 48)]
    [carried] = assemble.carry(build, blobs.listing(build.listing), {"web": entry_of(base)})
    assert (carried.job.flag, carried.job.carried_from_id, carried.stale) == ("web", base.pk, [])
    assert comparison.remeasured(list(base.jobs.all()), [jobs[1].slot], [carried]).paths == ("api/a.py",)
