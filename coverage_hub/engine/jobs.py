"""Which jobs count, which are absent, and whether a build has ended."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple, Protocol, TypeVar

from coverage_hub.engine import wording
from coverage_hub.engine.figure import Figure


class Slot(NamedTuple):
    """What a job is known by from one build to the next."""

    flag: str = ""
    name: str = ""

    @property
    def label(self) -> str:
        return "/".join(filter(None, self)) or "unflagged job"

    @property
    def flags(self) -> list[str]:
        """Codecov's clients may give one upload several."""
        return [flag for flag in self.flag.split(",") if flag]


def labels(slots: Iterable[Slot], arrived: Iterable[Slot] = ()) -> tuple[str, ...]:
    """For a sentence. Shards that share a name are counted, and so are those of them that did arrive."""
    others = Counter(arrived)

    def shards(count: int, more: int) -> str:
        return f" ({count} of {count + more} shards)" if more else f" ({count} shards)" * (count > 1)

    return tuple(slot.label + shards(count, others[slot]) for slot, count in Counter(slots).items())


def job_headline(figure: Figure, *, has_base: bool) -> str:
    """A new or renamed job has nothing to be compared with, though its build is not the first."""
    if has_base and figure.percent is not None and figure.percent_before is None:
        return f"{wording.figure(figure.percent, wording.HEADLINE)}%. no earlier job"
    return figure.headline


class Attempted(Protocol):
    @property
    def slot(self) -> Slot: ...
    @property
    def attempt(self) -> int: ...
    @property
    def content(self) -> str: ...


J = TypeVar("J", bound=Attempted)


def current_jobs(jobs: Sequence[J]) -> list[J]:
    """A higher attempt replaces the only job in its slot. If shards share it, the re-run is unknown, so all stay."""
    held: defaultdict[Slot, dict[str, J]] = defaultdict(dict)
    in_order = sorted(jobs, key=lambda job: (job.slot, job.attempt))
    for (slot, _), attempt in groupby(in_order, key=lambda job: (job.slot, job.attempt)):
        if len(held[slot]) == 1:
            held[slot].clear()
        for job in attempt:
            held[slot].setdefault(job.content, job)
    current = {id(job) for slot_jobs in held.values() for job in slot_jobs.values()}
    return [job for job in jobs if id(job) in current]


def absent_jobs(slots: Iterable[Slot], base_slots: Iterable[Slot]) -> list[Slot]:
    """The base's jobs that have no counterpart here, under flags where the base has more."""
    ours, theirs = Counter(slots), Counter(base_slots)
    short = Counter(slot.flag for slot in theirs.elements()) - Counter(slot.flag for slot in ours.elements())
    return sorted(slot for slot in (theirs - ours).elements() if short[slot.flag])


class Progress(NamedTuple):
    """What a build has received."""

    slots: Collection[Slot]
    parallel: bool = False  # Every upload said that others may follow.
    finished: bool = False  # Its finish call has come.
    codecov: bool = False  # Its uploads came from a client that need not send one.


def has_ended(build: Progress, base: Progress | None, *, overdue: bool = False) -> bool:
    """Asked once every accepted upload is processed."""
    if not build.parallel or build.finished or overdue:
        return True
    if base is None:
        return build.codecov
    return base.parallel and not base.finished and not absent_jobs(build.slots, base.slots)
