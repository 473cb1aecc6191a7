"""Filling the flags that did not run from earlier builds."""

from collections.abc import Iterable, Mapping, Sequence

from coverage_hub.engine.edits import Edits
from coverage_hub.engine.listing import Listing, same_content
from coverage_hub.engine.report import LINE_MASK, Report, Rows, places_of
from coverage_hub.engine.verdict.inputs import Inputs, Job, LineData
from coverage_hub.engine.verdict.result import CarriedJob


def carried_jobs(inputs: Inputs) -> list[CarriedJob]:
    found, measured_here = [], jobs_of_this_commit(inputs)
    for flag, donor in inputs.related.donors.items():
        theirs = inputs.judged[donor.id]
        jobs = [job for job in theirs.jobs if job.slot.flag == flag]
        newcomers = [job for job in measured_here if job.slot.flag not in donor.flags]
        # Two runs of one commit are two workflows, and neither replaces the other.
        succeeded = donor.commit != inputs.build.commit and taken_over(jobs, newcomers, inputs.reports)
        deleted = _has_no_file_left(jobs, inputs)
        if not succeeded and not deleted:
            trees = theirs.tree, inputs.run.tree
            origins = (job.carried_from or donor.id for job in jobs)
            found += [
                carry(job, origin, inputs.run.listing, trees, inputs.reports, inputs.sources)
                for job, origin in zip(jobs, origins, strict=True)
            ]
    return sorted(found, key=lambda each: (each.job.slot, each.job.report))


def jobs_of_this_commit(inputs: Inputs) -> list[Job]:
    """The build's own jobs, and those that it carries from other runs of its commit."""
    donors = ((flag, each) for flag, each in inputs.related.donors.items() if each.commit == inputs.build.commit)
    lent = (job for flag, donor in donors for job in inputs.judged[donor.id].jobs if job.slot.flag == flag)
    return [*inputs.run.jobs, *lent]


def _has_no_file_left(jobs: Sequence[Job], inputs: Inputs) -> bool:
    paths = paths_of(jobs, inputs.reports)
    return bool(paths) and all(map(inputs.run.tree.lacks, paths))


def taken_over(jobs: Sequence[Job], newcomers: Sequence[Job], reports: Mapping[str, LineData]) -> bool:
    """Whether jobs under new flags report at least half of these jobs' files, as after a flag is renamed."""
    if not newcomers:
        return False
    theirs = paths_of(jobs, reports)
    return 2 * len(theirs & paths_of(newcomers, reports)) >= len(theirs) > 0


def paths_of(jobs: Iterable[Job], reports: Mapping[str, LineData]) -> set[str]:
    return {path for job in jobs for path in reports[job.report].table.paths}


def carry(
    job: Job,
    origin: int,
    listing: Listing,
    trees: tuple[Listing, Listing],
    reports: Mapping[str, LineData],
    sources: Mapping[str, bytes],
) -> CarriedJob:
    """A changed file's unchanged lines follow the diff. With a source missing, the file is left out."""
    # There are two ways to tell, because the digests of a report and of a file list may be of different kinds.
    pairs = (job.listing, listing), trees
    changed = sorted(path for path in job.listing.digests if any(_differs(path, *pair) for pair in pairs))
    if not changed:
        return CarriedJob(job, origin, job.listing)
    edits = {}
    for path in changed:
        old, new = (sources.get(each.digests.get(path, "")) for each in (job.listing, listing))
        if old is not None and new is not None:
            edits[path] = Edits.between(old, new)
    dropped = set(changed) - edits.keys()
    report = reports[job.report].report().select(lambda path: path not in dropped)
    followed = Report(report.paths, _follow(report.lines, report, edits), _follow(report.branches, report, edits))
    digests = {path: (listing if path in edits else job.listing).digests[path] for path in report.paths}
    return CarriedJob(job, origin, Listing(digests), changed, followed)


def _differs(path: str, then: Listing, now: Listing) -> bool:
    return now.lacks(path) or same_content(then.digests.get(path), now.digests.get(path)) is False


def _follow(rows: Rows, report: Report, edits: Mapping[str, Edits]) -> Rows:
    places, bounds = rows.places.copy(), rows.bounds(len(report.paths))
    for path, edit in edits.items():
        index = report.index[path]
        its_rows = slice(bounds[index], bounds[index + 1])
        places[its_rows] = places_of(index, edit.follow_all(places[its_rows] & LINE_MASK))
    return Rows(places, rows.hits, rows.ids)[(places & LINE_MASK) != 0]
