"""Rules of the verdict that no single scenario shows, and the scenarios crossed with each other."""

from datetime import timedelta

import pytest

from coverage_hub.builds import upkeep
from coverage_hub.builds.models import Build
from coverage_hub.engine.jobs import Slot
from coverage_hub.engine.packing import Packed
from coverage_hub.repos.models import Repository
from tests.support.client import sha
from tests.support.clones import lcov, numbered
from tests.support.project import hit

pytestmark = pytest.mark.about_rules


def rules(build):
    return [reason.partition(":")[0] for reason in build["verdict"]["reasons"]]


class Main:
    """Pushes to main, with curl, of one file whose source is not sent."""

    def __init__(self, repo):
        self.repo, self.tip = repo, 0

    def push(self, covered=10, **fields):
        self.tip += 1
        return self.again(covered, **fields)

    def again(self, covered=10, **fields):
        fields = {"run": self.tip, "parents": sha(self.tip - 1), **fields}
        return self.repo.upload(lcov({"a.py": hit(10, (1, covered))}), commit=sha(self.tip), **fields)

    def pull(self, covered):
        report = lcov({"a.py": hit(10, (1, covered))})
        return self.repo.upload(report, commit=sha(f"on {self.tip}"), parents=sha(self.tip), pull_request=self.tip)

    def shards(self, spans):
        self.tip += 1
        fields = {"commit": sha(self.tip), "run": self.tip, "parents": sha(self.tip - 1), "parallel": True}
        for flag, span in spans.items():
            self.repo.upload(lcov({"a.py": hit(10, span)}), flag=flag, **fields)
        return self.repo.finish(self.tip)[0]


@pytest.fixture
def main(repo):
    return Main(repo)


def test_one_regression_that_was_reverted_proves_nothing(main):
    for covered in (10, 9, 10):
        main.push(covered)
    assert rules(main.pull(9)) == ["lost_lines"]


def test_a_line_that_main_lost_twice_is_flaky_until_the_evidence_expires(main):
    for covered in (10, 9, 10, 9, 10):
        main.push(covered)
    assert main.pull(9)["lines"]["flaky"] == {"a.py": [10]}
    for _ in range(47):
        main.push()
    assert rules(main.pull(9)) == ["lost_lines"]


def test_a_second_run_of_a_commit_excuses_the_first(main, repo):
    main.push()
    first = main.push(9)
    assert rules(first) == ["lost_lines"]
    main.again(10, run=20)
    assert (rules(repo.build(first)), repo.build(first)["change"]["flaky_lines"]) == ([], 1)


def test_running_a_regression_again_does_not_clear_it(repo):
    repo.upload(lcov({"a.py": [1, 1]}), commit=sha(1), run=1)
    builds = [repo.upload(lcov({"a.py": [1, 0]}), commit=sha(2), run=run) for run in (2, 3)]
    assert [rules(repo.build(build)) for build in builds] == [["lost_lines"]] * 2


def test_flaky_evidence_follows_a_line_through_an_edit_and_a_rename(project):
    project.commit({"app.py": numbered(30)})
    project.upload({"app.py": hit(30, (1, 29))})
    project.upload({"app.py": [1] * 30})
    project.git("mv", "app.py", "main.py")
    project.commit({"main.py": "# one\n# two\n" + numbered(30)})
    project.upload({"main.py": [None, None, *[1] * 30]})
    project.commit({"other.txt": "a change of code\n"})
    build = project.upload({"main.py": [None, None, 0, *[1] * 28, 0]})
    assert (build["lines"]["flaky"], build["lines"]["lost"]) == ({"main.py": [32]}, {"main.py": [3]})


def test_a_renamed_or_merged_job_is_not_missing(main):
    main.shards({"a": (1, 5), "b": (6, 9)})
    build = main.shards({"all": (1, 9)})
    assert (build["state"], build["missing_jobs"], rules(build)) == ("complete", [], [])


def test_two_default_branch_builds_without_a_job_retire_it(main):
    main.shards({"a": (1, 5), "b": (6, 9)})
    assert main.shards({"a": (1, 5)})["state"] == "incomplete"
    build = main.shards({"a": (1, 5)})
    assert (build["state"], build["change"]["unmeasured_lines"], rules(build)) == ("complete", 4, [])


def test_a_job_that_is_only_awaited_is_not_retired(main):
    main.push(5, flag="a", parallel=True)
    main.again(9, flag="b", parallel=True)
    main.repo.hub.let_pass(timedelta(hours=1))
    assert [main.push(5, flag="a", parallel=True)["state"] for _ in range(2)] == ["pending", "pending"]


