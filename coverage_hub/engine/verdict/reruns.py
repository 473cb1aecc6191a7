"""What other runs of the same code tell: that a few lines flip by themselves, or that this run was cut short."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from msgspec import structs

from coverage_hub.engine import flaky
from coverage_hub.engine.account import Lines, total
from coverage_hub.engine.diff import Side, diff, digests_to_load
from coverage_hub.engine.flaky import Evidence, Seen
from coverage_hub.engine.history import are_twins, flags_run_alike
from coverage_hub.engine.listing import Listing
from coverage_hub.engine.outline import Outline
from coverage_hub.engine.report import Report, merge_all
from coverage_hub.engine.verdict import attempts
from coverage_hub.engine.verdict.inputs import Inputs, Job, Judged
from coverage_hub.engine.verdict.result import Measurement


@dataclass(frozen=True)
class Reruns:
    flips: Sequence[Evidence] = ()
    fuller_run: str = ""  # Names a run that covered a mass of lines more.


@dataclass(frozen=True)
class _Rerun:
    name: str
    id: int
    ours: Side
    theirs: Side
    age: int = 0
    cut_short: bool = False


def compare_reruns(inputs: Inputs, measured: Measurement, head: Side) -> Reruns:
    ours, gate = inputs.build.id, inputs.config.gate
    flips: list[Evidence] = []
    for other in chain(_earlier_attempts(inputs), _twins(inputs, measured, head)):
        only_here = flaky.only_covered_by(other.ours, other.theirs)
        only_there = flaky.only_covered_by(other.theirs, other.ours)
        most_covered = max(side.outline.table.totals.covered_lines for side in (other.ours, other.theirs))
        if gate.is_mass(total(only_there), most_covered):
            return Reruns(fuller_run=other.name)
        if not (other.cut_short or gate.is_mass(total(only_here), most_covered)):
            flips += flaky.flipped(only_here, ours, other.id, other.age)
            flips += flaky.flipped(only_there, other.id, ours, other.age)
    # A failing test skips lines for a reason, and not by chance.
    return Reruns(() if attempts.tests_failed(inputs.run) else flips)


def borrowed(witness: Judged, lost: Lines, listing: Listing, inputs: Inputs) -> Iterator[Evidence]:
    """The flips that a build elsewhere saw for itself, followed through the diff into the files that lost lines."""
    firsthand = _firsthand(witness)
    return flaky.inherited(firsthand, diff(*_sides(witness, lost, listing), inputs.sources)) if firsthand else iter(())


def sources_to_borrow(witness: Judged, lost: Lines, listing: Listing) -> set[str]:
    return digests_to_load(*_sides(witness, lost, listing))


def _firsthand(witness: Judged) -> list[Evidence]:
    return [each for each in witness.memory if each.seen is Seen.FLIP and not each.age]


def _sides(witness: Judged, lost: Lines, listing: Listing) -> tuple[Side, Side]:
    """Only the files with evidence and those with losses, since the two builds may be far apart."""

    def side(paths: Iterable[str], files: Listing, placeholder: int) -> Side:
        return Side(Outline.of(Report.of({path: {placeholder: 1} for path in paths})), files)

    # The placeholder lines differ, so that a file with no digest is not taken for unchanged.
    return side((each.path for each in _firsthand(witness)), witness.listing, 1), side(lost, listing, 2)


def _earlier_attempts(inputs: Inputs) -> Iterator[_Rerun]:
    run = inputs.run
    for jobs in attempts.earlier_runs(run, inputs.config.gate):
        ours, theirs = _side(run.jobs, run.listing, inputs), _side(jobs, run.listing, inputs)
        yield _Rerun("an earlier attempt", inputs.build.id, ours, theirs)


def _twins(inputs: Inputs, measured: Measurement, head: Side) -> Iterator[_Rerun]:
    """Carried jobs are left out, as they ran on other code and depend on how these very runs are judged."""
    build = structs.replace(inputs.build, setup=measured.setup, coverage=measured.coverage)
    for entry, age in inputs.related.same_code:
        if not are_twins(build, entry):
            continue
        twin = inputs.judged[entry.id]
        if build.carryforward or entry.carryforward:
            alike = flags_run_alike(build, entry)
            ours = _side((job for job in inputs.run.jobs if job.slot.flag in alike), head.listing, inputs)
            theirs = _side((job for job in twin.jobs if job.slot.flag in alike), twin.listing, inputs)
        else:
            ours, theirs = head, Side(inputs.reports[twin.report].outline(), twin.listing)
        yield _Rerun(f"build {twin.number}", entry.id, ours, theirs, age, entry.standing.cut_short)


def _side(jobs: Iterable[Job], listing: Listing, inputs: Inputs) -> Side:
    report = merge_all(inputs.reports[job.report].report() for job in jobs)
    return Side(Outline.of(report.select(inputs.config.measures) if inputs.config.ignore else report), listing)
