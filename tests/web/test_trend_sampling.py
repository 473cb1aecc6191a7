"""A long range is thinned, but what a reader looks for stays."""

import numpy as np

from coverage_hub.builds.models import Build, Slice
from coverage_hub.web.sampling import sample
from tests.support.hubs import SLUG
from tests.web.site import code, visit


def copy(build, number):
    """Uploading each would take too long."""
    slices = list(Slice.objects.filter(build=build["id"]))
    row = Build.objects.get(pk=build["id"])
    row.pk, row.key, row.number, row.position = None, f"copy{number}", str(number), number
    row.save()
    for each in slices:
        each.pk, each.build = None, row
    Slice.objects.bulk_create(slices)


def test_one_failed_dip_among_130_builds_is_marked_on_every_chart(hub, ci):
    ci.config = '[gate]\nminimum = 70\n[components.api]\npaths = ["api/**"]\n'
    dip, usual = (ci.push({"api/a.py": code(hits)}, flag="unit") for hits in ([1, 1, 0, 0, 0], [1, 1, 1, 1, 0]))
    for number in range(129):
        copy(usual, number)
    Build.objects.filter(pk=dip["id"]).update(position=63)
    for part in ({}, {"flag": "unit"}, {"component": "api"}):
        page = visit(hub, f"/{SLUG}", range="all", **part)
        assert page.one(".chart .failed").text.startswith("40.0% · build 1 ·")
        assert "A sample of 131 builds failed" in page.one("figcaption")


def test_few_failures_are_all_kept_and_many_leave_one_in_each_bucket():
    values = np.arange(3000.0)
    assert {41, 42, 43, 1550} <= set(sample(values, [41, 42, 43, 1550]))
    crowded = sample(values, [*range(10, 1000), 1550])
    assert {0, 10, 1550, 2999} <= set(crowded)
    assert len(crowded) <= 90
