"""One check, from the reports to the printed result."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from coverage_hub.check import measuring, printing, without_hub
from coverage_hub.check.change import Change
from coverage_hub.check.document import document
from coverage_hub.check.judging import Checked, judge
from coverage_hub.check.local import Local
from coverage_hub.check.options import CheckOptions
from coverage_hub.check.snapshot import Snapshot
from coverage_hub.engine import config
from coverage_hub.engine.listing import Listing
from coverage_hub.engine.testing.by_test import tests_in
from coverage_hub.engine.verdict.findings import Cause
from coverage_hub.syntax import client as syntax
from coverage_hub.uploader.bundle import Bundle
from coverage_hub.uploader.job import CONFIG_FILE, Job
from coverage_hub.uploader.output import Console


def check(options: CheckOptions, console: Console, job: Job, bundle: Bundle, snapshot: Snapshot) -> bool:
    """Whether it passed."""
    config.parse(job.config() or "")  # The hub would refuse the upload.
    tree = snapshot.tree
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(Change, snapshot, options, console)
        pool.submit(syntax.start)
        reading = measuring.read_coverage(bundle, job, tree)
        change = asked.result()
    if unforeseen := (tree.untracked.keys() & reading.report.paths) - snapshot.files.keys():
        change = Change(Snapshot(tree, unforeseen, snapshot.head, job.fields, fetch=options.fetch), options, console)

    warnings = list(reading.warnings)
    local = Local(
        *(
            reading.report,
            change.files,
            change.since.patch,
            tree.sources,
            syntax.parser(),
            job.config(),
            change.is_on_target,
        ),
        flag=change.flag,
        whole=options.whole,
        results=measuring.read_tests(bundle, job.root, warnings.append),
        tests_with_coverage=tests_in(reading.by_test),
    )
    before = Listing(change.since.files, whole=True)
    baseline = change.baseline or without_hub.baseline_of(local, change.start.commit, before)
    checked = judge(local, change.entry, baseline, no_losses=None if change.baseline else Cause.NO_HUB)
    warnings += [*_surprises(change, local, checked), *measuring.staleness(bundle, job.root, local, tree)]

    if flags := checked.unjudged_flags:
        warnings.append(f"The gate of {', '.join(flags)} was not checked. Run one flag's tests, and pass --flag.")
    result = document(checked, warnings)
    if options.json:
        console.json(result)
    else:
        console.say(f"Checked {bundle.summary().rstrip(',')} against {change.start}.", "")
        printing.show(console, checked, local, result, job.root)
    for warning in warnings:
        console.warn(warning)
    passed = bool(checked.result.verdict and checked.result.verdict.passed)
    if change.outage and passed:
        raise change.outage
    return passed


def _surprises(change: Change, local: Local, checked: Checked) -> Iterator[str]:
    if change.outage:
        yield "The hub could not be reached, so its settings and its base were not used."
    if not local.patch:
        yield f"The work tree is the same as {change.start}."
    if config.parse(local.own_config or checked.config_text) != checked.inputs.config:
        yield f"A change is judged by the configuration of {change.start.target}, not by its own {CONFIG_FILE}."
    base = checked.inputs.base
    if change.flag and base and not any(change.flag in job.slot.flags for job in base.jobs):
        yield f"The base has no flag {change.flag}, so this run is compared with all of its jobs."
