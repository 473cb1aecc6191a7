"""A judged build, in words."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import Any

MAX_LISTED = 200
MAX_FUNCTIONS = 10
_MOST_TESTS = 10
_MOST_NAMED = 3
_MOST_NAMES_SENT = 100  # The hub cuts each list of tests off here.
_MOST_MESSAGE_CHARACTERS = 200
_OPEN = ("broken", "undecided")
_DOUBTS = {"undecided": "undecided", "unchecked": "not checked", "waived": "waived"}


def outcome(build: dict[str, Any]) -> str:
    """One of passed, failed, skipped and incomplete."""
    if build["state"] in ("skipped", "incomplete", "failed"):
        return str(build["state"])
    return "passed" if not build["verdict"] or build["verdict"]["passed"] else "failed"


def describe(build: dict[str, Any]) -> list[str]:
    listed, change = build.get("lines") or {}, build.get("change") or {}
    uncovered = change.get("new_lines", 0) - change.get("new_covered", 0)
    return [
        *verdict(build),
        *(tests(build["tests"]) if build.get("tests") else []),
        *_section("Missing jobs", build["missing_jobs"]),
        *_lines("Uncovered new lines", listed.get("uncovered_new", {}), uncovered),
        *_lines("Lines that lost coverage", listed.get("lost", {}), change.get("lost_lines", 0)),
        *_lines("Flaky lines, not held against this change", listed.get("flaky", {}), change.get("flaky_lines", 0)),
        *_section("Changed files that no report measures", build.get("unmeasured_files", [])),
    ]


def verdict(build: dict[str, Any]) -> list[str]:
    """The figures and the findings."""
    lines = [f"Coverage: {build['headline']}"] if build["headline"] else []
    lines += build["summary"]
    if (build.get("base") or {}).get("approximate"):
        lines.append(f"The base, {build['base']['commit'][:7]}, is approximate: {build['base']['reason']}.")
    lines += [f"{component['name']}: {component['headline']}" for component in build.get("components", [])]
    lines.append(f"Result: {outcome(build)}")
    if outcome(build) == "passed" and any(each["outcome"] in _OPEN for each in build.get("findings", [])):
        lines.append("  The gate is informational, so these block nothing:")
    lines += dict.fromkeys(line for finding in build.get("findings", []) for line in _functions(finding))
    lines += [f"  {reason}" for reason in (build["verdict"] or {}).get("reasons", [])]
    lines += [_doubt(finding) for finding in build.get("findings", []) if finding["outcome"] in _DOUBTS]
    causes = dict.fromkeys(cause for finding in build.get("findings", []) for cause in finding.get("causes") or [])
    lines += [f"  {cause}" for cause in causes if not any(cause in line for line in lines)]
    if outcome(build) == "passed" and (build.get("tests") or {}).get("failed"):
        lines.append("  That is the verdict on coverage alone: tests failed.")
    return lines


def _functions(finding: dict[str, Any]) -> list[str]:
    """A doubt's message names its functions itself."""
    named = finding.get("functions", []) if finding["outcome"] == "broken" else []
    lines = [f"  `{each['name']}` {each['fault']}, in {each['path']}" for each in named[:MAX_FUNCTIONS]]
    return lines + ["  ...and more functions, on the build's page"] * (len(named) > MAX_FUNCTIONS)


def _doubt(finding: dict[str, Any]) -> str:
    names = ": ".join(filter(None, [finding["scope"], finding["rule"]]))
    said = finding["message"].removesuffix(" ".join(["", *(finding.get("causes") or [])]))  # Those get a line each.
    return f"  {names}, {_DOUBTS[finding['outcome']]}: {said}"


def tests(results: dict[str, Any]) -> list[str]:
    details = {each["name"]: each for each in results["failures"]}
    flaky = [name for name in results["flaky"] if name not in results["failing"]]
    lines = [f"Tests: {results['passed']} passed, {results['failed']} failed, {results['skipped']} skipped"]
    for title, names, count, is_exact in [
        ("Failing tests", results["failing"], max(results["failed"], len(results["failing"])), True),
        ("Flaky tests", flaky, len(flaky), len(results["flaky"]) < _MOST_NAMES_SENT),
    ]:
        if names:
            lines += [f"{title}:", *(_test(name, details.get(name, {})) for name in names[:_MOST_TESTS])]
        if len(names) > _MOST_TESTS:
            lines.append(f"  ...and {'' if is_exact else 'at least '}{count - _MOST_TESTS} more, on the build's page")
    for title, key in [("Removed", "removed"), ("Newly skipped", "newly_skipped"), ("Did not run", "not_run")]:
        if names := results.get(key):
            lines.append(f"{title}: {', '.join(names[:_MOST_NAMED])}{' and more' * (len(names) > _MOST_NAMED)}")
    return lines


def _test(name: str, details: dict[str, Any]) -> str:
    known = f" (flaky on {details['flaky_on']})" if details.get("flaky_on") else ""
    message = " ".join((details.get("message") or "").split())
    if len(message) > _MOST_MESSAGE_CHARACTERS:
        message = f"{message[: _MOST_MESSAGE_CHARACTERS - 3]}..."
    return f"  {name}{known}: {message}" if message else f"  {name}{known}"


def _lines(title: str, lines: dict[str, list[int]], total: int) -> list[str]:
    """The hub sends only the first of a large `total`."""
    places = [f"{path}:{span}" for path, numbers in lines.items() for span in _ranges(numbers)]
    return _section(title, places, is_cut=total > sum(map(len, lines.values())))


def _ranges(numbers: list[int]) -> Iterator[str]:
    for _, pairs in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in pairs)
        yield f"{first}-{rest[-1]}" if rest else str(first)


def _section(title: str, items: list[str], *, is_cut: bool = False) -> list[str]:
    more = ["  ...and more, on the build's page"] if is_cut or len(items) > MAX_LISTED else []
    return [f"{title}:", *(f"  {item}" for item in items[:MAX_LISTED]), *more] if items else []
