"""Coverage by test on a source page: a line opens its tests, and a test marks its lines."""

from dataclasses import dataclass, field

from django.http import HttpRequest
from django.template.loader import render_to_string

from coverage_hub.builds import blobs
from coverage_hub.builds.models import Build, Job
from coverage_hub.engine.testing.by_test import lines_in, union
from coverage_hub.engine.testing.names import OUTSIDE
from coverage_hub.web import query, suites
from coverage_hub.web.links import source_url

_MOST_OF_A_FILE, _MOST_OF_A_LINE = 10, 50


@dataclass(frozen=True)
class FileTests:
    known: frozenset[int] = frozenset()  # The lines whose tests are known.
    line: int = 0  # The one that is open.
    opened_row: str = ""
    test: str = ""
    of_the_test: frozenset[int] = frozenset()
    widest: list[tuple[str, int, int]] = field(default_factory=list)  # A test, its number of lines, and its first.
    count: int = 0


def file_tests(
    request: HttpRequest, build: Build, measured_by: Build | Job, path: str, by_test: dict[str, int]
) -> FileTests:
    if not by_test:
        return FileTests()
    known, test = frozenset(lines_in(union(set(by_test.values())))), request.GET.get("test", "")
    asked = query.text(request, "line")
    line = int(asked) if asked.isdecimal() and int(asked) in known else 0
    named = {name: bits for name, bits in by_test.items() if name != OUTSIDE}
    widest = sorted(named, key=lambda name: (-named[name].bit_count(), name))[:_MOST_OF_A_FILE]
    return FileTests(
        known,
        line,
        _opened_row(build, measured_by, path, line, by_test) if line else "",
        test,
        frozenset(lines_in(named.get(test, 0))),
        [(name, named[name].bit_count(), lines_in(named[name])[0]) for name in widest],
        len(named),
    )


def _opened_row(build: Build, measured_by: Build | Job, path: str, line: int, by_test: dict[str, int]) -> str:
    ran = sorted(name for name, bits in by_test.items() if bits >> line & 1)
    names, statuses = [name for name in ran if name != OUTSIDE], blobs.suite(build.suite).statuses
    words = {name: suites.word_of(statuses.get(name)) for name in names[:_MOST_OF_A_LINE]}
    context = {
        "build": build,
        "path": path,
        "line": line,
        "tests": [
            (name, source_url(measured_by, path, line, test=name), word, suites.TONES[word])
            for name, word in words.items()
        ],
        "count": len(names),
        "more": len(names) - len(words),
        "outside": ran != names,
        "close_url": source_url(measured_by, path, line),
    }
    return render_to_string("parts/line_tests.html", context)
