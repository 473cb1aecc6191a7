"""From the report files of one upload to one report in the repository's own paths."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec import Struct

from coverage_hub.engine import formats, wording
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.formats.inflate import inflate
from coverage_hub.engine.limits import DEFAULT_LIMITS, Limits
from coverage_hub.engine.paths import Checkout, Unmatched
from coverage_hub.engine.report import Report, merge

_HEAD_BYTES = 2**16


class ReportFile(Struct, frozen=True):
    name: str  # For messages.
    data: bytes
    location: str = ""  # Where it lay in the checkout, which places a monorepo package's paths.


@dataclass
class Reading:
    report: Report = field(default_factory=Report)
    sources: dict[str, bytes] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    unmatched: list[Unmatched] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Of each file's size and start, however it was compressed. With `report`, these tell a copy from another run.
    contents: list[str] = field(default_factory=list)


def read_reports(files: Iterable[ReportFile], checkout: Checkout, limits: Limits = DEFAULT_LIMITS) -> Reading:
    reading, reports = Reading(), []
    unpacked = lines = 0
    for file in files:
        try:
            data = inflate(file.data, limits, spent=unpacked)
            parsed = formats.read(data, limits)
        except InputError as error:
            raise error.about(file.name) from error
        unpacked += len(data)
        reading.contents.append(hashlib.sha256(b"%d %b" % (len(data), data[:_HEAD_BYTES])).hexdigest())
        lines += len(parsed.report.lines)
        limits.check("relevant_lines", lines)
        resolution = checkout.resolve(parsed.report.paths, parsed.roots, file.location)
        names = resolution.matched
        reports.append(parsed.report.renamed(names))
        reading.sources |= {names[path]: source for path, source in parsed.sources.items() if path in names}
        reading.digests |= {names[path]: digest for path, digest in parsed.digests.items() if path in names}
        reading.unmatched += resolution.unmatched
        reading.warnings += [f"{file.name}: {warning}" for warning in parsed.warnings]

    reading.report = merge(reports)
    limits.check("files", len(reading.report.paths))
    if reading.unmatched and not reading.report.paths:
        raise InputError(
            "no_matching_paths",
            f"None of the report's paths is a file of this commit: {_describe(reading.unmatched)}. "
            "If they start in a subfolder, name it with --base-path.",
        )
    if reading.unmatched:
        left_out = wording.count(len(reading.unmatched), "file")
        reading.warnings.append(f"{left_out} left out of the totals: {_describe(reading.unmatched)}.")
    return reading


def _describe(unmatched: list[Unmatched]) -> str:
    ties_first = sorted(unmatched, key=lambda each: not each.candidates)
    return wording.some(
        [
            f"{each.path} ({each.reason}{': ' if each.candidates else ''}{' or '.join(each.candidates)})"
            for each in ties_first
        ],
        most=10,
    )
