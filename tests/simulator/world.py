"""A small project whose true coverage is known, and the changes that its developers make.

A line is a number that no other line ever has, so the truth about it needs no diff. Editing a line gives it a new one.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple


class Job(NamedTuple):
    package: str
    shard: int


class Check(NamedTuple):
    """One of the project's tests."""

    job: Job
    lines: frozenset


@dataclass(frozen=True, eq=False)
class Tree:
    files: dict  # Each path's functions. A function is a tuple of lines.
    tests: dict  # A Check for each path.
    flags: dict  # The flag that CI gives each package.
    notes: int = 0

    @cached_property
    def places(self):
        """Each line's path and number."""
        return {line: (path, n) for path in self.files for n, line in enumerate(self.lines_of(path), 1)}

    @cached_property
    def covered(self):
        return frozenset().union(*(test.lines for test in self.tests.values())) & self.places.keys()

    def lines_of(self, path):
        return [line for function in self.files[path] for line in function]

    def paths_in(self, package):
        return sorted(path for path in self.files if path.startswith(f"{package}/"))

    def lines_in(self, package):
        return frozenset(line for path in self.paths_in(package) for line in self.lines_of(path))

    def tests_of(self, job):
        return [test for test in self.tests.values() if test.job == job]

    def has_code_of(self, other):
        return (self.files, self.tests, self.flags) == (other.files, other.tests, other.flags)

    def differs_in(self, package, other):
        """Whether a path filter would run this package's jobs."""

        def part(tree):
            tests = {path: test for path, test in tree.tests.items() if test.job.package == package}
            return {path: tree.files[path] for path in tree.paths_in(package)}, tests, tree.flags

        return part(self) != part(other)


