"""A build's findings for its page, each with links to the lines that it speaks of."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple
from urllib.parse import urlencode

from django.utils.html import format_html
from django.utils.safestring import mark_safe
from msgspec.structs import replace

from coverage_hub.builds import blobs
from coverage_hub.builds.models import Build, Slice
from coverage_hub.engine import config, wording
from coverage_hub.engine.account import Kind
from coverage_hub.engine.functions import Culprit
from coverage_hub.engine.verdict import sentences
from coverage_hub.engine.verdict.findings import Finding, Outcome, Rule
from coverage_hub.web import changes
from coverage_hub.web.excerpts import Excerpter, Listed, Span
from coverage_hub.web.links import source_url, url_of_test

_MOST_FILES, _MOST_SPANS = 3, 5
_GROUP_BY_RULE = {Rule.PATCH: "uncovered", Rule.LOST_LINES: Kind.LOST}


class FunctionLink(NamedTuple):
    name: str
    url: str
    fault: str


class Reason(NamedTuple):
    component: str
    rule: str
    claim: str
    url: str = ""
    places: Sequence[tuple[str, Listed]] = ()
    more_files: int = 0
    doubt: str = ""  # "Undecided", "Not checked" or "Waived"; empty for a broken rule.
    functions: Sequence[FunctionLink] = ()
    more_functions: int = 0
    causes: Sequence[str] = ()  # Safe HTML.
    acceptance: str = ""


def reasons(build: Build, components: Sequence[Slice] = ()) -> list[Reason]:
    """`components` is unused, as a finding names its own. A component repeats no functions of the whole build's."""
    named = {(each.rule, each.functions) for each in build.findings if not each.scope}
    return [
        _reason(
            build,
            replace(each, functions=(), unlisted_functions=0, tests=(), losses=())
            if each.scope and (each.rule, each.functions) in named
            else each,
        )
        for each in build.findings
    ]


def _reason(build: Build, finding: Finding) -> Reason:
    doubt = "" if finding.outcome is Outcome.BROKEN else sentences.LABELS[finding.outcome]
    reason = Reason(finding.scope, finding.rule.value, sentences.statement(finding), doubt=doubt)
    reason = reason._replace(functions=_functions(build, finding), more_functions=sentences.more_functions(finding))
    reason = reason._replace(causes=_causes(build, finding), acceptance=sentences.acceptance(finding))
    if finding.rule not in _GROUP_BY_RULE or not build.report:  # With no report, its line data has been cleared.
        return _with_places(reason, finding)
    if finding.scope in map(config.flag_scope, config.parse(build.config).flags):
        return _with_places(reason, finding)  # The build's pages show all flags together, where these may be covered.
    key = _GROUP_BY_RULE[finding.rule]
    found = changes.stored(build) if build.base and build.account else None
    in_account = {file.change.path: file for file in found.by_group[key]} if found else {}

    def listed(path: str) -> Listed:
        if build.base and path not in blobs.packed(build.report).table.index and path in in_account:
            return Excerpter(build.base, build).listed(in_account[path], key)  # It has left this build's report.
        spans = wording.spans(finding.lines[path])
        labels = wording.line_ranges(finding.lines[path])[:_MOST_SPANS]
        links = [Span(label, source_url(build, path, span[0])) for label, span in zip(labels, spans, strict=False)]
        return Listed(changes.GROUPS[key], links, len(spans) - len(links))

    if finding.counted_files:  # Such a file has no lines to link to.
        url = _changes_url(build, finding, key if in_account else Kind.UNALIGNED)
        return _with_places(reason, finding)._replace(url=url)
    places = [(path, listed(path)) for path in islice(finding.lines, _MOST_FILES)]
    linked = in_account and (finding.recorded or not in_account.keys().isdisjoint(finding.lines))
    url = _changes_url(build, finding, key) if linked else ""
    return reason._replace(url=url, places=places, more_files=len(finding.lines) - len(places))


def _functions(build: Build, finding: Finding) -> list[FunctionLink]:
    def url(culprit: Culprit) -> str:
        is_shown = build.report and (
            finding.rule is Rule.PATCH or culprit.path in blobs.packed(build.report).table.index
        )
        return source_url(build, culprit.path, culprit.function.first_line) if is_shown else ""

    shown = finding.functions[: sentences.MOST_FUNCTIONS]
    return [FunctionLink(each.function.name, url(each), sentences.fault(finding, each)) for each in shown]


def _causes(build: Build, finding: Finding) -> list[str]:
    """A test's link leads to the base, which knows the lines that it ran."""

    def link(name: str) -> str:
        return format_html('<a href="{}"><code>{}</code></a>', url_of_test(build.base or build, name), name)

    def team(name: str) -> str:
        return format_html('<a href="{}?{}#files">{}</a>', build.get_absolute_url(), urlencode({"team": name}), name)

    told = [
        *sentences.causes(finding, partial(format_html, "<code>{}</code>"), link),
        sentences.ownership(finding, team),
    ]
    return list(map(mark_safe, filter(None, told)))


def _with_places(reason: Reason, finding: Finding) -> Reason:
    """The places as text, for when no page shows their lines."""
    if not (places := sentences.places(finding)):
        return reason
    return reason._replace(claim=f"{reason.claim} ({places})" if reason.doubt else f"{reason.claim}: {places}")


def _changes_url(build: Build, finding: Finding, lines: str) -> str:
    query = {"lines": lines} | ({"component": finding.scope} if finding.scope else {})
    return f"{build.get_absolute_url()}/changes?{urlencode(query)}"
