"""From a build's jobs, its own and the carried ones, to one report."""

from collections.abc import Sequence

from coverage_hub.engine import codec
from coverage_hub.engine.listing import Listing, combine
from coverage_hub.engine.report import Report, merge_all
from coverage_hub.engine.verdict import progress
from coverage_hub.engine.verdict.carryforward import carried_jobs
from coverage_hub.engine.verdict.inputs import Inputs
from coverage_hub.engine.verdict.result import CarriedJob, Measurement


def measure(inputs: Inputs) -> Measurement:
    is_waiting = progress.is_waiting(inputs)
    run, carried = inputs.run, [] if is_waiting else carried_jobs(inputs)
    report, listing = with_carried(run.report, carried, inputs), run.listing
    if carried:
        own = {path: listing.digests[path] for path in run.report.paths if path in listing.digests}
        listing = combine([listing, *(each.listing for each in carried), Listing(own)])
    slots = sorted(job.slot for job in (*run.jobs, *(each.job for each in carried)))
    # The empty list keeps this digest equal to the one that release 0.1.0 stored.
    setup = codec.digest(slots, inputs.config.ignore, [])
    # Nothing is compared with a build that waits for jobs, and each of them would pay for a pass over all lines.
    coverage = "" if is_waiting else report.coverage_digest()
    return Measurement(report, listing, slots, carried, setup, coverage)


def with_carried(own: Report, carried: Sequence[CarriedJob], inputs: Inputs) -> Report:
    """The merge of all, without the ignored files."""
    report = merge_all([own, *(_report_of(each, inputs) for each in carried)]) if carried else own
    return report.select(inputs.config.measures) if inputs.config.ignore else report


def _report_of(carried: CarriedJob, inputs: Inputs) -> Report:
    return inputs.reports[carried.job.report].report() if carried.followed is None else carried.followed
