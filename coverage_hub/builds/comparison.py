"""Comparing any two stored builds."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from django.conf import settings

from coverage_hub.builds import assemble, blobs, sources
from coverage_hub.builds.caveats import may_lack_jobs
from coverage_hub.builds.loading import job_of
from coverage_hub.builds.models import Build, Job
from coverage_hub.engine import config, flaky, shares, unreported
from coverage_hub.engine.account import Account, Lines
from coverage_hub.engine.code import Code
from coverage_hub.engine.compare import Scope, compare
from coverage_hub.engine.diff import Diff, Side, diff, digests_to_load
from coverage_hub.engine.edits import split_lines
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.history import Entry
from coverage_hub.engine.jobs import Slot, absent_jobs
from coverage_hub.engine.moves import similar_files
from coverage_hub.engine.never_ran import NeverRan, never_ran
from coverage_hub.engine.outline import Outline
from coverage_hub.engine.past import Past
from coverage_hub.engine.verdict import comparison
from coverage_hub.syntax.client import parser


def side_of(build: Build) -> Side:
    return Side(blobs.packed(build.report).outline(), blobs.listing(build.listing))


def diff_of(repository_id: int, base: Side, head: Side) -> Diff:
    return diff(base, head, sources.load(repository_id, digests_to_load(base, head)))


def between(base: Build, head: Build) -> Account:
    """Any two builds of a repository, compared on request. No gate judges this, and nothing is stored."""
    before, after = side_of(base), side_of(head)
    new, gone = _unreported_paths(head, before, after)
    wanted = {*digests_to_load(before, after), *map(after.digest, new), *map(before.digest, gone)}
    known = sources.load(head.repository_id, wanted)
    changes, code = diff(before, after, known), Code(after, known, parser(settings.LIMITS))
    renamed = {*changes.base_paths, *similar_files(_texts(before, gone, known), _texts(after, new, known)).values()}
    absent = absent_jobs(head.slots, base.slots) if may_lack_jobs(head) else []
    scope = Scope(
        measures=config.parse(head.config).measures,
        remeasured=remeasured(list(base.jobs.filter(current=True)), absent, []) if absent else None,
        unreported=_statements([path for path in new if path not in renamed], code),
    )
    account = compare(before, after, changes, scope, code)
    return _with_branches(flaky.excuse(account, blobs.memory(head.memory)), base, head)


def figure_between(base: Build, head: Build) -> Figure:
    return Figure(head.figure.totals, base.figure.totals, head.figure.count_branches)


def as_judged(build: Build) -> Account:
    """The stored comparison with its base."""
    account = blobs.account(build.account)
    return _with_branches(account, build.base, build) if build.account and build.base else account


def functions_never_ran(base: Build, head: Build, account: Account) -> NeverRan:
    load = partial(sources.load, head.repository_id)
    return never_ran(account, blobs.listing(base.listing), side_of(head), load, parser(settings.LIMITS))


def _with_branches(account: Account, base: Build, head: Build) -> Account:
    if not (head.figure.count_branches and base.report):
        return account
    return shares.with_branch_changes(account, blobs.packed(base.report).table, blobs.packed(head.report).table)


def _unreported_paths(head: Build, before: Side, after: Side) -> tuple[list[str], list[str]]:
    """The new files that count although no report names them, and the deleted ones that they may be renamed from."""
    rules = config.parse(head.config)
    if rules.gate.unreported_files == "ignore" or head.carried or may_lack_jobs(head):
        return [], []  # A job that did not run might have reported them.
    new = list(filter(rules.measures, unreported.new_files(before.listing, after.listing, after.outline.paths)))
    return new, [path for path in unreported.departed(before.listing, after.listing, new) if path not in before.outline]


def _statements(paths: list[str], code: Code) -> Lines:
    return {path: lines for path in paths if (file := code.file(path)) and (lines := unreported.untested_lines(file))}


def _texts(side: Side, paths: list[str], known: dict[str, bytes]) -> dict[str, list[bytes]]:
    return {path: split_lines(known[side.digest(path)]) for path in paths if side.digest(path) in known}


# The rest is from release 0.1.0, kept as wrappers over the engine.


def remeasured(
    base_jobs: Sequence[Job], absent: Collection[Slot], carried: Sequence[assemble.Carried]
) -> Outline | None:
    changed = {each.job.slot: set(each.stale) for each in carried if each.stale}
    reports = blobs.packed_many(job.report for job in base_jobs)
    return comparison.remeasured(list(map(job_of, base_jobs)), absent, changed, reports)


def from_new_jobs(jobs: Sequence[Job], base_jobs: Sequence[Job]) -> set[str]:
    reports = blobs.packed_many(job.report for job in jobs)
    return comparison.from_new_jobs(list(map(job_of, jobs)), list(map(job_of, base_jobs)), reports)


def flips(entry: Entry, head: Side, history: Past) -> Iterator[flaky.Evidence]:
    for twin, age in history.twins(entry):
        yield from flaky.flips(head, entry.id, side_of(Build.objects.get(pk=twin.id)), twin.id, age)


def borrowed(entry: Entry, head: Side, history: Past) -> Iterator[flaky.Evidence]:
    for witness in Build.objects.filter(pk__in=[each.id for each in history.witnesses(entry)]):
        yield from flaky.borrowed(blobs.memory(witness.memory), blobs.listing(witness.listing), head.listing)
