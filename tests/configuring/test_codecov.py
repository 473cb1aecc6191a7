"""What each of Codecov's settings becomes."""

import json

import pytest
from msgspec.structs import replace

from coverage_hub.engine.config import Gate

pytestmark = pytest.mark.first_pass_only

NO_RULES = Gate(patch=0, patch_slack=0, lost_lines="off", unreported_files="ignore")


def gate(**rules):
    return replace(NO_RULES, **rules)


def with_statuses(text):
    return "coverage: {status: " + text + "}"


@pytest.mark.parametrize("text", ["", "# Nothing yet\n", "---\n", "{}", "coverage:\n", with_statuses("yes")])
def test_a_file_that_sets_nothing_gets_codecovs_defaults(convert, text):
    ran = convert(text)
    assert (ran.config.gate, ran.config.comment) == (gate(max_drop=0, patch=80), "always")
    assert "No equivalent: Codecov's patch target is `auto`" in ran.comments


@pytest.mark.parametrize(
    ("statuses", "rules"),
    [
        ("off", {"informational": True}),
        ("{project: no, patch: 'false'}", {"informational": True}),
        ("{project: {default: null}, patch: {default: off}}", {"informational": True}),
        ("{project: {default: {enabled: no, target: 90}}, patch: {default: {target: 70%}}}", {"patch": 70}),
        ("{project: {default: {target: 80%, threshold: 0.1}}, patch: off}", {"minimum": 79.9}),
        ("{project: {default: {target: auto, threshold: '2.5%'}}, patch: off}", {"max_drop": 2.5}),
        ("{project: {default: {target: null, threshold: null}}, patch: off}", {"max_drop": 0}),
        ("{project: off, patch: {default: {target: 90, threshold: 5}}}", {"patch": 85}),
        ("{project: off, patch: {default: {threshold: 100%}}}", {}),
        ("{project: off, patch: off, changes: on}", {"lost_lines": 0}),
        ("{project: {a: {target: 60}, b: {target: 70}, c: {threshold: 1}}, patch: no}", {"minimum": 70, "max_drop": 1}),
        ("{project: {a: {target: 60}, b: {target: 95, branches: [release]}}, patch: no}", {"minimum": 60}),
        ("{project: {a: {target: 60, branches: [main]}}, patch: no}", {"minimum": 60}),
        ("{project: {target: 75%}, patch: {enabled: false}}", {"minimum": 75}),
        ("{project: {default: {informational: true}}, patch: {default: {target: 95}}}", {"patch": 95}),
        ("{project: {default: {target: 50}}, patch: {default: {informational: yes}}}", {"minimum": 50}),
        (
            "{project: {default: {informational: true}}, patch: {default: {target: 95, informational: true}}}",
            {"max_drop": 0, "patch": 95, "informational": True},
        ),
    ],
)
def test_statuses_of_the_whole_build(convert, statuses, rules):
    assert convert(with_statuses(statuses)).config.gate == gate(**rules)


def test_statuses_with_paths_or_a_flag_get_gates_of_their_own(convert):
    ran = convert("""
coverage:
  status:
    project:
      default: {informational: true}
      api: &api {paths: [api/], target: 90}
      unit: {flags: unit, threshold: 1}
      web: {paths: [web/], flags: [browser], informational: true}
    patch:
      api: {<<: *api, target: 100}
      web: {paths: [ui/], target: 60}
""")
    config = ran.config
    assert config.gate == gate(max_drop=0, informational=True)
    assert {name: (each.paths, each.gate) for name, each in config.components.items()} == {
        "api": (("/api/**",), gate(minimum=90, patch=100)),
        "web": (("/web/**",), gate(max_drop=0, informational=True)),
        "web-2": (("/ui/**",), gate(patch=60)),
    }
    assert {name: each.gate for name, each in config.flags.items()} == {"unit": gate(max_drop=1)}
    assert "coverage.status.project.web (line 8): It is limited to flags as well as paths" in ran.comments


