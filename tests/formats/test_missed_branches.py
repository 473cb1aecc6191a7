"""A partial line says which branch it missed, and never more than its reports tell."""

import json
import subprocess
import sys
from itertools import count, permutations

import pytest

from coverage_hub.engine.packing import BLOCK_LINES, Packed, pack
from coverage_hub.engine.report import merge
from tests.formats.corpus import SAMPLES, cobertura, coveralls, jacoco, lcov, report_of
from tests.support.client import sha

pytestmark = pytest.mark.about_rules

PROGRAM = """\
def pay(amount):
    if amount < 0:
        amount = 0
    if amount:
        print(amount)
pay(1)
if pay:
    pass
"""


def missed_in(repo, build, path):
    return repo.get(f"/api/v2/builds/{build['id']}/file", path=path).json()["missed_branches"]


@pytest.fixture
def missed(repo):
    """What the API says of a file, in a build with a job for each report."""
    runs = count(1)

    def upload(*reports, path="a.c"):
        run = next(runs)
        for name, report in enumerate(reports):
            body = json.dumps(report) if isinstance(report, dict) else report
            repo.upload(body, commit=sha(run), run=run, name=f"job{name}", parallel=True)
        [build] = repo.finish(run)
        return missed_in(repo, build, path)

    return upload


def python_xml(targets, total=2, hits=1):
    taken = total - len(targets.split(","))
    condition = f'condition-coverage="({taken}/{total})" missing-branches="{targets}"'
    return cobertura(("A", f'<line number="1" hits="{hits}" {condition}/>'))


def istanbul(*branches):
    """(type, column, counts) for each branch of line 1."""
    places = [{"type": kind, "loc": {"start": {"line": 1, "column": column}}} for kind, column, _ in branches]
    statements = {"statementMap": {"0": {"start": {"line": 1}}}, "s": {"0": 1}}
    counts = {str(number): branch[2] for number, branch in enumerate(branches)}
    return {"a.c": statements | {"branchMap": dict(zip(counts, places, strict=True)), "b": counts}}


@pytest.mark.parametrize(
    ("kind", "function", "module"),
    [
        ("xml", "never exited here", "never exited here"),
        ("json", "never exited here", "never exited here"),
        ("lcov", "never left the function", "never left the module"),
    ],
)
def test_coverage_py_names_the_line_or_the_exit(missed, tmp_path, kind, function, module):
    (tmp_path / "a.py").write_text(PROGRAM)
    for command in (["run", "--branch", "a.py"], [kind, "-o", "report"]):
        subprocess.run([sys.executable, "-m", "coverage", *command], cwd=tmp_path, check=True, capture_output=True)
    expected = {"2": ["never went to line 3"], "4": [function], "7": [module]}
    assert missed((tmp_path / "report").read_bytes(), path="a.py") == expected


@pytest.mark.parametrize(
    ("sample", "file", "line", "words"),
    [
        ("js-nyc/coverage-final.json", "cart.js", 5, "the condition was never true"),
        ("js-nyc/coverage-final.json", "cart.js", 16, "the condition was never false"),
        ("js-nyc/coverage-final.json", "cart.js", 19, "the case on line 22 never ran; the case on line 24 never ran"),
        ("js-nyc/coverage-final.json", "tools.js", 2, "the operand at column 19 was never evaluated"),
        ("js-nyc/lcov.info", "cart.js", 19, "branches 2-3 of 5 were not taken"),
        ("js-c8/coverage-final.json", "cart.js", 16, "the block at column 40 never ran"),
        ("c-llvm-cov/llvm-cov.json", "café.c", 3, "the condition was never false"),
        ("c-llvm-cov/llvm-cov.json", "util.h", 6, "branches 1, 4 of 4 were not taken"),  # Two instantiations.
        ("c-gcc/gcovr.json", "util.h", 8, "branch 1 of 2 was not taken"),
        ("ruby-simplecov/coverage.json", "cart.rb", 17, "the else branch was never taken"),
        ("ruby-simplecov/.resultset.json", "cart.rb", 17, "the else branch was never taken"),
    ],
)
def test_real_tools_reports(missed, sample, file, line, words):
    data = (SAMPLES / sample).read_bytes()
    [path] = (path for path in report_of(data).paths if path.endswith(file))
    assert "; ".join(missed(data, path=path)[str(line)]) == words


