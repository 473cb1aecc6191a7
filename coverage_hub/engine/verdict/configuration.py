"""Which configuration a build is judged by."""

from typing import Protocol


class Configured(Protocol):
    @property
    def own_config(self) -> str | None:
        """The file in its commit, or None if there is none."""


def applicable(build: Configured, base: Configured | None, *, pull_request: bool, settings: str) -> str:
    """`settings` is what the repository's settings page held when the build began."""
    # A pull request must not loosen its own gate, so its file counts only while there is no other gate at all.
    owner = base if pull_request and (base or settings) else build
    return settings if owner is None or owner.own_config is None else owner.own_config
