"""`codecov.yml`, converted so that the same changes pass and fail."""

from coverage_hub.configuring import patterns
from coverage_hub.configuring.codecov_reasons import REASONS, UNKNOWN
from coverage_hub.configuring.draft import Draft
from coverage_hub.configuring.scopes import Scopes
from coverage_hub.configuring.settings import Setting
from coverage_hub.configuring.statuses import Gate

SECTIONS = {"codecov", "coverage", "comment", "ignore", "fixes", "flags", "flag_management", "component_management"}

_PATTERNS = (
    "The patterns match the files that Codecov's did. In Codecov a plain path is a prefix, `dir/*` "
    "leaves out subfolders, and `**/` is at least one folder. Simplify them if you meant something else."
)


def convert(root: Setting) -> str:
    root["codecov"]["notify"].entries()  # Its settings have reasons of their own.
    ignore = patterns.of_ignore(_section(root, "ignore"))
    scopes = Scopes(root, _section(root, "flags"))

    draft = Draft()
    draft.comment(
        "Converted from Codecov's configuration. Settings in your organisation's Codecov YAML are not included. "
        "Figures may differ: a line with a branch not taken counts as covered here, and did not there."
    )
    if ignore or scopes.components:
        draft.comment(_PATTERNS)
    draft.gap()
    if ignore:
        kept = "A negated pattern makes Codecov ignore every other file." if ignore[0] == "**" else ""
        draft.set("ignore", ignore, kept)
    if scopes.carryforward:
        draft.set("carryforward", scopes.carryforward)
    draft.set("comment", *_comment(root["comment"]))
    _write_gates(scopes, draft)
    draft.notes(root.notes(REASONS, UNKNOWN))
    return draft.text()


def _section(root: Setting, key: str) -> Setting:
    """Old files have it under `coverage`. If a file has both, Codecov takes that one."""
    old, new = root["coverage"][key], root[key]
    if old.given and new.line:
        new.leave_out(f"Codecov takes `coverage.{key}` in its place, so it is left out.")
    return old if old.given else new


def _comment(section: Setting) -> tuple[str, str]:
    if section.switch() is False:
        return "never", ""
    condition = section["require_changes"]
    if condition.given and condition.switch() is not False:
        condition.used = True
        return "changes", "The nearest to `require_changes`: the hub comments when there is something to act on."
    return "always", 'The hub\'s default, "changes", comments only when there is something to act on.'


def _write_gates(scopes: Scopes, draft: Draft) -> None:
    whole = Gate(scopes.whole)
    draft.table("gate")
    whole.write(draft)
    for name, component in scopes.components.items():
        draft.table("components", name)
        draft.set("paths", component.paths)
        if component.statuses:
            draft.table("components", name, "gate")
            Gate(component.statuses).write_below(whole, draft)
    for name, statuses in scopes.flags.items():
        draft.table("flags", name, "gate")
        Gate(statuses).write_below(whole, draft)
