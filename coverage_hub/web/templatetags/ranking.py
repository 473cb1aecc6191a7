from fractions import Fraction

from django import template
from django.template.defaulttags import querystring
from django.utils.html import format_html

from coverage_hub.engine import wording

register = template.Library()


@register.simple_tag(takes_context=True)
def rank_heading(context: template.Context, key: str, label: str, style: str = "number") -> str:
    sort = context["controls"].sort
    direction = "none" if sort.lstrip("-") != key else "descending" if sort.startswith("-") else "ascending"
    url = querystring(context, sort=f"-{key}" if sort == key else key, page=None)
    return format_html('<th class="{}" aria-sort="{}"><a href="{}">{}</a></th>', style, direction, url, label)


@register.filter
def share(value: Fraction) -> str:
    return f"{wording.figure(value, wording.BADGE)}%"
