"""From a work tree and a baseline to `decide`'s inputs. One local run replaces the several jobs that CI has."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

from msgspec import structs

from coverage_hub.check import extent
from coverage_hub.check.local import Local
from coverage_hub.engine import config
from coverage_hub.engine.baseline import Baseline
from coverage_hub.engine.entry import Entry
from coverage_hub.engine.jobs import Slot, labels
from coverage_hub.engine.listing import Listing
from coverage_hub.engine.outline import Outline
from coverage_hub.engine.packing import Packed
from coverage_hub.engine.report import Report
from coverage_hub.engine.testing.by_test import ByTest
from coverage_hub.engine.testing.suite import Batch
from coverage_hub.engine.verdict import Inputs, Result, decide, wanted
from coverage_hub.engine.verdict.carryforward import paths_of
from coverage_hub.engine.verdict.configuration import applicable
from coverage_hub.engine.verdict.findings import Cause, Doubt, Finding, Outcome, Rule
from coverage_hub.engine.verdict.inputs import Job, Judged, LineData, Run, Unpacked

_OURS, _EMPTY = "ours", "empty"  # In place of reports' digests.


@dataclass(frozen=True)
class Checked:
    inputs: Inputs
    result: Result
    config_text: str

    @property
    def unjudged_flags(self) -> list[str]:
        return sorted(config.parse(self.config_text).flags.keys() - self.inputs.config.flags.keys())


class _Decoded(Packed):
    """A check asks for an outline several times."""

    def outline(self) -> Outline:
        return self._outline

    @cached_property
    def _outline(self) -> Outline:
        return super().outline()


def judge(local: Local, entry: Entry, baseline: Baseline, *, no_losses: Cause | None = None) -> Checked:
    text = applicable(
        local,
        baseline if baseline.related.choice else None,
        pull_request=not local.is_on_target,
        settings=baseline.settings,
    )
    settings = config.parse(text)
    # One report does not tell which flag covered a line, unless it is all one flag's.
    settings = structs.replace(settings, flags={k: v for k, v in settings.flags.items() if k in Slot(local.flag).flags})
    inputs, result = _inputs(local, entry, baseline, settings), None
    if no_losses or local.whole is False:
        inputs = _blind(inputs, no_losses or Cause.PART_OF_SUITE)
    elif local.whole is None and inputs.base:
        inputs, result = _as_far_as_it_ran(local, inputs)
    return Checked(inputs, _worded(result or decide(inputs), inputs, baseline), text)


def _inputs(local: Local, entry: Entry, baseline: Baseline, settings: config.Config) -> Inputs:
    reports: dict[str, LineData] = {digest: _Decoded(data) for digest, data in baseline.reports.items()}
    reports |= {_OURS: Unpacked(local.report), _EMPTY: Unpacked(Report())}
    related, judged = baseline.related, dict(baseline.judged)
    slots, carried = [Slot(local.flag)], list[str]()
    if related.choice:
        base = judged[related.choice.base.id]
        carried = _flags_not_run(local, base, reports)
        judged[related.choice.base.id] = _lending(base, carried, reports)
        slots = [job.slot for job in base.jobs if job.slot.flag not in carried] or slots
        if related.same_code:
            reports |= _shares(local.report, base, _flags(slots), reports)
        related = replace(related, donors=dict.fromkeys(carried, related.choice.base))
    inputs = Inputs(
        structs.replace(entry, slots=slots, carryforward=carried),
        _run(local, slots, reports),
        settings,
        datetime.now(UTC),
        related,
        judged,
        baseline.retired,
        reports,
        parser=local.parser,
        by_test={digest: ByTest(data) for digest, data in baseline.by_test.items()},
        waivers=baseline.waivers,
    )
    return replace(inputs, sources=local.read({*wanted.wanted_sources(inputs), *_followed(inputs)}))


def _run(local: Local, slots: Sequence[Slot], reports: Collection[str]) -> Run:
    """The first job of each flag holds its share of the report, or else all of it."""
    firsts = {slot.flag: number for number, slot in reversed(list(enumerate(slots)))}.values()
    shares = {slot.flag: share if (share := f"{_OURS}/{slot.flag}") in reports else _OURS for slot in slots}
    jobs = [Job(number, slot, shares[slot.flag] if number in firsts else _EMPTY) for number, slot in enumerate(slots)]
    statuses = local.results or {}
    results = [Batch(job.id, job.slot, statuses if job.id in firsts else {}, job=job.id) for job in jobs if statuses]
    return Run(jobs, local.report, local.tree, local.tree, patch=local.patch, sends_sources=True, results=results)


def _shares(report: Report, base: Judged, flags: set[str], reports: dict[str, LineData]) -> dict[str, LineData]:
    """Another run of the same code may be held against this one flag by flag."""

    def share(flag: str) -> LineData:
        return Unpacked(report.select(paths_of((j for j in base.jobs if j.slot.flag == flag), reports).__contains__))

    return {f"{_OURS}/{flag}": share(flag) for flag in flags} if len(flags) > 1 else {}


def _flags_not_run(local: Local, base: Judged, reports: dict[str, LineData]) -> list[str]:
    """All but the one that is named, or else those that measure none of the files that were measured here."""
    flags = _flags(job.slot for job in base.jobs)
    if ran := {flag for flag in flags if local.flag and local.flag in flag.split(",")}:
        return sorted(flags - ran - {""})
    ours, paths = set(local.report.paths), [(job.slot, reports[job.report].table.paths) for job in base.jobs]
    ran = _flags(slot for slot, theirs in paths if not ours.isdisjoint(theirs))
    with_files_left = _flags(slot for slot, theirs in paths if not all(map(local.tree.lacks, theirs)))
    return sorted(with_files_left - ran - {""}) if ran else []


def _flags(slots: Iterable[Slot]) -> set[str]:
    return {slot.flag for slot in slots}


def _lending(base: Judged, flags: Sequence[str], reports: dict[str, LineData]) -> Judged:
    """With what each job's files held, which carrying it takes."""

    def with_listing(job: Job) -> Job:
        digests = {path: base.listing.digests.get(path, "") for path in reports[job.report].table.paths}
        return replace(job, listing=Listing(digests))

    return replace(base, jobs=[with_listing(job) if job.slot.flag in flags else job for job in base.jobs])


