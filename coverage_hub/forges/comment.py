"""A build as Markdown. Whatever a user named is in a code span, so it cannot be markup, mention or reference."""

import re
from collections import defaultdict
from functools import partial
from urllib.parse import quote

from coverage_hub.builds import blobs
from coverage_hub.builds.failures import Failure, failures_of
from coverage_hub.builds.models import Build, State
from coverage_hub.builds.results import sets_of
from coverage_hub.builds.waivers import MOST_REASON_CHARACTERS
from coverage_hub.engine import wording
from coverage_hub.engine.account import Account, Kind, Lines, total
from coverage_hub.engine.functions import culprits
from coverage_hub.engine.verdict import sentences
from coverage_hub.engine.verdict.findings import Finding, Outcome
from coverage_hub.repos.links import url_of

MARKER = "<!-- coverage-hub -->"
WITHDRAWN = f"{MARKER}\n### Coverage: withdrawn\n\nThe build that this comment described was deleted. Run CI again."
MOST_FILES = 20
MOST_RANGES = 10
MOST_REASONS = 10
MOST_TESTS = 10
MOST_ROW_BYTES = 2_000
MOST_PART_BYTES = 10_000  # Four such parts and the tests stay under GitHub's 65,536.

_WAY_OUT = " Anyone who may merge can accept the findings with the comment `/coverage waive REASON`."
_ORDINARY_WORD = re.compile(r"\(?(?:[A-Za-z]+(?:'s)?|[+-]?[0-9]+(?:\.[0-9]+)?%?)\)?[.,:]?")


def calls_for_action(build: Build) -> bool:
    verdict, change = build.verdict, build.change
    uncovered = change and (change.new_covered < change.new_lines or change.lost_lines)
    return bool(
        verdict is None
        or verdict.reasons
        or build.held_up_by
        or build.is_waived
        or uncovered
        or (build.tests and build.tests.counts.failed)
    )


def text(build: Build, answer: str = "") -> str:
    """`answer` is from `refusal`."""
    parts = [f"{MARKER}\n### Coverage: {_words(build.headline)}", _verdict(build), answer, *_tests(build)]
    if build.state == State.COMPLETE or (build.state == State.INCOMPLETE and not build.missing):
        account = blobs.account(build.account)
        parts.append("\n".join(f"- {sentence}" for sentence in build.summary))
        for title, lines in (
            ("New lines that are not covered", account.lines(Kind.NEW, covered=False)),
            ("Lines that lost coverage", account.lines(Kind.LOST)),
        ):
            parts += [f"**{title}**", _places(build, account, lines)] if lines else []
        if flaky := account.lines(Kind.FLAKY):
            summary = f"{wording.count(total(flaky), 'flaky line')}, not held against this change"
            parts += [f"<details><summary>{summary}</summary>", _places(build, Account(), flaky), "</details>"]
        if unmeasured := build.unmeasured_files:
            parts.append(f"Changed, but in no report: {wording.some([_code(path) for path in unmeasured])}")
    return "\n\n".join(filter(None, [*parts, _footer(build)]))


def refusal(author: str, why: str) -> str:
    return f"**The command{f' by {_code(author)}' * bool(author)} had no effect.** {_words(why)}"


def _verdict(build: Build) -> str:
    verdict = build.verdict
    if verdict is None:
        word = "No verdict, as the build is incomplete" if build.state == State.INCOMPLETE else "No verdict"
    elif not verdict.passed:
        word = "Failed"
    else:
        word = "Passed, as the gate is informational" if build.has_open_findings else "Passed"
        word += " by waiver" * build.is_waived
    findings = [f"> {_finding(each)}\n>" for each in build.findings]
    return "\n".join([f"**{word}.**\n", *_first(findings, MOST_REASONS, "> and {} more")]).removesuffix("\n>").strip()


