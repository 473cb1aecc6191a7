"""All that one upload holds: reports, test results and coverage by test. The last two never cost the first."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from . import coverage_py, discovery, junit, reports
from .errors import InputError
from .job import Job, text_of
from .options import Options
from .output import Console
from .reports import Report

_MOST_NAMED = 3
_CLOCK_SECONDS = 2  # Some file systems keep times no finer.


@dataclass
class Bundle:
    reports: list[Report]
    results: list[Report] = field(default_factory=list)
    contexts: dict[str, bytes] = field(default_factory=dict)  # By the name of their report.

    @property
    def places(self) -> set[str]:
        return {each.place for each in (*self.reports, *self.results)}

    def listing(self) -> list[str]:
        return [
            *(
                f"{each.name}: coverage{', and coverage by test' * (each.name in self.contexts)}"
                for each in self.reports
            ),
            *(f"{each.name}: test results" for each in self.results),
        ]

    def summary(self) -> str:
        kinds = [(self.reports, "reports", 10), (self.results, "files of test results", _MOST_NAMED)]
        names = [
            ", ".join(file.name for file in files) if len(files) <= most else f"{len(files)} {noun}"
            for files, noun, most in kinds
            if files
        ]
        return " and ".join(names) + ", with coverage by test," * bool(self.contexts)


class Gatherer:
    def __init__(self, options: Options, job: Job, console: Console) -> None:
        self._options = options
        self._job = job
        self._console = console
        self._contexts: dict[str, bytes] = {}

    def gather(self) -> Bundle:
        options, job, console = self._options, self._job, self._console
        if options.no_tests:
            return Bundle(reports.collect(options, job, console))
        paths = [path for argument in options.reports for path in reports.expand(argument)]
        named = {path for path in paths if path.is_file() and discovery.is_results(path)}
        paths = [path for path in paths if path not in named]
        # The shell turns `--tests *.xml` into one option and several arguments, which name no report.
        if not options.reports or (options.tests and not paths):
            paths = [Path()]
        console.progress("Looking for reports")
        listings = {path: list(discovery.walk(path)) for path in paths if path.is_dir()}
        found = reports.find(paths, listings, job, console, required=not (named or options.tests))
        if named or options.tests:
            results = sorted(named) + self._named(required=not found)
        else:
            results = self._searched([report.path for report in found], listings)
        packed = reports.pack(found, options, job, console, self._read_converted)
        self._read_exported(found)
        if not packed:
            console.warn("There is no coverage report, so only test results are sent. A verdict needs coverage too.")
        return Bundle(packed, self._packed(results, required=not packed), self._contexts)

    def _named(self, *, required: bool) -> list[Path]:
        results = []
        for argument in self._options.tests or []:
            files = [
                file
                for path in reports.matches(argument)
                for file in (junit.under(path, discovery.walk(path), any_name=True) if path.is_dir() else [path])
            ]
            if not files:
                self._complain(f"There are no test results at {argument} (looking from {Path.cwd()}).", required)
            results += files
        return results

    def _searched(self, covered: list[Path], listings: Mapping[Path, discovery.Listing]) -> list[Path]:
        job = self._job
        found = [path for top, listing in listings.items() for path in junit.under(top, listing)]
        if self._options.reports:
            found += junit.near(covered, job.root)
        by_name = {self._name(path): path for path in found}
        tracked = job.sources.tracked(by_name) if job.sources else set()
        stale = self._stale([path for name, path in by_name.items() if name not in tracked], covered)
        for names, reason in [(tracked, "that git tracks"), (set(map(self._name, stale)), "older than the commit")]:
            if names:
                self._console.say(f"Leaving out test results {reason}: {_some(sorted(names))}.")
        return [path for name, path in by_name.items() if name not in tracked and path not in stale]

    def _stale(self, paths: list[Path], covered: list[Path]) -> set[Path]:
        """Results older than the commit. If the coverage is older too, the tests simply ran before the commit."""
        git, commit = self._job.git, self._job.commit
        if not (paths and git and commit):
            return set()
        committed = git.committed_at(commit.sha)
        if max(map(_written, covered)) < committed:
            return set()
        return {path for path in paths if _written(path) < committed}

    def _packed(self, results: list[Path], *, required: bool) -> list[Report]:
        packed = []
        for name, path in {self._name(path): path for path in results}.items():
            try:
                packed.append(reports.read(path, self._job)._replace(name=name))
            except OSError as error:
                self._complain(f"Could not read the test results {name}: {error.strerror}.", required)
        return packed

    def _read_converted(self, name: str, folder: Path, data: Path) -> None:
        from . import contexts  # The archive has no bytecode, so every import slows each upload.

        with self._optional(name):
            if contexts.names_tests([data]):
                self._contexts[name] = contexts.for_conversion(data, folder)

    def _read_exported(self, found: list[discovery.Found]) -> None:
        """An export such as coverage.xml has no contexts, but the raw data above it may."""
        job = self._job
        converted = {report.path.resolve() for report in found if report.format == discovery.RAW}
        exports: dict[tuple[Path, ...], list[Path]] = {}
        for report in found:
            if report.language == "py" and report.format != discovery.RAW:
                files = discovery.raw_data_above(report.path, job.root)
                if files and converted.isdisjoint(files):
                    exports.setdefault(tuple(files), []).append(report.path)
        for data, paths in exports.items():
            # An export that is older than the data is of an earlier run.
            measured = max(map(_written, data)) - _CLOCK_SECONDS
            if current := [path for path in paths if _written(path) >= measured]:
                self._read_beside(max(current, key=_written), list(data))

    def _read_beside(self, export: Path, files: list[Path]) -> None:
        from . import contexts

        job, name = self._job, text_of(export)
        with self._optional(self._name(files[0])):
            if not contexts.names_tests(files):
                return
            left_out = self._stale(files, [export])
            tracked = job.sources.tracked(list(map(job.place, files))) if job.sources else set()
            if files := [file for file in files if file not in left_out and job.place(file) not in tracked]:
                folder = coverage_py.project_folder(files[0], job.root).resolve()
                self._contexts[name] = contexts.for_export(files, folder, job.root)

    @contextmanager
    def _optional(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The data is another program's, and no fault in it may cost the coverage.
            self._console.warn(f"Could not read coverage by test from {name}, so it is not sent: {error}")

    def _complain(self, message: str, is_fatal: bool) -> None:
        if is_fatal:
            raise InputError(message)
        self._console.warn(message)

    def _name(self, path: Path) -> str:
        return self._job.place(path) or text_of(path)


def _written(path: Path) -> float:
    return path.stat().st_mtime


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
