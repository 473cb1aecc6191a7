"""What CI has sent so far, and so what no hub could know. Like the oracle, it imports nothing from the hub."""

from collections import defaultdict
from enum import Enum
from itertools import combinations

from tests.simulator.story import Deadline, Finish, Retirement


class Unknowable(Enum):
    """docs/verdicts.md explains each."""

    FIRST_FLIP = "First flip"
    OWN_RUN_CUT = "Own run cut short, unsaid"
    BASE_CUT = "Base cut short, unsaid"
    CUT_LOOKS_FLAKY = "A few lines cut off, unsaid"
    LOST_TWICE = "Lost twice before"
    NO_BASE = "No base yet"
    UNBUILT_COMMITS = "Unbuilt commits below the change"
    SEVERAL_COMMITS = "A push of several commits"
    UNKNOWN_JOB = "A job that the base lacks too"
    RETIRED_JOB = "A retired job"
    UNTIED_TEST = "A test outside its package"


def is_mass(lines):
    """In a world this small, 20 lines are always more than 2% of the covered ones."""
    return len(lines) > 20


def union(sets):
    return frozenset().union(*sets)


class Evidence:
    def __init__(self, world):
        self.world = world
        self._uploads = defaultdict(dict)  # By run, then by job and attempt.
        self._finished, self._ended, self._retired = set(), set(), False

    def receive(self, call):
        if isinstance(call, Deadline):
            self._ended |= self._uploads.keys()
        elif isinstance(call, Retirement):
            self._retired = True
        elif isinstance(call, Finish):
            self._finished.add(call.run)
        else:
            self._uploads[call.run][call.job, call.attempt] = call

    def latest(self, run):
        """Each job's last attempt."""
        return {job: upload for (job, _), upload in sorted(self._uploads.get(run, {}).items())}

    def is_whole(self, run):
        latest = self.latest(run)
        has_ended = run in self._finished or not self.world.parallel
        return has_ended and all(
            job in latest and not (latest[job].cut or latest[job].tests_failed) for job in run.jobs
        )

    def is_sound(self, run):
        """Whether any hub has to accept the run as the truth about its commit."""
        commit = run.commit
        renames = any(each.tree.flags != commit.tree.flags for each in commit.ancestors())
        fills_its_gaps = run.jobs == self.world.jobs or self.is_built(commit.start)
        return self.is_whole(run) and fills_its_gaps and (self._retired or not renames)

    def is_built(self, commit):
        return any(self.is_sound(run) for run in self._runs() if run.commit is commit)

    def cut_unsaid(self, run):
        return self._lacking(run, lambda upload: upload and not upload.tests_failed)

    def borrowed_cut(self, run):
        """What a crash cut from another run of the commit, in the packages that this run may carry from it."""
        others = (each for each in self._runs() if each.commit is run.commit and self.world.filtered)
        return union(map(self.cut_unsaid, others)) & self.carried_lines(run)

    def carried_lines(self, run):
        ran = {job.package for job in self.latest(run)} if self.world.filtered else set(self.world.packages)
        return union(run.commit.tree.lines_in(package) for package in self.world.packages if package not in ran)

    def left_to_absent_jobs(self, run):
        return self._lacking(run, lambda upload: upload is None)

    def unseen(self, commit):
        """The commit's covered lines that a hub may not know to be covered, and why."""
        start, covered = commit.start, commit.tree.covered
        if start:
            earlier = dict.fromkeys(covered - start.tree.covered, Unknowable.UNBUILT_COMMITS) | self.unseen(start)
        else:
            earlier = dict.fromkeys(covered, Unknowable.NO_BASE)
        known = covered - earlier.keys() - self.world.flaky - self.excused(commit).keys()
        found = {} if self.is_built(commit) else dict(earlier)
        for run in self._runs():
            if run.commit is commit or (run.commit.tree.has_code_of(commit.tree) and not self.is_built(commit)):
                found |= self._gaps(run, known if run.commit is commit else frozenset(), earlier)
        return {line: why for line, why in found.items() if line in covered}

    def excused(self, commit):
        """The lines that are not flaky, but have behaved just as flaky ones do."""
        found = {}
        for one, other in self._reruns():
            by_chance = (one.hit ^ other.hit) - self._hit_by_other_jobs(one) - self._hit_by_other_jobs(other)
            if not (is_mass(by_chance - other.hit) or is_mass(by_chance - one.hit)):
                found |= dict.fromkeys((one.cut | other.cut) & (one.hit | other.hit), Unknowable.CUT_LOOKS_FLAKY)
        lost_once = set()
        for each in (each for each in commit.ancestors() if each.start):
            cut = union(self.cut_unsaid(run) for run in self._runs() if run.commit is each)
            lost = (each.start.tree.covered - each.tree.covered) | cut
            found |= dict.fromkeys(lost & lost_once, Unknowable.LOST_TWICE)
            lost_once |= lost
        return found

    def seen_to_flip(self):
        """The lines that differ between two sound runs of the same code, or between two attempts in one."""

        def counts(upload):
            return self.is_sound(upload.run) and not upload.cut and not upload.tests_failed

        def can_be_told_apart(one, other):
            """A replaced attempt is held against its own run alone."""
            return one.run is other.run or all(self.latest(each.run)[each.job] is each for each in (one, other))

        pairs = ((a, b) for a, b in self._reruns() if counts(a) and counts(b) and can_be_told_apart(a, b))
        return union((a.hit ^ b.hit) - self._hit_by_other_jobs(a) - self._hit_by_other_jobs(b) for a, b in pairs)

    def lacks_an_unknown_job(self, run):
        """Whether the run is without a job that its base may be without too."""
        return len(self.latest(run)) < len(self.world.jobs) and self.base_lacks_a_job(run.commit)

    def lacks_a_retired_job(self, run):
        commits = [each for other in self._runs() for each in (other.commit, *other.commit.ancestors())]
        flags = {(package, flag) for commit in commits for package, flag in commit.tree.flags.items()}
        renamed = (job for job in run.jobs if sum(package == job.package for package, _ in flags) > 1)
        return self._retired and any(job not in self.latest(run) for job in renamed)

    def base_lacks_a_job(self, commit):
        unseen = self.unseen(commit.start).values() if commit.start else [Unknowable.NO_BASE]
        return Unknowable.UNKNOWN_JOB in unseen or Unknowable.NO_BASE in unseen

    def carried_past_a_test(self, commit):
        """The lines whose tests lie in no package, and changed here or before with no sound run to measure that."""
        if not (self.world.filtered and self.world.tests_apart):
            return frozenset()
        changes = (each for each in (commit, *commit.ancestors()) if each.start)
        doubtful = (each for each in changes if not self.is_built(each) or self._has_a_run_without_a_job(each))
        return union(each.tree.covered ^ each.start.tree.covered for each in doubtful)

    def fell_unconfirmed(self, commit):
        """The mass of lines that the commit's one run lost to a crash, while nothing has shown the same since."""
        runs = [run for run in self._runs() if run.commit.tree.has_code_of(commit.tree)]
        followed = any(commit in run.commit.ancestors() and run.commit.branch == "main" for run in self._runs())
        if len(runs) != 1 or followed or not commit.start or runs[0].commit is not commit:
            return frozenset()
        fallen = (self.cut_unsaid(runs[0]) & commit.start.tree.covered) - self.unseen(commit.start).keys()
        return fallen - self.world.flaky - self.excused(commit).keys()

    def _runs(self):
        return {*self._uploads, *self._finished}

    def _has_a_run_without_a_job(self, commit):
        return any(len(self.latest(run)) < len(run.jobs) for run in self._runs() if run.commit is commit)

    def _gaps(self, run, known, earlier):
        """What a hub would miss if it took this run for a base. It must not, where it can see the run is broken."""
        tree, carried = run.commit.tree, self.carried_lines(run)
        absent = self.left_to_absent_jobs(run) - carried
        said, unsaid = self._lacking(run, lambda upload: upload and upload.tests_failed), self.cut_unsaid(run)
        twins = (each for each in self._runs() if each.commit.tree.has_code_of(tree) and self.is_sound(each))
        if said & known or is_mass(absent & known) or (is_mass(unsaid - self.world.flaky) and any(twins)):
            return {}
        return (
            {line: why for line, why in earlier.items() if line in carried}
            | dict.fromkeys(absent, Unknowable.UNKNOWN_JOB)
            | {line: earlier.get(line, Unknowable.CUT_LOOKS_FLAKY) for line in said}
            | dict.fromkeys(unsaid, Unknowable.BASE_CUT)
        )

    def _lacking(self, run, is_to_blame):
        """The lines that the run would have covered, but for the jobs whose upload, or lack of one, is to blame."""
        latest, tree = self.latest(run), run.commit.tree
        jobs = [job for job in self.world.jobs if is_to_blame(latest.get(job))]
        due = union(test.lines for job in jobs if job not in latest for test in tree.tests_of(job)) & tree.covered
        cut = union(latest[job].cut for job in jobs if job in latest)
        return (due | cut) - union(upload.hit for upload in latest.values())

    def _reruns(self):
        """Pairs of uploads from the same job on the same code."""
        uploads = [upload for run in self._uploads.values() for upload in run.values() if not upload.tests_failed]
        same_job = ((one, other) for one, other in combinations(uploads, 2) if one.job == other.job)
        return [(one, other) for one, other in same_job if one.run.commit.tree.has_code_of(other.run.commit.tree)]

    def _hit_by_other_jobs(self, upload):
        return union(each.hit for each in self.latest(upload.run).values() if each.job != upload.job)