def _finding(finding: Finding) -> str:
    names = ": ".join(_code(name) for name in (finding.scope, finding.rule) if name)
    if finding.outcome is not Outcome.BROKEN:
        names += f", {sentences.LABELS[finding.outcome].lower()}"
    said = ": ".join(filter(None, [sentences.statement(finding), "" if finding.doubt else sentences.places(finding)]))
    accepted = sentences.acceptance(finding, partial(_code, most=MOST_REASON_CHARACTERS))
    if accepted or finding.teams:
        said = f"{said.rstrip('.')}."
    causes = [accepted, sentences.ownership(finding, _code), *sentences.causes(finding, _code)]
    return " ".join(filter(None, [f"{names}:", sentences.functions(finding, _code), _words(said), *causes]))


def _tests(build: Build) -> list[str]:
    """Whoever reads a pull request reads its source, and so may read the messages."""
    if not build.tests or not (found := failures_of(build, sets_of(build))):
        return []

    def row(test: Failure) -> str:
        flaky = f"flaky on {_code(test.flaky_on)}" if test.flaky_on else "flaky" * test.is_flaky
        notes = ", ".join(filter(None, ["passed in the end" * (not test.is_failing), flaky]))
        return f"- {_code(test.name)}{f' ({notes})' * bool(notes)}{': ' * bool(test.message)}{_code(test.message)}"

    counts, rows = build.tests.counts, [row(test) for test in found[:MOST_TESTS]]
    rest = counts.failed + sum(not test.is_failing for test in found) - len(rows)
    title = f"**Tests: {counts.failed} failed, {counts.passed} passed, {counts.skipped} skipped**"
    return [title, "\n".join([*rows, *[f"- and [{rest} more]({url_of(build)}/tests)"] * (rest > 0)])]


def _places(build: Build, account: Account, lines: Lines) -> str:
    names = defaultdict(list)
    for each in culprits(account, lines):
        names[each.path].append(_code(each.function.name))

    def row(path: str) -> str:
        page = f"{url_of(build)}/source?filename={quote(path)}"
        links = [f"[{span}]({page}#L{span.partition('-')[0]})" for span in wording.line_ranges(lines[path])]
        most = max(min(MOST_RANGES, MOST_ROW_BYTES // len(page)), 1)  # A long path makes every link long.
        within = f", in {wording.some(names[path], sentences.MOST_FUNCTIONS)}" if path in names else ""
        return f"- {_code(path)}{within}: {wording.some(links, most)}"

    return "\n".join(_first([row(path) for path in lines], MOST_FILES, "- and {} more"))


def _first(rows: list[str], most: int, rest: str) -> list[str]:
    kept = rows[:most]
    while len("".join(kept).encode()) > MOST_PART_BYTES:
        kept.pop()
    return kept + [rest.format(len(rows) - len(kept))] * (len(kept) < len(rows))


def _footer(build: Build) -> str:
    facts = [f"[Build {_code(build.number)}]({url_of(build)}) of {_code(build.subject[:7])}"]
    if build.base:
        facts.append(f"compared with [{_code(build.base.commit[:7])}]({url_of(build.base)})")
        facts += ["an approximate base"] * build.approximate
    facts += ["from an upload that is not trusted"] * (not build.trusted)
    blocks = build.has_open_findings and not (build.verdict and build.verdict.passed)
    return f"<sub>{', '.join(facts)}.{_WAY_OUT * blocks}</sub>"


def _words(sentence: str) -> str:
    """One of the hub's sentences, which may quote paths and names."""
    return " ".join(map(_word, sentence[:1000].split()))


def _word(word: str) -> str:
    bare = word.rstrip(",:.")
    return word if _ORDINARY_WORD.fullmatch(word) else _code(bare) + word[len(bare) :]


def _code(name: str, most: int = 200) -> str:
    name = " ".join(name[:most].split())  # On one line, so that nothing in it can start a quick action.
    fence = "`" * (max(map(len, re.findall("`+", name)), default=0) + 1)
    return f"{fence} {name} {fence}" if "`" in name else f"`{name}`" if name else ""
