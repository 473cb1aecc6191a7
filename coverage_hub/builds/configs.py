"""The configuration of a stored build. `engine.verdict.configuration` has the rule."""

from coverage_hub.builds.models import Branch, Build
from coverage_hub.engine import config
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.verdict.configuration import applicable


def text_for(build: Build, base: Build | None) -> str:
    if build.chosen_config is not None:  # A maintainer asked for it.
        return build.chosen_config
    return applicable(build, base, pull_request=bool(build.pull_request), settings=build.settings_config)


def likely(build: Build) -> config.Config:
    """The config that the build was judged by or, if it has no report yet, most likely will be."""
    if build.slots:
        return config.parse(build.config)
    latest = _latest_of_target(build)
    if build.own_config is None and not build.tree:
        # Before its own file is known, a push most likely has the one that its branch had.
        text = applicable(build, latest, pull_request=True, settings=build.settings_config)
    else:
        text = text_for(build, latest)
    try:
        return config.parse(text)
    except InputError:  # The build fails for that.
        return config.Config()


def todays(build: Build) -> str:
    """What a pull request would be judged by if it started from its target today."""
    return applicable(build, _latest_of_target(build), pull_request=True, settings=build.repository.config)


def _latest_of_target(build: Build) -> Build | None:
    name = build.target or build.repository.default_branch
    measured = Branch.objects.filter(repository=build.repository_id, name=name).values("measured")
    return Build.objects.filter(pk__in=measured).only("own_config", "pull_request").first()
