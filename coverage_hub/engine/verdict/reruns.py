"""What other runs of the same code tell: that a few lines flip by themselves, or that this run was cut short."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from coverage_hub.engine import flaky
from coverage_hub.engine.account import Lines, total
from coverage_hub.engine.diff import Side, diff, digests_to_load
from coverage_hub.engine.flaky import Evidence, Seen
from coverage_hub.engine.history import are_twins
from coverage_hub.engine.listing import Listing
from coverage_hub.engine.outline import Outline
from coverage_hub.engine.report import Report, merge_all
from coverage_hub.engine.verdict import attempts
from coverage_hub.engine.verdict.carryforward import paths_of
from coverage_hub.engine.verdict.inputs import Inputs, Judged
from coverage_hub.engine.verdict.measurement import with_carried
from coverage_hub.engine.verdict.result import Measurement


@dataclass(frozen=True)
class Reruns:
    flips: Sequence[Evidence] = ()
    fuller_run: str = ""  # Names a run that covered a mass of lines more.


@dataclass(frozen=True)
class _Rerun:
    name: str
    id: int
    side: Side
    age: int = 0
    cut_short: bool = False
    unlike: set[str] = field(default_factory=set)  # Files in which one run carried what the other did not.


def compare_reruns(inputs: Inputs, measured: Measurement, head: Side) -> Reruns:
    ours, gate, covered = inputs.build.id, inputs.config.gate, measured.report.totals.covered_lines
    flips: list[Evidence] = []
    for other in (*_earlier_attempts(inputs, measured), *_twins(inputs, measured)):
        only_here = _only_covered_by(head, other.side, other.unlike)
        only_there = _only_covered_by(other.side, head, other.unlike)
        most_covered = max(covered, other.side.outline.table.totals.covered_lines)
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


def _earlier_attempts(inputs: Inputs, measured: Measurement) -> Iterator[_Rerun]:
    for jobs in attempts.earlier_runs(inputs.run, inputs.config.gate):
        own = merge_all(inputs.reports[job.report].report() for job in jobs)
        outline = Outline.of(with_carried(own, measured.carried, inputs))
        yield _Rerun("an earlier attempt", inputs.build.id, Side(outline, measured.listing))


def _twins(inputs: Inputs, measured: Measurement) -> Iterator[_Rerun]:
    for entry, age in inputs.related.same_code:
        if are_twins(entry, measured.setup, measured.coverage):
            twin = inputs.judged[entry.id]
            side = Side(inputs.reports[twin.report].outline(), twin.listing)
            unlike = _carried_differently(inputs, measured, twin)
            yield _Rerun(f"build {twin.number}", entry.id, side, age, entry.standing.cut_short, unlike)


def _carried_differently(inputs: Inputs, measured: Measurement, twin: Judged) -> set[str]:
    """A carried job measured other code, so it says nothing of this code unless both builds have that very report."""
    carried = [replace(each.job, carried_from=each.origin) for each in measured.carried]
    ours = {job.report for job in inputs.run.jobs} | {each.job.report for each in measured.carried if not each.changed}
    theirs = {job.report for job in twin.jobs}
    return paths_of(
        (job for job in (*carried, *twin.jobs) if job.carried_from and job.report not in ours & theirs), inputs.reports
    )


def _only_covered_by(one: Side, other: Side, unlike: set[str]) -> Lines:
    return {path: lines for path, lines in flaky.only_covered_by(one, other).items() if path not in unlike}
