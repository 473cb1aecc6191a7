"""Findings in words. The command line, the page, the status and the comment all take theirs from here."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from coverage_hub.engine import wording
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.functions import Culprit
from coverage_hub.engine.testing.changes import Fate
from coverage_hub.engine.verdict.findings import Cause, Doubt, Finding, Loss, Outcome, Rule, Suspect

LABELS = {
    Outcome.BROKEN: "Broken",
    Outcome.UNDECIDED: "Undecided",
    Outcome.UNCHECKED: "Not checked",
    Outcome.WAIVED: "Waived",
}

MOST_FUNCTIONS = 3
MOST_TESTS = 3
MOST_TEAMS = 3

_SUBJECTS = {
    Rule.PATCH: "New lines",
    Rule.LOST_LINES: "Lost lines",
    Rule.MINIMUM: "The total",
    Rule.MAX_DROP: "The fall in the total",
    Rule.RATCHET: "The number of uncovered lines",
    Rule.PATHS: "Its gate",
}

# Of one test, and of several.
_FATES = {
    Fate.FAILED: ("is failing", "are failing"),
    Fate.SKIPPED: ("is now skipped", "are now skipped"),
    Fate.REMOVED: ("was removed", "were removed"),
    Fate.NOT_RUN: ("did not run", "did not run"),
    Fate.PASSING: ("still passes, but no longer gets there", "still pass, but no longer get there"),
}

_SEND_MORE = "Use the hub's uploader, or connect the forge"

# What is wrong, and the one step that settles it. Both are short, because a status has 140 characters.
_DOUBTS = {
    Cause.MISSING_JOB: ("no upload came from {names}", "Run the job again, or retire it if it is gone for good"),
    Cause.TESTS_FAILED: ("tests failed in this run", "Fix the tests, or run them again"),
    Cause.CUT_SHORT: ("the run was cut short, as {names} covered far more of this code", "Run the tests again"),
    Cause.FEWER_TESTS: ("{names} passed more tests on this same code", "Run all the tests"),
    Cause.CARRIED: ("{names} did not run on the changes to {files}", "Run {names} on this commit"),
    Cause.UNBUILT_BASE: ("this change starts from {names}, which has no whole run yet", "Run CI on it, or rebase"),
    Cause.UNKNOWN_START: ("the commit that this change starts from is unknown", "Let the uploader fetch history"),
    Cause.FAILED_BASE: ("tests failed in the base's run, which covered far less", "Run CI on {names} again"),
    Cause.DOUBTFUL_BASE: ("the base lost these lines, and may have been cut short", "Run CI on {names} again"),
    Cause.NO_BASE: ("there is no build to compare with", "Upload a build of {names}"),
    Cause.MISSING_SOURCES: ("the hub lacks a version of {files}", "Run the hub's uploader on {names}"),
    Cause.NO_SOURCES: ("no source was sent for {files}", _SEND_MORE),
    Cause.NEWLY_MEASURED: ("{files} changed, and the base did not measure it", "Upload from a pull request"),
    Cause.NO_ANCESTRY: ("the upload names no parent commit", _SEND_MORE),
    Cause.NO_FILE_LIST: ("the upload does not show whether {names} had to run", _SEND_MORE),
    Cause.HIDDEN_MERGE: ("the client may have tested a merge that it does not name", "Use the hub's uploader"),
    Cause.RETIRED_JOB: ("{names} did not run, and counts as retired", "Run it, unless it is gone"),
    Cause.PART_OF_SUITE: ("only a part of the suite seems to have run", "Run all of it, or pass --whole if you did"),
    Cause.OTHER_JOBS: ("the lines that only {names} covers in CI did not run here", "Leave those to CI"),
    Cause.NO_HUB: ("only a hub knows the base's coverage", "Set COVERAGE_HUB_URL to one that can be reached"),
    Cause.NO_FILES: ("its paths match no measured file", "Correct them in the configuration"),
    Cause.NO_JOBS: ("no job has this flag", "Upload with it, or remove its gate"),
    Cause.COVERED_BY_OTHERS: ("its lost lines in {files} may be flaky", "Run it again, or test them"),
}


def message(finding: Finding) -> str:
    """The functions at fault, `statement`, `acceptance`, `ownership` and `causes`. The caller adds the lines."""
    said, told = statement(finding), [*filter(None, [acceptance(finding), ownership(finding)]), *causes(finding)]
    return " ".join(filter(None, [functions(finding), f"{said.rstrip('.')}." if told else said, *told]))


def ownership(finding: Finding, quote: Callable[[str], str] = "`{}`".format) -> str:
    """`quote` must keep a forge from taking a name for a mention."""
    return f"Owned by {wording.some(list(map(quote, finding.teams)), MOST_TEAMS)}." if finding.teams else ""


def acceptance(finding: Finding, quote: Callable[[str], str] = str) -> str:
    """Who waived the finding or a part of it, and why. `quote` writes their words."""
    who = "; and by ".join(f"{quote(each.by)}: {quote(each.reason.rstrip('.'))}" for each in finding.waivers)
    if finding.outcome is Outcome.WAIVED:
        return f"Waived by {who}."
    rest = wording.count(finding.waived_lines, "other line")
    return f"{rest} {'is' if finding.waived_lines == 1 else 'are'} waived by {who}." if finding.waived_lines else ""


def causes(
    finding: Finding, quote: Callable[[str], str] = "`{}`".format, test: Callable[[str], str] | None = None
) -> list[str]:
    """Which tests lie behind lost lines. `test` writes a test's name, and `quote` any other."""
    test = test or quote
    if finding.losses:
        return [_cause(each, quote, test) for each in finding.losses]
    named, rest = finding.tests[:MOST_TESTS], len(finding.tests[MOST_TESTS:]) + finding.unlisted_tests
    more = f", with {wording.count(rest, 'more test')} removed or skipped" if rest else ""
    return [f"Since the base, {_fates(named, test)}{more}."] if named else []


