"""The figures of a build's parts: jobs, flags and components."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from coverage_hub.engine.config import Component, Config
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.jobs import Slot
from coverage_hub.engine.report import merge_all
from coverage_hub.engine.totals import Totals
from coverage_hub.engine.verdict.inputs import Job, LineData

Measured = Sequence[tuple[Slot, LineData]]  # A build's jobs, each with its report.


def job_figures(jobs: Measured, base_jobs: Iterable[Job], config: Config) -> list[Figure]:
    """A job is compared with the base's job of the same flag and name, if there is just one."""
    by_slot = defaultdict(list)
    for job in base_jobs:
        by_slot[job.slot].append(job.totals)
    return [
        Figure(_totals(data, config), by_slot[slot][0] if len(by_slot[slot]) == 1 else None, config.count_branches)
        for slot, data in jobs
    ]


def flag_figures(jobs: Measured, whole: Totals, before: Mapping[str, Totals], config: Config) -> dict[str, Figure]:
    by_flag = defaultdict(list)
    for slot, data in jobs:
        for flag in slot.flags:
            by_flag[flag].append(data)

    def totals(flagged: list[LineData]) -> Totals:
        if len(flagged) == len(jobs):
            return whole
        if len(flagged) == 1:
            return _totals(flagged[0], config)
        return merge_all(each.report() for each in flagged).table.select(config.measures).totals

    return {flag: Figure(totals(its), before.get(flag), config.count_branches) for flag, its in sorted(by_flag.items())}


def files_of(component: Component, renamed: Mapping[str, str]) -> Callable[[str], bool]:
    """A renamed file stays in its component for the change that renames it, so that it cannot slip its gate."""
    owns = component.owns
    moved_out = {path for base_path, path in renamed.items() if owns(base_path)}
    return lambda path: path in moved_out or owns(path)


def component_figure(owns: Callable[[str], bool], head: LineData, base: LineData | None, config: Config) -> Figure:
    before = base.table.select(owns).totals if base else None
    return Figure(head.table.select(owns).totals, before, config.count_branches)


def _totals(data: LineData, config: Config) -> Totals:
    return (data.table.select(config.measures) if config.ignore else data.table).totals
