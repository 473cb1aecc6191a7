"""Whatever CI or a visitor sends stays text, and breaks no page."""

import re

import pytest

from tests.support.hubs import SLUG
from tests.web.site import code, every_page, visit

MARKUP = "\"'><img/src=x/onerror=alert(1)></title></svg><script>alert(1)</script>{{7*7}}&amp;%s{0}"
FIELDS = "q", "branch", "flag", "component", "range", "folder", "view", "show", "sort", "page", "jobs", "lines", "base"
FIELDS += "team", "days"


@pytest.fixture
def marked_up(ci):
    """The pages of two builds that have markup in everything that CI can name."""
    ci.config = f"[components.{toml(MARKUP)}]\npaths = ['*']\ngate = {{ lost_lines = 1 }}\n"
    path, moved = f"{MARKUP}/{MARKUP}.html", "".join(f"{MARKUP} {n}\n" for n in range(6))
    names = dict.fromkeys(("flag", "name", "message", "author", "committer", "service", "branch"), MARKUP)
    files = {path: (f"{MARKUP}\n" * 3, [1, 1, 1]), f"{MARKUP}.txt": (moved + "end\n", [1] * 7), "b.py": code([1])}
    base = ci.push(files, run=f"{MARKUP}1", **names)
    files = {path: (f"{MARKUP}\n" * 3 + moved, [0] * 9), f"{MARKUP}.txt": ("end\n", [1]), "b.py": code([1])}
    head = ci.pull(files, run=f"{MARKUP}2", target=MARKUP, ci_url="javascript:alert(1)", **names)
    return every_page(base, head, path, MARKUP)


def toml(text):
    return '"' + text.replace('"', '\\"') + '"'


def test_markup_stays_text(hub, marked_up):
    pages = {name: visit(hub, url) for name, url in marked_up.items()}
    for name, page in pages.items():
        assert len(page.all("script")) == 1, name
        assert not page.element.xpath("//@*[starts-with(name(), 'on')] | //img[not(@alt)] | //*[@style]"), name
        assert all(url.startswith(("/", "?", "#")) for url in page.element.xpath("//@href | //@src")), name
    assert {name for name, page in pages.items() if MARKUP not in page} == {
        "home",
        "owner",
        "owner's teams",
        "teams",
        "test-first",
    }
    assert pages["build"].facts()["CI service"] == MARKUP
    assert MARKUP in pages["source"].one("#L1")
    assert "<script>alert(1)<" in pages["repository"].one(".treemap")

    for link in {link.copy_with(fragment=None) for name in ("build", "repository") for link in pages[name].links()}:
        assert hub.http.get(link, follow_redirects=True).status_code == 200, link

    for snippet in pages["repository"].texts("#badge pre"):
        branches = re.findall(r"\?branch=((?:[\w./]|%[0-9A-F]{2})+)", snippet)
        assert len(branches) == 2
        assert all(branch.endswith("%7B0%7D") for branch in branches)


def test_every_answer_forbids_inline_and_foreign_content(hub, repo):
    for url in ("/", f"/{SLUG}", "/accounts/login/", "/nothing"):
        policy = hub.http.get(url).headers["Content-Security-Policy"]
        assert policy == "default-src 'self'; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"


def test_query_values_that_make_no_sense_are_ignored(hub, shop):
    values = "", "-1", "9" * 30, "%00", "%ff%fe", "%ED%A0%80", "../", "%C2%B2", "x" * 200
    for url in every_page(shop.base, shop.head, "api/cart.py").values():
        for value in values:
            query = "&".join(f"{field}={value}" for field in (*FIELDS, "head") if f"{field}=" not in url)
            assert hub.http.get(f"{url}{'&' if '?' in url else '?'}{query}").status_code == 200, (url, value)


def test_an_address_that_names_nothing_is_not_found(hub, shop):
    head, huge = shop.head["url"], "9" * 30
    for url in (
        *(f"/builds/{huge}", f"/jobs/{huge}", f"{head}/compare/{huge}", "/builds/x", "/%00", "/a/%00/b", "/r/%ff"),
        *(f"{head}/source{query}" for query in ("", "?filename=%00", "?filename=../api/cart.py", "?filename=api/")),
        *(f"/{SLUG}/{route}" for route in ("pull/0", "pull/9999999999", "commit/%00", "commit/abc", "-/nothing")),
    ):
        reply = hub.http.get(url)
        assert reply.status_code == 404, url
        assert "There is no such page, or it is private." in reply.text


def test_a_form_without_its_token_says_what_to_do(hub):
    reply = hub.http.post("/accounts/login/")
    assert reply.status_code == 403
    assert "load the page again" in reply.text