def test_two_builds_that_each_miss_another_shard_retire_neither(main, repo):
    def shards(*numbers):
        main.tip += 1
        for number in numbers:
            fields = {"run": main.tip, "parents": sha(main.tip - 1), "name": number, "parallel": True}
            repo.upload(lcov({"a.py": hit(3, (number, number))}), commit=sha(main.tip), **fields)
        return repo.finish(main.tip)[0]["missing_jobs"]

    assert [shards(1, 2, 3), shards(1, 3), shards(1, 2), shards(1, 2)] == [[], ["2"], ["3"], []]


def test_two_workflows_of_one_commit_are_no_evidence_of_flakiness(main):
    main.push(10, name="unit", run=1)
    main.again(5, name="e2e", run=2)
    assert main.push(9, name="unit", run=3)["lines"]["lost"] == {"a.py": [10]}


def test_an_old_finish_call_does_not_end_another_branchs_run_of_that_number(main, repo):
    main.shards({"a": (1, 5), "b": (6, 9)})
    repo.hub.let_pass(timedelta(hours=1))
    build = repo.upload(lcov({"a.py": hit(10, (1, 5))}), commit=sha("x"), branch="next", run=1, flag="a", parallel=True)
    assert build["state"] == "pending"


def test_a_maintainer_can_retire_a_job_and_real_losses_still_fail(main, repo):
    main.shards({"a": (1, 5), "b": (6, 9)})
    build = main.shards({"a": (2, 5)})
    upkeep.retire_job(Repository.objects.get(), Slot("b"))
    repo.hub.settle()
    assert repo.build(build)["lines"]["lost"] == {"a.py": [1]}
    assert rules(repo.build(build)) == ["lost_lines"]


def test_the_deadline_runs_from_the_last_upload(main, repo):
    main.push(5, flag="a", parallel=True)
    repo.hub.let_pass(timedelta(minutes=20))
    build = main.again(9, flag="b", parallel=True)
    repo.hub.let_pass(timedelta(minutes=20))
    assert repo.build(build)["state"] == "pending"
    repo.hub.let_pass(timedelta(minutes=10))
    assert repo.build(build)["state"] == "complete"
    assert main.again(10, flag="c", parallel=True)["headline"] == "100.0%. first build"


def test_a_late_job_of_the_base_has_its_child_compared_again(main, repo):
    main.push(5, flag="a")
    child = main.push(5, flag="a")
    repo.upload(lcov({"a.py": hit(10, (6, 6))}), commit=sha(1), run=1, flag="b")
    assert repo.build(child)["missing_jobs"] == ["b"]


def test_deleting_a_bad_build_mends_its_child_and_the_badge(main, repo):
    good, bad, child, tip = (main.push(covered) for covered in (8, 10, 8, 1))
    for each in (bad, tip):
        upkeep.delete_build(Build.objects.get(pk=each["id"]))
    repo.hub.settle()
    assert (repo.build(child)["base"]["id"], rules(repo.build(child))) == (good["id"], [])
    assert repo.get(f"/repos/{repo.slug}/badge.json").json()["message"] == "80%"


def test_each_job_is_merged_once(repo, monkeypatch):
    decoded, decode = [], Packed.report
    monkeypatch.setattr(Packed, "report", lambda self: decoded.append(self) or decode(self))
    for shard in range(1, 21):
        repo.upload(lcov({"a.py": hit(20, (shard, shard))}), commit=sha(1), run=1, flag="unit", parallel=True)
    assert repo.finish(1)[0]["totals"]["hits"] == 20
    assert len(decoded) <= 2 * 20


def test_a_job_is_compared_with_the_bases_job_of_its_flag(main):
    main.shards({"a": (1, 5), "b": (6, 9)})
    jobs = main.shards({"a": (1, 6), "b": (6, 9), "c": (1, 1)})["jobs"]
    assert [job["headline"] for job in jobs] == [
        *("60.0% (+10.0%) from 50.0%", "40.0%. remained the same", "10.0%. no earlier job")
    ]


def test_a_pull_request_cannot_loosen_its_own_gate_or_ignore_its_own_files(project):
    project.commit({"app.py": numbered(10)})
    project.upload({"app.py": [1] * 10})
    project.git("switch", "-c", "topic")
    project.commit({"new.py": numbered(9, "new"), ".coverage-hub.toml": "ignore = ['new.py']\n[gate]\npatch = 0"})
    hits = {"app.py": [1] * 10, "new.py": [0] * 9}
    assert rules(project.upload(hits, pull_request=7)) == ["patch"]
    assert project.upload(hits, branch="main")["headline"] == "100.0%. remained the same"


