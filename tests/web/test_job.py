"""A job's figures and names, while its build is pending and when its base has other jobs."""

import pytest

from tests.web.site import code, visit

pytestmark = pytest.mark.first_pass_only


def test_a_job_of_a_pending_build_leaves_out_ignored_files(hub, ci):
    ci.config = 'ignore = ["vendor/**"]\ncount_branches = true\n'
    files = {"a.py": code([1, 1]), "vendor/x.py": code([0, 0], "x")}
    report = (
        "SF:a.py\nDA:1,1\nDA:2,1\nBRDA:1,0,0,1\nBRDA:1,0,1,0\nend_of_record\nSF:vendor/x.py\nDA:1,0\nend_of_record\n"
    )
    build = ci.upload(files, report=report, parallel=True)
    [job] = build["jobs"]
    assert (build["state"], job["totals"]) == ("pending", build["totals"])
    assert visit(hub, build["url"]).one("#jobs .figure").text == "75.0%"
    page = visit(hub, job["url"])
    assert (page.one(".headline").text, page.facts()["Files"], page.files()) == ("75.0%", "1", ["a.py"])


def test_a_renamed_job_has_no_earlier_job(hub, ci):
    first, renamed = (ci.push({"a.py": code([1, 0])}, name=name)["jobs"][0] for name in ("1 of 1", "all"))
    assert visit(hub, first["url"]).one(".headline").text == "50.0%. first build"
    assert visit(hub, renamed["url"]).one(".headline").text == renamed["headline"] == "50.0%. no earlier job"


def test_missing_jobs_that_share_a_name_are_counted(hub, ci, repo):
    for hits in ([1, 0, 0], [0, 1, 0], [0, 0, 1]):
        ci.push({"a.py": code(hits)}, run="1", name="test", parallel=True, parents=None)
    repo.finish("1")
    build = ci.push({"a.py": code([1, 0, 0])}, run="2", name="test", parallel=True)
    assert visit(hub, build["url"]).texts("#jobs strong") == ["test (2 of 3 shards)"]
    assert build["missing_jobs"] == ["test", "test"]
    assert build["headline"].endswith("waiting for test (2 of 3 shards)")
    [first] = [each for each in repo.builds() if each["number"] == "1"]
    source = visit(hub, f"{first['url']}/source", filename="a.py")
    assert {"1.1 · test", "1.2 · test", "1.3 · test"} <= set(source.texts("aside .title"))
