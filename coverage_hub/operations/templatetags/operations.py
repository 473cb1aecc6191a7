from django import template

from coverage_hub.operations import stuck

register = template.Library()
register.simple_tag(stuck.stuck_lanes)
