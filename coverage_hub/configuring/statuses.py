"""Codecov's statuses, and the gate that replaces several of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from coverage_hub.configuring.draft import Draft, Value
from coverage_hub.configuring.settings import Setting

KINDS = ("project", "patch", "changes")
_OPTIONS = ("target", "threshold", "informational", "enabled", "paths", "flags", "only_pulls", "base")
_ASSUMED_TOTAL = Decimal(80)


@dataclass(frozen=True)
class Status:
    kind: str
    source: Setting
    target: Decimal | None = None  # None is `auto`: the base's total.
    threshold: Decimal = Decimal(0)
    informational: bool = False

    @classmethod
    def read(cls, kind: str, source: Setting) -> "Status":
        informational = bool(source["informational"].boolean())
        if kind == "changes":
            return cls(kind, source, informational=informational)
        return cls(kind, source, source["target"].percent(), source["threshold"].percent() or Decimal(0), informational)

    @property
    def floor(self) -> Decimal:
        """Codecov passes a figure that is below its target by no more than the threshold."""
        return max((_ASSUMED_TOTAL if self.target is None else self.target) - self.threshold, Decimal(0))


def named(section: Setting) -> Iterator[Status]:
    """The statuses under `coverage.status`. Project and patch are on unless the file says otherwise."""
    if section.switch() is False:
        return
    for kind in KINDS:
        group = section[kind]
        if not isinstance(group.value, dict):
            if (state := group.boolean()) or (state is None and kind != "changes"):
                yield Status(kind, group)
        elif _lacks_a_name(group):
            group.remark("Codecov expects these options under a name such as `default`. They are read as if they were.")
            if _is_on(group):
                yield Status.read(kind, group)
        else:
            yield from (Status.read(kind, each) for each in group.entries().values() if _is_on(each))


def listed(statuses: Setting) -> list[Status]:
    """The statuses of a flag or a component."""
    found = []
    for each in statuses.items():
        if (kind := each["type"].text()) not in KINDS:
            each.leave_out("A status needs the `type` project, patch or changes, so this one is left out.")
        elif _is_on(each):
            found.append(Status.read(kind, each))
    return found


def _lacks_a_name(group: Setting) -> bool:
    entries = group.entries()
    has_a_status = any(isinstance(each.value, dict) for each in entries.values())
    return not has_a_status and any(key in entries for key in _OPTIONS)


def _is_on(status: Setting) -> bool:
    if not status.given:
        status.leave_out("Codecov posts no status for a name with nothing under it.")
        return False
    if not isinstance(status.value, dict):
        return bool(status.boolean())
    if status["enabled"].boolean() is False:
        status.leave_out("This status is not enabled, so it is left out.")
        return False
    return True


def _without_special_branches(statuses: Sequence[Status]) -> list[Status]:
    """The hub has one gate for all branches, so a release branch's stricter status must not become everyone's."""
    general = {each.kind for each in statuses if not each.source["branches"].given}
    special = [each for each in statuses if each.source["branches"].given and each.kind in general]
    for each in special:
        each.source.leave_out("It is for some branches only, and the hub has one gate for all. It is left out.")
    return [each for each in statuses if each not in special]


class Gate:
    """The hub's rules for the statuses of one scope. Where two set the same rule, the stricter wins."""

    def __init__(self, statuses: Sequence[Status]) -> None:
        statuses = _without_special_branches(statuses)
        binding = [each for each in statuses if not each.informational]
        if binding:
            for each in statuses:
                if each.informational:
                    each.source.remark(
                        "This status is informational, while others of its gate can fail. It gets no rule, and the "
                        "hub still shows its figure."
                    )
        self._statuses = binding or statuses
        self.values: dict[str, Value] = {}
        if floors := [each.floor for each in self._of("project") if each.target is not None]:
            self.values["minimum"] = max(floors)
        if drops := [each.threshold for each in self._of("project") if each.target is None]:
            self.values["max_drop"] = min(drops)
        self.values["patch"] = max((each.floor for each in self._of("patch")), default=Decimal(0))
        self.values["lost_lines"] = 0 if self._of("changes") else "off"
        self.values["informational"] = not binding

    def write(self, draft: Draft) -> None:
        """As `[gate]`, with the reason for each value that is not in the file."""
        values, reasons = self.values, self._reasons()
        for key in ("minimum", "max_drop", "patch"):
            if key in values:
                draft.set(key, values[key], reasons.get(key, ""))
        draft.set("patch_slack", 0, "Codecov has no slack. The hub's default lets 3 uncovered new lines pass.")
        draft.set("lost_lines", values["lost_lines"], reasons["lost_lines"])
        draft.set("unreported_files", "ignore", "Codecov does not count a new file that no report names. The hub can.")
        if values["informational"]:
            why = "" if self._statuses else "No status judges the whole build. The hub posts one, which never fails."
            draft.set("informational", True, why)

    def write_below(self, parent: "Gate", draft: Draft) -> None:
        """As the gate of a component or a flag, which inherits from `[gate]`."""
        if self.values == parent.values:
            draft.comment("This table gives it a status of its own, with the rules that it inherits.")
        for key, value in self.values.items():
            guessed = key == "patch" and self._has_auto_patch
            if key in ("minimum", "max_drop") or guessed or value != parent.values[key]:
                draft.set(key, value, self._reasons()[key] if guessed else "")

    @property
    def _has_auto_patch(self) -> bool:
        return any(each.target is None for each in self._of("patch"))

    def _of(self, kind: str) -> list[Status]:
        return [each for each in self._statuses if each.kind == kind]

    def _reasons(self) -> dict[str, str]:
        reasons = {
            "max_drop": "Unlike Codecov by default, this rule counts a fall that comes from deleting tested code.",
            "lost_lines": "Codecov's `changes` status.",
        }
        for key, kind in (("minimum", "project"), ("patch", "patch")):
            if any(each.target is not None and each.threshold for each in self._of(kind)):
                reasons[key] = f"The {kind} target less its threshold, which is what Codecov requires."
        if any(not each.source.given for each in self._of("project")):
            reasons["max_drop"] = (
                "The file sets no project status, and Codecov's default one fails any fall. Delete this line if you "
                f"had none, as accounts made since May 2024 do not. {reasons['max_drop']}"
            )
        if self._has_auto_patch:
            reasons["patch"] = (
                "No equivalent: Codecov's patch target is `auto`, the base's total, and the hub needs a number. "
                f"This assumes a total of {_ASSUMED_TOTAL}. Put in yours, less any threshold."
            )
        elif not self._of("patch"):
            reasons["patch"] = "No patch status can fail. The hub's default is 80."
        if not self._of("changes"):
            reasons["lost_lines"] = (
                "Off, as no `changes` status can fail. Delete this line to fail a change that takes "
                "coverage from existing lines. Flaky lines do not count."
            )
        return reasons
