"""How a rule of the gate ended. A finding is data, and `sentences` puts it into words."""

from enum import StrEnum
from itertools import groupby, islice

from msgspec import Struct
from msgspec.structs import replace

from coverage_hub.engine import wording
from coverage_hub.engine.account import Lines
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.functions import Culprit
from coverage_hub.engine.testing.changes import Fate

MOST_LINES = 1000
MOST_NAMES = 100


class Rule(StrEnum):
    """Named as in `.coverage-hub.toml`."""

    PATCH = "patch"
    LOST_LINES = "lost_lines"
    MINIMUM = "minimum"
    MAX_DROP = "max_drop"
    RATCHET = "ratchet"
    PATHS = "paths"  # A gated component has to match a file, and a gated flag a job.


class Outcome(StrEnum):
    BROKEN = "broken"
    UNDECIDED = "undecided"
    UNCHECKED = "unchecked"
    WAIVED = "waived"


class Cause(StrEnum):
    """Why a rule could not be settled."""

    MISSING_JOB = "missing_job"
    TESTS_FAILED = "tests_failed"
    CUT_SHORT = "cut_short"
    CARRIED = "carried"
    UNBUILT_BASE = "unbuilt_base"
    UNKNOWN_START = "unknown_start"
    FAILED_BASE = "failed_base"
    DOUBTFUL_BASE = "doubtful_base"
    NO_BASE = "no_base"
    MISSING_SOURCES = "missing_sources"
    NO_SOURCES = "no_sources"
    NEWLY_MEASURED = "newly_measured"
    NO_ANCESTRY = "no_ancestry"
    NO_FILE_LIST = "no_file_list"
    HIDDEN_MERGE = "hidden_merge"
    RETIRED_JOB = "retired_job"
    NO_FILES = "no_files"
    NO_JOBS = "no_jobs"
    COVERED_BY_OTHERS = "covered_by_others"
    FEWER_TESTS = "fewer_tests"
    PART_OF_SUITE = "part_of_suite"  # Only `check` gives these three.
    OTHER_JOBS = "other_jobs"
    NO_HUB = "no_hub"


class Doubt(Struct, frozen=True, omit_defaults=True):
    cause: Cause
    names: tuple[str, ...] = ()  # The jobs, flags, build, commit or branch that the cause is about.
    files: tuple[str, ...] = ()


class Suspect(Struct, frozen=True, array_like=True):
    """A test that may be why lines lost coverage."""

    name: str
    fate: Fate


class Loss(Struct, frozen=True):
    """The lost lines of one function, or of a file outside any, and the tests that ran them in the base."""

    path: str
    function: str
    lines: int
    tests: tuple[Suspect, ...]  # The first few.
    unlisted_tests: int
    only: bool  # Nothing else ran them.


class Signature(Struct, frozen=True):
    """Who granted a waiver, and why."""

    id: int
    by: str
    reason: str


class Finding(Struct, frozen=True, omit_defaults=True):
    rule: Rule
    outcome: Outcome
    scope: str = ""  # A component's name, a `config.flag_scope`, or "" for the whole build.
    doubt: Doubt | None = None  # Set unless the rule is surely broken.

    limit: float | None = None  # The rule's threshold, if the rule is broken or looks it.
    missed: int = 0  # Uncovered new lines, lost ones, or the rise in uncovered ones.
    covered: int = 0  # Covered new lines.
    figure: Figure | None = None  # The total as the rule judged it.
    lines: Lines = {}
    unlisted_ranges: int = 0  # Ranges that `shortened` cut from `lines`.
    counted_files: tuple[str, ...] = ()  # Files that have no source, and so were compared by counts.

    recorded: str = ""  # Release 0.1.0 stored a sentence in place of the figures.
    functions: tuple[Culprit, ...] = ()  # The functions that contain `lines`.
    unlisted_functions: int = 0

    tests: tuple[Suspect, ...] = ()  # Tests that ran lost lines. With no `losses`, the removed or newly skipped tests.
    unlisted_tests: int = 0
    losses: tuple[Loss, ...] = ()  # The largest few.

    waivers: tuple[Signature, ...] = ()  # Waivers that cover the finding or, unless it is WAIVED, part of it.
    waived_lines: int = 0  # That part, which `lines` leaves out.

    teams: tuple[str, ...] = ()  # The owners of its files, the one with the most lines first.

    @property
    def is_open(self) -> bool:
        """Whether it stands in the way of a pass, unless the gate is informational."""
        return self.outcome in (Outcome.BROKEN, Outcome.UNDECIDED)

    def doubted(self, outcome: Outcome, doubt: Doubt) -> "Finding":
        return replace(self, outcome=outcome, doubt=doubt)

    def shortened(self) -> "Finding":
        """Small enough to store with the build. The build's account has every line."""
        kept = first_lines(self.lines)
        doubt = self.doubt and replace(self.doubt, files=self.doubt.files[:MOST_NAMES])
        return replace(
            self,
            lines=kept,
            unlisted_ranges=_ranges(self.lines) - _ranges(kept),
            doubt=doubt,
            functions=self.functions[:MOST_NAMES],
            unlisted_functions=len(self.functions[MOST_NAMES:]),
        )


def first_lines(lines: Lines, most: int = MOST_LINES) -> Lines:
    places = islice(((path, line) for path, numbers in lines.items() for line in numbers), most)
    return {path: [line for _, line in group] for path, group in groupby(places, key=lambda place: place[0])}


def _ranges(lines: Lines) -> int:
    return sum(len(wording.line_ranges(numbers)) for numbers in lines.values())
