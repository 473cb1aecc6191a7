"""What a waiver covers, and for how long."""

import pytest

from coverage_hub.builds import upkeep
from coverage_hub.builds.models import Build
from tests.support.clones import numbered
from tests.support.project import hit
from tests.support.stored import clean_up_after
from tests.verdict.ci import app, found, outcome

pytestmark = pytest.mark.about_rules

WAIVED = {"patch": "waived"}


def outcomes(build):
    return [(each["rule"], each["outcome"], each["lines"]) for each in build["findings"]]


def span(first, last):
    return {"app.py": list(range(first, last + 1))}


@pytest.fixture
def waived(hub, team):
    """A pull request that adds ten untested lines, which are waived."""
    team.start()
    pull = team.branch()
    team.grow(110)
    build = team.upload(app(100, 110), **pull)
    assert outcome(build) == "failed"
    hub.waive(build, "It needs a printer")
    return pull, team.now(build)


def test_the_build_passes_and_says_who_waived_what_and_why(waived):
    _, build = waived
    assert (outcome(build), build["verdict"]["reasons"]) == ("passed", [])
    assert outcomes(build) == [("patch", "waived", span(101, 110))]
    assert [(each["by"], each["reason"]) for each in build["waivers"]] == [("chief", "It needs a printer")]
    assert build["findings"][0]["message"].endswith("Waived by chief: It needs a printer.")


def test_it_follows_its_lines_and_covers_no_others(waived, team, project):
    pull, _ = waived
    project.commit({"app.py": "import os\n" + numbered(110)})
    assert outcomes(team.upload(app(101, 111), **pull)) == [("patch", "waived", span(102, 111))]
    project.commit({"app.py": "import os\n" + numbered(116)})
    build = team.upload(app(101, 117), **pull)
    assert (outcome(build), outcomes(build)) == ("failed", [("patch", "broken", span(112, 117))])
    assert "10 other lines are waived by chief" in build["findings"][0]["message"]
    project.commit({"app.py": numbered(100) + "".join(f"launch({n})\n" for n in range(10))})
    assert found(team.upload(app(100, 110), **pull)) == {"patch": "broken"}
    team.grow(110)
    team.change_tests()
    assert found(team.upload(app(99, 110), **pull)) == WAIVED | {"lost_lines": "broken"}


def test_it_reaches_no_other_pull_request(waived, team):
    other = team.branch()
    team.grow(110)
    team.change_tests()
    assert outcome(team.upload(app(100, 110), **other)) == "failed"


@pytest.mark.parametrize("way", ["--no-ff", "--squash", "--ff-only"])
def test_main_does_not_go_red_for_the_merge(waived, team, project, way):
    pull, _ = waived
    project.git("switch", "main")
    project.git("merge", way, f"topic{pull['pull_request']}")
    if way == "--squash":
        project.commit()
    merged = team.upload(app(100, 110))
    assert (outcome(merged), found(merged)) == ("passed", WAIVED)


def test_nor_for_a_squash_of_what_the_pull_request_became_later(hub, team, project):
    team.start()
    pull = team.branch()
    team.code({"app.py": 100, "one.py": 1, "two.py": 1})
    team.grow(110)
    hub.waive(team.upload(app(100, 110), **pull))
    project.git("rm", "one.py", "two.py")
    project.commit()
    team.upload(app(100, 110), **pull)
    project.git("switch", "main")
    team.change_tests()
    team.upload(app(100))
    project.git("merge", "--squash", f"topic{pull['pull_request']}")
    project.commit()
    assert found(team.upload(app(100, 110))) == WAIVED


def test_a_waived_mass_is_the_new_normal_and_is_waived_only_once(hub, team, project):
    team.start("[gate]\nminimum = 80\nmax_drop = 1\n")
    pull = team.branch()
    team.change_tests()
    hub.waive(team.upload(app(50), **pull))
    project.git("switch", "main")
    project.git("merge", "--squash", f"topic{pull['pull_request']}")
    project.commit()
    assert found(team.upload(app(50))) == dict.fromkeys(["lost_lines", "minimum", "max_drop"], "waived")

    def proposed(covered):
        pull = team.branch()
        team.change_tests()
        build = team.upload(app(covered), **pull)
        project.git("switch", "main")
        return outcome(build), found(build)

    assert (
        proposed(50) == proposed(75) == ("passed", {"minimum": "waived"})
    )  # A doubtful base would hold up the second.
    assert proposed(49)[1]["minimum"] == "broken"
    for covered in (100, 50):
        team.change_tests()
        again = team.upload(app(covered))
    assert outcome(again) == "failed"


