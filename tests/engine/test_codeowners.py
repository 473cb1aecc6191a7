import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coverage_hub.engine.codeowners import MAX_BYTES, Dialect, locate, parse

pytestmark = pytest.mark.first_pass_only

GITHUB, GITLAB, GITEA = Dialect


def owners(text, dialect, path):
    return " ".join(parse(text.encode(), dialect).of(path))


@pytest.mark.parametrize(
    ("folders", "dialect", "expected"),
    [
        (["", "docs/", ".github/"], GITHUB, (".github/", GITHUB)),
        (["", "docs/", ".gitlab/"], GITHUB, ("", GITHUB)),
        (["docs/", ".gitlab/", ".github/"], GITLAB, ("docs/", GITLAB)),
        ([".gitea/", ".forgejo/"], GITEA, (".gitea/", GITEA)),
        ([".github/", "src/"], GITEA, None),
        (["docs/"], None, ("docs/", GITHUB)),
        ([".forgejo/"], None, (".forgejo/", GITEA)),
        (["", ".gitlab/"], None, ("", GITLAB)),
        ([], None, None),
    ],
)
def test_the_file_is_the_one_that_the_forge_reads(folders, dialect, expected):
    found = locate({f"{folder}CODEOWNERS" for folder in folders}, dialect)
    assert found == (expected and (f"{expected[0]}CODEOWNERS", expected[1]))


@pytest.mark.parametrize(
    ("dialect", "pattern", "matched", "unmatched"),
    [
        (GITHUB, "*", ["a", ".a", "a/b"], []),
        (GITHUB, "/*", ["a"], ["a/b"]),
        (GITHUB, "docs/*", ["docs/a"], ["docs/a/b", "x/docs/a"]),
        (GITHUB, "/docs", ["docs", "docs/a/b"], ["docs2", "Docs/a"]),
        (GITHUB, r"my\ app/\[id\]/", ["my app/[id]/a"], ["my app/i/a"]),
        (GITHUB, "c#/é?(x)+", ["c#/éß(x)+"], ["c#/éßx"]),
        (GITLAB, "*", ["a", ".a", "a/b"], []),
        (GITLAB, "/", ["a", "a/b"], []),
        (GITLAB, "*/", ["a/b"], ["a"]),
        (GITLAB, "docs", ["docs", "x/docs"], ["docs/a"]),
        (GITLAB, "docs/api/", ["docs/api/a/b", "x/docs/api/a"], ["docs/api", "mydocs/api/a"]),
        (GITLAB, "/docs/**", ["docs/a"], ["docs/a/b"]),
        (GITLAB, "/docs/**/", ["docs/a", "docs/a/b"], ["x/docs/a"]),
        (GITLAB, "/docs/**/*.md", ["docs/a.md", "docs/a/b/.md"], ["docs/a.md/b"]),
        (GITLAB, "v[1-3x][!a]", ["v2b", "vxb"], ["v4b", "v2a"]),
        (GITLAB, "/a[+-9]b", ["a.b", "a0b"], ["a/b"]),
        (GITLAB, r"\#my\ file", ["#my file"], []),
        (GITLAB, "*.{c,h}", ["a.{c,h}"], ["a.c"]),
        (GITEA, r".*\\.go", ["a.go", "a/b.go"], ["ago", "a.go.txt"]),
        (GITEA, r".*\.go", ["a.go", "ago"], []),
        (GITEA, "/docs/.*", ["docs/a/b"], ["x/docs/a"]),
        (GITEA, "docs/", [], ["docs/a"]),
        (GITEA, "a|b", ["ax", "xb"], ["xa", "bx"]),
        (GITEA, "!docs/.*", ["a"], ["docs/a"]),
        (GITEA, r"(?i)my\ \#[[:digit:]]", ["MY #1"], ["my #a"]),
    ],
)
def test_patterns(dialect, pattern, matched, unmatched):
    read = parse(f"{pattern} @ann".encode(), dialect)
    assert read.problems == []
    assert [path for path in matched + unmatched if read.of(path)] == matched


def test_githubs_patterns_match_as_gits_do(tmp_path):
    paths = ["a", "b", "ab", "a.c", "x/a", "x/b/a", "x/a/b", "x/a.c/b", "y/x/a", "y/x/z/a.c", "xa/b"]
    patterns = ["a", "/a", "a/", "x/a", "*.c", "*/", "*/a", "**/*/a", "**/x/a", "x/**", "x/**/", "x/**/a", "?", "a**"]
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    for pattern in patterns:
        (tmp_path / ".gitignore").write_text(pattern)
        command = ["git", "-c", "core.excludesFile=", "check-ignore", *paths]
        ignored = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()
        assert list(filter(parse(f"{pattern} @ann".encode(), GITHUB).of, paths)) == ignored, pattern


