"""Links and forms that change one choice on a page and keep the others."""

from django import template
from django.template.defaulttags import querystring
from django.utils.html import format_html_join

from coverage_hub.builds.models import Slice
from coverage_hub.builds.slice_lookup import SliceKey

register = template.Library()


@register.simple_tag(takes_context=True)
def kept_fields(context: template.Context, *replaced: str) -> str:
    """The page's query as hidden inputs, for a form whose own fields are `replaced`."""
    kept = ((name, value) for name, value in context["request"].GET.items() if name not in replaced)
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', kept)


@register.simple_tag(takes_context=True)
def part_url(context: template.Context, part: Slice | SliceKey | None = None, **others: str | None) -> str:
    """This page for one flag, component or team, or for all code."""
    chosen = {kind: part.name if part and part.kind == kind else None for kind in Slice.Kind.values}
    return f"{context['request'].path}{querystring(context, None, **chosen, **others)}"
