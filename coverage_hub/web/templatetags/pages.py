"""Pieces of the reading pages that would be clumsy or slow in template syntax."""

import json
from typing import Any

from django import template
from django.core.paginator import Page
from django.template.defaulttags import querystring
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import mark_safe

from coverage_hub.engine.wording import Sentence
from coverage_hub.repos.models import Repository
from coverage_hub.web.excerpts import Listed
from coverage_hub.web.links import source_url, url_of_test

register = template.Library()

register.simple_tag(source_url)
register.simple_tag(url_of_test, name="test_url")


@register.filter
def owner_name(repository: Repository) -> str:
    return repository.path.rpartition("/")[0]


@register.filter
def owner_url(repository: Repository) -> str:
    return f"/{repository.slug.rpartition('/')[0]}"


@register.filter
def below(path: str, folder: str) -> str:
    return path.removeprefix(folder)


@register.filter
def breakable(path: str) -> str:
    """On a narrow screen it wraps after a slash or a test's `::`, rather than inside a name."""
    return mark_safe(escape(path).replace("/", "/<wbr>").replace("::", "::<wbr>"))


@register.filter
def as_json_values(details: dict[str, Any]) -> list[tuple[str, str]]:
    """The old value comes first. PostgreSQL does not keep the order in which they were stored."""
    names = sorted(details, key=lambda name: (name != "was", name))
    return [(name, json.dumps(details[name], ensure_ascii=False)) for name in names]


@register.filter
def lines_meant(sentence: str) -> str:
    """The class of lines that a sentence of the summary speaks of."""
    return sentence.kind if isinstance(sentence, Sentence) else ""


@register.filter
def spans(listed: Listed) -> str:
    links = format_html_join(", ", '<a href="{1}">{0}</a>', listed.spans)
    return format_html("{} and {} more", links, listed.more) if listed.more else links


@register.filter
def headline(words: str) -> str:
    """With its leading figure in bold."""
    figure, _, rest = words.partition(" ")
    return format_html("<strong>{}</strong> {}", figure, rest) if "%" in figure else words


@register.simple_tag(takes_context=True)
def sort_heading(context: template.Context, key: str, label: str, style: str = "number") -> str:
    sort = context["files"]["sort"]
    descending = (key in ("relevant", "missed", "hits")) != sort.startswith("-")
    direction = "none" if sort.lstrip("-") != key else "descending" if descending else "ascending"
    url = querystring(context, sort=f"-{key}" if sort == key else key, page=None)
    return format_html('<th class="{}" aria-sort="{}"><a href="{}#files">{}</a></th>', style, direction, url, label)


@register.inclusion_tag("parts/pager.html", takes_context=True)
def pager(context: template.Context, page: Page[Any], anchor: str = "", name: str = "page") -> dict[str, Any]:
    def url(number: int) -> str:
        return querystring(context, None, **{name: number}) + anchor if number in page.paginator.page_range else ""

    return {"page": page, "previous": url(page.number - 1), "next": url(page.number + 1)}
