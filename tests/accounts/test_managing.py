"""What maintainers and administrators do to repositories, owners and builds."""

import re
from dataclasses import replace

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from coverage_hub.builds.models import Build, Job, Upload
from coverage_hub.repos.models import Member, Repository
from tests.accounts.visitors import Visitor, settings_of, signed_in, token_in
from tests.support.client import Repo, sha
from tests.support.clones import lcov
from tests.support.hubs import SLUG
from tests.support.project import hit

OWNER = "github/acme"
SETTINGS = settings_of(SLUG)
REFUSED = "requires a maintainer of all of"


def report(percent, path="app.py"):
    return lcov({path: hit(100, (1, percent))})


def add(visitor, slug, **fields):
    return visitor.do("/repos/new", "add", **{"slug": slug, "default_branch": "main", **fields})


def approved(slug):
    return Repository.objects.get(slug=slug).approved


def test_a_badge_follows_uploads_and_survives_renames(hub, admin):
    repo = Repo(hub, SLUG, token_in(add(admin, SLUG, default_branch="master", public="on")))
    old_badge = f"/repos/{SLUG}/badge.svg?branch=master"
    badges = [hub.http.get(old_badge)]
    for percent in (80, 85):
        repo.upload(report(percent), commit=sha(percent), branch="master")
        badges.append(hub.http.get(old_badge, headers={"If-None-Match": badges[-1].headers["ETag"]}))
    assert [re.search(r">(unknown|\d+%)<", badge.text)[1] for badge in badges] == ["unknown", "80%", "85%"]
    assert len({badge.headers["ETag"] for badge in badges}) == 3

    admin.do(SETTINGS, "general", default_branch="main", renamed="on", public="on")
    admin.do(SETTINGS, "rename", slug="github/newco/store")
    assert ">85%<" in hub.http.get(old_badge).text
    for route in (f"/{SLUG}", f"/{SLUG}?branch=master", f"/{SLUG}/commit/{sha(85)}"):
        assert "85.0%" in Visitor(hub).get(route).text

    build = repo.upload(report(90), commit=sha(90))
    assert (build["repo"], build["headline"]) == ("github/newco/store", "90.0% (+5.0%) from 85.0%")
    for route in (old_badge, "/repos/github/newco/store/badge.svg"):
        assert ">90%<" in hub.http.get(route).text


def test_a_repository_is_private_until_it_is_made_public(hub, admin):
    add(admin, SLUG)
    assert not Visitor(hub).sees(f"/{SLUG}")
    admin.do(SETTINGS, "general", default_branch="main", public="on")
    assert Visitor(hub).sees(f"/{SLUG}")
    assert not signed_in(hub, "stranger").sees(SETTINGS)
    admin.do(SETTINGS, "general", default_branch="main")
    assert not Visitor(hub).sees(f"/{SLUG}")


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"slug": "shop"}, "Write FORGE/OWNER/NAME"),
        ({"slug": "api/v2/builds"}, "would clash"),
        ({"slug": "GitHub/Acme/Shop"}, "already exists"),
        ({"slug": "github/acme/a\0"}, "Null characters"),
        ({"slug": "github/acme/" + "a" * 300}, "at most 255"),
        ({"slug": "github/acme/new", "default_branch": "two\nlines"}, "branch's name"),
    ],
)
def test_a_bad_name_is_explained(admin, private, fields, problem):
    assert problem in add(admin, **fields)
    assert Repository.objects.count() == 1


def test_an_upload_token_is_shown_once_and_replaces_the_last(hub, admin, private):
    shown = admin.do(SETTINGS, "token")
    renewed = replace(private, token=token_in(shown))
    assert f"export COVERAGE_HUB_URL={hub.url} export COVERAGE_HUB_TOKEN={renewed.token}" in shown
    assert renewed.token not in admin.get(f"/{SLUG}/-/setup").text
    assert renewed.upload(report(80), commit=sha(1))["state"] == "complete"
    assert private.post("uploads", report(80), commit=sha(2)).status_code == 401


def test_the_configuration_is_checked_and_then_judges_builds(admin, private):
    assert "gate.patch" in admin.do(SETTINGS, "config", config='[gate]\r\npatch = "high"')
    assert Repository.objects.get().config == ""
    admin.do(SETTINGS, "config", config="[gate]\r\nminimum = 90")
    assert not private.upload(report(80), commit=sha(1))["verdict"]["passed"]


