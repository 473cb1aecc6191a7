"""Sorts Codecov's statuses into the hub's scopes: the whole build, components and flags."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count

from coverage_hub.configuring import patterns, statuses
from coverage_hub.configuring.settings import Setting
from coverage_hub.configuring.statuses import Status

_MOST_SCOPES = 100  # Of components, and of flags with a gate.
_MOST_CARRIED = 500
_MOST_NAME_CHARACTERS = 90  # The hub takes 100, and a number may be added.

_ALL_FLAGS = "A component counts what every flag covers in its paths, so its figure may be higher."
_BAD_NAME = f"It needs a name of at most {_MOST_NAME_CHARACTERS} characters that is safe to print, so it is left out."


@dataclass
class Component:
    paths: list[str]
    statuses: list[Status] = field(default_factory=list)


class Scopes:
    def __init__(self, root: Setting, flags: Setting) -> None:
        """`flags` is the older of Codecov's two sections for flags."""
        self.whole: list[Status] = []
        self.components: dict[str, Component] = {}
        self.flags: dict[str, list[Status]] = {}
        self.carryforward: list[str] = []
        self._translated: dict[Setting, list[str]] = {}
        self._read_components(root["component_management"])
        for status in statuses.named(root["coverage"]["status"]):
            self._place(status, _names(status.source["flags"].items()))
        self._read_flags(flags, root["flag_management"])

    def _read_components(self, section: Setting) -> None:
        defaults = section["default_rules"]
        default_statuses = statuses.listed(defaults["statuses"])
        for each in section["individual_components"].items():
            paths, flags = (each[key] if each[key].line else defaults[key] for key in ("paths", "flag_regexes"))
            name = (each["component_id"] if each["component_id"].given else each["name"]).text()
            if each["name"].value == name:
                each["name"].text()
            if flags.value and not paths.value:
                each.leave_out("A component needs paths here. Each flag has its own figure, and may have a gate.")
            elif component := self._component(name or "", paths, each):
                own = each["statuses"]
                component.statuses += statuses.listed(own) if own.line else default_statuses
                if flags.value:
                    flags.leave_out(_ALL_FLAGS)

    def _read_flags(self, older: Setting, section: Setting) -> None:
        """A flag in the older section takes nothing from `flag_management`."""
        defaults = section["default_rules"]
        if default_statuses := statuses.listed(defaults["statuses"]):
            defaults["statuses"].remark("The hub gates flags by name, so only those of `individual_flags` get these.")
        carries_all = bool(defaults["carryforward"].boolean())
        for each in older.entries().values():
            if _is_name(each.key):
                self._carry(each.key, each, bool(each["carryforward"].boolean()), carries_all)
            else:
                each.leave_out(_BAD_NAME)
        for each in section["individual_flags"].items():
            if not _is_name(name := each["name"].text() or ""):
                each.leave_out(_BAD_NAME)
            elif name in older.entries():
                each.leave_out("The same flag is under `flags`, which overrules this.")
            else:
                carried, own = each["carryforward"].boolean(), each["statuses"]
                self._carry(name, each, carries_all if carried is None else carried, carries_all)
                for status in statuses.listed(own) if own.line else default_statuses:
                    self._place(status, [name], name)
        if carries_all:
            self.carryforward = ["all"]

    def _carry(self, name: str, source: Setting, carried: bool, carries_all: bool) -> None:
        if carries_all:
            if not carried:
                source.remark('Codecov does not carry this flag, but "all" does. List the others in place of "all".')
        elif carried and name == "all":
            source.remark('A flag named "all" cannot be carried alone, as that word means every flag here.')
        elif carried and len(self.carryforward) == _MOST_CARRIED:
            source.remark(f'The hub takes {_MOST_CARRIED} names, so this flag is not carried. Use ["all"].')
        elif carried:
            self.carryforward.append(name)

    def _place(self, status: Status, flags: list[str], name: str = "") -> None:
        source = status.source
        if (paths := source["paths"]).items():
            if component := self._component(name or source.key, paths, source):
                component.statuses.append(status)
                if flags:
                    source.remark(f"It is limited to flags as well as paths. {_ALL_FLAGS}")
        elif len(flags) != 1:
            self.whole.append(status)
            if flags:
                source["flags"].remark("A gate sees one flag or all, so this status is judged on the whole build.")
        elif flags[0] in self.flags or len(self.flags) < _MOST_SCOPES:
            self.flags.setdefault(flags[0], []).append(status)
        else:
            source.leave_out(f"The hub takes {_MOST_SCOPES} flags with a gate, so this status is left out for some.")

    def _component(self, name: str, paths: Setting, source: Setting) -> Component | None:
        """The one with this name and these paths. A name that is taken by other paths gets a number."""
        if paths not in self._translated:
            self._translated[paths] = patterns.of_paths(paths)
        if not (lines := self._translated[paths]):
            source.leave_out("None of its paths is left, so it is left out too.")
            return None
        if not _is_name(name):
            source.leave_out(_BAD_NAME)
            return None
        name = name.replace("flag:", "flag-")  # Such a name belongs to a flag's gate.
        candidates = (name if number == 1 else f"{name}-{number}" for number in count(1))
        name = next(each for each in candidates if each not in self.components or self.components[each].paths == lines)
        if name not in self.components and len(self.components) == _MOST_SCOPES:
            source.leave_out(f"The hub takes {_MOST_SCOPES} components, so this one is left out.")
            return None
        return self.components.setdefault(name, Component(lines))


def _names(items: Iterable[Setting]) -> list[str]:
    names: dict[str, None] = {}
    for item in items:
        if _is_name(name := item.text() or ""):
            names[name] = None
        elif not item.remarks:
            item.leave_out(_BAD_NAME)
    return list(names)


def _is_name(text: str) -> bool:
    return 0 < len(text) <= _MOST_NAME_CHARACTERS and text.isprintable()
