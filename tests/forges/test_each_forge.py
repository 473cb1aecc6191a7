"""The same stories on a real Gitea and on the fakes. They share this file so that one Gitea serves them all."""

import os
import re
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from coverage_hub.forges.comment import MARKER
from coverage_hub.forges.models import Forge
from tests.forges.remotes.gitea import Gitea, GiteaRepository
from tests.forges.shop import CART, COVERED, FAILING, LONGER_CART, PASSING, let_polls_come
from tests.support.clones import lcov, numbered
from tests.support.project import hit
from tests.support.servers import TOOLS, eventually, program

pytestmark = pytest.mark.first_pass_only
on_each = pytest.mark.parametrize("forge", ["gitea", "github", "gitlab"], indirect=True)
on_gitea = pytest.mark.parametrize("forge", ["gitea"], indirect=True)


@pytest.fixture(scope="module")
def gitea_server():
    with Gitea() as server:
        yield server


@pytest.fixture
def gitea(gitea_server, clone):
    return GiteaRepository(gitea_server, clone)


@on_each
def test_a_pull_request_fails_then_passes_and_keeps_one_comment(shop, forge):
    assert f"posts as {forge.login}." in shop.hub.command("forge", "test", forge.kind)
    base = shop.start()
    assert shop.states() == {"coverage-hub (push)": "success"}

    number = shop.propose()
    forge.say(number, f"{MARKER}\nAnyone can paste that.")
    build = shop.upload(FAILING, pull_request=number, target="main")
    ((context, status),) = forge.statuses(shop.head).items()
    assert (context, status["state"], status["target_url"]) == ("coverage-hub", "failure", build["url"])
    assert status["description"].startswith("66.667% (-33.3%) from 100.0%; patch: 0 of 5 new lines covered")
    pasted, first = forge.comments(number)
    assert first.author == forge.login
    assert "Failed" in first.body
    assert f"[11-15]({build['url']}/source?filename=cart.py#L11)" in first.body
    assert base["url"] in first.body

    shop.commit({"test_cart.py": "import cart\n"})
    forge.push("topic")
    shop.upload(PASSING, pull_request=number, target="main")
    assert shop.states() == {"coverage-hub": "success"}
    still_pasted, second = forge.comments(number)
    assert (still_pasted.body, second.id) == (f"{MARKER}\nAnyone can paste that.", first.id)
    assert still_pasted.id == pasted.id
    assert "Passed" in second.body
    assert "5 of 5 new or added lines in 1 file covered. (100.0%)" in second.body

    forge.delete_comment(second)
    shop.upload(FAILING, pull_request=number, target="main")
    assert [each.author for each in forge.comments(number)].count(forge.login) == 1


@on_each
def test_digests_alone_get_the_whole_line_account(shop, forge):
    """Enough files to be fetched as an archive, and to fill more than a page of GitLab's file list."""
    others = {f"src/naïve #{n}.py": f"value = {n}\n" for n in range(110)}
    rest = {path: [1] for path in others}
    shop.commit({"cart.py": CART, ".coverage-hub.toml": "[gate]\npatch_slack = 0\nlost_lines = 1\n", **others})
    start = shop.head
    shop.commit({"cart.py": CART + "later = 1\n"})
    shop.git("branch", "first", start)
    forge.push("main")
    shop.git("checkout", "first")
    base = shop.report(COVERED | rest)

    number = shop.propose({"cart.py": numbered(2, "top") + CART})
    build = shop.report({"cart.py": hit(12, (1, 1), (3, 11))} | rest, pull_request=number)
    assert (build["base"]["id"], build["base"]["approximate"]) == (base["id"], False)
    assert "merge base" in build["base"]["reason"]
    assert [build["change"][name] for name in ("new_lines", "new_covered", "lost_lines")] == [2, 1, 1]
    (reason,) = build["verdict"]["reasons"]
    assert reason.endswith("1 uncovered: cart.py:2")
    assert shop.states() == {"coverage-hub": "failure"}
    assert "top_2" in shop.page(f"/builds/{build['id']}/source?filename=cart.py")
    assert "109" in shop.page(f"/builds/{build['id']}/source?filename=src/naïve%20%23109.py")
    assert "failed." not in shop.page(build["url"]).replace("Failed.", "")