def test_it_does_not_reach_back_to_what_main_did_before(hub, team):
    team.start("[gate]\nminimum = 80\n")
    team.change_tests()
    earlier = team.upload(app(70))
    pull = team.branch()
    team.change_tests()
    hub.waive(team.upload(app(70), **pull))
    team.git("switch", "main")
    assert [found(each)["minimum"] for each in (team.now(earlier), team.upload(app(70)))] == ["broken", "broken"]


@pytest.mark.own_queries
def test_a_waiver_after_the_merge_mends_main(hub, team, project):
    team.start()
    pull = team.branch()
    team.grow(110)
    build = team.upload(app(100, 110), **pull)
    project.git("switch", "main")
    project.git("merge", "--no-ff", f"topic{pull['pull_request']}")
    merged = team.upload(app(100, 110))
    hub.waive(build)
    assert (outcome(merged), outcome(team.now(merged))) == ("failed", "passed")
    assert len(hub.try_waive(build, method="DELETE").json()["results"]) == 1
    assert [outcome(team.now(each)) for each in (build, merged)] == ["failed", "failed"]


def test_an_undecided_finding_can_be_waived_and_its_run_is_still_no_base(hub, team):
    team.code({"app.py": 100, "web.py": 100})
    web = {"web.py": hit(100, (1, 100))}
    base = team.parallel({"api": app(100), "web": web})
    team.change_tests()
    short = team.parallel({"api": app(100)})
    assert outcome(short) == "incomplete"
    hub.waive(short, "The runner is gone today")
    assert outcomes(team.now(short)) == [("lost_lines", "waived", {})]
    assert (outcome(team.now(short)), team.badge()) == ("passed", "100%")
    team.change_tests()
    assert team.parallel({"api": app(100), "web": web})["base"]["id"] == base["id"]


def test_a_doubt_that_hides_lines_is_waived_for_that_code_alone(hub, team):
    team.code({"app.py": 100, "web.py": 100})
    team.parallel({"api": app(100), "web": {"web.py": hit(100, (1, 100))}})
    pull = team.branch()
    team.change_tests()
    hub.waive(team.parallel({"api": app(100)}, **pull))
    team.change_tests()
    assert outcome(team.parallel({"api": app(100)}, **pull)) == "incomplete"


def test_a_waived_crash_accepts_no_later_loss(hub, team):
    team.start()
    pull = team.branch()
    team.change_tests()
    hub.waive(team.upload(app(40), tests_failed=True, **pull), "The runner crashed")
    team.change_tests()
    assert found(team.upload(app(40), **pull)) == {"lost_lines": "broken"}


def test_the_ratchet_is_waived_for_no_greater_rise(hub, team, project):
    project.commit({"app.py": numbered(100), ".coverage-hub.toml": "[gate]\nratchet = true\npatch = 0\n"})
    team.upload(app(95))
    pull = team.branch()
    team.grow(106)
    hub.waive(team.upload(app(100, 106), **pull))
    team.grow(111)
    assert outcomes(team.upload(app(100, 111), **pull)) == [("ratchet", "broken", span(107, 111))]


def test_a_waived_minimum_does_not_cover_a_higher_one(hub, team, project):
    project.commit({"app.py": numbered(100), ".coverage-hub.toml": "[gate]\nminimum = 85\n"})
    hub.waive(team.upload(app(80)))
    for minimum, result in ((83, "waived"), (99, "broken")):
        project.commit({".coverage-hub.toml": f"[gate]\nminimum = {minimum}\n"})
        assert found(team.upload(app(80))) == {"minimum": result}


def test_nor_does_a_pull_requests_once_its_target_has_raised_the_minimum(hub, team, project):
    team.start("[gate]\nminimum = 85\n")
    pull = team.branch()
    team.change_tests()
    hub.waive(team.upload(app(80), **pull))
    project.git("switch", "main")
    project.commit({".coverage-hub.toml": "[gate]\nminimum = 99\n"})
    team.upload(app(100))
    project.git("rebase", "main", f"topic{pull['pull_request']}")
    assert found(team.upload(app(80), **pull)) == {"lost_lines": "waived", "minimum": "broken"}


def test_it_outlives_its_build_the_clean_up_a_backup_and_a_renamed_branch(waived, hub, team, project, tmp_path):
    pull, build = waived
    upkeep.delete_build(Build.objects.get(pk=build["id"]))
    clean_up_after(hub, 30)
    for command in (("backup", f"{tmp_path}/backup"), ("flush", "--no-input"), ("restore", f"{tmp_path}/backup")):
        hub.command(*command)
    hub.command("repo", "default-branch", team.repo.slug, "trunk", "--rename")
    project.git("branch", "--move", "main", "trunk")
    project.git("switch", "trunk")
    project.git("merge", "--squash", f"topic{pull['pull_request']}")
    project.commit({"app.py": "import os\n" + numbered(110)})
    assert found(team.upload(app(101, 111))) == WAIVED
