"""The reports of one upload, ready to send."""

from __future__ import annotations

import glob
import gzip
import shutil
from collections.abc import Callable, Mapping
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple

from . import coverage_py, discovery
from .errors import InputError
from .job import Job, text_of
from .options import Options
from .output import Console

_MAX_NOTES = 10


class Report(NamedTuple):
    name: str
    place: str  # Relative to the checkout's root; the hub places relative paths by it.
    gzipped: bytes  # Unless the options say not to compress.


def collect(options: Options, job: Job, console: Console) -> list[Report]:
    """The coverage reports alone, with no test results."""
    paths = [path for argument in options.reports or [Path()] for path in expand(argument)]
    if not (paths := [path for path in paths if not (path.is_file() and discovery.is_results(path))]):
        raise InputError("Only test results are named, and this run does not send them. Name a coverage report.")
    return pack(find(paths, {}, job, console), options, job, console)


def expand(argument: Path) -> list[Path]:
    if paths := matches(argument):
        return paths
    raise InputError(f"There is no report at {argument} (looking from {Path.cwd()}).")


def matches(argument: Path) -> list[Path]:
    """Globs are expanded here too, for the shells and CI settings that do not."""
    if argument.exists():
        return [argument]
    # Path.glob takes no absolute pattern.
    return [Path(match) for match in sorted(glob.glob(str(argument), recursive=True))]  # noqa: PTH207


def find(
    paths: list[Path], listings: Mapping[Path, discovery.Listing], job: Job, console: Console, *, required: bool = True
) -> list[discovery.Found]:
    """Each file, and the reports in each folder. Unless they are `required`, there may be none at all."""
    found = {
        path: _search(path, listings.get(path), job, console) if path.is_dir() else [discovery.identify(path)]
        for path in paths
    }
    empty = [folder for folder, reports in found.items() if not reports]
    if empty and (required or any(found.values())):
        raise InputError(
            f"No coverage report found under {empty[0].resolve()}. Run the tests with coverage first, "
            "or name the report or its folder after the command. To upload test results alone, pass --tests FILE."
        )
    return list({report.path.resolve(): report for reports in found.values() for report in reports}.values())


def pack(
    found: list[discovery.Found],
    options: Options,
    job: Job,
    console: Console,
    inspect: Callable[[str, Path, Path], None] = lambda name, folder, data: None,
) -> list[Report]:
    """`inspect` is shown each converted report's name, its project's folder and its combined data."""
    reports = []
    raw: dict[Path, list[Path]] = {}
    for report in found:
        if report.format == discovery.RAW:
            folder = options.base_path or coverage_py.project_folder(report.path, job.root)
            raw.setdefault(folder.resolve(), []).append(report.path)
        else:
            reports.append(read(report.path, job))
    for folder, files in raw.items():
        console.progress(f"Converting {files[0]}")
        name = text_of(files[0])
        exported = BytesIO(coverage_py.convert(files, folder, console.warn, partial(inspect, name, folder)))
        reports.append(Report(name, job.place(folder / "coverage.json"), _gzipped(exported)))
    return reports


def read(path: Path, job: Job) -> Report:
    with path.open("rb") as file:
        return Report(text_of(path), job.place(path), _gzipped(file) if job.compresses else file.read())


def _search(folder: Path, listing: discovery.Listing | None, job: Job, console: Console) -> list[discovery.Found]:
    console.progress("Looking for reports")
    sources = job.sources
    reports, left_out = discovery.search(
        folder, lambda path: sources is not None and sources.tracks(job.place(path)), listing
    )
    notes = [f"Leaving out {path}: {reason}." for path, reason in left_out.items()]
    console.say(*notes[:_MAX_NOTES])
    if len(notes) > _MAX_NOTES:
        console.say(f"Leaving out {len(notes) - _MAX_NOTES} more.")
    return reports


def _gzipped(file: IO[bytes]) -> bytes:
    start = file.read(2)
    if start == b"\x1f\x8b":
        return start + file.read()
    packed = BytesIO()
    # With no date inside, the hub can tell that a repeated upload is the same one.
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=2, mtime=0) as packing:
        packing.write(start)
        shutil.copyfileobj(file, packing)
    return packed.getvalue()