def functions(finding: Finding, quote: Callable[[str], str] = "`{}`".format) -> str:
    """As in "`Cart.refund` is new and untested." Empty if the finding's lines lie in no known function."""
    told = [f"{quote(each.function.name)} {fault(finding, each)}" for each in finding.functions[:MOST_FUNCTIONS]]
    if rest := more_functions(finding):
        told.append(f"and {wording.count(rest, 'more function')}")
    return f"{', '.join(told)}." if told else ""


def more_functions(finding: Finding) -> int:
    return len(finding.functions[MOST_FUNCTIONS:]) + finding.unlisted_functions


def fault(finding: Finding, culprit: Culprit) -> str:
    """What is wrong with a function, to follow its name."""
    function = culprit.function
    if finding.rule is Rule.LOST_LINES:
        return f"lost {wording.count(culprit.lines, 'line')}" if function.covered_lines else "is no longer tested"
    if function.covered_lines:
        return f"has {wording.count(culprit.lines, 'untested new line')}"
    return "is new and untested" if function.is_new else "is untested"


def statement(finding: Finding) -> str:
    """What was found and, for a doubt, what settles it."""
    found, doubt = _claim(finding), finding.doubt
    if doubt is None:
        return found
    said = f"{found}, but" if found else f"{_SUBJECTS[finding.rule]} could not be checked:"
    return f"{said} {why(doubt)}." + f" {step(doubt)}." * (finding.outcome is not Outcome.WAIVED)


def reason(finding: Finding) -> str:
    """A broken rule as `verdict.reasons` gives it: the rule, the counts and the lines. With no counts, its doubt."""
    found = _claim(finding) or (why(finding.doubt) if finding.doubt else "")
    return ": ".join(filter(None, [finding.scope, finding.rule.value, found, places(finding)]))


def places(finding: Finding, most: int = 5) -> str:
    listed = [f"{path}:{span}" for path, numbers in finding.lines.items() for span in wording.line_ranges(numbers)]
    listed += [f"{path} (by counts)" for path in finding.counted_files]
    rest = max(len(listed) - most, 0) + finding.unlisted_ranges
    return ", ".join(listed[:most]) + (f" and {rest} more" if rest else "")


