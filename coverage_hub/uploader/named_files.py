"""Which tracked files the reports name, as far as we can tell without the hub's parsers."""

from __future__ import annotations

import codecs
import gzip
import html
import json
import posixpath
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO, TextIOWrapper
from pathlib import PurePosixPath
from urllib.parse import unquote

from .reports import Report

# The places where formats write a path. Source code that a report quotes may mention any file, and fits none of them.
_IN_XML = re.compile(r"""(?i:name|path|source)=("[^"<]{1,2000}"|'[^'<]{1,2000}')""")
_IN_JSON = re.compile(r'(?<!\\)("[^"\n]{1,2000}")(?=\s*[:,}\]])')
_IN_TEXT = re.compile(
    r"\n(?:SF:| *-: *0:Source:)(.+)(?=\n)"  # LCOV and gcov
    r"|\n([^\n:]+(?::[\\/][^\n:]+)?):\d+\.\d+,\d+\.\d+ "  # Go
)
_FOREIGN = re.compile(r"(?:^|/)(?:node_modules|site-packages|dist-packages|vendor|third_party)/")
_CHUNK = 2**22
_OVERLAP = 2**12  # Longer than any path, so that each lies whole in some chunk.


def named_files(reports: list[Report], tracked: Iterable[str], root: str, base_path: str) -> list[str]:
    """`root` is the checkout's path. A name that fits several files equally well yields them all."""
    files: dict[str, list[str]] = {}
    for path in tracked:
        files.setdefault(_folded(path), []).append(path)
    by_ending: dict[str, list[str]] = {}
    for file in files:
        for ending in _endings(file):
            by_ending.setdefault(ending, []).append(file)

    inside, found = _folded(root).rstrip("/") + "/", set()
    for report in reports:
        folders = [base_path] if base_path else [str(each) for each in PurePosixPath(report.place).parents]
        folders = list(map(_folded, folders))
        for name, in_xml in _names(report):
            if name.startswith(inside):
                found.add(name.removeprefix(inside))
                continue
            # XML's names start at roots or packages that the report gives elsewhere, so its own folder says little.
            beside = set() if in_xml else {posixpath.normpath(posixpath.join(each, name)) for each in folders}
            found.update([file for file in beside if file in files] or _ending_alike(name, by_ending))
    return sorted(path for file in found for path in files.get(file, ()))


def _ending_alike(name: str, by_ending: dict[str, list[str]]) -> list[str]:
    """The files that share the longest ending with the name."""
    ending = next((each for each in _endings(name) if each in by_ending), "")
    # A bare word may be a function's name, and a library's file may be called like one of ours by chance.
    if "/" not in ending and ("." not in ending or _FOREIGN.search(name)):
        return []
    return by_ending[ending]


def _names(report: Report) -> set[tuple[str, bool]]:
    """Whatever may be a path in the report, and whether the report is XML."""
    written: set[str] = set()
    start = ""
    with suppress(OSError, EOFError, zlib.error):  # The hub says what is wrong with a damaged report.
        for chunk in _chunks(report.gzipped):
            start = start or chunk.lstrip()[:1]
            if start == "<":
                written.update(html.unescape(each[1:-1]) for each in set(_IN_XML.findall(chunk)))
            elif start in ("{", "["):
                written.update(map(_json_string, set(_IN_JSON.findall(chunk))))
            else:
                written.update(map("".join, _IN_TEXT.findall(chunk)))
    paths = (unquote(each.removeprefix("file://")) if each.startswith("file://") else each for each in written)
    return {(_folded(path.strip()), start == "<") for path in paths if path}


def _chunks(gzipped: bytes) -> Iterator[str]:
    with gzip.GzipFile(fileobj=BytesIO(gzipped)) as file:
        wide = file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = TextIOWrapper(file, "utf-16" if wide else "utf-8-sig", errors="replace")
        tail = "\n"
        while chunk := text.read(_CHUNK):
            yield tail + chunk
            tail = chunk[-_OVERLAP:]


def _json_string(quoted: str) -> str:
    try:
        return str(json.loads(quoted)) if "\\" in quoted else quoted[1:-1]
    except ValueError:
        return ""


def _endings(path: str) -> list[str]:
    """`a/b` and then `b`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _folded(path: str) -> str:
    """One spelling for all systems: Windows' tools change slashes and letter case, and macOS splits accents."""
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/").lower())
