"""Which configuration a build is judged by."""


def applicable(*, pull_request: bool, own: str | None, bases: str | None, settings: str, chosen: str | None) -> str:
    """`own` and `bases` are the files of the build's commit and of its base's, or None where there is no file.

    `settings` is what the repository's settings page held when the build began. `chosen` is a maintainer's request.
    """
    # A pull request is judged by its base's file, so that it cannot loosen its own gate.
    file = bases if pull_request else own
    return next(text for text in (chosen, file, settings) if text is not None)
