"""Loading an `engine.baseline.Baseline`. Nothing is written."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import dropwhile
from typing import NamedTuple

from msgspec import structs

from coverage_hub.builds import blobs, loading, reaching, sources
from coverage_hub.builds.history import StoredHistory
from coverage_hub.builds.models import Build
from coverage_hub.builds.models.build import OF_A_BRANCH
from coverage_hub.builds.results import suite_as_base
from coverage_hub.engine import codec
from coverage_hub.engine.baseline import Baseline, proposal, related_to_proposal, with_flips_in_the_base
from coverage_hub.engine.reach import Candidate
from coverage_hub.repos.models import Repository


class Question(NamedTuple):
    commits: Sequence[str]  # The commit that the change starts from, and its first parents.
    start_code: str  # The starting commit's code digest.
    code: str  # The work tree's.
    branch: str
    target: str
    flag: str
    unpushed: bool = False  # The commits are the target's own, and the newest may not have been pushed.


def outline(repository: Repository, asked: Question) -> Baseline:
    """Without its bulk, for which the builds' fingerprints stand."""
    history = StoredHistory(repository)
    number, its_target = _pull_request(repository, asked.branch)
    target = asked.target or its_target or repository.default_branch
    commits = _from_latest_build(repository, target, asked.commits) if asked.unpushed else asked.commits
    history.assume(commits, asked.start_code if commits == asked.commits else "")
    entry = proposal(commits[0], asked.code, asked.branch, target, asked.flag, number)
    as_pushed = structs.replace(entry, pull_request=None) if asked.branch == target else entry
    related = related_to_proposal(entry, history)
    chosen = related.choice and related.choice.base
    base = Build.objects.get(pk=chosen.id) if chosen else None
    return Baseline(
        repository.default_branch,
        its_target,
        related,
        retired=loading.retired_since(base),
        waivers=list(reaching.waivers_for(repository.pk, Candidate(as_pushed, chosen), history)),
        own_config=base.own_config if base else None,
        settings=repository.config,
    )


def tag(baseline: Baseline) -> str:
    """Equal for outlines that `filled` makes the same of."""
    return codec.digest(structs.replace(baseline, waivers=[]), [each.signature for each in baseline.waivers])


def filled(baseline: Baseline) -> Baseline:
    related = baseline.related
    if not related.choice:
        return baseline
    twins = {each.id for each, _ in related.same_code}
    rows = Build.objects.in_bulk({related.choice.base.id, *twins, *(each.id for each in related.witnesses)})
    compared = {pk: loading.judged_of(rows[pk]) for pk in {related.choice.base.id, *twins}}
    base = rows[related.choice.base.id]
    compared[base.pk] = replace(compared[base.pk], suite=suite_as_base(base))
    reports = {digest for each in compared.values() for digest in (each.report, *(job.report for job in each.jobs))}
    baseline = structs.replace(
        baseline,
        judged={pk: compared.get(pk) or loading.witness_of(row) for pk, row in rows.items()},
        reports=blobs.get_many(reports),
        by_test=blobs.get_many(job.by_test for job in compared[base.pk].jobs),
    )
    return with_flips_in_the_base(baseline, partial(sources.load, base.repository_id))


def _from_latest_build(repository: Repository, branch: str, commits: Sequence[str]) -> Sequence[str]:
    built = set(
        repository.builds.filter(OF_A_BRANCH, branch=branch, commit__in=commits).values_list("commit", flat=True)
    )
    return list(dropwhile(lambda commit: commit not in built, commits)) or commits


def _pull_request(repository: Repository, branch: str) -> tuple[int | None, str]:
    """The number and the target of the branch's open one."""
    if branch in ("", repository.default_branch):
        return None, ""
    open_ones = repository.pull_requests.filter(closed=False).values("number")
    builds = repository.builds.filter(branch=branch, trusted=True, pull_request__in=open_ones)
    return builds.order_by("-id").values_list("pull_request", "target").first() or (None, "")
