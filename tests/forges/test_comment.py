import re

import pytest

from tests.forges.shop import CART, COVERED, FAILING, LONGER_CART, PASSING
from tests.support.clones import lcov, numbered
from tests.support.project import hit
from tests.support.results import junit, named

pytestmark = pytest.mark.about_rules


def test_it_reads_as_a_reviewer_needs_it(shop, forge):
    shop.start()
    shop.report({"cart.py": hit(10, (1, 9))})  # The same commit again, so line 10 is flaky.
    base = shop.report(COVERED)
    number = shop.propose({"cart.py": LONGER_CART, "refund.py": numbered(3, "refund")})
    build = shop.report({"cart.py": hit(15, (1, 2), (5, 9), (13, 13))}, pull_request=number, run=77)
    source = f"{build['url']}/source?filename=cart.py"
    assert forge.comments(number)[0].body.split("\n\n") == [
        "<!-- coverage-hub -->\n### Coverage: 53.333% (-46.7%) from 100.0%",
        "**Failed.**",
        "> `patch`: 1 of 5 new lines covered (20.0%), below 80%. 4 uncovered: `cart.py:11-12`, `cart.py:14-15`\n>\n"
        "> `lost_lines`: 2 existing lines lost coverage, 0 allowed: `cart.py:3-4`",
        "- 1 of 5 new or added lines in 1 file covered. (20.0%)\n"
        "- 2 existing lines in 1 file now uncovered.\n"
        "- 8 of 15 relevant lines covered (53.33%)\n"
        "- 0.53 hits per line",
        "**New lines that are not covered**",
        f"- `cart.py`: [11-12]({source}#L11), [14-15]({source}#L14)",
        "**Lines that lost coverage**",
        f"- `cart.py`: [3-4]({source}#L3)",
        "<details><summary>1 flaky line, not held against this change</summary>",
        f"- `cart.py`: [10]({source}#L10)",
        "</details>",
        "Changed, but in no report: `refund.py`",
        f"<sub>[Build `77`]({build['url']}) of `{build['commit'][:7]}`, "
        f"compared with [`{base['commit'][:7]}`]({base['url']}). "
        "Anyone who may merge can accept the findings with the comment `/coverage waive REASON`.</sub>",
    ]


def test_functions_are_named_before_their_lines(shop, forge):
    shop.start()
    number = shop.propose({"cart.py": f"{CART}class Cart:\n    def refund(self):\n" + "        credit()\n" * 4})
    shop.report({"cart.py": hit(16, (1, 12))}, pull_request=number)
    body = forge.comments(number)[0].body
    assert "> `patch`: `Cart.refund` is new and untested. 2 of 6 new lines covered" in body
    assert "- `cart.py`, in `Cart.refund`: [13-16](" in body


def test_failing_tests_are_listed_as_text_even_if_the_coverage_passes(shop, forge):
    shop.start()
    for run, outcome in enumerate(("failed", "passed"), 1):
        shop.repo.upload(lcov(COVERED), tests=[junit(test_net=outcome)], commit=shop.head, run=run)
    number = shop.propose({"cart.py": LONGER_CART})
    results = junit(test_net="failed", test_sum="failed", test_ok="passed", message="@all `x`\n/close <b>")
    shop.repo.upload(lcov(PASSING), tests=[results], commit=shop.head, pull_request=number, branch="")
    assert forge.comments(number)[0].body.split("\n\n")[2:4] == [
        "**Tests: 2 failed, 1 passed, 0 skipped**",
        f"- `{named('test_net')}` (flaky on `main`): `` @all `x` /close <b> ``\n"
        f"- `{named('test_sum')}`: `` @all `x` /close <b> ``",
    ]


@pytest.mark.parametrize(
    ("setting", "hits", "comments"),
    [("changes", PASSING, 0), ("changes", FAILING, 1), ("always", PASSING, 1), ("never", FAILING, 0)],
)
def test_the_bases_configuration_says_when_to_comment(shop, forge, setting, hits, comments):
    shop.start({".coverage-hub.toml": f'comment = "{setting}"\n'})
    number = shop.propose({"cart.py": LONGER_CART, ".coverage-hub.toml": ""})
    shop.report(hits, pull_request=number)
    assert len(forge.comments(number)) == comments


def test_a_closed_pull_request_gets_a_status_and_no_comment(shop, forge):
    shop.start()
    forge.close_pull(number := shop.propose())
    shop.report(FAILING, pull_request=number)
    assert (shop.states(), forge.comments(number)) == ({"coverage-hub": "failure"}, [])


def test_a_head_that_is_replaced_before_its_upload_is_not_commented_on(shop, forge):
    shop.start()
    number, old = shop.propose(), shop.head
    shop.commit({"cart.py": CART})
    shop.git("checkout", old)
    shop.report(FAILING, pull_request=number)
    assert forge.comments(number) == []


@pytest.mark.parametrize("forge", ["gitlab"], indirect=True)
def test_no_name_becomes_a_quick_action_or_a_mention(shop, forge):
    names = ["a\n/merge\n.py", "b\r/close @all.py", "c\u2028/approve.py", "`@all`.py", "!1 ~bug %2 $3 &4.py"]
    shop.start()
    number = shop.propose({name: numbered(4, f"v{n}") for n, name in enumerate(names)})
    shop.report(COVERED | {name: hit(4) for name in names[1:]}, pull_request=number, run="/merge @all")
    (comment,) = forge.comments(number)
    assert "/close @all.py" in comment.body
    assert not forge.quick_actions
    prose = re.sub(r"(`+).+?(?<!`)\1(?!`)|\]\(http\S+?\)|<!-- coverage-hub -->", "", comment.body)
    assert not re.search(r"[@!~$&`]|%\d|/(merge|close|approve)", prose)


def test_a_huge_change_fits_in_a_comment(shop, forge):
    names = [f"{'é' * 100}/{'ü' * 100}/{n}.py" for n in range(40)]
    shop.start()
    number = shop.propose({name: numbered(40, f"v{n}") for n, name in enumerate(names)})
    shop.report(COVERED | {name: [0, 1] * 20 for name in names}, pull_request=number)
    (comment,) = forge.comments(number)
    assert len(comment.body.encode()) < 60_000
    assert re.search(r"^- `é+/ü+`?.*\[1\]\(", comment.body, re.MULTILINE)
    assert re.search(r"^- and \d+ more", comment.body, re.MULTILINE)
