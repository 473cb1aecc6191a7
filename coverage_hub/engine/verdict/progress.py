"""Whether a build has ended, and which of its base's jobs it has to have."""

from collections import Counter
from collections.abc import Sequence

from coverage_hub.engine.jobs import Progress, Slot, has_ended
from coverage_hub.engine.verdict.inputs import Inputs, Judged
from coverage_hub.engine.verdict.unmeasured import FlagsByFile, changes_since_base


def required_slots(inputs: Inputs, lapsed: Sequence[Slot]) -> list[Slot]:
    """The base's jobs, less those that a maintainer retired and those in `lapsed`."""
    base_slots = [job.slot for job in inputs.base.jobs] if inputs.base else []
    return list((Counter(base_slots) - (Counter(lapsed) | Counter(inputs.retired))).elements())


def awaited_slots(inputs: Inputs) -> list[Slot]:
    """A flag that can be carried is awaited only if the verdict would be undecided without it."""
    required, donors, run = required_slots(inputs, inputs.related.lapsed), inputs.related.donors, inputs.run
    if not (inputs.base and donors and run.parallel) or run.finished:
        return required
    due = _flags_due(inputs, inputs.base)
    return [slot for slot in required if slot.flag in due or slot.flag not in donors]


def _flags_due(inputs: Inputs, base: Judged) -> set[str]:
    """The flags that have to run on this change, judging by the two file lists."""
    run = inputs.run
    if not (base.tree.whole and run.tree.whole):
        return set()
    earlier = {flag for flag, donor in inputs.related.donors.items() if donor.commit != inputs.build.commit}
    found = changes_since_base(inputs, base, set(run.report.paths), [j for j in base.jobs if j.slot.flag in earlier])

    def flags(files: FlagsByFile) -> set[str]:
        # Beyond an approximate base lie other people's changes, for which CI starts no job here.
        return {flag for path in files if not inputs.approximate or path in (run.patch or ()) for flag in files[path]}

    # A flag that shares its files with another may run only at night, so it takes more to wait for that one.
    shared = flags(found.shared) | flags(found.loose_tests)
    gated = {flag for flag in shared if inputs.config.flags.keys() & Slot(flag).flags}
    in_own_folder = {path: its & set(path.split("/")) for path, its in found.loose_tests.items()}
    return flags(found.files) | gated | flags(in_own_folder)


def is_waiting(inputs: Inputs) -> bool:
    """More jobs may come. Deciding such a build takes none of `Inputs.reports` or `Inputs.sources`."""
    return not (_has_all(inputs) or timed_out(inputs))


def timed_out(inputs: Inputs) -> bool:
    run = inputs.run
    return run.timed_out or (run.deadline is not None and inputs.now >= run.deadline and not _has_all(inputs))


def _has_all(inputs: Inputs) -> bool:
    run, base = inputs.run, inputs.base
    ours = Progress([job.slot for job in run.jobs], run.parallel, run.finished, run.codecov)
    theirs = Progress(awaited_slots(inputs), base.parallel, base.finished) if base else None
    # An ended run can show that its base was cut short, and so get another base. If that made it pending again,
    # it would show nothing, the old base would return, and the two would be judged in turn for ever.
    stays_ended = run.had_ended and (inputs.related.ran_again or bool(run.replaced))
    return stays_ended or has_ended(ours, theirs)
