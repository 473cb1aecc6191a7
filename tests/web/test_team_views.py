"""A team is chosen wherever a component is, by its name with or without the "@" and in any letter case."""

from tests.support.hubs import SLUG
from tests.web.site import code, visit

FILES = {
    "CODEOWNERS": ("/src/pay* @Acme/Payments\n", None),
    "src/pay.py": code([1, 1, 1, 0], "pay"),
    "src/other.py": code([0, 0], "other"),
}


def test_a_team_has_a_trend_a_badge_and_files(hub, ci):
    build = ci.push(FILES)

    def api(route, **query):
        return hub.http.get(f"/api/v2/{route}", params=query)

    for team, stored, path, percent in (
        ("acme/Payments", "@acme/payments", "src/pay.py", 75),
        ("unowned", "unowned", "src/other.py", 0),
    ):
        page = visit(hub, f"/{SLUG}", team=team)
        assert f"Team: {stored}" in page
        assert page.one(".chart a").text.startswith(f"{percent}.0%")
        assert f">{stored} coverage: {percent}%<" in hub.http.get(page.one("#badge img").element.get("src")).text
        assert page.one(".standing").follow("1").files() == visit(hub, build["jobs"][0]["url"], team=team).files()
        assert visit(hub, build["url"], team=team).files() == [path]
        assert [each["totals"]["percent"] for each in api("trend", repo=SLUG, team=team).json()["results"]] == [percent]
        for owner in (f"builds/{build['id']}", f"jobs/{build['jobs'][0]['id']}"):
            assert [each["path"] for each in api(f"{owner}/files", team=team).json()["results"]] == [path]

    assert "No file matches." in visit(hub, build["url"], team="nobody")
    assert "no team '@nobody'" in api(f"builds/{build['id']}/files", team="nobody").text
    assert api("trend", repo=SLUG, team="unowned", flag="unit").status_code == 400
