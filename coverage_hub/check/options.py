"""The command line."""

import argparse
from pathlib import Path

from coverage_hub.uploader.options import Options, add_hub

_EXIT_CODES = "Exit codes: 0 passed; 1 failed or incomplete; 2 bad input; 3 the hub cannot be reached."


class CheckOptions(Options):
    whole: bool | None  # Whether all of the suite ran. None leaves it to the evidence.


def parse(argv: list[str]) -> CheckOptions:
    parser = argparse.ArgumentParser(
        prog="coverage-hub check",
        description="Judge the working tree against its merge base, as the hub would. Nothing is uploaded.",
        epilog=_EXIT_CODES,
        allow_abbrev=False,
    )
    parser.set_defaults(**dict.fromkeys(("commit", "branch", "run", "attempt", "pull_request", "head", "base", "name")))
    parser.add_argument(
        "reports", nargs="*", type=Path, metavar="REPORT", help="files, folders or globs (default: search)"
    )
    parser.add_argument("--target", metavar="BRANCH", help="the branch to merge into (default: the default branch)")
    parser.add_argument("--flag", help="only this flag's tests ran; the others are carried from the base")
    parser.add_argument("--base-path", type=Path, metavar="DIR", help="where the reports' relative paths start")
    parser.add_argument("--no-fetch", dest="fetch", action="store_false", help="never run git fetch")
    parser.add_argument("--json", action="store_true", help="print only the result, as JSON")
    parser.add_argument("--soft-fail", action="store_true", help="judge without the hub if it cannot be reached")

    run = parser.add_argument_group("the test run (default: what the reports and test results show)")
    extent = run.add_mutually_exclusive_group()
    extent.add_argument("--whole", action="store_const", const=True, help="all of the suite ran")
    extent.add_argument("--partial", dest="whole", action="store_const", const=False, help="only part of the suite ran")
    tests = run.add_mutually_exclusive_group()
    tests.add_argument("--tests", action="append", type=Path, metavar="FILE", help="its JUnit XML; repeatable")
    tests.add_argument("--no-tests", action="store_true", help="read no test results")
    add_hub(parser, "a personal or an upload token")
    return parser.parse_intermixed_args(argv, CheckOptions(command="check", compress=False))
