"""What other runs of the same code show: that a few lines flip by themselves, or that this run was cut short."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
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
from coverage_hub.engine.verdict import attempts, outcomes
from coverage_hub.engine.verdict.inputs import Inputs, Job, Judged
from coverage_hub.engine.verdict.result import Measurement


@dataclass(frozen=True)
class Reruns:
    flips: Sequence[Evidence] = ()
    fuller_run: str = ""  # Names a run that covered a mass of lines more.
    run_with_more_tests: str = ""  # Names one that passed more tests, and covered lines that this one did not.


@dataclass(frozen=True)
class _Rerun:
    name: str
    id: int
    only_here: Lines  # Covered by this run, and not by the other.
    only_there: Lines
    age: int = 0
    cut_short: bool = False
    failed_alike: bool = True  # The same tests failed in both runs, if any did.
    passed: Sequence[tuple[int, int]] = ()  # Here and there, for each flag or job that has results in both.


def compare_reruns(inputs: Inputs, measured: Measurement, head: Side) -> Reruns:
    ours, gate, covered = inputs.build.id, inputs.config.gate, _covered(inputs)
    flips: list[Evidence] = []
    with_more_tests = ""
    for other in chain(_earlier_attempts(inputs), _twins(inputs, measured, head)):
        most_covered = covered + total(other.only_there)
        if gate.is_mass(total(other.only_there), most_covered):
            return Reruns(fuller_run=other.name)
        if other.only_there and any(here < there for here, there in other.passed):
            with_more_tests = other.name
        # A test that fails or does not run leaves lines out for a reason, and not by chance.
        ended_alike = other.failed_alike and all(here == there for here, there in other.passed)
        if ended_alike and not (other.cut_short or gate.is_mass(total(other.only_here), most_covered)):
            flips += flaky.flipped(other.only_here, ours, other.id, other.age)
            flips += flaky.flipped(other.only_there, other.id, ours, other.age)
    is_unexplained = outcomes.tests_failed(inputs.run) and not outcomes.failure_digest(inputs.run)
    return Reruns(() if is_unexplained else flips, run_with_more_tests=with_more_tests)


def borrowed(witness: Judged, lost: Lines, listing: Listing, sources: Mapping[str, bytes]) -> Iterator[Evidence]:
    """The flips that a build elsewhere saw for itself, followed through the diff into the files that lost lines."""
    firsthand = _firsthand(witness)
    return flaky.inherited(firsthand, diff(*_sides(witness, lost, listing), sources)) if firsthand else iter(())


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
    """Job by job, so that one job's crash does not hide what another's attempts show."""
    run, outline = inputs.run, cache(lambda job_report: inputs.reports[job_report].outline())

    def left_to(job: Job, lines: Lines) -> Lines:
        """The lines that no other job covers."""
        for other in (outline(each.report) for each in run.jobs if each is not job and lines):
            states = {path: other.lines(path) for path in lines}
            lines = {path: kept for path in lines if (kept := [n for n in lines[path] if not states[path].get(n)])}
        return lines

    is_clear = not (run.replaced and outcomes.has_stray_failures(run))
    for job, earlier in attempts.repeated_jobs(run):
        ours, theirs = (outcomes.ending_of(each, run) for each in (job, earlier))
        if theirs.failing is not None and theirs.failing in ([], ours.failing):
            here, there = _differences(*(_side([each], run.listing, inputs) for each in (job, earlier)))
            differences = left_to(job, here), left_to(job, there)
            alike = is_clear and ours.failing == theirs.failing
            passed = [] if ours.passed is None or theirs.passed is None else [(ours.passed, theirs.passed)]
            yield _Rerun("an earlier attempt", inputs.build.id, *differences, failed_alike=alike, passed=passed)


def _twins(inputs: Inputs, measured: Measurement, head: Side) -> Iterator[_Rerun]:
    """Carried jobs are left out, as they ran on other code and depend on how these very runs are judged."""
    build = structs.replace(inputs.build, setup=measured.setup, coverage=measured.coverage)
    failures, passed = outcomes.failure_digest(inputs.run), dict(outcomes.passed_by_flag(inputs.run))
    for entry, age in inputs.related.same_code:
        if not are_twins(build, entry) or entry.standing.failures not in ("", failures):
            continue
        twin = inputs.judged[entry.id]
        if build.carryforward or entry.carryforward:
            alike = flags_run_alike(build, entry)
            ours = _side((job for job in inputs.run.jobs if job.slot.flag in alike), head.listing, inputs)
            theirs = _side((job for job in twin.jobs if job.slot.flag in alike), twin.listing, inputs)
        else:
            ours, theirs = head, Side(inputs.reports[twin.report].outline(), twin.listing)
        name, standing = f"build {twin.number}", entry.standing
        in_both = [(passed[flag], count) for flag, count in standing.passed if flag in passed]
        differences = _differences(ours, theirs)
        yield _Rerun(name, entry.id, *differences, age, standing.cut_short, standing.failures == failures, in_both)


def _side(jobs: Iterable[Job], listing: Listing, inputs: Inputs) -> Side:
    report = merge_all(inputs.reports[job.report].report() for job in jobs)
    return Side(Outline.of(report.select(inputs.config.measures) if inputs.config.ignore else report), listing)


def _differences(ours: Side, theirs: Side) -> tuple[Lines, Lines]:
    return flaky.only_covered_by(ours, theirs), flaky.only_covered_by(theirs, ours)


def _covered(inputs: Inputs) -> int:
    table = inputs.run.report.table
    return (table.select(inputs.config.measures) if inputs.config.ignore else table).totals.covered_lines
