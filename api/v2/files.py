"""The files of a build or a job, and their lines."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from django.http import StreamingHttpResponse
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, CharField, ChoiceField, DictField, IntegerField, ListField

from api.v2 import lcov, lookup, paging
from api.v2.authentication import viewer_of
from api.v2.errors import Expired
from api.v2.forms import optional_text
from api.v2.routes import Query, reads
from api.v2.serializers import Serializer, TotalsSerializer
from coverage_hub.builds import blobs, sources, teams
from coverage_hub.builds.caveats import caveats
from coverage_hub.builds.functions import functions_of
from coverage_hub.builds.models import Build, Job, Slice
from coverage_hub.engine import config
from coverage_hub.engine._missed_branches import missed_branches
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.packing import Packed
from coverage_hub.engine.totals import Totals
from coverage_hub.repos.access import Viewer


class File(NamedTuple):
    path: str
    totals: Totals
    percent: Fraction | None


_ORDERS: dict[str, Callable[[File], int | float]] = {
    "path": lambda file: 0,  # As they are stored.
    "missed": lambda file: -file.totals.missed_lines,
    "percent": lambda file: 101 if file.percent is None else float(file.percent),
}


class FilesQuery(Serializer):
    folder = optional_text("Only files under this folder.")
    q = optional_text("Only paths that contain this, in any letter case.")
    component = optional_text("Only the files of this component.")
    team = optional_text("Only the files of this team: `@acme/payments`, or `unowned`.")
    missed = BooleanField(default=False, help_text="Only files with an uncovered line.")
    sort = ChoiceField([*_ORDERS], default="path", help_text="By path, most missed lines, or lowest percentage.")
    limit = paging.limit_field(10_000, 10_000)
    cursor = paging.cursor_field()


class FileQuery(Serializer):
    path = CharField(trim_whitespace=False, help_text="Give the file's path in the repository, as /files lists it.")


class FileSerializer(TotalsSerializer):
    """One file's totals."""

    path = CharField()


class FunctionSerializer(Serializer):
    """A named function. Its counts are of its body, with any functions within it."""

    name = CharField(help_text="With the classes and functions around it, as in `Cart.refund`.")
    first_line = IntegerField()
    last_line = IntegerField()
    covered_lines = IntegerField()
    relevant_lines = IntegerField()


class FileLinesSerializer(FileSerializer):
    """One file's totals, functions, lines and source."""

    warnings = ListField(child=CharField(), help_text="Why these lines may not be final, as in a pending build.")
    functions = FunctionSerializer(many=True, help_text="Empty if the hub lacks the source, or a parser for it.")
    lines = DictField(child=IntegerField(), help_text="Hits by line number, for the relevant lines.")
    line_branches = DictField(
        child=ListField(child=IntegerField(), min_length=2, max_length=2),
        help_text="Covered and total branch outcomes by line number.",
    )
    missed_branches = DictField(
        child=ListField(child=CharField()),
        help_text="What each partly covered line missed, in words for people, if the reports say.",
    )
    source = CharField(allow_null=True, help_text="Null if the hub lacks it, and for an upload token.")  # type: ignore[assignment]


_FilePage = paging.page_of(FileSerializer)


@reads("List a build's files", _FilePage, FilesQuery)
def list_build_files(request: Request, build_id: int, query: Query) -> paging.Page:
    build = lookup.build(viewer_of(request), build_id)
    return paging.in_order(request, _files(build, build, query), query)


@reads("Get a file's lines", FileLinesSerializer, FileQuery)
def get_build_file(request: Request, build_id: int, query: Query) -> dict[str, object]:
    viewer = viewer_of(request)
    build = lookup.build(viewer, build_id)
    return _lines(viewer, build, build, query["path"])


@reads("Download a build as LCOV", None)
def get_build_lcov(request: Request, build_id: int) -> StreamingHttpResponse:
    """All jobs merged, with the repository's own paths. It reads back to the same totals, branches included."""
    build = lookup.build(viewer_of(request), build_id)
    return StreamingHttpResponse(
        lcov.records(_packed(build, build).report()),
        content_type="text/plain; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="build-{build.pk}.lcov"'},
    )


@reads("List a job's files", _FilePage, FilesQuery)
def list_job_files(request: Request, job_id: int, query: Query) -> paging.Page:
    job = lookup.job(viewer_of(request), job_id)
    return paging.in_order(request, _files(job.build, job, query), query)


@reads("Get a file's lines in one job", FileLinesSerializer, FileQuery)
def get_job_file(request: Request, job_id: int, query: Query) -> dict[str, object]:
    viewer = viewer_of(request)
    job = lookup.job(viewer, job_id)
    return _lines(viewer, job.build, job, query["path"])


def _packed(build: Build, measured: Build | Job) -> Packed:
    if build.expired:
        raise Expired
    return blobs.packed(measured.report)


def _files(build: Build, measured: Build | Job, query: Query) -> list[File]:
    settings, table = config.parse(build.config), _packed(build, measured).table
    if isinstance(measured, Job):  # A job's report still has the ignored files.
        table = table.select(settings.measures)
    if name := query["component"]:
        if name not in settings.components:
            raise InputError("not_found", f"This build has no component {name[:100]!r}.")
        table = table.select(settings.components[name].owns)
    if team := teams.named(query["team"]):
        if not build.slices.filter(kind=Slice.Kind.TEAM, name=team).exists():
            reason = "Teams come from CODEOWNERS, once a build has ended."
            raise InputError("not_found", f"This build has no team {team[:100]!r}. {reason}")
        table = table.select(teams.files_of(build, team))
    folder, part = f"{query['folder'].strip('/')}/".lstrip("/"), query["q"].casefold()
    files = [
        File(path, totals, totals.percent(settings.count_branches))
        for path, totals in table.select(lambda path: path.startswith(folder) and part in path.casefold())
        if totals.missed_lines or not query["missed"]
    ]
    return sorted(files, key=_ORDERS[query["sort"]])


def _lines(viewer: Viewer, build: Build, measured: Build | Job, path: str) -> dict[str, object]:
    packed = _packed(build, measured)
    if (totals := packed.table.get(path)) is None:
        raise InputError("not_found", f"No file {path[:300]!r} was measured here. /files lists those that were.")
    digest = blobs.listing(measured.listing).digests.get(path, "")
    source, report = sources.load(build.repository_id, [digest]).get(digest), packed.only(path)
    functions = functions_of(path, source, report.hits(path))
    if not viewer.source_readable().filter(pk=build.repository_id).exists():
        source = None
    return {
        **File(path, totals, totals.percent(build.figure.count_branches))._asdict(),
        "warnings": caveats(build) if measured is build else [],
        "functions": functions,
        "lines": report.hits(path),
        "line_branches": report.branch_counts(path),
        "missed_branches": missed_branches(report, path),
        "source": None if source is None else source.decode(errors="replace"),
    }