def test_ignoring_a_file_loses_no_line(project):
    project.commit({"app.py": numbered(10), "gen.py": numbered(10, "gen")})
    hits = {"app.py": hit(10, (1, 5)), "gen.py": [1] * 10}
    project.upload(hits)
    project.commit({".coverage-hub.toml": "ignore = ['gen.py']"})
    build = project.upload(hits)
    assert (build["headline"], rules(build)) == ("50.0% (-25.0%) from 75.0%", [])


def test_a_component_has_its_own_figure_and_its_gate_fails_the_build(project):
    config = (
        "[components.api]\npaths = ['api/']\n[components.api.gate]\nminimum = 90\n[components.web]\npaths = ['web/']"
    )
    project.commit({"api/a.py": numbered(10), "web/w.js": numbered(10, "w"), ".coverage-hub.toml": config})
    build = project.upload({"api/a.py": hit(10, (1, 8)), "web/w.js": hit(10, (1, 2))})
    assert [(each["name"], each["totals"]["percent"]) for each in build["components"]] == [("api", 80), ("web", 20)]
    assert build["verdict"] == {"passed": False, "reasons": ["api: minimum: the total is 80.0%, below 90%"]}


@pytest.mark.parametrize(("config", "headline"), [("", "100.0%"), ("count_branches = true", "75.0%")])
def test_branches_are_blended_in_only_on_request(repo, config, headline):
    report = "SF:a.py\nDA:1,1\nDA:2,1\nBRDA:1,0,0,1\nBRDA:1,0,1,0\nend_of_record\n"
    assert repo.upload(report, commit=sha(1), checkout={"config": config})["headline"] == f"{headline}. first build"


@pytest.mark.parametrize(
    ("own_hits", "kept", "state", "found"),
    [
        (1, 10, "complete", {}),
        (1, 6, "incomplete", {"lost_lines": "undecided"}),
        (0, 6, "complete", {"patch": "broken", "lost_lines": "undecided"}),
    ],
)
def test_with_an_approximate_base_only_the_pull_requests_own_lines_can_fail_it(project, own_hits, kept, state, found):
    project.commit({"app.py": numbered(10)})
    project.upload({"app.py": [1] * 10})
    project.commit({"theirs.py": numbered(50, "theirs")})
    project.git("switch", "-c", "topic")
    project.commit({"ours.py": numbered(5, "ours")})
    hits = {"app.py": hit(10, (1, kept)), "theirs.py": [0] * 50, "ours.py": [own_hits] * 5}
    build = project.upload(hits, pull_request=7)
    assert (build["base"]["approximate"], build["change"]["new_lines"], build["state"]) == (True, 5, state)
    assert {each["rule"]: each["outcome"] for each in build["findings"]} == found


def test_a_carried_job_is_carried_on_and_keeps_its_origin(repo):
    def run(number, flags):
        fields = {"commit": sha(number), "parents": sha(number - 1), "parallel": True}
        for flag in flags:
            repo.upload(lcov({f"{flag}.py": [1, 0]}), run=number, flag=flag, **fields)
        return repo.finish(number, carryforward="all")[0]

    first, _, third = run(1, "ab"), run(2, "a"), run(3, "a")
    assert [job["carried_from"] for job in third["jobs"]] == [None, first["id"]]
    assert [job["carried_from"] for job in run(3, "b")["jobs"]] == [None, None]


def test_a_renamed_default_branch_keeps_its_history(hub):
    repo = hub.add_repo(default_branch="master")
    first = repo.upload(lcov({"a.py": [1, 0]}), commit=sha(1), branch="master")
    hub.command("repo", "default-branch", repo.slug, "main", "--rename")
    assert repo.upload(lcov({"a.py": [1, 1]}), commit=sha(2))["base"]["id"] == first["id"]
    assert repo.get(f"/repos/{repo.slug}/badge.json", branch="master").json()["message"] == "100%"


def test_making_another_living_branch_the_default_leaves_the_old_one_its_own_figures(hub, repo):
    repo.upload(lcov({"a.py": hit(10, (1, 9))}), commit=sha(1))
    repo.upload(lcov({"a.py": hit(10, (1, 4))}), commit=sha(2), branch="develop")
    hub.command("repo", "default-branch", repo.slug, "develop")
    badges = [repo.get(f"/repos/{repo.slug}/badge.json", branch=name).json()["message"] for name in ("main", "")]
    assert badges == ["90%", "40%"]
    assert repo.get("/api/v2/trend", repo=repo.slug, branch="main").json()["results"][0]["totals"]["percent"] == 90