def test_components_and_flags_take_default_rules_unless_they_have_their_own(convert):
    config = convert("""
component_management:
  default_rules:
    statuses: [{type: project, target: 70}]
  individual_components:
    - {component_id: core, paths: [core/**]}
    - {component_id: "ui kit", paths: [ui/**], statuses: [{type: patch, target: 50}]}
    - {component_id: docs, paths: [docs/**], statuses: []}
flag_management:
  default_rules:
    statuses: [{type: patch, target: 90}]
  individual_flags:
    - {name: 3.10}
    - {name: e2e, statuses: [{type: changes}]}
""").config
    gates = {name: each.gate for name, each in (config.components | config.flags).items()}
    assert gates == {
        "core": gate(minimum=70),
        "ui kit": gate(patch=50),
        "docs": None,
        "3.10": gate(patch=90),
        "e2e": gate(lost_lines=0),
    }


@pytest.mark.parametrize(
    ("text", "carried"),
    [
        ("flags: {a: {carryforward: true}, b: {carryforward: false}, c: {paths: [c]}}", ("a",)),
        ("coverage: {flags: {on: {carryforward: yes}}}", ("on",)),
        ("flag_management: {default_rules: {carryforward: true}}", ("all",)),
        ("flag_management: {individual_flags: [{name: a, carryforward: true}, {name: b}]}", ("a",)),
        ("flags: {a: {}}\nflag_management: {individual_flags: [{name: a, carryforward: true}]}", ()),
        ("flags: {all: {carryforward: true}}", ()),
    ],
)
def test_carried_flags(convert, text, carried):
    assert convert(text).config.carryforward == carried


@pytest.mark.parametrize(
    ("value", "comment"),
    [
        ("off", "never"),
        ("true", "always"),
        ("{require_changes: no}", "always"),
        ("{require_changes: yes}", "changes"),
        ("{require_changes: coverage_drop OR uncovered_patch}", "changes"),
    ],
)
def test_comment(convert, value, comment):
    assert convert(f"comment: {value}").config.comment == comment


FILES = ["a.py", "test.py", "tests/a.py", "tests/unit/a.py", "src/a.js", "src/a.py", "src/tests/a.py", "src/x/y/a.py"]


@pytest.mark.parametrize(
    ("patterns", "matched"),
    [
        (["tests/"], "tests/a.py tests/unit/a.py"),
        (["./test"], "test.py tests/a.py tests/unit/a.py"),
        (["*.py"], "a.py test.py"),
        (["tests/*"], "tests/a.py"),
        (["tests/unit/*", "tests/*"], "tests/a.py tests/unit/a.py"),
        (["test", "test*"], "test.py tests/a.py tests/unit/a.py"),
        (["tests/**"], "tests/a.py tests/unit/a.py"),
        (["tests/**/*"], "tests/unit/a.py"),
        (["**/tests/**"], "src/tests/a.py"),
        (["src/**.py"], "src/a.py src/tests/a.py src/x/y/a.py"),
        (["**tests**/a.py"], "tests/a.py tests/unit/a.py src/tests/a.py"),
        (["s**a.py"], "src/a.py src/tests/a.py src/x/y/a.py"),
        (["tests/.*"], "tests/a.py tests/unit/a.py"),
        ([r"^.*\.js$"], "src/a.js"),
        (["[st]rc/a.p"], "src/a.py"),
        (["/tests/", "**/tests/", "**/tests"], ""),
    ],
)
def test_ignore_matches_the_files_that_codecov_matched(convert, patterns, matched):
    config = convert(json.dumps({"ignore": patterns})).config
    assert list(filter(config.ignores, FILES)) == matched.split()


