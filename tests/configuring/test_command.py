"""`config check`, and what `config convert` does with files of any kind."""

import json
import tomllib
from pathlib import Path

import pytest

from tests.support.clones import Clone

pytestmark = pytest.mark.first_pass_only

UUID, TOKEN = "0badc0de-1111-2222-3333-444455556666", "0badc0deAAAAbbbbCCCCddddEEEEffff1"


def test_coveralls_defaults_stand_in_for_its_settings_page(convert):
    ran = convert("service_name: travis-pro\nexclude_no_stmt: true\n", ".coveralls.yml")
    config = ran.config
    assert (config.count_branches, config.comment, config.gate.max_drop, config.gate.patch) == (True, "always", 0, 0)
    assert "service_name (line 1)" in ran.comments
    assert "exclude_no_stmt (line 2)" in ran.comments


@pytest.mark.parametrize(
    ("name", "text", "service"),
    [
        ("old.yml", "comment: off", "Codecov"),
        ("old.yml", "repo_token: x", "Coveralls"),
        ("coveralls.yml", "comment: off", "Coveralls"),
    ],
)
def test_the_name_tells_the_kind_of_file_or_else_the_keys(convert, name, text, service):
    assert convert(text, name).comments.startswith(f"Converted from {service}")


@pytest.mark.parametrize("name", ["codecov.yml", ".coveralls.yml"])
@pytest.mark.parametrize(
    "text",
    [
        f"codecov:\n  token: {UUID}",
        f"repo_token: {TOKEN} # {TOKEN}",
        f"repo_token:{TOKEN}",
        f"parallel: true\nrepo_token:{TOKEN}\n",
        f"{{repo_token:{TOKEN}}}",
        f"{TOKEN}: true\n{UUID}: true",
        f"mine: {TOKEN}",
        f"coverage: {{notify: {{slack: {{default: {{url: 'https://chat.example/{TOKEN}'}}}}}}}}",
        f"ignore: ['secret:{TOKEN}', {UUID}]",
        f"codecov: {{token: &t {TOKEN}}}\nignore: [*t]\nflags: {{*t : {{carryforward: true}}}}",
        f"coverage: {{status: {{patch: {{default: {{target: {TOKEN}}}}}}}}}",
        f'repo_token: "{TOKEN}',
        f"repo_token: {TOKEN}: x",
        f"repo_token: *{TOKEN}",
        f"repo_token: !{TOKEN}!x y",
        f"repo_token: !!int {TOKEN}",
    ],
)
def test_a_token_is_never_printed(convert, text, name):
    ran = convert(text, name)
    assert ran.out or ran.err
    assert "0badc0de" not in ran.out + ran.err


@pytest.mark.parametrize("text", ['a"]\n[gate]\nminimum = 1', "a\rb", "a\x7fb", "a\u2028b", "\ud800", "a\x1b[2Jb"])
def test_text_that_is_not_one_printable_line_is_left_out(convert, text):
    status = {"patch": {text: {"paths": ["src"]}, "b": {"flags": [text]}}}
    ran = convert(json.dumps({text: 1, "ignore": [text], "coverage": {"status": status}}))
    assert ran.out.replace("\n", "").isprintable()
    assert tomllib.loads(ran.out).keys() == {"comment", "gate"}
    assert ran.config.gate.minimum is None


def test_quotes_and_other_scripts_stay_text(convert):
    name = 'a"] # \\ ünï 😀'
    document = {"ignore": ['#"é/'], "coverage": {"status": {"patch": {name: {"paths": "src"}}}}}
    config = convert(json.dumps(document, ensure_ascii=False).encode("utf-16")).config
    assert list(config.components) == [name]
    assert config.ignores('#"é/a.py')


def test_own_keys_win_over_merged_ones_and_earlier_merges_over_later(convert):
    config = convert("""
strict: &strict {target: 90, threshold: 1}
loose: &loose {target: 50, informational: true}
coverage: {status: {project: off, patch: {default: {threshold: 5, <<: [*strict, *loose]}}}}
""").config
    assert (config.gate.patch, config.gate.informational) == (85, True)


def repeating(form):
    return "a0: &a0 {x: y}\n" + "".join(f"a{n + 1}: &a{n + 1} {form % (f'*a{n}, ' * 9)}\n" for n in range(12))


BAD_FILES = {
    "Line 2, column 1: while scanning for the next token, found character '\\t'": "coverage:\n\trange: 1..2",
    "a pattern that starts with * needs quotes": "ignore:\n  - *.js",
    "expected a single document": "comment: off\n---\ncomment: on",
    "Line 2 has a no-break space": "coverage:\n  status:\xa0off",
    "It holds no settings": "- a\n- b",
    "only a mapping can be merged": "coverage: {<<: 1}",
    "Line 1 has a key that is not text": "token: {{ token }}",
    "not text in UTF-8": b"# caf\xe9\n",
    "over 256 KB": "#" * 300_000,
    "too many values": repeating("[%s]"),
    "that its aliases repeat": repeating("{<<: [%s]}"),
    "an alias refers to itself": "a: &a {b: *a}",
    "more than 30 levels deep": "a: " + "[" * 1000,
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(convert, cause):
    code, out, err = convert(BAD_FILES[cause])
    assert (code, out) == (2, "")
    assert cause in err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("convert", "has no codecov.yml or .coveralls.yml"),
        ("convert gone.yml", "Cannot read gone.yml: No such file"),
        ("convert other.yml", "Neither its name nor its keys"),
        ("convert bad.toml", "bad.toml is TOML"),
        ("check", "has no .coverage-hub.toml"),
        ("check .", "Cannot read ."),
        ("check other.yml", "other.yml is YAML"),
        ("check bad.toml", "bad.toml is not valid: Unknown key `pach`"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(run, command, cause):
    Path("other.yml").write_text("name: CI")
    Path("bad.toml").write_text("[gate]\npach = 90")
    code, out, err = run(*command.split())
    assert (code, out) == (2, "")
    assert cause in err


def test_both_commands_find_the_checkouts_files_from_a_subfolder(run, tmp_path, monkeypatch):
    clone = Clone.create(tmp_path / "shop")
    clone.write({".github/codecov.yaml": "comment: off", ".coveralls.yml": "", "src/a.py": ""})
    monkeypatch.chdir(clone.path / "src")
    assert "config convert .github/codecov.yaml" in run("check").err
    converted = run("convert")
    assert converted.err == "warning: Converting .github/codecov.yaml, and not .coveralls.yml.\n"
    assert 'comment = "never"' in converted.out
    clone.write({".coverage-hub.toml": converted.out})
    assert run("check") == (0, "../.coverage-hub.toml is valid.\n", "")
