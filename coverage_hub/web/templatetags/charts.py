"""The marks of charts. Places are in percent, so that a chart stretches and its text does not."""

from collections.abc import Sequence
from fractions import Fraction
from urllib.parse import quote

from django import template
from django.template.defaulttags import querystring
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from coverage_hub.engine import wording
from coverage_hub.imports.models import ImportedPoint
from coverage_hub.repos.models import Repository
from coverage_hub.web.changes import Cause
from coverage_hub.web.links import source_url
from coverage_hub.web.templatetags.figures import percent, tone
from coverage_hub.web.treemap import Box, Tile
from coverage_hub.web.trend import Chart, Point

register = template.Library()

_MAP = Box(0, 0, 100, 100)


@register.simple_tag
def bar(cause: Cause, causes: Sequence[Cause]) -> str:
    """To the left of the axis for a fall, and to the right for a rise."""
    width = float(50 * abs(cause.points) / (max(abs(each.points) for each in causes) or 1))
    width = max(width, 1.5) if cause.points else 0
    return format_html(
        '<svg class="bar {}" aria-hidden="true"><rect x="{}%" y="20%" width="{}%" height="60%" rx="2"/>'
        '<line x1="50%" x2="50%" y2="100%"/></svg>',
        "odd" if cause.group.tone == "odd" else "good" if cause.points > 0 else "bad",
        round(50 if cause.points > 0 else 50 - width, 1),
        round(width, 1),
    )


@register.filter
def chart_points(chart: Chart) -> str:
    """Each is as tall as the plot, and its label shows while it is pointed at or focused. A build's is a link."""

    def drawn(point: Point | ImportedPoint, place: tuple[float, float], column: tuple[float, float]) -> tuple[str]:
        (x, y), (left, right), label = place, column, _label(point)
        marks = format_html(
            '<rect x="{}%" width="{}%" height="100%"/><circle cx="{}%" cy="{}%" r="3"/>'
            '<text x="100%" y="-12">{}</text>',
            *(round(each, 2) for each in (left, right - left, x, y)),
            label,
        )
        if isinstance(point, ImportedPoint):
            return (format_html('<g class="imported" role="img" aria-label="{}">{}</g>', label, marks),)
        link = '<a href="/builds/{}" class="{}" aria-label="{}">{}</a>'
        return (format_html(link, point.build_id, "failed" * point.failed, label, marks),)

    return format_html_join("", "{}", map(drawn, chart.points, chart.places, chart.columns))


@register.filter
def imported_percent(point: ImportedPoint) -> str:
    exact = Fraction(100 * (point.covered_lines or 0), point.relevant_lines) if point.relevant_lines else None
    return f"{wording.figure(exact or Fraction(point.percent))}%"


def _label(point: Point | ImportedPoint) -> str:
    if isinstance(point, ImportedPoint):
        return f"{imported_percent(point)} · {point.get_service_display()} {point.commit[:7]} · {point.at:%d %b %Y}"
    change = f" ({wording.delta(points)}%)" if (points := point.figure.delta) else ""
    return f"{percent(point.figure)}{change} · build {point.number} · {point.at:%d %b %Y}" + " · failed" * point.failed


@register.simple_tag(takes_context=True)
def tile_link(context: template.Context, tile: Tile) -> str:
    return _linked(context, tile, context["folder"], _MAP)


def _linked(context: template.Context, tile: Tile, folder: str, within: Box) -> str:
    """A folder opens in the map, a file in its source, and the tile of small entries in the file list."""
    path, build = tile.entry.path, context["build"]
    if tile.entry.is_folder:
        url = querystring(context, folder=path) + "#map"
    else:
        url = source_url(build, path) if path else f"{build.get_absolute_url()}?view=tree&folder={quote(folder)}#files"
    link = format_html('<a href="{}">{}</a>', url, _tile(tile, folder, context["repository"], within))
    if not tile.inner:
        return link
    # Links cannot nest, so an opened folder's tiles lie over its link.
    inner = format_html_join("", "{}", ((_linked(context, each, path, tile.box),) for each in tile.inner))
    layer = '{}<svg x="{}%" y="{}%" width="{}%" height="{}%">{}</svg>'
    return format_html(layer, link, *(round(each, 2) for each in tile.box), inner)


def _tile(tile: Tile, folder: str, repository: Repository, within: Box) -> str:
    (path, figure), box = tile.entry, tile.box
    name, share = path.removeprefix(folder) or wording.count(figure.totals.files, "more file"), percent(figure)
    width, height = box.width * within.width / 100, box.height * within.height / 100
    if tile.inner:
        style, depth = "opened", 0.0
        content = format_html('<text x="10" y="20"><tspan>{}</tspan> {}</text>', name, share)
    else:
        style = tone(figure, repository)
        depth = _depth(float(figure.percent or 0), style, repository)
        label = '<text x="10" y="22"><tspan>{}</tspan></text><text x="10" y="39">{}</text>'
        content = format_html(label, name, share) if width >= 7 and height >= 14 else SafeString()
    return format_html(
        '<svg class="{}" x="{}%" y="{}%" width="{}%" height="{}%"><title>{}: {} of {}</title>'
        '<rect width="100%" height="100%" rx="6" fill-opacity="{}"/>{}</svg>',
        style + " slim" * (width < 14),
        *(round(each, 2) for each in box),
        name,
        share,
        wording.count(figure.totals.relevant_lines, "line"),
        round(depth, 2),
        content,
    )


def _depth(value: float, style: str, repository: Repository) -> float:
    """Green deepens towards 100% and red towards 0%, so that files of one colour still differ."""
    green, yellow = repository.badge_green, repository.badge_yellow
    reach = {"good": (value - green) / (100 - green or 1), "bad": (yellow - value) / (yellow or 1)}.get(style, 0.5)
    return 0.2 + 0.3 * max(reach, 0)