@pytest.mark.parametrize(
    ("dialect", "text", "expected"),
    [
        (GITHUB, "* @a\n*.py\t@Org/Team Bo@Example.com @org/team", "@org/team bo@example.com"),
        (GITHUB, "*.py @a\n* @b", "@b"),
        (GITHUB, "* @a\n/src/", ""),
        (GITHUB, "* @a # and @b", "@a"),
        (GITHUB, "* @a\n*.py @b nobody", "@a"),
        (GITLAB, "* @a\n[One]\n* @b\n*.py @c/d/e\n^[Two][2]\nsrc/ @f", "@a @c/d/e @f"),
        (GITLAB, "[One][2] @a b@example.com # not @c\n*.py", "@a b@example.com"),
        (GITLAB, "[One] @a\n*.py @b", "@b"),
        (GITLAB, "[One] @a\n[Two]\n*.py", ""),
        (GITLAB, "[One]\n* @a\n[Two]\n* @b\n[ONE]\n*.py @c", "@b @c"),
        (GITLAB, "* @a\n!*.py\nsrc/ @b\n[One]\n* @c", "@c"),
        (GITLAB, "!*.py\n*.py @a", "@a"),
        (GITLAB, "* @a\n[One\n*.py @b", "@b"),
        (GITLAB, "* @a\n*.py @@developers", ""),
        (GITLAB, "* @a, nobody @b # and @c.", "@a @b @c"),
        (GITEA, ".* @a\n.* B\nsrc/.* @org/team#@c\n!docs/.* @d\n!src/.* @e", "@a @b @d @org/team"),
        (GITEA, ".* @a\nsrc/.*", "@a"),
        (GITEA, "!( @a", ""),
    ],
)
def test_the_owners_of_a_file(dialect, text, expected):
    assert owners(text, dialect, "src/app.py") == expected


@pytest.mark.parametrize(
    ("dialect", "line", "why"),
    [
        (GITHUB, "!a @a", "does not support !"),
        (GITHUB, r"\#a @a", r"does not support \#"),
        (GITHUB, "/[id]/ @a", "character ranges"),
        (GITHUB, "/ @a", "write *"),
        (GITHUB, "my file @a", "'file' is not a @user"),
        (GITHUB, "* @a\x1b", r"'@a\x1b' is not"),
        (GITHUB, "* @" + "a" * 255, "is not a @user"),
        (GITHUB, "a" * 1025, "longer than 1024"),
        (GITLAB, "[Docs", "no closing ]"),
        (GITLAB, "a[z-a] @a", "bad character range"),
        (GITLAB, "a[b @a", "bad character range"),
        (GITLAB, "* @@reporter", "'@@reporter' is left out"),
        (GITEA, "a", "needs a pattern and an owner"),
        (GITEA, "a a@example.com", "is left out"),
        (GITEA, "(a @a", "missing )"),
        (GITEA, "(?!a).* @a", "invalid perl operator"),
        (GITEA, r"\\pL{1000} @a", "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_named_and_the_rest_is_read(dialect, line, why):
    read = parse(f"# Owners\n{line}\nok @ann".encode(), dialect)
    [problem] = read.problems
    assert problem.startswith("line 2: ")
    assert why in problem
    assert read.of("ok") == ("@ann",)


@pytest.mark.parametrize("dialect", Dialect)
def test_a_file_from_windows_reads_alike(dialect):
    read = parse(b"\xef\xbb\xbfa @ann\r\n# Caf\xe9\r\n\r\n  b\t@bo \r\n", dialect)
    assert (read.of("a"), read.of("b"), read.problems) == (("@ann",), ("@bo",), [])


def test_a_file_that_cannot_be_read_owns_nothing_and_says_why():
    for content, why in [("* @a".encode("utf-16"), "not UTF-8"), (b"* @a".ljust(MAX_BYTES + 1), "larger than 3 MB")]:
        read = parse(content, GITHUB)
        assert read.of("a") == ()
        assert why in read.problems[0]


def test_problems_are_bounded():
    assert parse(b"!a\n" * 500, GITHUB).problems[50:] == ["line 51: further problems are not listed"]


@pytest.mark.parametrize(("dialect", "pattern"), [(GITHUB, "*a" * 99), (GITLAB, "**/a*/" * 99), (GITEA, "((a*)*/?)*")])
def test_patterns_that_would_backtrack_for_ever_are_matched(dialect, pattern):
    read = parse(f"{pattern}b @ann".encode(), dialect)
    path = ("a" * 120 + "/") * 120 + "a" * 120
    assert (read.of(path), read.problems) == ((), [])
    assert read.of(path + ("/b" if dialect is GITLAB else "b")) == ("@ann",)


def test_the_wildcards_of_one_folder_are_bounded():
    crowded = "".join(f"/src/{'*a' * 100}{number} @a\n" for number in range(50))
    read = parse(f"{crowded}/lib/{'*a' * 100} @b".encode(), GITHUB)
    assert "too many patterns apply to the same folder" in read.problems[0]
    assert read.of("lib/" + "a" * 100) == ("@b",)


def test_the_work_of_reading_is_bounded():
    assert "the rest is not read" in parse(b"\\\\pL{1000} @a\n" * 200, GITEA).problems[-1]


@given(st.lists(st.sampled_from([*"*?/\\[]!^-#()|{}$.@ \n\taé\x85", "**", " @a"])), st.text(), st.sampled_from(Dialect))
def test_any_text_is_read(pieces, path, dialect):
    read = parse("".join(pieces).encode(), dialect)
    assert all("@" in name and name.isprintable() for name in read.of(path + "\udcff"))
    assert all(problem.startswith("line ") and problem.isprintable() for problem in read.problems)