@pytest.mark.parametrize(
    ("report", "words"),
    [
        (coveralls([1], branches=[1, 0, 2, 1, 1, 0, 5, 0, 1, 0, 9, 1]), "branch 2 of 3 was not taken"),
        (istanbul(("if", 0, [1, 1]), ("cond-expr", 11, [1, 0])), "the condition at column 12 was never false"),
        (istanbul(("if", None, [1, 1]), ("cond-expr", None, [1, 0])), "a condition was never false"),
        (
            '<coverage clover="4"><project><file name="a.c"><line num="1" type="cond" truecount="0" falsecount="2"/>'
            "</file></project></coverage>",
            "the condition was never true",
        ),
    ],
    ids=["coveralls", "two conditions", "no columns", "openclover"],
)
def test_other_spellings(missed, report, words):
    assert missed(report) == {"1": [words]}


@pytest.mark.parametrize(
    "report",
    [
        jacoco('<line nr="1" mi="0" ci="3" mb="1" cb="1"/>', package="", name="a.c"),
        lcov("DA:1,1", "BRDA:1,0,left,1", "BRDA:1,0,right,0"),
        python_xml("2,3", hits=0),
        python_xml("x"),
        istanbul(("if", 0, [0])),
    ],
    ids=["counted", "unknown names", "never ran", "damaged", "one side ignored"],
)
def test_what_a_report_does_not_tell_is_not_guessed(missed, report):
    assert missed(report) == {}


def test_jobs_name_what_all_of_them_missed(missed):
    assert missed(python_xml("2"), python_xml("2,3"), python_xml("2,3", hits=0)) == {"1": ["never went to line 2"]}
    one, other = (istanbul(("if", 0, counts), ("cond-expr", 11, [1, 0])) for counts in ([1, 0], [0, 1]))
    assert missed(one, other) == {"1": ["the condition at column 12 was never false"]}


def test_a_branch_that_any_job_took_is_not_named(missed):
    assert missed(python_xml("2"), python_xml("2"), python_xml("3")) == {}
    two_of_three = jacoco('<line nr="1" mi="0" ci="3" mb="1" cb="2"/>', package="", name="a.c")
    assert missed(python_xml("2,3", total=3), two_of_three) == {}


def test_the_order_of_merging_makes_no_difference():
    reports = [report_of(python_xml(targets, total=3)) for targets in ("2", "2,3", "3,4")]
    assert all(merge([merge(order[:2]), order[2]]) == merge(reports) for order in permutations(reports))


def test_a_line_number_is_not_carried_over_an_edit(project, repo):
    report = lcov("DA:1,1", "DA:2,0", "BRDA:1,0,jump to line 2,0", "BRDA:1,0,exit the module,1", name="a.py")
    project.commit({"a.py": "if debug:\n    log()\n", "b.py": "b = 1\n"})
    project.write({"a.info": report, "b.info": lcov("DA:1,1", name="b.py")})
    for flag in "ab":
        assert project.uploader("upload", f"{flag}.info", flag=flag, parallel=True, run=1).returncode == 0
    assert missed_in(repo, project.finish(run=1), "a.py") == {"1": ["never went to line 2"]}

    project.commit({"a.py": "# Logging.\nif debug:\n    log()\n"})
    assert project.uploader("upload", "b.info", flag="b", parallel=True, run=2).returncode == 0
    build = project.finish(run=2, carryforward="a")
    file = repo.get(f"/api/v2/builds/{build['id']}/file", path="a.py").json()
    assert (file["line_branches"], file["missed_branches"]) == ({"2": [1, 2]}, {})


def test_misses_are_stored_in_any_block_and_only_they_need_the_second_version():
    filler = report_of(lcov(*(f"DA:{line},1" for line in range(1, BLOCK_LINES + 2)), name="0.c"))
    partial = report_of(python_xml("2"))
    packed = Packed(data := pack(whole := merge([filler, partial])))
    assert (packed.report(), packed.only("a.c"), packed.only("0.c")) == (whole, partial, filler)
    assert (pack(filler)[:4], data[:4]) == (b"CHR\1", b"CHR\2")


def test_codes_never_change_because_they_are_stored():
    assert report_of(python_xml("9,exit")).misses.ids.tolist() == [0, 0x0001000009000000, 0x0002000000000000]