def of_an_incomplete_build(figure: Figure, findings: Sequence[Finding], missing_jobs: list[str]) -> str:
    """Its headline."""
    share = "" if figure.percent is None else f"{wording.figure(figure.percent, wording.HEADLINE)}%"
    doubt = next((each.doubt for each in findings if each.outcome is Outcome.UNDECIDED), None)
    if doubt and doubt.cause is not Cause.MISSING_JOB:
        return f"{share}. " * bool(share) + why(doubt)
    return f"{share} so far. " * bool(share) + f"missing {wording.some(missing_jobs)}"


def briefly(findings: Sequence[Finding]) -> list[str]:
    """One short sentence for each waiver and each doubt, however many rules it touches."""
    rules: dict[str, list[str]] = {}
    for each in sorted(findings, key=lambda each: each.outcome is not Outcome.WAIVED):
        if each.outcome is Outcome.WAIVED:
            said = [f"waived by {waiver.by}: {waiver.reason}" for waiver in each.waivers]
        else:
            said = [f"{LABELS[each.outcome].lower()}: {why(each.doubt)}. {step(each.doubt)}"] if each.doubt else []
        for sentence in said:
            rules.setdefault(sentence, []).append(f"{each.scope} {each.rule}".strip())
    return [f"{wording.some(names, 3)} {sentence}" for sentence, names in rules.items()]


def why(doubt: Doubt) -> str:
    return _filled(_DOUBTS[doubt.cause][0], doubt)


def step(doubt: Doubt) -> str:
    return _filled(_DOUBTS[doubt.cause][1], doubt)


def _cause(loss: Loss, quote: Callable[[str], str], test: Callable[[str], str]) -> str:
    tests, fates = loss.tests, {each.fate for each in loss.tests}
    who = _listed([test(each.name) for each in tests] + [f"{loss.unlisted_tests} more"] * bool(loss.unlisted_tests))
    lost = f"{wording.count(loss.lines, 'line')} of {quote(loss.function or loss.path)} lost coverage"
    told = f"{lost}: {'only ' * loss.only}{who} ran {'it' if loss.lines == 1 else 'them'}"
    if fates == {Fate.UNKNOWN}:
        return f"{told}."
    if len(fates) > 1 or loss.unlisted_tests:
        return f"{told}; {_fates(tests, test)}."
    one, several = _FATES[tests[0].fate]
    if len(tests) > 1:
        return f"{told}, and {'those tests' if loss.lines > 1 else 'they'} {several}."
    return f"{told}, and {'it' if loss.lines > 1 else 'that test'} {one}."


def _fates(tests: Sequence[Suspect], test: Callable[[str], str]) -> str:
    by_fate = ((fate, [test(each.name) for each in tests if each.fate is fate]) for fate in _FATES)
    return ", and ".join(f"{_listed(names)} {_FATES[fate][len(names) > 1]}" for fate, names in by_fate if names)


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _filled(template: str, doubt: Doubt) -> str:
    return template.format(names=wording.some(list(doubt.names)), files=wording.some(list(doubt.files), 3))


def _claim(finding: Finding) -> str:
    """The figures that break the rule; empty if nothing looks broken."""
    limit, missed, covered = finding.limit, finding.missed, finding.covered
    if limit is None:
        return finding.recorded
    if finding.rule is Rule.PATCH:
        share = wording.figure(Fraction(100 * covered, covered + missed))
        new = wording.count(covered + missed, "new line")
        return f"{covered} of {new} covered ({share}%), below {limit:g}%. {missed} uncovered"
    if finding.rule is Rule.LOST_LINES:
        return f"{wording.count(missed, 'existing line')} lost coverage, {limit:.0f} allowed"
    if finding.rule is Rule.RATCHET:
        return f"the number of uncovered lines rose by {missed}"
    assert finding.figure is not None
    assert finding.figure.percent is not None
    if finding.rule is Rule.MINIMUM:
        return f"the total is {wording.figure(finding.figure.percent, wording.HEADLINE)}%, below {limit:g}%"
    return f"the total is {finding.figure.headline}, a fall of more than {limit:g} point{'s' * (limit != 1)}"