def test_badge_colours_and_token(hub, admin, private):
    private.upload(report(70), commit=sha(1))
    address = re.search(r"\((http\S+badge\.svg\S+?)\)", admin.get(SETTINGS).text)[1]
    before = hub.http.get(address)
    assert "below yellow" in admin.do(SETTINGS, "colours", badge_yellow=60, badge_green=50)
    assert "less than or equal to 100" in admin.do(SETTINGS, "colours", badge_yellow=50, badge_green=10**30)
    assert hub.http.get(address).text == before.text
    admin.do(SETTINGS, "colours", badge_yellow=50, badge_green=60)
    assert ">70%<" in (after := hub.http.get(address).text)
    assert after != before.text

    admin.do(SETTINGS, "badge_token")
    assert hub.http.get(address).status_code == 404


@pytest.mark.parametrize("scope", [SLUG, OWNER])
def test_viewers_read_and_maintainers_manage(hub, admin, private, member, scope):
    sibling, outside = (hub.add_repo(slug, public=False).slug for slug in (f"{OWNER}/books", "github/other/shop"))
    dev = member("dev", "viewer", scope)
    assert [dev.sees(f"/{slug}") for slug in (SLUG, sibling, outside)] == [True, scope == OWNER, False]
    assert dev.post(settings_of(scope), action="grant", username="dev", role="maintainer").status_code == 404

    admin.do(settings_of(scope), "grant", username="DEV", role="maintainer")
    assert [dev.sees(settings_of(slug)) for slug in (SLUG, OWNER, outside)] == [True, scope == OWNER, False]
    assert "no account called nobody" in dev.do(settings_of(scope), "grant", username="nobody", role="viewer")

    assert dev.post(settings_of(scope), action="remove", member=Member.objects.get().pk).url.path == "/"
    assert not dev.sees(f"/{SLUG}")


def test_a_repositorys_maintainer_cannot_remove_the_owners(private, member):
    lead, dev = member("lead", "maintainer", OWNER), member("dev", "maintainer", SLUG)
    dev.do(SETTINGS, "remove", member=Member.objects.get(user__username="lead").pk)
    assert lead.sees(SETTINGS)


def test_an_owners_token_adds_private_repositories_on_first_upload(hub, admin, private):
    books = Repo(hub, f"{OWNER}/books", token_in(admin.do(settings_of(OWNER), "token")))
    assert books.upload(report(80), commit=sha(1), repo=books.slug)["repo"] == books.slug
    assert admin.sees(f"/{books.slug}")
    assert not Visitor(hub).sees(f"/{books.slug}")
    assert not approved(books.slug)
    assert books.post("skip", commit=sha(1), repo="github/other/books").status_code == 403

    admin.do(settings_of(OWNER), "revoke")
    assert books.post("uploads", report(80), commit=sha(2), repo=books.slug).status_code == 401


def test_an_owners_names_are_for_its_maintainers(hub, private, member):
    hub.add_repo("github/other/secret", public=False)
    hub.add_repo("github/mine/app")
    dev = member("dev", "maintainer", SLUG, "github/mine")
    for slug in (f"{OWNER}/books", "github/other/secret", "github/other/absent", "github/unheard-of/app"):
        assert REFUSED in add(dev, slug)
        assert REFUSED in dev.do(settings_of("github/mine/app"), "rename", slug=slug)
    assert REFUSED in dev.do(SETTINGS, "rename", slug="github/mine/shop")
    assert Repository.objects.count() == 3
    assert "Copy this token" in add(dev, "github/mine/new")


def test_only_an_administrator_lets_the_hub_call_the_forge(admin, private, member):
    lead = member("lead", "maintainer", OWNER)
    add(admin, f"{OWNER}/one")
    add(lead, f"{OWNER}/two")
    assert "Only an administrator" in lead.do(settings_of(f"{OWNER}/two"), "approve", slug=f"{OWNER}/two", approved=1)
    assert (approved(f"{OWNER}/one"), approved(f"{OWNER}/two")) == (True, False)

    admin.do(SETTINGS, "rename", slug=f"{OWNER}/store")
    assert approved(f"{OWNER}/store")
    lead.do(SETTINGS, "rename", slug=f"{OWNER}/payroll")
    assert "has been renamed" in admin.do(SETTINGS, "approve", slug=f"{OWNER}/store", approved=1)
    assert not approved(f"{OWNER}/payroll")
    admin.do(SETTINGS, "approve", slug=f"{OWNER}/payroll", approved=1)
    assert approved(f"{OWNER}/payroll")
    admin.do(SETTINGS, "approve", slug=f"{OWNER}/payroll")
    assert not approved(f"{OWNER}/payroll")