def _followed(inputs: Inputs) -> Iterator[str]:
    """Both versions of each file in which flaky or waived lines have to be found again."""
    witnesses = (inputs.judged[each.id] for each in inputs.related.witnesses if each.id in inputs.judged)
    earlier = [(each.listing, {evidence.path for evidence in each.memory}) for each in witnesses]
    for listing, paths in [*earlier, *((each.listing, set(each.claim.relevant)) for each in inputs.waivers)]:
        for path in paths:
            yield from (listing.digests.get(path, ""), inputs.run.tree.digests.get(path, ""))


def _as_far_as_it_ran(local: Local, inputs: Inputs) -> tuple[Inputs, Result | None]:
    """With their result, if it is known by then."""
    # Other runs of the same code would make a part that did not run look flaky.
    alone = replace(inputs, related=replace(inputs.related, same_code=()))
    result = decide(alone)
    if elsewhere := extent.jobs_that_did_not_run(alone, result):
        slots = [job.slot for job in inputs.run.jobs if job.slot not in elsewhere]
        if not slots:
            return _blind(inputs, Cause.PART_OF_SUITE), None
        inputs = alone = replace(alone, run=_run(local, slots, inputs.reports), retired=[*inputs.retired, *elsewhere])
        result = decide(alone)
    if extent.is_partial(local, alone, result):
        return _blind(inputs, Cause.PART_OF_SUITE), None
    return inputs, None if inputs.related.same_code else result


def _blind(inputs: Inputs, cause: Cause) -> Inputs:
    return replace(inputs, no_losses=cause, related=replace(inputs.related, same_code=()))


def _worded(result: Result, inputs: Inputs, baseline: Baseline) -> Result:
    """The jobs that did not run here were judged as retired ones, which they are not."""
    if not (elsewhere := inputs.retired[len(baseline.retired) :]):
        return result
    others = [each for each in result.findings if not (each.doubt and each.doubt.cause is Cause.RETIRED_JOB)]
    unchecked = Finding(Rule.LOST_LINES, Outcome.UNCHECKED, doubt=Doubt(Cause.OTHER_JOBS, labels(elsewhere)))
    return replace(result, findings=[*others, unchecked])
