"""Where Codecov and Coveralls look for their configuration files."""

from collections.abc import Container

from coverage_hub.engine.config import FILE_NAME

_CODECOV_NAMES = ("codecov.yml", ".codecov.yml", "codecov.yaml", ".codecov.yaml")

USUAL_PLACES = (
    *(folder + name for folder in ("", ".github/", "dev/") for name in _CODECOV_NAMES),
    ".coveralls.yml",
)


def unread_notice(files: Container[str]) -> str | None:
    """What to tell a checkout whose only configuration is another service's."""
    found = next((path for path in USUAL_PLACES if path in files), None)
    if not found or FILE_NAME in files:
        return None
    return f"The hub does not read {found}. To convert it, run: coverage-hub config convert {found} > {FILE_NAME}"
