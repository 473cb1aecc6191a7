"""The command line."""

from __future__ import annotations

import argparse
import os
import re
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

EXIT_CODES = (
    "Exit codes: 0 success; 1 a failed verdict or an incomplete build, under --wait; 2 bad input; "
    "3 the hub cannot be reached."
)
_BACKFILL_EXIT_CODES = (
    "Exit codes: 0 the hub has every commit; 1 some could not be uploaded; 2 bad input; "
    "3 the hub cannot be reached. Run it again to resume."
)
_DAYS = {"day": 1, "week": 7, "month": 30.44, "year": 365.25}


class Options(argparse.Namespace):
    """Parsed options. The defaults here are for those that only one command has."""

    command: str
    url: str
    token: str
    repo: str
    commit: str | None
    branch: str | None
    run: str | None
    attempt: int | None
    pull_request: int | None
    target: str | None
    head: str | None
    base: str | None
    flag: str | None
    name: str | None
    base_path: Path | None
    fetch: bool
    wait: bool
    timeout: int
    json: bool
    soft_fail: bool
    reports: list[Path]
    tests: list[Path] | None = None
    no_tests: bool = False
    dry_run: bool = False
    parallel: bool = False
    carryforward: str | None = None
    tests_failed: bool | None = None  # None leaves it to CI's status.
    compress: bool = True  # Reports that stay on this machine need not be.
    backfill: bool = False  # The upload is of a past commit.


class BackfillOptions(Options):
    revisions: str
    test_command: list[str]
    every: int
    since: float | None  # In seconds from 1970.
    time_limit: int | None
    redo: bool
    verbose: bool


class WaiveOptions(Options):
    build: int | None
    reason: str
    withdraw: bool


def parse(argv: list[str]) -> Options:
    parser = argparse.ArgumentParser(prog="coverage-hub", description="Send coverage to a Coverage Hub.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=purpose,
            description=purpose,
            epilog=EXIT_CODES,
            parents=[_shared()],
            allow_abbrev=False,
        )

    upload = command("upload", "Upload coverage reports and test results.")
    upload.add_argument(
        "reports", nargs="*", type=Path, metavar="REPORT", help="files, folders or globs (default: search)"
    )
    upload.add_argument("--parallel", action="store_true", help="more jobs of this run will follow")
    tests = upload.add_mutually_exclusive_group()
    tests.add_argument(
        "--tests",
        action="append",
        type=Path,
        metavar="FILE",
        help="JUnit XML: a file, folder or glob; repeatable (default: search)",
    )
    tests.add_argument("--no-tests", action="store_true", help="send no test results, and no contexts from .coverage")
    upload.add_argument("--dry-run", action="store_true", help="list the files that would be sent, and send nothing")
    finish = command("finish", "End a parallel build.")
    finish.add_argument("--carryforward", metavar="FLAGS", help="fill these flags (a,b or all) from an earlier build")
    for each in (upload, finish):
        each.add_argument(
            "--tests-failed",
            action=argparse.BooleanOptionalAction,
            help="tests failed, so coverage may be partial (default: what CI says of the job)",
        )
    command("skip", "Pass a commit that ran no tests.")
    backfill = commands.add_parser(
        "backfill",
        help="Measure past commits.",
        usage="coverage-hub backfill REVISIONS [options] -- COMMAND...",
        description="Run COMMAND on past commits, each in a temporary git worktree, and upload their reports.",
        epilog=_BACKFILL_EXIT_CODES,
        allow_abbrev=False,
    )
    _add_backfill(backfill)

    purpose = "Accept a build's findings, with a reason. Requires a maintainer's personal token with write scope."
    waive = commands.add_parser("waive", help="Accept a build's findings.", description=purpose, allow_abbrev=False)
    _add_waive(waive)

    if argv[:1] == ["waive"]:
        return waive.parse_args(argv[1:], WaiveOptions(command="waive"))
    if argv[:1] == ["backfill"]:
        return _parse_backfill(backfill, argv[1:])
    if argv and argv[0] in commands.choices:
        # Only a parser without subcommands lets reports and options come in any order.
        return commands.choices[argv[0]].parse_intermixed_args(argv[1:], Options(command=argv[0]))
    return parser.parse_args(argv, Options())


