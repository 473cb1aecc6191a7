"""Gives each stored build its findings and pins its configuration. No verdict changes."""

import json
import re
from typing import Any

from django.db import migrations
from django.db.models import F, OuterRef, Subquery

_REASON = re.compile(r"(?:(.+?): )?(patch|lost_lines|minimum|max_drop): (.*)", re.DOTALL)


def pin_configurations(apps: Any, _: object) -> None:
    builds, repositories = apps.get_model("builds", "Build").objects, apps.get_model("repos", "Repository").objects
    builds.exclude(slots="[]").update(settings_config=F("config"))
    settings = repositories.filter(pk=OuterRef("repository")).values("config")
    builds.filter(slots="[]").update(settings_config=Subquery(settings))


def mark_results(apps: Any, _: object) -> None:
    """Today's rules give another digest for the same inputs, which would have every result judged again."""
    apps.get_model("builds", "Build").objects.exclude(inputs="").update(inputs="0.1.0")


def record_findings(apps: Any, _: object) -> None:
    builds = apps.get_model("builds", "Build").objects
    with_reasons = builds.exclude(verdict=None).exclude(verdict__endswith='"reasons":[]}')
    for pk, verdict in list(with_reasons.values_list("pk", "verdict")):
        reasons = filter(None, map(_REASON.fullmatch, json.loads(verdict)["reasons"]))
        findings = [
            {"rule": each[2], "outcome": "broken", "scope": each[1] or "", "recorded": each[3]} for each in reasons
        ]
        builds.filter(pk=pk).update(findings=json.dumps(findings))
    for pk, missing in list(builds.filter(state="incomplete").values_list("pk", "missing")):
        jobs = ["/".join(filter(None, slot)) or "unflagged job" for slot in json.loads(missing)]
        finding = {"rule": "lost_lines", "outcome": "undecided", "doubt": {"cause": "missing_job", "names": jobs}}
        builds.filter(pk=pk).update(findings=json.dumps([finding]))


class Migration(migrations.Migration):
    dependencies = [("builds", "0002_findings_and_doubts")]

    operations = [
        migrations.RunPython(pin_configurations, migrations.RunPython.noop),
        migrations.RunPython(mark_results, migrations.RunPython.noop),
        migrations.RunPython(record_findings, migrations.RunPython.noop),
    ]
