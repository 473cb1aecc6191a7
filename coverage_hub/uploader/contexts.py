"""Which tests ran each line, from the contexts in coverage.py's data files."""

from __future__ import annotations

import base64
import gzip
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from . import coverage_py
from .job import text_of

_INSTALLED = re.compile(r"\b(?:site|dist)-packages\b")
_LINES = "SELECT file_id, context_id, numbits FROM line_bits"
# SQLite does the grouping, since a large suite has millions of arcs.
_ARCS = (
    "SELECT file_id, context_id, group_concat(fromno) || ',' || group_concat(tono) "
    "FROM arc GROUP BY file_id, context_id"
)


def names_tests(files: list[Path]) -> bool:
    """Whether the data has more than the one static context that labels a whole run."""
    names = {name for file in files for (name,) in _rows(file, "SELECT context FROM context LIMIT 3") if name}
    return len(names) > 1 or any("|" in name for name in names)


def for_conversion(data: Path, folder: Path) -> bytes:
    """The document for combined data, with paths as `coverage json` writes them in the folder."""
    return _document(
        [data], lambda path: str(Path(path).relative_to(folder)) if Path(path).is_relative_to(folder) else path
    )


def for_export(files: list[Path], folder: Path, root: Path) -> bytes:
    """The document for a report that the project exported itself, with paths from the checkout's root."""

    def document(data: list[Path]) -> bytes:
        return _document(data, lambda path: _in_checkout(path, folder, root))

    # Combining is slow, and only a path that leads elsewhere can need the project's [paths] setting.
    paths = {path for file in files for (path,) in _rows(file, "SELECT path FROM file")}
    if all(_local(path, folder, root) for path in paths):
        return document(files)
    with coverage_py.combined(files, folder) as data:
        return document([data] if data else files)


def _document(files: list[Path], spell: Callable[[str], str | None]) -> bytes:
    """Sorted throughout: the same data must give the same bytes, or sending it again would count twice."""
    tests = sorted({name for file in files for (name,) in _rows(file, "SELECT context FROM context")})
    index = {name: number for number, name in enumerate(tests)}
    ran: dict[str, dict[int, int]] = {}  # By path and test, a bit for each line.
    for file in files:
        test_of = {key: index[name] for key, name in _rows(file, "SELECT id, context FROM context")}
        paths = {key: spell(path) for key, path in _rows(file, "SELECT id, path FROM file")}
        for file_id, context_id, bits in _line_sets(file):
            if bits and (path := paths[file_id]):
                by_test, test = ran.setdefault(path, {}), test_of[context_id]
                by_test[test] = by_test.get(test, 0) | bits
    encoded = {path: [(test, _numbits(ran[path][test])) for test in sorted(ran[path])] for path in sorted(ran)}
    return gzip.compress(json.dumps({"tests": tests, "files": encoded}, separators=(",", ":")).encode(), 2, mtime=0)


def _line_sets(file: Path) -> Iterator[tuple[int, int, int]]:
    for file_id, context_id, numbits in _rows(file, _LINES):
        yield file_id, context_id, int.from_bytes(numbits, "little")
    for file_id, context_id, ends in _rows(file, _ARCS):
        yield file_id, context_id, _bits(ends)


@lru_cache(maxsize=256)  # Many tests take the same way through a file.
def _bits(ends: str) -> int:
    """A negative end means entering or leaving a function."""
    return sum(1 << line for line in map(int, set(ends.split(","))) if line > 0)


def _numbits(bits: int) -> str:
    return base64.b64encode(bits.to_bytes((bits.bit_length() + 7) // 8, "little")).decode()


def _rows(file: Path, query: str) -> Iterator[Any]:
    import sqlite3  # Only Python projects need it, and some builds of Python lack it.

    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
        yield from database.execute(query)


def _in_checkout(path: str, folder: Path, root: Path) -> str | None:
    """Data from a container or another machine has other roots, so the longest ending that exists here counts."""
    if local := _local(path, folder, root):
        return text_of(local.relative_to(root))
    parts = re.split(r"[\\/]+", path)
    # A library's file may be called like one of ours by chance.
    endings = ("/".join(parts[start:]) for start in range(len(parts) - bool(_INSTALLED.search(path))))
    guesses = (_local(ending, base, root) for ending in endings for base in (folder, folder / "src", root))
    return next((text_of(guess.relative_to(root)) for guess in guesses if guess), None)


def _local(path: str, folder: Path, root: Path) -> Path | None:
    """The file, if it is in the checkout and is no installed copy."""
    file = Path(os.path.normpath(folder / path))
    return file if file.is_relative_to(root) and not _INSTALLED.search(path) and file.is_file() else None
