"""An event as a chat message, in which no user's text can become a mention, a link or markup.

Slack shows the blocks, where such text is `plain_text`. Mattermost and others ignore blocks and read `text` as
Markdown, so there it stands in code spans.
"""

import html

from coverage_hub.engine import wording
from coverage_hub.engine.verdict import findings, sentences
from coverage_hub.events.models import BRANCH_REGRESSED
from coverage_hub.events.payloads import BuildData, Event, FindingData, HookData, Outcome

_MOST_FINDINGS = 5
_MOST_CHARACTERS = 500  # Of a line. Even if each one has to be escaped, the line fits a block's 3,000.

_TITLES = {
    Outcome.PASSED: "Coverage passed",
    Outcome.WAIVED: "Coverage passed by waiver",
    Outcome.WARNED: "Coverage passed with warnings",
    Outcome.FAILED: "Coverage failed",
    Outcome.INCOMPLETE: "Coverage is incomplete",
    Outcome.SKIPPED: "Coverage was skipped",
    Outcome.NO_RESULT: "Coverage has no result",
}


def message(event: Event) -> dict[str, object]:
    data = event.data
    if isinstance(data, HookData):
        link, lines = f"<{data.links['hooks']}|A test from Coverage Hub>", [f"This hook of {data.scope} works."]
    else:
        link, lines = f"<{data.links['build']}|{_title(event.type, data)}>", _lines(data)
    lines = list(map(_escaped, lines))
    return {
        "text": "\n".join([link, *("`{}`".format(line.replace("`", "'")) for line in lines)]),
        "blocks": [
            {"type": "section", "text": {"type": "mrkdwn", "text": f"*{link}*", "verbatim": True}},
            *({"type": "section", "text": {"type": "plain_text", "text": line, "emoji": False}} for line in lines),
        ],
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _title(event_type: str, data: BuildData) -> str:
    """The title is a link's label, so it holds only the hub's own words."""
    if data.waiver:
        return "A waiver was granted"
    if event_type == BRANCH_REGRESSED:
        return "Coverage regressed on the default branch"
    recovered = data.outcome is Outcome.PASSED and data.previous and data.previous.outcome is Outcome.FAILED
    # On a branch, the commit after a regression passes even though the lines are still lost.
    return _TITLES[data.outcome] + " again" * bool(recovered and data.pull_request)


def _lines(data: BuildData) -> list[str]:
    place = f"pull request {data.pull_request}" if data.pull_request else data.branch
    subject = ", ".join(filter(None, [data.repository, place, "from a fork" * (not data.trusted), data.commit[:7]]))
    lines = [f"{subject}: {data.message}" if data.message else subject]
    lines.append(f"Waived by {data.waiver.by}: {data.waiver.reason}" if data.waiver else data.headline)
    shown = sorted(data.findings, key=lambda each: each.outcome == findings.Outcome.UNCHECKED)
    lines += map(_finding, shown[:_MOST_FINDINGS])
    if rest := len(shown[_MOST_FINDINGS:]):
        lines.append(f"And {wording.count(rest, 'more finding')}.")
    return lines


def _finding(finding: FindingData) -> str:
    label = sentences.LABELS[findings.Outcome(finding.outcome)] + (f" in {finding.scope}" if finding.scope else "")
    return f"{label}: " + ". ".join(filter(None, [finding.message.rstrip("."), finding.lines]))


def _escaped(line: str) -> str:
    """Slack's control characters are &, < and >. A line break would end a code span."""
    line = "".join(each if each.isprintable() else " " for each in line)
    return html.escape(line if len(line) <= _MOST_CHARACTERS else line[: _MOST_CHARACTERS - 1] + "…", quote=False)
