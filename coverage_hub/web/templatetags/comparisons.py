"""Links that stay within a comparison."""

from django import template

from coverage_hub.web.excerpts import compared_url

register = template.Library()

register.simple_tag(compared_url)