def _shared() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    add_hub(parser)

    build = parser.add_argument_group("the build (default: what CI or git says)")
    build.add_argument("--commit", metavar="SHA", help="the commit tested, for use outside git")
    build.add_argument("--branch", help="its branch")
    build.add_argument(
        "--run",
        default=os.environ.get("COVERAGE_HUB_RUN"),
        help="the CI run; uploads of one run form one build (COVERAGE_HUB_RUN)",
    )
    build.add_argument("--attempt", type=_from_one, metavar="N", help="the run's attempt, from 1")
    build.add_argument("--pull-request", type=_from_one, metavar="N", help="the pull request's number")
    build.add_argument("--target", metavar="BRANCH", help="the branch it will merge into")
    build.add_argument("--head", metavar="SHA", help="the pull request's head, when CI tests a merge commit")
    build.add_argument("--base", metavar="REF", help="a commit or branch to compare with")
    build.add_argument("--no-fetch", dest="fetch", action="store_false", help="never run git fetch")

    _add_job(parser)

    result = parser.add_argument_group("the result")
    result.add_argument("--wait", action="store_true", help="wait for the verdict, and exit 1 if it fails")
    result.add_argument(
        "--timeout", type=_from_one, default=600, metavar="SECONDS", help="how long --wait waits (default: 600)"
    )
    result.add_argument("--json", action="store_true", help="print only the build, as JSON")
    result.add_argument("--soft-fail", action="store_true", help="exit 0 if the hub cannot be reached")
    return parser


def add_hub(parser: argparse.ArgumentParser, token: str = "the upload token") -> None:
    hub = parser.add_argument_group("the hub")
    for name, meaning in [
        ("url", "its address"),
        ("token", token),
        ("repo", "a slug such as github/acme/shop, unless the token or CI implies it"),
    ]:
        variable = f"COVERAGE_HUB_{name.upper()}"
        hub.add_argument(
            f"--{name}", type=str.strip, default=os.environ.get(variable, ""), help=f"{meaning} ({variable})"
        )


def _add_job(parser: argparse.ArgumentParser) -> None:
    job = parser.add_argument_group("the job")
    job.add_argument("--flag", help="the part of the test suite, such as unit")
    job.add_argument("--name", help="the job's name within its flag")
    job.add_argument("--base-path", type=Path, metavar="DIR", help="where the reports' relative paths start")


def _add_backfill(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(json=False, soft_fail=False)
    commits = parser.add_argument_group("the commits")
    commits.add_argument("revisions", metavar="REVISIONS", help="such as main, v1.0..main or main~50..")
    commits.add_argument("--since", type=_moment, metavar="DATE", help="such as 2025-01-31 or '1 year ago'")
    commits.add_argument("--every", type=_from_one, default=1, metavar="N", help="take one commit in N")
    commits.add_argument("--branch", help="the branch of the builds (default: from REVISIONS or the checkout)")
    commits.add_argument("--redo", action="store_true", help="also measure commits that an earlier backfill uploaded")

    command = parser.add_argument_group("the command")
    command.add_argument(
        "--report",
        dest="reports",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="a file, folder or glob that COMMAND writes; repeatable (default: search)",
    )
    command.add_argument(
        "--time-limit", type=_from_one, metavar="SECONDS", help="skip a commit whose command takes longer"
    )
    command.add_argument("--verbose", action="store_true", help="show all its output, in place of the progress bar")
    add_hub(parser)
    _add_job(parser)


def _add_waive(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(soft_fail=False)
    parser.add_argument(
        "build", nargs="?", type=_build_id, metavar="BUILD", help="its id or its page's address (default: that of HEAD)"
    )
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--reason", help="why its findings are acceptable")
    action.add_argument("--withdraw", action="store_true", help="withdraw its waivers")
    parser.add_argument("--json", action="store_true", help="print only the build, as JSON")
    add_hub(parser, "a personal token with write scope")


def _parse_backfill(parser: argparse.ArgumentParser, argv: list[str]) -> BackfillOptions:
    # Split by hand, since argparse drops a second "--", as in `npm test -- --coverage`.
    end = argv.index("--") if "--" in argv else len(argv)
    options, unknown = parser.parse_known_args(argv[:end], BackfillOptions(command="backfill"))
    options.test_command = argv[end + 1 :]
    if not options.test_command:
        parser.error("put the test command after --, as in: backfill main -- pytest --cov")
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    return options


def _moment(text: str) -> float:
    """Stricter than git, which takes any text that it cannot read for the present."""
    if ago := re.fullmatch(r"([0-9]{1,5})[ .]?(day|week|month|year)s?([ .]ago)?", text):
        return time.time() - int(ago[1]) * _DAYS[ago[2]] * 86400
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()
    raise argparse.ArgumentTypeError(f"expected a date such as 2025-01-31 or '6 months ago', not {text!r}")


def _build_id(text: str) -> int:
    if found := re.fullmatch(r"(?:.*/builds/)?([1-9][0-9]{0,17})(?:[/?#].*)?", text):
        return int(found[1])
    raise argparse.ArgumentTypeError(f"expected a build's id or address, not {text!r}. The reason goes after --reason")


def _from_one(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)
