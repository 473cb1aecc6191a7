"""Finding the builds whose results a new or deleted result has made out of date."""

from coverage_hub.builds.models import Build
from coverage_hub.builds.queue import judge_again
from coverage_hub.engine.history import History
from coverage_hub.engine.inputs import is_outdated

RECONSIDERED = 100


def outdate_others(build: Build, history: History) -> None:
    """Looks at the builds compared with this one and, within `history`, at the latest and the undecided ones."""
    recent = {each.id for each in history.builds[-RECONSIDERED:]}
    outdated = [
        each.id
        for each in history.builds
        if each.id != build.pk and each.inputs
        if each.id in recent or each.base_id == build.pk or each.standing.undecided
        if is_outdated(each, history, build.pk)
    ]
    judge_again(Build.objects.filter(pk__in=outdated))
    judge_again(build.dependants.exclude(pk__in=history.by_id))
