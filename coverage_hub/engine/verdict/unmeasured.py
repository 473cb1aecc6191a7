"""Which changed files a carried flag would have measured or run, had it not been left out."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from coverage_hub.engine.config import Config
from coverage_hub.engine.listing import changed_paths
from coverage_hub.engine.unreported import TEST_WORDS, is_test
from coverage_hub.engine.verdict.carryforward import jobs_of_this_commit, paths_of
from coverage_hub.engine.verdict.inputs import Inputs, Job, Judged
from coverage_hub.engine.verdict.result import CarriedJob

FlagsByFile = Mapping[str, set[str]]
_Place = tuple[str, str]  # A folder and an extension.


@dataclass(frozen=True)
class Unmeasured:
    """Changed files, each with the carried flags that it concerns."""

    files: FlagsByFile = field(default_factory=dict)  # No job that ran has anything to do with these.
    shared: FlagsByFile = field(default_factory=dict)  # A job that ran measures these too.
    loose_tests: FlagsByFile = field(default_factory=dict)  # Their paths do not tell whether a job that ran has them.


def unmeasured_changes(
    changed: Collection[str], added: Collection[str], inputs: Inputs, carried: Sequence[CarriedJob]
) -> Unmeasured:
    """`classify`, under its released name and arguments."""
    return classify(changed, added, *ran_and_left_out(inputs, carried), inputs.config)


def ran_and_left_out(inputs: Inputs, carried: Sequence[CarriedJob]) -> tuple[Collection[str], list[Job]]:
    """The files that this commit's jobs measured, and the earlier jobs that are carried."""
    measured_here = jobs_of_this_commit(inputs)
    current = {job.slot.flag for job in measured_here}
    return paths_of(measured_here, inputs.reports), [each.job for each in carried if each.job.slot.flag not in current]


def classify(
    changed: Collection[str], added: Collection[str], ran: Collection[str], left_out: Iterable[Job], config: Config
) -> Unmeasured:
    by_file, by_place = defaultdict(set), defaultdict(set)
    for job in left_out:
        for path in job.listing.digests:
            by_file[path].add(job.slot.flag)
            for place in _places(path):
                by_place[place].add(job.slot.flag)
    ran_in = {place for path in ran for place in _places(path)}
    beside_carried = {next(_places(path)) for path in by_file}

    def is_theirs(new_file: str, nearest: _Place) -> bool:
        return next(_places(new_file)) in beside_carried or bool(nearest[0] and nearest not in ran_in)

    files, shared, loose_tests = (dict[str, set[str]]() for _ in range(3))
    for path in sorted(changed):
        # No report names a test or a new file, so it goes with the nearest measured files of its language.
        places = _places(_without_test_folders(path) if is_test(path) else path)
        nearest = next((place for place in places if place in by_place or place in ran_in), None)
        if path in by_file and config.measures(path):
            (shared if path in ran else files)[path] = by_file[path]
        elif path in by_file or path in ran or nearest is None or nearest not in by_place:
            continue
        elif is_test(path):
            (loose_tests if nearest in ran_in else files)[path] = by_place[nearest]
        elif path in added and config.measures(path) and is_theirs(path, nearest):
            files[path] = by_place[nearest]
    return Unmeasured(files, shared, loose_tests)


def changes_since_base(inputs: Inputs, base: Judged, ran: Collection[str], left_out: Sequence[Job]) -> Unmeasured:
    """As `unmeasured_changes`, for whole file lists. A flag from a run after the base is compared with that run."""
    trees = {flag: inputs.judged[each.id].tree for flag, each in inputs.related.donors.items() if not each.usable}
    trees = {flag: tree for flag, tree in trees.items() if tree.whole}
    every_flag = {job.slot.flag for job in left_out}
    groups = [(base.tree, every_flag - trees.keys()), *((trees[flag], {flag}) for flag in every_flag & trees.keys())]

    merged: list[dict[str, set[str]]] = [{}, {}, {}]
    for tree, flags in groups:
        changed = changed_paths(tree, inputs.run.tree)
        found = classify(changed, changed - tree.digests.keys(), ran, left_out, inputs.config)
        for kind, files in zip(merged, (found.files, found.shared, found.loose_tests), strict=True):
            kind |= {path: kind.get(path, set()) | (its & flags) for path, its in files.items() if its & flags}
    return Unmeasured(*(dict(sorted(kind.items())) for kind in merged))


def _places(path: str) -> Iterator[_Place]:
    """From the file's own folder up to the root, which is ""."""
    extension = posixpath.splitext(path)[1]
    while path := path.rpartition("/")[0]:
        yield path, extension
    yield "", extension


def _without_test_folders(path: str) -> str:
    """`tests/api/test_cart.py` belongs with `api`, as `api/tests/test_cart.py` does."""
    *folders, name = path.split("/")
    return "/".join([*(each for each in folders if each.lower() not in TEST_WORDS), name])
