"""Figures, states and times, told the same way on every page."""

import re
from datetime import datetime, timedelta
from fractions import Fraction

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince

from coverage_hub.builds.models import Build
from coverage_hub.engine import wording
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.totals import Totals
from coverage_hub.repos.models import Repository
from coverage_hub.web.status import status_of
from coverage_hub.web.templatetags.hub import icon

register = template.Library()

register.filter("status", status_of)
register.filter("count", wording.count)
register.filter("some", wording.some)


@register.filter
def percent(figure: Figure, decimals: int = wording.ROW) -> str:
    value = figure.percent
    return "—" if value is None else f"{wording.figure(value, decimals)}%"


@register.filter
def tone(figure: Figure, repository: Repository) -> str:
    """By the thresholds of the repository's badge."""
    if (value := figure.percent) is None:
        return "plain"
    shown = int(wording.figure(value, wording.BADGE))
    return "good" if shown >= repository.badge_green else "warn" if shown >= repository.badge_yellow else "bad"


@register.filter
def delta(points: Fraction | None, unit: str = "%") -> str:
    if not points:
        return ""
    return format_html(
        '<span class="delta {}">{}{}</span>', "good" if points > 0 else "bad", wording.delta(points), unit
    )


@register.filter
def meter(figure: Figure, repository: Repository) -> str:
    return format_html(
        '<svg class="meter {}" aria-hidden="true"><rect width="{}%" height="100%"/></svg>',
        tone(figure, repository),
        int(figure.percent or 0),
    )


@register.filter
def hits_per_line(totals: Totals) -> str:
    return f"{totals.hits / totals.relevant_lines:,.1f}" if totals.relevant_lines else "—"


@register.filter
def status_icon(build: Build) -> str:
    label, colour, name = status_of(build)
    return format_html(
        '<span class="toned {0}" role="img" aria-label="{1}" title="{1}">{2}</span>', colour, label, icon(name)
    )


@register.filter
def subject(build: Build) -> str:
    """GitHub words the merge that it makes for CI as two commit ids, and names are put in their place."""
    line = build.message.strip().partition("\n")[0]
    if merge := re.fullmatch(r"Merge ([0-9a-f]{7})[0-9a-f]{33,} into ([0-9a-f]{7})[0-9a-f]{33,}", line):
        source = build.pull_request and (build.branch or f"#{build.pull_request}")
        return f"Merge {source or merge[1]} into {build.target or merge[2]}"
    return line or f"Commit {short_commit(build)}"


@register.filter
def short_commit(build: Build) -> str:
    """The one that its author pushed, where CI tested a merge of it."""
    return build.subject[:7]


@register.filter
def web_url(url: str) -> str:
    """Empty unless it is safe to link to."""
    return url if re.match(r"https?://", url, re.IGNORECASE) else ""


@register.filter
def ago(moment: datetime) -> str:
    now = timezone.now()
    words = "just now" if now - moment < timedelta(minutes=1) else f"{timesince(moment, now, depth=1)} ago"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), f"{moment:%F %R} UTC", words)


@register.filter
def seconds(duration: float) -> str:
    return f"{max(duration * 1000, 1):.0f} ms" if duration < 1 else f"{duration:.1f} s"
