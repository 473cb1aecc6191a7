import pytest

from coverage_hub.demo.management.commands.demo import SLUG


@pytest.mark.first_pass_only
def test_the_demo_loads_once_and_shows_what_the_hub_is_for(hub):
    hub.command("demo")
    hub.command("demo")
    page = hub.http.get("/api/v2/builds", params={"repo": SLUG}).json()
    builds = page["results"]
    assert (len(builds), page["next"]) == (27, None)
    assert {build["state"] for build in builds} == {"complete"}

    def some(name):
        return [build for build in builds[:-1] if build["change"][name]]

    assert not any(build["verdict"]["passed"] for build in some("lost_lines"))
    assert {build["pull_request"] for build in some("lost_lines")} == {None, 3}
    assert any(build["verdict"]["passed"] for build in some("flaky_lines"))
    assert [build["message"] for build in some("moved_lines")] == ["Move tax out of the checkout"]
    assert {job["flag"] for job in builds[0]["jobs"]} == {"unit", "integration"}
    causes = [cause for build in builds for finding in build["findings"] for cause in finding["causes"]]
    bulk = "tests/unit/test_discounts.py::test_bulk"
    assert causes[0] == f"3 lines of `bulk_discount` lost coverage: only `{bulk}` ran them, and it is now skipped."
    assert causes[1].endswith("test_search` ran them, and it was removed.")
    failures = hub.http.get(f"/api/v2/builds/{builds[1]['id']}").json()["tests"]["failures"]
    assert [(each["flaky_on"], bool(each["message"])) for each in failures] == [("main", True), (None, True)]
    assert "sample" in hub.http.get(f"/{SLUG}").text.lower()
    ranked = hub.http.get("/api/v2/ranking", params={"by": "team"}).json()["results"]
    assert (ranked[0]["name"], len(ranked)) == ("@sample/logistics", 5)
