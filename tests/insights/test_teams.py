"""Teams from CODEOWNERS."""

import pytest

from tests.web.site import code, visit

OWNERS = "/api/ @Acme/Payments\n/api/tax.py @acme/payments @acme/legal\n/web/ @acme/<b>web\n"


def shop(cart, owners=OWNERS, at=".github/CODEOWNERS"):
    return {
        at: (owners, None),
        "api/cart.py": code(cart, "cart"),
        "api/tax.py": code([1, 1], "tax"),
        "tools/run.py": code([1, 0, 0, 0], "run"),
    }


def teams_of(build):
    return {each["name"]: each["headline"] for each in build["teams"]}


def test_each_team_has_a_figure_and_findings_name_it(hub, ci_of):
    ci = ci_of("shop")
    first = ci.on(9, shop([1] * 8))
    assert teams_of(first) == {"@acme/legal": "100.0%. first build", "@acme/payments": "100.0%. first build"}
    assert (first["unowned"]["totals"]["files"], first["unowned"]["totals"]["percent"]) == (1, 25)

    build = ci.on(1, shop([1] * 8 + [0] * 10))
    assert teams_of(build)["@acme/payments"] == "50.0% (-50.0%) from 100.0%"
    [finding] = build["findings"]
    assert (finding["teams"], finding["message"].endswith("Owned by `@acme/payments`.")) == (["@acme/payments"], True)
    assert visit(hub, build["url"]).one(".verdict").follow("@acme/payments").files() == ["api/cart.py", "api/tax.py"]

    page = visit(hub, f"/{ci.repo.slug}").follow("Teams")
    assert [[row[0].split()[0], *row[2:]] for row in page.rows()] == [
        ["@acme/payments", "-50.0% in 9 days", "0% of 10", "50.0%"],
        ["@acme/legal", "none in 9 days", "none", "100.0%"],
        ["Files", "none in 9 days", "none", "25.0%"],
    ]
    assert page.all("tbody tr")[2].one(".meta").follow("Files").files() == ["tools/run.py"]


def test_handing_a_folder_over_is_no_change_in_that_build(ci_of):
    ci = ci_of("shop")
    ci.on(2, shop([1, 0]))
    build = ci.on(1, shop([1, 0], "* @acme/legal\n"))
    assert (teams_of(build), build["unowned"]) == ({"@acme/legal": "50.0%. remained the same"}, None)


@pytest.mark.parametrize(
    ("slug", "at", "owners", "expected"),
    [
        ("github/acme/shop", ".gitlab/CODEOWNERS", "* @a\n", []),
        ("gitlab/acme/shop", ".gitlab/CODEOWNERS", "[One] @a\n/api/\n[Two]\n*.py @b\n", ["@a", "@b"]),
        ("codeberg/acme/shop", "CODEOWNERS", "api/.* @a\n!api/.* @b\n", ["@a", "@b"]),
    ],
)
@pytest.mark.first_pass_only
def test_the_file_is_read_by_its_own_forges_rules(ci_of, slug, at, owners, expected):
    assert list(teams_of(ci_of(slug).on(1, shop([1], owners, at)))) == expected


def test_one_table_spans_an_owners_repositories(hub, ci_of):
    for name, public, cart in [("shop", True, [1] * 6), ("books", True, [0] * 2), ("secret", False, [0] * 50)]:
        ci_of(name, public=public).on(1, shop(cart))
    ci_of("plain").on(1, {"a.py": code([1])})
    table = visit(hub, "/github/acme").follow("Teams")
    assert table.rows()[1] == ["@acme/payments 2 repositories", "", "none in 1 day", "none", "83.33%"]
    page = table.follow("@acme/payments")
    assert page.one("#total").facts()["Covered"] == "10 of 12"
    assert [row[-1] for row in page.rows()] == ["50.0%", "100.0%"]
    assert "No teams yet" in visit(hub, "/github/acme/plain/-/teams")


@pytest.mark.first_pass_only
def test_the_real_uploader_sends_the_file(project):
    project.commit({"CODEOWNERS": "*.py @acme/payments\n", "a.py": "a = 1\n"})
    assert list(teams_of(project.repo.judged(project.upload({"a.py": [1]})))) == ["@acme/payments"]


def two_teams(a, z):
    return {"CODEOWNERS": ("/a/ @a\n/z/ @z\n", None), "a/a.py": code(a, "a"), "z/z.py": code(z, "z")}


@pytest.mark.first_pass_only
@pytest.mark.parametrize(
    ("config", "before", "after", "rule", "teams"),
    [
        (None, ([1] * 1000, [1] * 1100), ([0] * 1000, [0] * 1100), "lost_lines", ["@z", "@a"]),
        ("[gate]\nminimum = 99", ([1] * 9, [1] * 9), ([1] * 9, [1] * 9 + [0]), "minimum", ["@z"]),
        (
            '[components.a]\npaths = ["a/"]\ngate.max_drop = 1',
            ([1] * 9, [1] * 9),
            ([1] * 9 + [0], [1] * 9 + [0] * 2),
            "max_drop",
            ["@a"],
        ),
    ],
)
def test_a_finding_names_the_owners_of_all_its_lines_and_of_no_others(ci_of, config, before, after, rule, teams):
    ci = ci_of("shop")
    ci.config = config
    ci.on(9, two_teams(*before))
    assert [(each["rule"], each["teams"]) for each in ci.on(1, two_teams(*after))["findings"]] == [(rule, teams)]
