"""A build's tests: how each ended, and which lines each ran."""

from rest_framework.request import Request
from rest_framework.serializers import CharField, ChoiceField, IntegerField

from api.v2 import lookup, paging
from api.v2.authentication import viewer_of
from api.v2.errors import Expired
from api.v2.routes import Query, reads
from api.v2.serializers import Serializer, lines_by_path
from coverage_hub.builds import blobs
from coverage_hub.builds.models import Build
from coverage_hub.builds.tested_lines import LinesOfTests
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.testing.by_test import lines_in
from coverage_hub.engine.testing.results import WORDS


class ListQuery(Serializer):
    path = CharField(required=False, trim_whitespace=False, help_text="Only the tests that ran this file.")
    line = IntegerField(required=False, min_value=1, help_text="With `path`: only those that ran this line.")
    status = ChoiceField(WORDS, required=False, help_text="Only the tests with this status.")
    limit = paging.limit_field(10_000, 10_000)
    cursor = paging.cursor_field()


class NameQuery(Serializer):
    name = CharField(trim_whitespace=False, help_text="Give the test's name, as /tests lists it.")


class NamedTestSerializer(Serializer):
    """A test."""

    name = CharField()


class TestLinesSerializer(NamedTestSerializer):
    """A test, and the lines that it ran."""

    status = ChoiceField(WORDS, allow_null=True, help_text="Null if no results name it.")
    lines = lines_by_path()


@reads("List a build's tests", paging.page_of(NamedTestSerializer), ListQuery)
def list_tests(request: Request, build_id: int, query: Query) -> paging.Page:
    """By name. With `path`, from its coverage by test, and otherwise from its test results."""
    build = _unexpired(request, build_id)
    if "line" in query and "path" not in query:
        raise InputError("missing_field", "`line` needs `path`.")
    names = _that_ran(build, query["path"], query.get("line")) if "path" in query else None
    if names is None or "status" in query:
        statuses, wanted = blobs.suite(build.suite).statuses, query.get("status")
        among = sorted(statuses) if names is None else filter(statuses.__contains__, names)
        names = [name for name in among if wanted in (None, statuses[name].word)]
    page = paging.in_order(request, names, query)
    return paging.Page([{"name": name} for name in page.results], page.next)


@reads("Get a test's lines", TestLinesSerializer, NameQuery)
def get_test(request: Request, build_id: int, query: Query) -> dict[str, object]:
    build, name = _unexpired(request, build_id), query["name"]
    status, lines = blobs.suite(build.suite).statuses.get(name), LinesOfTests(build).of_test(name)
    if status is None and not lines:
        raise InputError("not_found", f"This build has no test {name[:300]!r}. /tests lists those that it has.")
    by_path = {path: lines_in(lines[path]) for path in sorted(lines)}
    return {"name": name, "status": None if status is None else status.word, "lines": by_path}


def _unexpired(request: Request, build_id: int) -> Build:
    build = lookup.build(viewer_of(request), build_id)
    if build.expired:
        raise Expired
    return build


def _that_ran(build: Build, path: str, line: int | None) -> list[str]:
    if blobs.packed(build.report).table.get(path) is None:
        raise InputError("not_found", f"No file {path[:300]!r} was measured here. /files lists those that were.")
    by_test = LinesOfTests(build).of_file(path)
    return sorted(name for name, bits in by_test.items() if name and (line is None or bits >> line & 1))
