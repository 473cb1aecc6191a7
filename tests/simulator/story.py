"""A history of pushes and pull requests, and the calls that a misbehaving CI makes for it."""

import hashlib
from dataclasses import dataclass, field
from itertools import count
from random import Random

from tests.simulator.world import Job, Tree, World


@dataclass(frozen=True, eq=False)
class Commit:
    number: int
    tree: Tree
    start: "Commit | None" = None  # The commit of main that this change started from.
    branch: str = "main"
    pull_request: int | None = None
    test_merge: bool = False  # CI tests the pull request merged into `start`, and not its head.

    @property
    def sha(self):
        return hashlib.sha1(b"%d" % self.number).hexdigest()

    def ancestors(self):
        commit = self
        while commit := commit.start:
            yield commit


@dataclass(frozen=True, eq=False)
class Run:
    number: int
    commit: Commit
    jobs: list  # Those that CI set out to run.


@dataclass(frozen=True, eq=False)
class Upload:
    run: Run
    job: Job
    attempt: int
    hit: frozenset
    cut: frozenset = frozenset()  # The lines that a crash kept the job from reaching.
    tests_failed: bool = False


@dataclass(frozen=True, eq=False)
class Finish:
    run: Run


class Deadline:
    """Time passes, until no build waits for more jobs."""


class Retirement:
    """A maintainer retires the jobs whose flags were renamed."""


@dataclass
class Story:
    seed: int
    world: World
    commits: list = field(default_factory=list)
    runs: list = field(default_factory=list)
    trouble: list = field(default_factory=list)  # What CI sends while it misbehaves.
    repair: list = field(default_factory=list)  # Whole runs, for every commit that is without one.

    def in_order(self):
        return [*self.trouble, Deadline(), *self.repair, Deadline(), Retirement()]

    def shuffled(self):
        calls = [call for call in (*self.trouble, *self.repair) if not isinstance(call, Deadline)]
        return [*Random(self.seed).sample(calls, len(calls)), Deadline(), Retirement()]


def tell(seed):
    return _Teller(seed).story


class _Teller:
    def __init__(self, seed):
        self.random = Random(seed)
        self.world = World.generate(self.random, reckless=seed % 10 == 4)
        self.story = Story(seed, self.world)
        self.run_numbers, self.attempts, self.whole = count(100), {}, set()
        self._make_commits()
        timed = []
        for moment, commit in enumerate(self.story.commits):
            for _ in range(self.random.choices([0, 1, 2], [1, 7, 2])[0]):
                timed += self._timed(moment, self._misbehave(self._new_run(commit, filtered=self.world.filtered)))
            timed += [(moment + 0.9, Deadline())] if self.random.random() < 0.4 else []
        self.story.trouble = [call for _, call in sorted(timed, key=lambda each: each[0])]
        for commit in self.story.commits:
            self.story.repair += self._repair(commit)

    def _make_commits(self):
        random, commits = self.random, self.story.commits
        commits.append(Commit(0, self.world.first_tree()))
        main = [commits[0]]
        for number in range(1, random.randint(4, 6)):
            kind = random.choices(["push", "pull request", "branch", "squash"], [4, 5, 1, 2])[0]
            if kind == "squash" and (ready := [each for each in commits if each.start is main[-1]]):
                commit = Commit(number, random.choice(ready).tree, main[-1])
            elif kind in ("push", "squash"):
                commit = Commit(number, self.world.change(main[-1].tree), main[-1])
            else:
                start, pull_request = random.choice([main[-1], *main[-2:]]), number if kind != "branch" else None
                test_merge = bool(pull_request) and random.random() < 0.5
                commit = Commit(number, self.world.change(start.tree), start, f"t{number}", pull_request, test_merge)
            commits.append(commit)
            main += [commit] if commit.branch == "main" else []

    def _new_run(self, commit, *, filtered):
        def is_due(job):
            return not (filtered and commit.start) or commit.tree.differs_in(job.package, commit.start.tree)

        self.story.runs.append(run := Run(next(self.run_numbers), commit, list(filter(is_due, self.world.jobs))))
        return run

    def _misbehave(self, run):
        random = self.random
        accidents = {
            "none": 11,
            "said crash": 2,
            "unsaid crash": 12 if self.world.reckless else 3,
            "no upload": 2,
            "cancelled": 1,
        }
        accident = random.choices(list(accidents), list(accidents.values()))[0] if run.jobs else "none"
        victim = random.choice(run.jobs) if run.jobs else None
        calls = []
        for job in run.jobs:
            if job != victim or accident == "none":
                calls.append(self._upload(run, job, 1))
            elif accident.endswith("crash"):
                calls.append(self._upload(run, job, 1, crashes=True, said=accident == "said crash"))
        calls += self._finish(run) if accident != "cancelled" else []
        self.attempts[run] = 1
        if again := bool(run.jobs) and random.random() < 0.25:
            self.attempts[run] = 2
            calls += [self._upload(run, victim, 2), *self._finish(run)]
        if again or accident == "none":
            self.whole.add(run)
        return calls

    def _timed(self, moment, calls):
        """Mostly in order, but a run may be slow, a call late, and any call sent twice."""
        random = self.random
        start = moment + random.random() / 2 + (random.uniform(1, 3) if random.random() < 0.2 else 0)
        timed = [(start + n / 100 + (random.random() if random.random() < 0.08 else 0), c) for n, c in enumerate(calls)]
        return timed + [(time + random.uniform(0, 2), call) for time, call in timed if random.random() < 0.06]

    def _repair(self, commit):
        runs = [run for run in self.story.runs if run.commit is commit]
        if runs and runs[-1] in self.whole:
            return []
        if runs and self.random.random() < 0.5:
            run, attempt = runs[-1], self.attempts[runs[-1]] + 1
        else:
            run, attempt = self._new_run(commit, filtered=False), 1
        return [*(self._upload(run, job, attempt) for job in run.jobs), *self._finish(run)]

    def _upload(self, run, job, attempt, *, crashes=False, said=False):
        tree, random = run.commit.tree, self.random
        tests = tree.tests_of(job)
        reached = [test.lines & tree.covered for test in random.sample(tests, len(tests))]
        ran = random.choice([len(tests) - 1, random.randint(0, len(tests))]) if crashes else len(tests)
        ran = 0 if crashes and self.world.reckless and random.random() < 0.7 else ran
        everything, hit = frozenset().union(*reached), frozenset().union(*reached[:ran])
        flipped = {line for line in sorted(self.world.flaky) if random.random() < 0.3}
        return Upload(run, job, attempt, hit - flipped, everything - hit, said)

    def _finish(self, run):
        return [Finish(run)] if self.world.parallel else []
