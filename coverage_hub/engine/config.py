"""`.coverage-hub.toml`."""

import re
import tomllib
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace
from pathspec import GitIgnoreSpec

from coverage_hub.engine.errors import InputError

FILE_NAME = ".coverage-hub.toml"
_OF_A_WHOLE_RUN = {"noise_lines", "noise_percent", "unreported_files"}

Percent = Annotated[float, Meta(ge=0, le=100)]
Count = Annotated[int, Meta(ge=0)]
Globs = Annotated[tuple[Annotated[str, Meta(max_length=500)], ...], Meta(max_length=500)]
Name = Annotated[str, Meta(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]*$")]


class Gate(Struct, frozen=True, forbid_unknown_fields=True):
    patch: Percent = 80
    patch_slack: Count = 3
    lost_lines: Count | Literal["off"] = 0
    informational: bool = False
    minimum: Percent | None = None
    max_drop: Percent | None = None
    noise_lines: Count = 20
    noise_percent: Percent = 2
    unreported_files: Literal["count", "ignore"] = "count"
    ratchet: bool = False

    def is_mass(self, lines: int, covered_lines: int) -> bool:
        """Whether this many lines, among so many covered ones, are too many to have flipped by chance."""
        return lines > self.noise_lines and 100 * lines > Fraction(str(self.noise_percent)) * covered_lines


class Component(Struct, frozen=True, forbid_unknown_fields=True):
    paths: Annotated[Globs, Meta(min_length=1)]
    gate: Gate | None = None

    @property
    def owns(self) -> Callable[[str], bool]:
        return _matcher(self.paths)


class Flag(Struct, frozen=True, forbid_unknown_fields=True):
    gate: Gate


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    ignore: Globs = ()
    count_branches: bool = False
    comment: Literal["changes", "always", "never"] = "changes"
    gate: Gate = Gate()
    components: Annotated[dict[Name, Component], Meta(max_length=100)] = {}
    carryforward: Annotated[tuple[Name, ...], Meta(max_length=500)] = ()
    flags: Annotated[dict[Name, Flag], Meta(max_length=100)] = {}

    @property
    def ignores(self) -> Callable[[str], bool]:
        return _matcher(self.ignore)

    @property
    def gated_scopes(self) -> list[str]:
        return [*(name for name, each in self.components.items() if each.gate), *map(flag_scope, self.flags)]

    def measures(self, path: str) -> bool:
        return not (self.ignore and self.ignores(path))


def flag_scope(flag: str) -> str:
    """The name of a flag's gate in findings and statuses, where a component's is its own."""
    return f"flag:{flag}"


@lru_cache(maxsize=256)
def parse(text: str) -> Config:
    """A bad key or value is an InputError that names it, never a default."""
    try:
        document = tomllib.loads(text.removeprefix("\ufeff"))
        config = msgspec.convert(document, Config)
        for globs in (config.ignore, *(component.paths for component in config.components.values())):
            _matcher(globs)
        if clash := min(config.components.keys() & map(flag_scope, config.flags), default=""):
            raise ValueError(f"the component {clash} has the name of a flag's gate")
    except (ValueError, re.error, RecursionError) as error:
        problem = str(error).replace("`$.", "`").replace("Object contains unknown field", "Unknown key")
        raise InputError("invalid_config", f"{FILE_NAME} is not valid: {problem}.") from error
    return _with_inherited_gates(config, document)


def _with_inherited_gates(config: Config, document: dict[str, Any]) -> Config:
    """A component's or flag's gate starts from the repository's, less the rules about the repository's total."""
    inherited = replace(config.gate, minimum=None, max_drop=None, ratchet=False)

    def gate(kind: str, name: str) -> Gate:
        keys = document[f"{kind}s"][name]["gate"]
        if key := min(keys.keys() & _OF_A_WHOLE_RUN, default=""):
            problem = f"`{key}` is about a whole run, so it belongs in [gate] and not in the {kind} {name}"
            raise InputError("invalid_config", f"{FILE_NAME} is not valid: {problem}.")
        return replace(inherited, **keys)

    components = {
        name: replace(each, gate=each.gate and gate("component", name)) for name, each in config.components.items()
    }
    return replace(config, components=components, flags={name: Flag(gate("flag", name)) for name in config.flags})


@lru_cache(maxsize=256)
def _matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    return GitIgnoreSpec.from_lines(globs).match_file if globs else lambda _: False
