"""The true verdicts, from the world's own facts. It imports nothing from the hub."""

from typing import NamedTuple

from tests.simulator.evidence import Unknowable, is_mass, union


class Truth(NamedTuple):
    """A change against the default gate. A verdict that turns on flaky lines alone is neither guilty nor innocent."""

    lost: frozenset
    patch: bool
    minimum: bool
    innocent: bool

    @property
    def guilty(self):
        return bool(self.lost) or self.patch or self.minimum


class WrongVerdictError(AssertionError):
    pass


def truth(world, commit, start):
    now, before = commit.tree, start.tree if start else commit.tree
    lost = (before.covered & now.places.keys()) - now.covered
    new = now.places.keys() - before.places.keys()
    uncovered = new - now.covered
    patch = len(uncovered) > 3 and 5 * len(uncovered) > len(new)
    innocent = not (lost or patch or _is_under(world, now, now.covered - world.flaky))
    return Truth(lost - world.flaky, patch, _is_under(world, now, now.covered | world.flaky), innocent)


def examine(run, mark, evidence):
    """The reason why a wrong mark could not have been right, or None if it is not wrong. Raises if there is neither."""
    true = truth(evidence.world, run.commit, run.commit.start)
    if mark.outcome == "passed" and true.guilty:
        return _why_missed(run, true, evidence) or _refuse("a regression passed", run, mark)
    if mark.outcome == "failed" and true.innocent:
        reasons = [_why_failed(run, each[0], each[3], evidence) for each in mark.findings if each[1] == "broken"]
        return reasons[0] if all(reasons) else _refuse("an innocent change failed", run, mark)
    return None


def examine_settled(run, mark, evidence):
    """Once every commit has a whole run, each whole run has its verdict, and no accident explains a wrong one."""
    if not evidence.is_whole(run):
        return
    if mark.outcome not in ("passed", "failed"):
        _refuse("a whole run stays undecided", run, mark)
    lasting = (None, Unknowable.FIRST_FLIP, Unknowable.CUT_LOOKS_FLAKY, Unknowable.LOST_TWICE)
    if (why := examine(run, mark, evidence)) not in lasting:
        _refuse(f"a verdict stays wrong ({why.value})", run, mark)


def _why_missed(run, true, evidence):
    commit = run.commit
    if commit.start and _shows_up_its_base(run, true, evidence):
        return None
    if why := _why_lines_were_hidden(commit, true, evidence) or _why_a_job_was_not_missed(run, evidence):
        return why
    untied = evidence.carried_past_a_test(commit)
    if untied and not true.patch and true.lost <= untied | _hidden(commit, evidence).keys():
        return Unknowable.UNTIED_TEST
    if true.minimum:
        is_stale = commit.start and evidence.carried_lines(run) and not evidence.is_built(commit.start)
        return Unknowable.UNBUILT_COMMITS if is_stale and not true.patch else None
    if not commit.pull_request and not any(map(evidence.is_built, commit.ancestors())):
        return Unknowable.NO_BASE
    for start in _earlier_starts(commit, evidence):
        together = truth(evidence.world, commit, start)
        if not together.patch and together.lost <= evidence.unseen(start).keys() | evidence.excused(commit).keys():
            return Unknowable.SEVERAL_COMMITS
    return None


def _why_lines_were_hidden(commit, true, evidence):
    world, excused = evidence.world, evidence.excused(commit)
    hidden = _hidden(commit, evidence)
    covered = commit.tree.covered | world.flaky | excused.keys()
    if true.patch or not true.lost <= hidden.keys() or _is_under(world, commit.tree, covered):
        return None
    return hidden[min(true.lost)] if true.lost else next(iter(excused.values()))


def _hidden(commit, evidence):
    """The lines whose loss no hub could tell. A mass of them never passes for flaky."""
    unseen, excused = evidence.unseen(commit.start) if commit.start else {}, evidence.excused(commit)
    lost = truth(evidence.world, commit, commit.start).lost
    return unseen if is_mass((lost - unseen.keys()) & excused.keys()) else unseen | excused


def _why_a_job_was_not_missed(run, evidence):
    if evidence.lacks_an_unknown_job(run):
        return Unknowable.UNKNOWN_JOB
    return Unknowable.RETIRED_JOB if evidence.lacks_a_retired_job(run) else None


def _shows_up_its_base(run, true, evidence):
    """The run wins back a mass of the lines that its base lost, and lacks a mass of them."""
    fallen = evidence.fell_unconfirmed(run.commit.start)
    return is_mass(fallen & true.lost) and is_mass(fallen & union(each.hit for each in evidence.latest(run).values()))


def _why_failed(run, rule, places, evidence):
    commit, cut = run.commit, evidence.cut_unsaid(run) | evidence.borrowed_cut(run)
    blamed = [commit.tree.lines_of(path)[number - 1] for path in places for number in places[path]]
    if rule == "lost_lines":
        explained, uncovered = {}, commit.tree.places.keys() - commit.tree.covered
        explained |= dict.fromkeys(uncovered & evidence.carried_past_a_test(commit), Unknowable.UNTIED_TEST)
        for start in _earlier_starts(commit, evidence):
            explained |= dict.fromkeys(start.tree.covered & uncovered, Unknowable.SEVERAL_COMMITS)
        if evidence.base_lacks_a_job(commit):
            explained |= dict.fromkeys(evidence.left_to_absent_jobs(run), Unknowable.UNKNOWN_JOB)
        explained |= dict.fromkeys(evidence.world.flaky - evidence.seen_to_flip(), Unknowable.FIRST_FLIP)
        # No build is excused a mass, so a crash may bring known flaky lines down with it.
        spoilt = cut | evidence.world.flaky if cut and is_mass(blamed) else cut
        explained |= dict.fromkeys(spoilt, Unknowable.OWN_RUN_CUT)
        reasons = [explained.get(line) for line in blamed]
        return reasons[0] if all(reasons) else None
    left = commit.tree.covered - evidence.world.flaky - cut
    if cut and (not cut.isdisjoint(blamed) if rule == "patch" else _is_under(evidence.world, commit.tree, left)):
        return Unknowable.OWN_RUN_CUT
    if why := _why_a_job_was_not_missed(run, evidence):
        return why
    if rule == "patch":
        starts = _earlier_starts(commit, evidence)
        theirs = union(commit.start.tree.places.keys() - each.tree.places.keys() for each in starts)
        return None if theirs.isdisjoint(blamed) else Unknowable.SEVERAL_COMMITS
    return _why_carried_too_little(run, left, evidence)


def _why_carried_too_little(run, left, evidence):
    commit, world = run.commit, evidence.world
    carried = evidence.carried_lines(run)
    gaps = {line: why for line, why in evidence.unseen(commit.start or commit).items() if line in carried}
    if gaps and _is_under(world, commit.tree, left - gaps.keys()):
        return gaps[min(gaps)]
    return Unknowable.UNTIED_TEST if evidence.carried_past_a_test(commit) & carried else None


def _earlier_starts(commit, evidence):
    """A push to main answers for all commits since the last one that was built."""
    start = commit.start
    while commit.branch == "main" and start and start.start and not evidence.is_built(start):
        yield (start := start.start)


def _is_under(world, tree, covered):
    return bool(world.minimum) and 100 * len(covered & tree.places.keys()) < world.minimum * len(tree.places)


def _refuse(what, run, mark):
    raise WrongVerdictError(f"{what}: run {run.number} of commit {run.commit.number} is {mark}")