def test_negated_paths_win_in_any_order(convert):
    paths = {"rest": ["!tests"], "code": ["!src/tests/", "src", "!**/*.js"]}
    config = convert(with_statuses(json.dumps({"project": {name: {"paths": paths[name]} for name in paths}}))).config
    assert [path for path in FILES if not config.components["rest"].owns(path)] == ["tests/a.py", "tests/unit/a.py"]
    assert list(filter(config.components["code"].owns, FILES)) == ["src/a.py", "src/x/y/a.py"]


def test_a_negated_pattern_in_ignore_keeps_its_files_alone(convert):
    config = convert("coverage:\n  ignore:\n    - src/tests\n    - !src/\n").config
    assert list(filter(config.measures, FILES)) == ["src/a.js", "src/a.py", "src/x/y/a.py"]


@pytest.mark.parametrize(
    ("text", "comment"),
    [
        ("fixes: ['/ci/::']", "fixes (line 1): The hub matches a report's paths"),
        ("codecov:\n  notify:\n    after_n_builds: 3", "codecov.notify.after_n_builds (line 3): A build ends"),
        ("coverage:\n  notify:\n    slack: {default: {url: x}}", "For messages to a chat or a webhook, add a hook"),
        ("coverage: {range: 70...100, round: up}", "coverage.range (line 1), coverage.round (line 1): The hub's round"),
        ("parsers: {go: {partials_as_hits: true}}", "parsers (line 1): The hub's readers have no options"),
        ("flags: {unit: {paths: [src]}}", "flags.unit.paths (line 1): The hub filters no flag"),
        ("sparkle: true", "sparkle (line 1): The hub has no such setting"),
        ("status: {project: off}", "status (line 1): Codecov expects this in another form or place"),
        ("comment: off\ncomment: on", "comment (line 2): Line 1 has the same key"),
        ("ignore: [a]\ncoverage: {ignore: [b]}", "ignore (line 1): Codecov takes `coverage.ignore`"),
        ("ignore:\n- (a|b)/\n- '[z-a]*.py'", "ignore (lines 2-3): No pattern of .gitignore"),
        ("ignore: [/vendor]", "ignore (line 1): Codecov matches no file"),
        ("ignore: ['.*']", "ignore (line 1): Codecov ignores nothing"),
        ("ignore: [{a: b}]", "ignore (line 1): Not one line of text"),
        (with_statuses("{patch: {a: {target: 180}}}"), "patch.a.target (line 1): Not a percentage"),
        (with_statuses("{patch: {a: {only_pulls: true}}}"), "patch.a.only_pulls (line 1): The hub judges every push"),
        (with_statuses("{patch: {a: {informational: true}}}"), "patch.a (line 1): This status is informational"),
        (with_statuses("{patch: {a: {flags: [x, y]}}}"), "patch.a.flags (line 1): A gate sees one flag or all"),
        (with_statuses("{patch: {a: {paths: [/src]}}}"), "patch.a (line 1): None of its paths is left"),
        (
            "flags: {a: {carryforward: no}}\nflag_management: {default_rules: {carryforward: yes}}",
            "flags.a (line 1): Codecov does not carry this flag",
        ),
        (
            "component_management: {individual_components: [{component_id: a, flag_regexes: [b.*]}]}",
            "individual_components (line 1): A component needs paths",
        ),
    ],
)
def test_a_setting_with_no_equal_gets_a_comment(convert, text, comment):
    assert comment in convert(text).comments


def test_more_than_the_hub_takes_is_cut_and_said(convert):
    statuses = {f"c{n}": {"paths": [f"p{n}/"]} for n in range(101)} | {f"f{n}": {"flags": f"f{n}"} for n in range(101)}
    flags = {f"f{n}": {"carryforward": True} for n in range(501)}
    ran = convert(json.dumps({"ignore": list(flags), "flags": flags, "coverage": {"status": {"patch": statuses}}}))
    config = ran.config
    assert list(map(len, (config.ignore, config.carryforward, config.components, config.flags))) == [500, 500, 100, 100]
    assert ran.comments.count("The hub takes") == 4
