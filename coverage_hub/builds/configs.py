"""The configuration of a stored build. `engine.verdict.configuration` has the rule."""

from coverage_hub.builds.models import Branch, Build
from coverage_hub.engine import config
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.verdict.configuration import applicable


def text_for(build: Build, base: Build | None) -> str:
    return _text(build, base, build.settings_config, build.chosen_config)


def likely(build: Build) -> config.Config:
    """The one that the build was judged by or, if it has no report yet, most likely will be."""
    if build.slots:
        return config.parse(build.config)
    latest = _latest_of_target(build)
    # Before its own file is known, a push most likely has the one that its branch had.
    stand_in = latest if latest and build.own_config is None and not build.tree else build
    try:
        return config.parse(_text(stand_in, latest, build.settings_config, build.chosen_config))
    except InputError:  # The build fails for that.
        return config.Config()


def todays(build: Build) -> str:
    """What a pull request would be judged by if it started from its target today."""
    return _text(build, _latest_of_target(build), build.repository.config, None)


def _text(build: Build, base: Build | None, settings: str, chosen: str | None) -> str:
    bases = base.own_config if base else None
    return applicable(
        pull_request=bool(build.pull_request), own=build.own_config, bases=bases, settings=settings, chosen=chosen
    )


def _latest_of_target(build: Build) -> Build | None:
    name = build.target or build.repository.default_branch
    measured = Branch.objects.filter(repository=build.repository_id, name=name).values("measured")
    return Build.objects.filter(pk__in=measured).only("own_config", "pull_request").first()
