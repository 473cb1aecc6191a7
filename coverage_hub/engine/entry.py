"""One build, as the rules that relate builds to each other see it."""

from collections.abc import Sequence
from functools import cmp_to_key

from msgspec import Struct

from coverage_hub.engine.jobs import Slot


class Standing(Struct, frozen=True, omit_defaults=True):
    """How far other builds may rely on one."""

    undecided: bool = False  # It has ended as incomplete.
    partial: bool = False  # Its run did not measure all that it should have, so it is not a base or a badge.
    tests_failed: bool = False
    cut_short: bool = False  # Another run of the same code covered a mass of lines more.
    doubtful: bool = False  # It lacks a mass of lines, and a crash that nobody reported would look the same.
    confirms_base: bool = False  # It lacks what its doubtful base lacked.
    flips: str = ""  # A digest of the lines that it saw flip.
    failures: str = ""  # A digest of its failing tests, if its results name them all.
    passed: tuple[tuple[str, int], ...] = ()  # How many tests passed under each flag that has results.


class Entry(Struct, frozen=True):
    """One build. Ids rise in the order in which builds were first seen."""

    id: int
    commit: str
    branch: str = ""
    pull_request: int | None = None
    target: str = ""
    run_order: int | None = None  # The run, if it is a number.
    trusted: bool = True
    complete: bool = True
    slots: Sequence[Slot] = ()
    missing: Sequence[Slot] = ()  # Only once it has ended without them.
    carryforward: Sequence[str] = ()  # The flags that its finish call or its configuration asked for...
    carried: Sequence[str] = ()  # ...and those that were filled.

    parents: Sequence[str] | None = None
    head: str = ""  # The pull request's head; if it is not `commit`, a merge was tested.
    merge_base: str = ""
    named_base: str = ""
    code_digest: str = ""
    hidden_merge: bool = False  # The client named the head, but may have tested a merge.

    base_id: int | None = None
    setup: str = ""  # Equal for builds that measured the same things.
    coverage: str = ""  # Equal for builds that covered the same lines.
    has_flips: bool = False
    has_losses: bool = False
    fingerprint: str = ""  # Changes whenever anything that another build reads from this one does.
    inputs: str = ""  # A digest of all that this one read from others.
    standing: Standing = Standing()
    uncommitted: bool = False  # It measured a work tree that differed from `commit`. It is then not `trusted`.
    outside_ci: bool = False  # It names neither a run nor a CI service.
    skipped: bool = False
    backfilled: bool = False  # It measured a past commit, long after CI would have.
    position: int | None = None  # See `order`. A history works it out if it is not given.

    @property
    def subject(self) -> str:
        """The commit that it gives a result for."""
        return self.head or self.commit

    @property
    def usable(self) -> bool:
        """Whether it can be a base. A whole run can be one even while its own verdict waits for a better base."""
        return self._has_ended and self.trusted and not self.standing.partial

    @property
    def is_evidence(self) -> bool:
        """Whether other runs of its code are compared with it. Its verdict plays no part, as theirs may decide that."""
        unexplained = self.standing.tests_failed and not self.standing.failures
        return self._has_ended and self.trusted and not (unexplained or self.backfilled)

    @property
    def _has_ended(self) -> bool:
        return self.complete or self.standing.undecided

    @property
    def flags(self) -> set[str]:
        return {slot.flag for slot in self.slots}

    @property
    def own_flags(self) -> set[str]:
        return self.flags.difference(self.carried)

    def is_on(self, branch: str) -> bool:
        return self.trusted and self.pull_request is None and self.branch == branch != ""

    def has_code_of(self, other: "Entry") -> bool:
        """Whether both tested the same files, documentation aside."""
        unsure = self.hidden_merge or other.hidden_merge or self.uncommitted or other.uncommitted
        return not unsure and (self.commit == other.commit or self.code_digest == other.code_digest != "")

    def ran_before(self, other: "Entry") -> bool:
        if self.run_order is None or other.run_order is None or self.run_order == other.run_order:
            return self.id < other.id
        return self.run_order < other.run_order


def are_twins(build: Entry, other: Entry) -> bool:
    """Whether two runs of the same code ran the same jobs, and may have covered other lines."""
    if build.outside_ci != other.outside_ci:  # Someone's own machine may run only a part of the suite.
        return False
    if build.carryforward or other.carryforward:
        return bool(flags_run_alike(build, other))
    return build.setup == other.setup and build.coverage != other.coverage


def flags_run_alike(build: Entry, other: Entry) -> set[str]:
    """The flags under which both builds ran the same jobs themselves."""

    def jobs(each: Entry, flag: str) -> list[Slot]:
        return sorted(slot for slot in each.slots if slot.flag == flag)

    return {flag for flag in build.own_flags & other.own_flags if jobs(build, flag) == jobs(other, flag)}


def _run_comparison(one: Entry, other: Entry) -> int:
    return -1 if one.ran_before(other) else 1


BY_RUN = cmp_to_key(_run_comparison)
