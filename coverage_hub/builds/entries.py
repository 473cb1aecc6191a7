"""Build rows as the engine's entries."""

from typing import Any

from django.db.models import QuerySet

from coverage_hub.builds.dependencies import HIGHEST
from coverage_hub.builds.models import Build, State
from coverage_hub.engine.entry import Entry, Standing

_SAME_IN_BOTH = (
    *("id", "commit", "branch", "pull_request", "target", "trusted", "slots", "missing", "carryforward", "carried"),
    *("parents", "head", "merge_base", "named_base", "code_digest", "hidden_merge", "base_id"),
    *("setup", "coverage", "has_flips", "has_losses", "fingerprint", "inputs", "standing", "uncommitted"),
    *("backfilled", "position"),
)
_COLUMNS = (*_SAME_IN_BOTH, "run", "service", "state", "expired", "may_carry")


def entry_of(build: Build) -> Entry:
    return _entry({column: getattr(build, column) for column in _COLUMNS})


def entries_of(builds: QuerySet[Build]) -> list[Entry]:
    return [_entry(row) for row in builds.values(*_COLUMNS)]


def run_number(run: str) -> int | None:
    return min(int(run), HIGHEST) if run.isascii() and run.isdigit() else None


def _entry(row: dict[str, Any]) -> Entry:
    run, state, expired = row.pop("run"), row.pop("state"), row.pop("expired")
    row["outside_ci"], row["skipped"] = not (row.pop("service") or run), state == State.SKIPPED
    row["carryforward"] = sorted({*row["carryforward"], *row.pop("may_carry")})
    if state == State.PENDING:
        row["missing"] = []
    if expired:
        row["standing"] = Standing()
    row["trusted"] = row["trusted"] and not row["uncommitted"]  # No other build may rely on either kind.
    return Entry(**row, run_order=run_number(run), complete=state == State.COMPLETE and not expired)