def test_a_former_name_is_reused_only_by_those_who_maintain_its_holder(hub, admin, private, member):
    hub.add_repo(f"{OWNER}/books")
    lead = member("lead", "maintainer", OWNER)
    admin.do(SETTINGS, "rename", slug="github/newco/store")
    assert "former name" in add(lead, SLUG)
    assert "former name" in lead.do(settings_of(f"{OWNER}/books"), "rename", slug=SLUG)
    assert "Copy this token" in add(admin, SLUG)
    assert lead.sees(f"/{SLUG}")
    assert not lead.sees("/github/newco/store")


def test_a_bad_build_is_deleted(hub, private, member):
    dev, viewer = member("dev", "maintainer", SLUG), member("viewer", "viewer", SLUG)
    _, bad, last = (private.upload(report(percent), commit=sha(percent)) for percent in (80, 10, 85))
    route = f"/builds/{bad['id']}"
    assert [f"{route}/delete" in each.get(route).text for each in (dev, viewer)] == [True, False]
    assert viewer.post(f"{route}/delete").status_code == 404
    assert "is deleted" in dev.post(f"{route}/delete").text
    assert private.build(last)["headline"] == "85.0% (+5.0%) from 80.0%"


def test_a_missing_job_is_retired(admin, private):
    for run, flags in [("1", ["api", "web"]), ("2", ["api"])]:
        for flag in flags:
            private.upload(report(80, f"{flag}.py"), commit=sha(run), run=run, flag=flag, parallel=True)
        [build] = private.finish(run)
    route = f"/builds/{build['id']}"
    assert "Retire web" in admin.get(route).text
    assert "not missing that job" in admin.post(f"{route}/retire", flag="api").text
    assert private.build(build)["state"] == "incomplete"
    admin.post(f"{route}/retire", flag="web")
    assert private.build(build)["state"] == "complete"


def test_deleting_a_repository_with_ten_thousand_builds_leaves_nothing_of_it(hub, admin, private):
    other = hub.add_repo(f"{OWNER}/books")
    kept = other.upload(report(80), commit=sha(1))
    before = _row_counts()
    first = Build.objects.get(pk=private.coveralls({"app.py": ("a\nb\n", [1, 0])}, commit=sha(1))["id"])
    _multiply(first, 10_000)

    assert f"Type {SLUG}" in admin.do(SETTINGS, "delete", confirm="shop")
    assert "is deleted" in admin.do(SETTINGS, "delete", confirm=SLUG)
    assert _row_counts() == before
    assert not admin.sees(f"/{SLUG}")
    assert private.post("finish", run="1").status_code == 401
    assert other.build(kept) == kept


def _row_counts():
    models = apps.get_app_config("builds").get_models()
    return {model: model.objects.count() for model in models if model.__name__ != "Blob"}  # Blobs are swept later.


def _multiply(build, count):
    """Copies of a build and its rows, each based on the one before. Uploading them would take minutes."""
    numbers = f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})"
    shifted = {name: f"{name} + 1000000 + n" for name in ("id", "build_id", "upload_id")}
    changes = shifted | {"key": "CAST(n AS TEXT)", "base_id": "CASE WHEN n > 1 THEN id + 999999 + n END"}
    for model in (Build, Upload, Job):
        columns, table = [field.column for field in model._meta.fields], model._meta.db_table
        names = ", ".join(f'"{column}"' for column in columns)
        values = ", ".join(changes.get(column, f'"{column}"') for column in columns)
        own = f"{'id' if model is Build else 'build_id'} = {build.pk}"
        connection.cursor().execute(
            f"{numbers} INSERT INTO {table} ({names}) SELECT {values} FROM {table}, numbers WHERE {own}"
        )
    if connection.vendor == "postgresql":
        # Autovacuum would do this as the tables grew. Without it, foreign keys are checked by plans for tiny tables.
        connection.cursor().execute("ANALYZE")
    assert Job.objects.filter(build__repository=build.repository).count() == count + 1


def test_pages_make_as_many_queries_for_many_people_as_for_few(client, admin, private, member):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            for route in (SETTINGS, settings_of(OWNER), "/admin/users", "/accounts/tokens/", "/repos/new"):
                assert client.get(route).status_code == 200
        return len(captured)

    client.cookies["sessionid"] = admin.http.cookies["sessionid"]
    member("dev", "viewer", SLUG, OWNER)
    few = queries()
    for number in range(3):
        member(f"dev{number}", "maintainer", SLUG, OWNER)
        add(admin, f"github/owner{number}/app")
        admin.do("/accounts/tokens/", "create", purpose="script")
    assert queries() == few