@dataclass
class World:
    random: object
    jobs: list
    parallel: bool
    filtered: bool  # CI runs only the packages that changed, and carries the others forward.
    tests_apart: bool  # All tests are in one top-level folder, so no path tells whose they are.
    reckless: bool = False  # Masses of lines are lost, to deleted tests and to crashes that nobody reports.
    minimum: int | None = None
    flaky: frozenset = frozenset()
    _numbers: count = field(default_factory=lambda: count(1))

    @classmethod
    def generate(cls, random, *, reckless):
        layout = random.choice(["single", "sharded", "filtered"])
        packages = ["api", "web"][: 2 if layout == "filtered" else 1 if layout == "single" else random.randint(1, 2)]
        shards = [1, 1, 2] if layout == "filtered" else [2 if layout == "sharded" else 1]
        jobs = [Job(package, shard) for package in packages for shard in range(random.choice(shards))]
        return cls(random, jobs[:3], layout != "single", layout == "filtered", random.random() < 0.25, reckless)

    @property
    def packages(self):
        return sorted({job.package for job in self.jobs})

    def first_tree(self):
        """Also settles which lines are flaky, and the gate's minimum."""
        random = self.random
        tree = Tree({}, {}, {package: package if self.parallel else "" for package in self.packages})
        for job in self.jobs:
            for _ in range(2):
                functions = tuple(self._function() for _ in range(random.randint(5, 8)))
                tree = replace(tree, files=tree.files | {self._path(job.package): functions})
                for pair in zip(functions[::2], functions[1::2], strict=False):
                    tree = self._tested(tree, job, [line for function in pair for line in function])
        tree = self.add_test(tree, self.packages[0])
        self.flaky = frozenset(random.sample(sorted(tree.covered), random.choice([0, 0, 1, 3])))
        if random.random() < 0.3:
            self.minimum = 100 * len(tree.covered) // len(tree.places) - random.randint(2, 12)
        return tree

    def change(self, tree):
        random = self.random
        if random.random() < 0.15:
            return replace(tree, notes=next(self._numbers))
        weights = {
            self.add_function: 5,
            self.add_file: 2,
            self.edit_function: 4,
            self.add_test: 3,
            self.move_function: 2,
            self.rename_file: 1,
            self.delete_function: 1,
            self.delete_file: 0.5,
            self.weaken_test: 1.5,
            self.delete_test: 1.5,
            self.delete_many_tests: 12 if self.reckless else 1,
            self.rename_flag: 0.6 * self.parallel,
        }
        for step in random.choices(list(weights), list(weights.values()), k=random.choice([1, 1, 2])):
            tree = step(tree, random.choice(self.packages))
        return replace(tree, notes=next(self._numbers))

    def add_function(self, tree, package):
        path, function = self.random.choice(tree.paths_in(package)), self._function()
        return self._perhaps_tested(self._inserted(tree, path, function), package, function)

    def add_file(self, tree, package):
        functions = self._function(), self._function()
        tree = replace(tree, files=tree.files | {self._path(package): functions})
        return self._perhaps_tested(tree, package, functions[0] + functions[1])

    def edit_function(self, tree, package):
        """Its first two lines stay, since a single line that moves cannot be told from a new one."""
        path, old = self._any_function(tree, package)
        kept = self.random.randint(2, len(old))
        new = old[:kept] + self._function()[: self.random.randint(1, 6)]
        files = tree.files | {path: tuple(new if each == old else each for each in tree.files[path])}
        return self._perhaps_tested(replace(tree, files=files), package, new[kept:])

    def move_function(self, tree, package):
        path, function = self._any_function(tree, package)
        if len(tree.files[path]) == 1:
            return tree
        return self._inserted(self._without(tree, path, function), self.random.choice(tree.paths_in(package)), function)

    def delete_function(self, tree, package):
        path, function = self._any_function(tree, package)
        return self._without(tree, path, function) if len(tree.files[path]) > 1 else tree

    def rename_file(self, tree, package):
        files = dict(tree.files)
        files[self._path(package)] = files.pop(self.random.choice(tree.paths_in(package)))
        return replace(tree, files=files)

    def delete_file(self, tree, package):
        paths = tree.paths_in(package)
        gone = self.random.choice(paths) if len(paths) > 1 else None
        return replace(tree, files={path: functions for path, functions in tree.files.items() if path != gone})

    def add_test(self, tree, package):
        return self._tested(tree, self._any_job(package), self._any_function(tree, package)[1])

    def weaken_test(self, tree, package):
        tests = dict(tree.tests)
        for path in self._some_tests(tree, package, 1):
            tests[path] = Check(tests[path].job, frozenset(sorted(tests[path].lines)[: -self.random.randint(1, 3)]))
        return replace(tree, tests=tests)

    def delete_test(self, tree, package, most=1):
        gone = self._some_tests(tree, package, most)
        return replace(tree, tests={path: test for path, test in tree.tests.items() if path not in gone})

    def delete_many_tests(self, tree, package):
        return self.delete_test(tree, package, most=3)

    def rename_flag(self, tree, package):
        return replace(tree, flags=tree.flags | {package: f"{package}{next(self._numbers)}"})

    def _function(self):
        return tuple(next(self._numbers) for _ in range(self.random.randint(3, 8)))

    def _path(self, package):
        return f"{package}/module{next(self._numbers)}.py"

    def _any_job(self, package):
        return self.random.choice([job for job in self.jobs if job.package == package])

    def _any_function(self, tree, package):
        path = self.random.choice(tree.paths_in(package))
        return path, self.random.choice(tree.files[path])

    def _some_tests(self, tree, package, most):
        by_package = defaultdict(list)
        for path, test in tree.tests.items():
            by_package[test.job.package].append(path)
        return self.random.sample(by_package[package], min(most, len(by_package[package])))

    def _inserted(self, tree, path, function):
        at = self.random.randint(0, len(functions := tree.files[path]))
        return replace(tree, files=tree.files | {path: (*functions[:at], function, *functions[at:])})

    def _without(self, tree, path, function):
        return replace(tree, files=tree.files | {path: tuple(each for each in tree.files[path] if each != function)})

    def _perhaps_tested(self, tree, package, lines):
        reached = self.random.choice([lines, lines, lines, lines[:-1], lines[: len(lines) // 2], ()])
        return self._tested(tree, self._any_job(package), reached) if reached else tree

    def _tested(self, tree, job, lines):
        folder = "tests" if self.tests_apart else f"{job.package}/tests"
        test = {f"{folder}/test_{next(self._numbers)}.py": Check(job, frozenset(lines))}
        return replace(tree, tests=tree.tests | test)
