"""New files that no report names. Most tools leave out a module that no test imports, so it would pass for free."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable

from coverage_hub.engine.code import SourceFile
from coverage_hub.engine.listing import Listing
from coverage_hub.engine.tokens.dialects import words

TEST_WORDS = frozenset({"test", "tests", "spec", "__tests__", "conftest"})

# Projects keep these beside their code, and rarely measure them.
_SUPPORT_FOLDERS = words(
    "__mocks__ __fixtures__ mocks fixtures testdata testing e2e cypress migrations migrate examples example demo "
    "samples docs doc scripts benches benchmarks bench vendor third_party node_modules generated dist build"
)
_SUPPORT_NAME = re.compile(
    r"^(?:setup|noxfile|manage|conf|__main__|build|gulpfile|Gruntfile)\.\w+$|^\.|_pb2(?:_grpc)?\.py$"
    r"|^tests?-|setupTests|[-_](?:test|spec|unittest)s?\.\w+$|[a-z](?:Tests?|IT)\.\w+$|Spec\.(?:kt|scala|groovy)$"
    r"|\.(?:config|conf|setup|stories|story|bench|mocks?|fixtures?|cy|e2e|d|min|pb|gen|g)\.\w+$"
    r"|_(?:windows|darwin|\w+bsd|js|wasm|arm|arm64|386|s390x|riscv64|ppc64le)\.go$"  # Built on one system alone.
)
# What generators write at the top of a file, and what tells a coverage tool or a compiler to skip one.
_SKIPPED = re.compile(
    rb"@generated|^\W*(?:this (?:file|code) (?:is|was) )?(?:auto(?:matically |-)?|code )?generated\b|do not edit"
    rb"|ignore[ -]file|ExcludeFromCodeCoverage|^ \* @codeCoverageIgnore"
    rb"|^//go:build|^// \+build|^#!\[cfg\(|^# *if(?:def| defined) *\(?_",
    re.IGNORECASE,
)
_EXCLUDED_LINE = re.compile(rb"pragma: no cover|LCOV_EXCL_LINE")
_EXCLUDED_EDGE = re.compile(rb":nocov:|[cv]8 ignore (?:start|stop)|LCOV_EXCL_(?:START|STOP)")
MOST_FILES = 1000  # Of those that no report names, for each upload.
_HEADER_LINES = 30
_LANGUAGES = {".tsx": ".ts", ".jsx": ".js", ".cc": ".cpp", ".cxx": ".cpp"}


def is_test(path: str) -> bool:
    """By its name alone. Most projects leave their tests out of the report."""
    *folders, name = path.lower().split("/")
    parts = posixpath.splitext(name)[0].replace(".", "_").split("_")
    return not TEST_WORDS.isdisjoint([*folders, parts[0], parts[-1]])


def among_measured(paths: Iterable[str], measured: Collection[str], known: Collection[str]) -> list[str]:
    """Files in folders where their language is measured. `known` holds the files that were there before.

    That is beside a measured file, or in a new folder below one. An old folder with nothing measured is left out on
    purpose, and so is a new one at the top, such as `tools`.
    """
    candidates = [path for path in paths if not is_test(path) and not _SUPPORT_NAME.search(posixpath.basename(path))]
    if not candidates:
        return []
    beside = set(map(_place, measured))
    above = {(parent, language) for folder, language in beside for parent in _parents(folder)} | beside
    occupied = {_place(path) for path in known if not is_test(path)}

    def is_among(path: str) -> bool:
        folder, language = _place(path)
        for each in [folder, *_parents(folder)]:
            if (each, language) in beside and each == folder:
                return True
            if (each, language) in above and (each != folder or (each, language) not in occupied):
                return bool(each)
            if (each, language) in occupied or posixpath.basename(each).lower() in _SUPPORT_FOLDERS:
                return False
        return False

    return sorted(filter(is_among, candidates))


def new_files(before: Listing, after: Listing, measured: Collection[str]) -> list[str]:
    """Files in measured folders that are not in `measured`, and are not copies of an existing file."""
    if not (before.whole and after.whole) or not (
        added := (after.digests.keys() - before.digests.keys()).difference(measured)
    ):
        return []
    known = set(before.digests.values())
    return among_measured((path for path in added if after.digests[path] not in known), measured, before.digests)


def worth_reading(changed: Iterable[str], measured: Collection[str]) -> list[str]:
    """The files whose source to ask for before the base is known: any that `new_files` may turn out to name."""
    return among_measured((path for path in changed if path not in measured), measured, ())[:MOST_FILES]


def departed(before: Listing, after: Listing, new: Iterable[str]) -> list[str]:
    """The deleted files of which these may be the new names."""
    languages = {_place(path)[1] for path in new}
    return (
        [path for path in before.digests.keys() - after.digests.keys() if _place(path)[1] in languages]
        if languages
        else []
    )


def untested_lines(file: SourceFile) -> list[int]:
    """The statements in its functions. A file of types or constants has none, and comments may exclude some."""
    if any(map(_SKIPPED.search, file.lines[:_HEADER_LINES])):
        return []
    marked = {number for number, line in enumerate(file.lines, 1) if _EXCLUDED_LINE.search(line)}
    excluded = marked.union(*(range(first, last + 1) for first, last in file.syntax.statements if first in marked))
    edges = [number for number, line in enumerate(file.lines, 1) if _EXCLUDED_EDGE.search(line)]
    lines = (line for line in file.body_lines() if line not in excluded and bisect_left(edges, line) % 2 == 0)
    return list(filter(file.has_something_to_test, lines))


def _place(path: str) -> tuple[str, str]:
    extension = posixpath.splitext(path)[1]
    return posixpath.dirname(path), _LANGUAGES.get(extension, extension)


def _parents(folder: str) -> list[str]:
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:count]) for count in reversed(range(len(parts)))]
