"""The names of jobs."""

from django import template

from coverage_hub.engine.jobs import labels

register = template.Library()

register.filter("labels", labels)
