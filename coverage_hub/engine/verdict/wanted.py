"""Which reports and sources `decide` will look up, so that its caller can load them beforehand."""

from coverage_hub.engine.verdict.inputs import Inputs


def wanted_reports(inputs: Inputs) -> set[str]:
    related, run = inputs.related, inputs.run
    digests = {job.report for job in (*run.jobs, *run.replaced)}
    for entry in [*related.donors.values(), *([related.choice.base] if related.choice else [])]:
        digests |= {inputs.judged[entry.id].report, *(job.report for job in inputs.judged[entry.id].jobs)}
    for entry, _ in related.same_code:
        twin = inputs.judged[entry.id]
        by_jobs = inputs.build.carryforward or entry.carryforward
        digests |= {job.report for job in twin.jobs} if by_jobs else {twin.report}
    return digests


def wanted_sources(inputs: Inputs) -> set[str]:
    """Both versions of each measured file that has changed since the base, or since a carried job ran."""
    donors = (inputs.judged[entry.id] for entry in inputs.related.donors.values())
    earlier = [({*job.listing.digests}, job.listing) for donor in donors for job in donor.jobs]
    if base := inputs.base:
        earlier.append(({*inputs.run.report.paths, *inputs.reports[base.report].table.paths}, base.listing))
    now = inputs.run.listing.digests.get
    pairs = ((then.digests.get(path, ""), now(path, "")) for paths, then in earlier for path in paths)
    return {digest for pair in pairs if pair[0] != pair[1] for digest in pair if digest}
