"""Finding and reading the work tree's reports, as an upload and its worker would."""

import os
import posixpath
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from coverage_hub.check.local import Local
from coverage_hub.check.worktree import WorkTree, kinds_of
from coverage_hub.engine import wording
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.limits import DEFAULT_LIMITS
from coverage_hub.engine.listing import without_documentation
from coverage_hub.engine.paths import Checkout
from coverage_hub.engine.reading import Reading, ReportFile, read_reports
from coverage_hub.engine.testing.reading import read_results
from coverage_hub.engine.testing.results import Statuses
from coverage_hub.uploader.bundle import Bundle
from coverage_hub.uploader.job import CONFIG_FILE, Job, text_of

_ONE_RUN_SECONDS = 600  # Results that are so much older than the coverage are of another run.
_LAST_WRITES_SECONDS = 5


def read_coverage(bundle: Bundle, job: Job, tree: WorkTree) -> Reading:
    if not bundle.reports:
        raise InputError("missing_field", "There is no coverage report. Run the tests with coverage first.")
    files = [*tree.tracked, *tree.untracked]
    checkout = Checkout(files, text_of(job.root), job.fields.get("base_path", ""), tree.real.submodules())
    reports = [ReportFile(each.name, each.gzipped, each.place) for each in bundle.reports]
    return read_reports(reports, checkout, contexts=[ReportFile(*each) for each in bundle.contexts.items()])


def read_tests(bundle: Bundle, root: Path, warn: Callable[[str], None]) -> Statuses | None:
    since = min(_written(each.name for each in bundle.reports).values(), default=0) - _ONE_RUN_SECONDS
    written = _written((each.name for each in bundle.results), root)
    fresh = [each for each in bundle.results if written.get(each.name, since) >= since]
    try:
        found = read_results([ReportFile(each.name, each.gzipped) for each in fresh], DEFAULT_LIMITS)
    except InputError as error:
        warn(f"Left out the test results. {error.message}")
        return None
    for warning in found.warnings:
        warn(warning)
    return found.statuses or None


def staleness(bundle: Bundle, root: Path, local: Local, tree: WorkTree) -> list[str]:
    """A warning, if a measured or a changed file was saved after a report was written."""
    if not (reports := _written(each.name for each in bundle.reports)):
        return []
    oldest = min(reports, key=reports.__getitem__)
    # The test run itself may leave untracked files of other kinds.
    languages = kinds_of(local.report.paths) if tree.untracked else set()
    changed = (path for path in local.patch if path not in tree.untracked or kinds_of([path]) & languages)
    code = _written(without_documentation({*local.report.paths, *changed} - {CONFIG_FILE, *bundle.places}), root)
    # Deleting a file changes its folder's time, and so may the last writes of a test run.
    folders = {
        posixpath.dirname(path) or ".": path for path in without_documentation(local.patch) if local.tree.lacks(path)
    }
    code |= {folders[folder]: time - _LAST_WRITES_SECONDS for folder, time in _written(folders, root).items()}
    later = [path for path, time in code.items() if time > reports[oldest]]
    advice = "so its line numbers may be out of date. Run the tests again."
    return [f"{oldest} is older than {wording.some(later, 3)}, {advice}"] if later else []


def _written(paths: Iterable[str], folder: Path = Path()) -> dict[str, float]:
    found = {}
    for path in paths:
        with suppress(OSError):  # The change has deleted it.
            found[path] = os.stat(os.path.join(folder, path)).st_mtime  # noqa: PTH116, PTH118 (a Path each is slow)
    return found
