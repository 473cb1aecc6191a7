"""Every route is asked about a private or an internal repository, and asked again once that is deleted.

An outsider must get the same answers both times. An insider must not: that shows that the requests reached
the repository. A route for which neither differs has to be listed in `ABOUT_NO_REPOSITORY`.

A reader, who is a viewer or is signed in where the repository is internal, must change nothing and be refused whatever
is for maintainers.
"""

import re
from collections import defaultdict
from datetime import timedelta
from itertools import product
from types import SimpleNamespace

import pytest
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.test import Client
from django.urls import get_resolver, path, resolve
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.regex_helper import normalize

from coverage_hub.builds.models import Build, Job
from coverage_hub.events import hooks
from coverage_hub.repos import tokens
from coverage_hub.repos.models import GroupMember, Member, Repository
from tests.support.client import sha
from tests.support.results import junit, lcov_by_test, named

pytestmark = pytest.mark.first_pass_only

SLUG, FORMER_SLUG, FILE = "github/hush/vault", "github/hush/former", "src/module.py"
SECRET = "classified"  # In all that was uploaded and that no request repeats.

ABOUT_NO_REPOSITORY = (
    "accounts/",
    "admin/",
    "healthz",
    "metrics",
    "uploader.pyz",
    "api/v2/docs",
    "api/v2/schema",
    r"api/v2\b",  # The API's own 404.
    "api/v2/audit",  # The next three are for administrators too, or about the caller.
    "api/v2/forges",
    "api/v2/user",
    "webhooks/",  # Signed by a forge.
    # These write to the repository that their credential is for.
    "api/v1/jobs",
    "api/v1/<service>",
    "api/v2/uploads$",
    "api/v2/uploads/check",
    "api/v2/finish",
    "api/v2/skip",
    "rerun_build",
    "upload/",
    "webhook/",
)
FOR_MAINTAINERS = r"/-/(settings|setup|forge|hooks)$|^admin/|^api/v2/(settings|members|tokens|hooks|audit|forges|users)"
# The management API refuses a field that it does not know, before it looks anything up.
BODIES = {
    "api/v2/hooks": {"url": "http://127.0.0.1/"},
    "api/v2/members": {"username": "stranger", "role": "maintainer"},
    "api/v2/repos": {"slug": SLUG},
    "api/v2/repos/<path:slug>": {"visibility": "public"},
    "api/v2/builds/<int:build_id>/retire": {"flag": "unit"},
    "api/v2/users": {"username": "new"},
    "api/v2/users/<str:username>": {"administrator": True},
}