@on_gitea
def test_codecovs_cli_gets_its_message_ancestry_and_source(shop):
    def codecov(hits, *options):
        shop.write({"lcov.info": lcov(hits)})
        cli = [program("codecovcli", TOOLS), "--disable-telem", "--enterprise-url", shop.hub.url]
        where = ["-t", shop.repo.token, "--git-service=github", f"--slug={shop.forge.path}", f"--sha={shop.head}"]
        command = [*cli, "upload-coverage", "--plugin=noop", "-Z", *where, *options]
        subprocess.run(command, cwd=shop.path, env={"PATH": os.environ["PATH"]}, check=True, capture_output=True)
        return shop.repo.builds()[0]

    shop.commit({"cart.py": CART}, "Add the cart")
    shop.forge.push("main")
    base = codecov(COVERED, "--branch=main")
    assert "Add the cart" in shop.page(base["url"])
    build = codecov(FAILING, "--branch=topic", f"--pr={shop.propose()}")
    assert (build["base"]["id"], build["base"]["approximate"]) == (base["id"], False)
    assert build["summary"][0] == "0 of 5 new or added lines in 1 file covered. (0.0%)"
    assert shop.states() == {"coverage-hub": "failure"}


@on_each
def test_the_upload_of_a_replaced_head_comes_last_and_changes_nothing(shop, forge):
    shop.start()
    number, old = shop.propose(), shop.head
    shop.git("reset", "--hard", "main")
    new = shop.commit({"cart.py": LONGER_CART + "more = 1\n"})
    forge.push("topic")
    current = shop.report({"cart.py": hit(16, (1, 11))}, pull_request=number)
    shop.git("checkout", old)
    shop.report(PASSING, pull_request=number)

    (comment,) = forge.comments(number)
    assert current["url"] in comment.body
    assert current["headline"] in shop.page(f"/{shop.repo.slug}/pull/{number}")
    assert (shop.states(new), shop.states(old)) == ({"coverage-hub": "failure"}, {"coverage-hub": "success"})


@on_gitea
def test_names_stay_text_when_gitea_renders_the_comment(shop, forge):
    names = ["@acme.py", "#1 **b** :tada:.py", "a`b``<img src=x>.py", "[x](y) www.example.invalid.py", "x\n# y.py"]
    config = '[components."@acme <i>"]\npaths = ["@*"]\n[components."@acme <i>".gate]\n'
    shop.start({".coverage-hub.toml": config, "CODEOWNERS": ".* @acme\n"})
    number = shop.propose({name: numbered(4, f"v{n}") for n, name in enumerate(names)})
    shop.report(COVERED | {name: hit(4) for name in names}, pull_request=number, run="@acme](x)")

    (comment,) = forge.comments(number)
    page = forge.server.call("POST", "/markdown", Text=comment.body, Mode="comment", Context=forge.path)
    assert set(re.findall(r"<(\w+)", page)) <= {"h3", "p", "strong", "blockquote", "ul", "li", "code", "a", "sub"}
    assert all(link.startswith(shop.hub.url) for link in re.findall('href="([^"]*)"', page))
    assert re.search("Owned by <code[^>]*>@acme</code>", page)
    for name in ("@acme.py", "#1 **b** :tada:.py", "a`b``&lt;img src=x&gt;.py"):
        assert f">{name}</code>" in page


@on_gitea
def test_giteas_webhooks_are_believed_and_a_rename_is_followed(shop, forge, hub):
    url, secret = hub.command("forge", "webhook", "gitea").split()
    shop.start()
    number = shop.propose()
    shop.report(FAILING, pull_request=number)
    config = {"url": url, "content_type": "json", "secret": secret}
    hook = forge.call("POST", "/hooks", type="gitea", active=True, events=["pull_request_only"], config=config)

    pulls = f"/{shop.repo.slug}/-/pulls"
    assert "closed" not in shop.page(pulls).lower()
    forge.close_pull(number)
    eventually(lambda: "closed" in shop.page(pulls).lower())
    hub.settle()
    forge.call("DELETE", f"/hooks/{hook['id']}")

    # Gitea tells of neither, and answers a POST to the old name with a redirect.
    forge.path = forge.call("PATCH", name="store", private=True)["full_name"]
    build = shop.report(PASSING, branch="topic")
    assert build["repo"] == "gitea/acme/store"
    assert shop.states()["coverage-hub (push)"] == "success"
    assert hub.http.get(build["url"]).status_code != 200


