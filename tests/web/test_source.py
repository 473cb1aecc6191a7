import pytest

from tests.support.client import sha
from tests.support.clones import lcov, numbered
from tests.web.site import code, visit


def source(hub, build, path, **query):
    return visit(hub, f"{build['url']}/source", filename=path, **query)


def lines(page):
    return [(number, hits, text) for number, hits, _, text in page.rows(".code tbody tr")]


def test_lines_have_their_hits_and_marks(hub, shop):
    page = source(hub, shop.head, "api/cart.py")
    assert "57.14% -22.9% 8 of 14 relevant lines covered" in page.one(".source")
    assert [hits for _, hits, _ in lines(page)] == list("30033333001100")
    assert page.notes() == {2: ["lost"], 3: ["lost"], 11: ["new"], 12: ["new"], 13: ["new"], 14: ["new"]}
    assert page.one("#L9").link("9").fragment == "L9"
    assert page.link("Next uncovered").fragment == "L2"
    assert "Jobs that cover it 3.1 · unit 57.14%" in page
    assert source(hub, shop.head, "api/retry.py").notes() == {2: ["flaky"]}


def test_syntax_and_partial_branches_are_marked(hub, ci):
    text = 'def f(x):\n    """One,\n    two."""\n    if x:\n        return 1\n'
    report = "SF:a.py\nDA:1,1\nDA:4,1234567\nDA:5,1\nBRDA:4,0,0,1\nBRDA:4,0,1,0\nend_of_record\n"
    page = source(hub, ci.push({"a.py": (text, None)}, report=report), "a.py")
    assert page.texts(".code .k") == ["def", "if", "return"]
    assert page.one("#L3 .c").text == 'two."""'
    assert page.notes() == {4: ["branch 2 of 2 was not taken", "1 of 2 branches"]}
    assert [hits for _, hits, _ in lines(page)] == ["1", "", "", "1M", "1"]


def test_a_renamed_file_keeps_its_history(hub, ci):
    ci.push({"cart.py": code([1, 0, 0, 0])}, message="Add a cart")
    ci.push({"cart.py": code([1, 1, 0, 0]), "test.py": ("1", None)}, message="Test it")
    proposed = ci.pull({"basket.py": code([1, 1, 0, 0])})
    ci.push({"shop/basket.py": code([1, 1, 0, 0])}, message="Rename it")
    build = ci.push({"shop/basket.py": code([1, 1, 1, 0]), "cart.py": code([1], "other")}, message="Test more")

    history = source(hub, build, "shop/basket.py").one("#history")
    assert history.texts(".title") == ["Test more", "Rename it", "Test it"]
    assert history.texts(".figure") == ["+25.0% 75.0%", "50.0%", "+25.0% 50.0%"]
    assert "Renamed from cart.py" in history
    assert history.follow("Test it").one("h1").text == "cart.py"
    assert source(hub, build, "cart.py").texts("#history .title") == ["Test more"]
    assert source(hub, proposed, "basket.py").texts("#history .title") == ["Test it"]


def test_every_line_stays_beside_its_hits_however_the_file_was_saved(hub, ci):
    saved = {
        "windows.py": b"\xef\xbb\xbfone\r\n\r\nthree\r\n",
        "mac.py": b"one\r\rthree",
        "separators.py": "one\n\x0c\u2028\x85\nthree\n".encode(),
        "unknown.language": b"one\n\nthree\n",
        "reworded.robot": b"one\n\nthree\n",
    }
    build = ci.push({path: (text, [1, None, 0]) for path, text in saved.items()} | {"latin.py": (b"caf\xe9\n", [1])})
    for path in saved:
        assert lines(source(hub, build, path)) == [("1", "1", "one"), ("2", "", ""), ("3", "0", "three")], path
    assert lines(source(hub, build, "latin.py")) == [("1", "1", "caf\ufffd")]


@pytest.mark.parametrize("content", [bytes(range(256)), "one\r\ntwo\r\n".encode("utf-16")], ids=["binary", "utf-16"])
def test_a_file_that_is_not_text_shows_only_its_hits(hub, ci, content):
    ci.push({"a.cs": (content, [1, 1])})
    build = ci.push({"a.cs": (content, [1, 0]), "test.py": ("", None)})
    page = source(hub, build, "a.cs")
    assert "binary, or text in UTF-16" in page
    assert lines(page) == [("1", "1", ""), ("2", "0", "lost")]
    assert not visit(hub, build["url"]).all(".code")


def test_a_file_with_no_source_or_too_little_says_so(hub, repo, ci):
    page = source(hub, repo.upload(lcov({"a.py": [None, 4, None, 0]}), commit=sha("bare")), "a.py")
    assert "The hub does not have this source" in page
    assert lines(page) == [("2", "4", ""), ("4", "0", "")]

    page = source(hub, ci.push({"b.py": ("one\n", [1, None, 0])}), "b.py")
    assert "lines past the end of this source" in page
    assert [number for number, _, _ in lines(page)] == ["1", "3"]


def test_huge_sources_are_paged_or_cut(hub, ci):
    long = numbered(45_000, "x" * 200)
    assert 9_000_000 < len(long) < 10_000_000
    files = {"long.py": (long, None), "min.js": ("a;" * 4_000_000, None)}
    build = ci.push(files, report="SF:long.py\nDA:1,1\nDA:44000,0\nend_of_record\nSF:min.js\nDA:1,1\nend_of_record\n")

    last = source(hub, build, "long.py", page=3)
    assert "40001\N{EN DASH}45000 of 45000" in last.one(".source footer")
    assert "x_44000 = 44000" in last.one("#L44000")
    assert last.one(".source header").link("Next uncovered") == f"{build['url']}/source?filename=long.py&page=3#L44000"
    assert lines(source(hub, build, "min.js")) == [("1", "1", "a;" * 1000 + " … and 7998000 more characters")]