@pytest.fixture
def world(hub, request, provider, configure):
    configure(provider.environment("OIDC", "GITLAB", GROUPS_CLAIM="groups"))
    repo = hub.add_repo(FORMER_SLUG, public=False)
    Repository.objects.update(internal=(is_internal := getattr(request, "param", "") == "internal"))
    hub.command("repo", "rename", FORMER_SLUG, SLUG)
    repo.slug = SLUG
    source = f"{SECRET} = 1\n{SECRET} = 2\n"
    for number, hits, where in [(1, [1, 1], {}), (2, [1, 0], {"branch": SECRET, "service_pull_request": "7"})]:
        files = {FILE: (source, hits), f"{SECRET}.py": (source, hits)}
        repo.coveralls(files, commit=sha(number), message=SECRET, flag_name=SECRET, **where)
    base, head = Job.objects.order_by("id")
    results = junit(test_it="failed", **{f"test_{SECRET}": "failed"}, message=SECRET)
    by_test = lcov_by_test({"test_it": [1], SECRET: [1]}, 2, FILE)
    repo.upload(by_test, tests=[results], commit=sha(2), branch=SECRET, pull_request=7, flag="by-test")
    repo.upload(by_test, tests=[results], commit=sha(1), flag="by-test")
    assert Build.objects.filter(pk__in=[base.build_id, head.build_id]).exclude(suite="").count() == 2

    strict = {"config": "[gate]\nminimum = 100"}
    waiver = hub.waive(repo.upload(by_test, commit=sha(3), branch="strict", checkout=strict), SECRET)
    root = User.objects.create_superuser("root")

    other = hub.add_repo("github/other/app", public=False)
    theirs = Repository.objects.get(slug=other.slug)
    stranger = User.objects.create_user("stranger")
    Member.objects.create(user=stranger, owner=theirs.owner, role="maintainer")
    slugs = [SLUG, FORMER_SLUG, "github/hush", "hush/vault"]
    _give_lapsed_roles(stranger, ours := Repository.objects.get(slug=SLUG), provider.url)
    hook = hooks.add(ours, kind="webhook", url="http://127.0.0.1/", events=[], name=SECRET).hook  # No worker runs.
    reader = stranger if is_internal else User.objects.create_user("viewer")
    if not is_internal:
        Member.objects.create(user=reader, owner=ours.owner, role="viewer")
    gone = User.objects.create_user("gone", is_active=False)
    Member.objects.create(user=gone, repository=ours, role="maintainer")
    strangers = {
        "a stranger": Caller(user=stranger, t=theirs.badge_token),
        "a stranger's token": Caller(token=tokens.issue(stranger, writes=True)),
    }
    deactivated = {"a deactivated maintainer": Caller(user=gone, token=tokens.issue(gone, writes=True))}
    return SimpleNamespace(
        outsiders={
            "an anonymous visitor": Caller(),
            "another repository's token": Caller(token=other.token),
            "another owner's token": Caller(token=tokens.issue(theirs.owner)),
            **(deactivated if is_internal else strangers),
        },
        readers={"a reader": Caller(user=reader, token=tokens.issue(reader, writes=True))},
        insiders={
            "an administrator": Caller(user=root, token=tokens.issue(root, writes=True)),
            "its own token": Caller(token=repo.token),
        },
        query={"repo": SLUG, "path": FILE, "filename": FILE, "base": base.build_id, "head": head.build_id}
        | {"name": named("test_it"), "line": 1, "commits": sha(1)},
        parameters={
            **dict.fromkeys(["slug", "path"], slugs),
            "project": ["hush::::vault", "hush/vault"],
            "build_id": [head.build_id],
            "base_id": [base.build_id],
            "job_id": [head.pk],
            "upload_id": [head.upload_id],
            "waiver_id": [waiver["id"]],
            "hook_id": [hook.pk],
            "token_id": [ours.tokens.get().pk],
            "username": ["stranger"],
            "sha": [sha(1)],
            "number": [7],
            "form": ["svg", "png", "json"],
            **{name: ["github"] for name in ("service", "provider_id", "name")},
            **{name: ["default"] for name in ("code", "key", "rest", "ticket")},
        },
    )


def _give_lapsed_roles(user, repository, server):
    """One from a group and one from the forge that have run out, and a valid one from another server."""
    now = timezone.now()
    account = SocialAccount.objects.create(user=user, provider="oidc", uid="1")
    GroupMember.objects.create(account=account, group="former", valid_until=now)
    repository.group_roles.create(group="former", role="maintainer")
    SocialAccount.objects.create(user=user, provider="gitlab", uid="1")
    for where, until in ((server, now), ("https://git.example", now + timedelta(days=1))):
        repository.forge_roles.create(server=where, account_id="1", role="maintainer", valid_until=until)


class Caller:
    def __init__(self, user=None, token="", **query):
        client = Client()
        if user:
            client.force_login(user)
        self.session = client.cookies["sessionid"].value if user else ""
        self.client = Client(headers={"Authorization": f"Bearer {token}"} if token else {})
        self.query = query | ({"repo_token": token} if token else {})

    def ask(self, method, address, query, fields=None):
        """The whole answer, without what changes by itself, and whether it changed anything. That is then undone."""
        statements = []

        def note(execute, sql, *rest):
            statements.append(sql)
            return execute(sql, *rest)

        self.client.cookies.clear()
        self.client.cookies["sessionid"] = self.session
        query = urlencode(query | self.query)
        with transaction.atomic(), connection.execute_wrapper(note):
            body = "" if method == "GET" else query if fields is None else urlencode(fields)
            reply = self.client.generic(method, f"{address}?{query}", body, "application/x-www-form-urlencoded")
            content = reply.getvalue().decode(errors="replace")
            transaction.set_rollback(True)
        headers = {name: value for name, value in reply.items() if name != "Expires"}
        wrote = any(
            re.match('(INSERT INTO|UPDATE|DELETE FROM) "(repos|builds|forges|events|auth)_', sql) for sql in statements
        )
        return reply.status_code, headers, re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", content), wrote