@on_each
def test_a_push_is_judged_as_its_branchs_pull_request(shop, forge):
    base = shop.start()
    shop.propose({"other.md": "Hello\n"}, branch="other")
    shop.git("checkout", "main")
    number = shop.propose(branch="fix/#1")
    build = shop.upload(FAILING)
    shop.hub.settle()
    build = shop.repo.build(build)
    assert (build["pull_request"], build["base"]["id"]) == (number, base["id"])
    assert shop.states() == {"coverage-hub": "failure", "coverage-hub (push)": "failure"}
    assert "[11-15]" in forge.comments(number)[0].body


@on_gitea
def test_giteas_webhook_tells_of_a_pull_request_for_a_commit_that_is_built(shop, forge, hub):
    url, secret = hub.command("forge", "webhook", "gitea").split()
    shop.start()
    shop.git("checkout", "-b", "topic")
    shop.commit({"cart.py": LONGER_CART})
    forge.push("topic")
    shop.upload(PASSING)
    config = {"url": url, "content_type": "json", "secret": secret}
    hook = forge.call("POST", "/hooks", type="gitea", active=True, events=["pull_request_only"], config=config)
    forge.open_pull("topic")
    eventually(lambda: shop.states().get("coverage-hub") == "success")
    hub.settle()
    forge.call("DELETE", f"/hooks/{hook['id']}")


@on_each
def test_history_tells_when_each_commit_was_committed(shop, forge):
    first = shop.commit({"cart.py": CART})
    dates = {"GIT_AUTHOR_DATE": "2020-01-01T00:00:00Z", "GIT_COMMITTER_DATE": "2024-03-05T01:30:00+02:00"}
    git = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.invalid"]
    subprocess.run([*git, "commit", "-qm", "Later", "--allow-empty"], cwd=shop.path, env=os.environ | dates, check=True)
    forge.push("main")
    newer, older = Forge.objects.get().api(forge.path).history(shop.head, 10)
    assert newer.committed_at == datetime(2024, 3, 4, 23, 30, tzinfo=UTC)
    assert older.committed_at.timestamp() == int(shop.git("log", "-1", "--format=%ct", first))


@on_each
def test_a_default_branch_renamed_on_the_forge_keeps_its_history_when_ci_brings_the_news(shop, forge):
    first = shop.start()
    forge.rename_default_branch("trunk")
    shop.commit({"cart.py": LONGER_CART})
    forge.push("trunk")
    second = shop.report(FAILING, branch="trunk")
    assert [each["id"] for each in shop.repo.builds(branch="trunk")] == [second["id"], first["id"]]
    assert shop.badge("main") == shop.badge() == "67%"


@on_each
def test_another_default_branch_on_the_forge_takes_no_builds(shop, forge):
    first = shop.start()
    shop.git("branch", "develop")
    forge.push("develop")
    forge.set_default_branch("develop")
    shop.report(COVERED)
    assert shop.repo.build(first)["branch"] == "main"
    assert [shop.badge(name) for name in ("main", "develop", "")] == ["100%", "unknown", "unknown"]


@on_gitea
@pytest.mark.parametrize("keeps_access", [True, False])
def test_a_dormant_repository_that_gitea_makes_private_is_hidden(shop, forge, hub, keeps_access):
    build = shop.start()
    forge.call("PATCH", private=True)
    if not keeps_access:
        forge.call("DELETE", f"/collaborators/{forge.login}")
    let_polls_come(hub, timedelta(minutes=15))
    assert hub.http.get(build["url"]).status_code != 200