def routes(patterns, regex="", route=""):
    for each in patterns:
        own = regex + each.pattern.regex.pattern.removeprefix("^"), route + str(each.pattern).removeprefix("^")
        yield from routes(each.url_patterns, *own) if hasattr(each, "url_patterns") else [(*own, each.callback)]


def addresses(regex, view, parameters):
    """Every way to fill the pattern in that leads to its own view."""
    for form, names in normalize(regex):
        for values in product(*(parameters.get(name, []) for name in names)):
            address = form % dict(zip(names, values, strict=True))
            if re.match(regex, address) and resolve(f"/{address}").func == view:
                yield f"/{address}"


def methods_of(view):
    """Those that a route of the API takes. Any other view may take either of two."""
    taken = getattr(getattr(view, "cls", None), "http_method_names", ("get", "post"))
    return [each.upper() for each in taken if each not in ("head", "options")]


def faults_of_all_routes(world):
    found = {
        route: list(product(addresses(regex, view, world.parameters), methods_of(view)))
        for regex, route, view in routes(get_resolver().url_patterns)
    }
    requests = [(route, address, method) for route in found for address, method in found[route]]

    def answers(callers):
        return {
            ((route, address, method), who): callers[who].ask(method, address, world.query, BODIES.get(route))
            for route, address, method in requests
            for who in callers
        }

    faults, reached = defaultdict(list), set()
    for route, fault in _open_to_readers(answers(world.readers)):
        faults[route].append(fault)
    before = answers(world.outsiders | world.insiders)
    _delete_the_repository()
    for ((route, address, method), who), after in answers(world.outsiders | world.insiders).items():
        answer = before[(route, address, method), who]
        if who in world.insiders:
            reached |= {route} if answer != after else set()
        elif SECRET in answer[2]:
            faults[route].append(f"{method} {address} shows private data to {who}")
        elif answer != after and route != "metrics":  # It counts, but names nothing.
            faults[route].append(f"{method} {address} tells {who} that it exists ({answer[0]}, then {after[0]})")
    for route in found:
        if not found[route]:
            faults[route].append("cannot be filled in: give its parameters values in `world`")
        elif route not in reached and not f"{route}$".startswith(ABOUT_NO_REPOSITORY):
            faults[route].append("was not reached: extend `world`, or list it in ABOUT_NO_REPOSITORY")
    return {route: each[0] for route, each in faults.items()}


def _open_to_readers(answers):
    for ((route, address, method), who), (status, *_, wrote) in answers.items():
        if wrote or (status == 200 and re.search(FOR_MAINTAINERS, route)):
            yield route, f"{method} {address} is open to {who}"


def _delete_the_repository():
    repository = Repository.objects.get(slug=SLUG)
    repository.tokens.update(repository=Repository.objects.exclude(slug=SLUG).get())  # So that it stays valid.
    repository.owner.delete()


@pytest.mark.parametrize("world", ["private", "internal"], indirect=True)
def test_no_route_gives_a_repository_away(world):
    assert faults_of_all_routes(world) == {}


def test_the_walk_finds_careless_routes(world, settings):
    def shows(request, build_id):
        return HttpResponse(get_object_or_404(Build, pk=build_id).message)

    def tells(request, slug):
        return HttpResponse(status=403 if Repository.objects.filter(slug=slug).exists() else 404)

    def lets(request, slug):
        return HttpResponse(str(Repository.objects.filter(slug="").update(public=True)))

    def idle(request, **_):
        return HttpResponse()

    class Careless:
        urlpatterns = [
            path("lets/<path:slug>", lets),
            path("shows/<int:build_id>", shows),
            path("tells/<path:slug>", tells),
            path("unknown/<int:comment_id>", idle),
            path("unlisted", idle),
        ]
        handler404 = staticmethod(lambda request, exception: HttpResponse(status=404))

    settings.ROOT_URLCONF = Careless
    faults = list(faults_of_all_routes(world).values())
    for fault, words in zip(
        faults, ["open to a reader", "shows private", "that it exists", "cannot be filled", "not reached"], strict=True
    ):
        assert words in fault
