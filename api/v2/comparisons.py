"""Why a figure changed: every line that differs between two builds, and the lines that flip by themselves."""

from drf_spectacular.utils import inline_serializer
from msgspec.structs import asdict, replace
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, CharField, ChoiceField, FloatField, IntegerField

from api.v2 import lookup, paging
from api.v2.authentication import viewer_of
from api.v2.errors import Expired
from api.v2.forms import RepositoryQuery, optional_text
from api.v2.routes import Query, reads
from api.v2.serializers import ChangeSerializer, Serializer, TotalsSerializer, texts
from coverage_hub.builds import blobs, comparison, refs
from coverage_hub.builds.caveats import caveats
from coverage_hub.builds.models import Build
from coverage_hub.engine import flaky, shares
from coverage_hub.engine.account import Account, FileChange, Kind
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.never_ran import Obstacle

_KINDS = [kind.value for kind in Kind]
_MOST_UNREAD = 1000
_WARNINGS = "Why either build's lines may mislead, as when it is pending or lacks a job."


class ComparisonQuery(Serializer):
    base = IntegerField(
        required=False, min_value=1, help_text="Any build of the same repository, in place of the base."
    )
    kind = ChoiceField(_KINDS, required=False, help_text="List only lines of this class.")
    sort = ChoiceField(
        ["path", "effect"], default="path", help_text="With `effect`, the largest rise or fall is first."
    )
    limit = paging.limit_field(100, 1000)
    cursor = paging.cursor_field()


class UntestedQuery(Serializer):
    base = IntegerField(
        required=False, min_value=1, help_text="Any build of the same repository, in place of the base."
    )
    limit = paging.limit_field(100, 1000)
    cursor = paging.cursor_field()


class FlakyQuery(Serializer):
    limit = paging.limit_field(1000, 1000)
    cursor = paging.cursor_field()


class BranchFlakyQuery(RepositoryQuery, FlakyQuery):
    branch = optional_text("By default, the default branch.")


class LineChangeSerializer(Serializer):
    """One line on both sides."""

    kind = ChoiceField(_KINDS)
    line = IntegerField(allow_null=True, help_text="Null if the line no longer exists.")
    base_line = IntegerField(allow_null=True, help_text="Null if it did not exist.")
    covered = BooleanField(allow_null=True, help_text="Null if it is not relevant, or its file is in no report.")
    was_covered = BooleanField(allow_null=True)
    moved_from = CharField(allow_null=True, help_text="A path. A moved line may also be lost or gained.")


class FileChangeSerializer(Serializer):
    """A file that differs from the base's."""

    path = CharField()
    base_path = CharField(allow_null=True, help_text="Null for an added file; another path for a renamed one.")
    before = TotalsSerializer(allow_null=True)
    after = TotalsSerializer(allow_null=True)
    source_changed = BooleanField()
    unaligned = BooleanField(help_text="The file changed, but its source is missing, so only totals are known.")
    effect = FloatField(help_text="Its share of `change.delta`, in points. The shares of all files add up to that.")
    lines = LineChangeSerializer(many=True, help_text="Unchanged lines are left out.")


class EffectSerializer(Serializer):
    """What one class of lines did to the totals."""

    lines = IntegerField(help_text="Lines in the class.")
    relevant = IntegerField(help_text="Its share of the change in relevant lines.")
    covered = IntegerField(help_text="Its share of the change in covered lines.")


class ComparisonSerializer(Serializer):
    """A build against another."""

    build = IntegerField()
    base = IntegerField(allow_null=True, help_text="Null if the build has not been compared with any.")
    warnings = texts(_WARNINGS)
    headline = CharField(source="figure.headline")
    before = TotalsSerializer(allow_null=True)
    after = TotalsSerializer(source="figure")
    change = ChangeSerializer(source="*")
    effects = inline_serializer(
        "Effects",
        {kind: EffectSerializer() for kind in _KINDS},
        help_text="They add up exactly to the difference between `before` and `after`.",
    )
    unmeasured_files = texts("Changed source files that no report mentions.")
    results = FileChangeSerializer(many=True)
    next = paging.next_field()


class UntestedFunctionSerializer(Serializer):
    """A function that has new or edited lines, and of whose body no line ran."""

    path = CharField()
    name = CharField(help_text="With the classes and functions around it, as in `Cart.refund`.")
    first_line = IntegerField()
    last_line = IntegerField()
    is_new = BooleanField(help_text="False if it was there before, and was edited.")
    changed_lines = IntegerField(help_text="Its relevant lines that are new or edited, its header included.")
    relevant_lines = IntegerField(help_text="Of its body.")


class UnreadFileSerializer(Serializer):
    """A file that may hold such functions, and could not be looked into."""

    path = CharField()
    why = ChoiceField(
        [each.value for each in Obstacle],
        help_text="The hub lacks a version's source; its language has no parser, or that failed; no report names it.",
    )


class UntestedSerializer(Serializer):
    """The functions that changed between two builds and never ran in the later one."""

    build = IntegerField()
    base = IntegerField()
    warnings = texts(_WARNINGS)
    count = IntegerField(help_text="Functions on all pages.")
    unread_count = IntegerField(help_text="If this is not 0, the list may lack functions.")
    unread_files = UnreadFileSerializer(many=True, help_text="The first 1,000.")
    results = UntestedFunctionSerializer(many=True, help_text="The longest first.")
    next = paging.next_field()


class EvidenceSerializer(Serializer):
    """Two builds that disagreed about a line."""

    seen = ChoiceField(
        [each.value for each in flaky.Seen],
        help_text="A `flip` between builds of the same code, or a `loss` on the default branch in an unchanged file.",
    )
    covered_in = IntegerField(help_text="A build's id.")
    missed_in = IntegerField(help_text="A build's id.")
    age = IntegerField(help_text="In builds. Evidence expires at 50.")


class FlakyLineSerializer(Serializer):
    """A line that is known to flip, and so never fails a build."""

    path = CharField()
    line = IntegerField()
    evidence = EvidenceSerializer(many=True)


_FlakyPage = paging.page_of(FlakyLineSerializer)


@reads("Compare a build", ComparisonSerializer, ComparisonQuery)
def get_comparison(request: Request, build_id: int, query: Query) -> dict[str, object]:
    """With the base that it was judged against, or with any other build. Each line that differs has one class."""
    base, build, figure, account = _compared(request, build_id, query)
    points = {file.path: shares.points_of_file(file, figure) for file in account.files}
    files = _of_kind(account, query["kind"]) if "kind" in query else account.files
    if query.get("sort") == "effect":
        files = sorted(files, key=lambda file: -abs(points[file.path]))
    page = paging.in_order(request, files, query)
    return {
        "build": build.pk,
        "base": base and base.pk,
        "warnings": caveats(base, build),
        "figure": figure,
        "before": figure.before and replace(figure, totals=figure.before),
        "change": account.change(),
        "effects": account.effects(),
        "unmeasured_files": account.unmeasured_files,
        "results": [
            _with_figures(file, figure.count_branches) | {"effect": points[file.path]} for file in page.results
        ],
        "next": page.next,
    }


@reads("List the functions that changed and never ran", UntestedSerializer, UntestedQuery)
def list_untested_functions(request: Request, build_id: int, query: Query) -> dict[str, object]:
    """Since its base, or any other build. One that only lost coverage, moved or was reformatted has not changed."""
    base, build, _, account = _compared(request, build_id, query)
    if not base:
        raise InputError("no_base", f"Build {build.pk} has not been compared with a base. Give a build's id as `base`.")
    found = comparison.functions_never_ran(base, build, account)
    unread = [{"path": path, "why": why.value} for why, paths in found.unread.items() for path in paths]
    page = paging.in_order(request, found.functions, query)
    return {
        "build": build.pk,
        "base": base.pk,
        "warnings": caveats(base, build),
        "count": len(found.functions),
        "unread_count": len(unread),
        "unread_files": unread[:_MOST_UNREAD],
        "results": page.results,
        "next": page.next,
    }


@reads("List a build's flaky lines", _FlakyPage, FlakyQuery)
def list_build_flaky_lines(request: Request, build_id: int, query: Query) -> paging.Page:
    """All that were known when it was judged, at their places in its commit."""
    return paging.in_order(request, _flaky_lines(lookup.build(viewer_of(request), build_id)), query)


@reads("List a branch's flaky lines", _FlakyPage, BranchFlakyQuery)
def list_flaky_lines(request: Request, query: Query) -> paging.Page:
    """The flaky lines of the branch's latest complete build."""
    branch = refs.find_branch(lookup.repository(viewer_of(request), query["repo"]), query["branch"])
    return paging.in_order(request, _flaky_lines(branch.measured) if branch and branch.measured else [], query)


def _compared(request: Request, build_id: int, query: Query) -> tuple[Build | None, Build, Figure, Account]:
    viewer = viewer_of(request)
    build = lookup.build(viewer, build_id)
    if "base" in query:
        _require_comparable(base := lookup.build(viewer, query["base"]), build)
        return base, build, comparison.figure_between(base, build), comparison.between(base, build)
    if build.expired:
        raise Expired
    return build.base if build.change else None, build, build.figure, comparison.as_judged(build)


def _require_comparable(base: Build, build: Build) -> None:
    if base.repository_id != build.repository_id:
        raise InputError("invalid_field", "`base` must be a build of the same repository.")
    for each in (base, build):
        if each.expired:
            raise Expired
        if not each.report:
            raise InputError("no_report", f"Build {each.pk} has no report to compare, as it is {each.shown_state}.")


def _of_kind(account: Account, kind: str) -> list[FileChange]:
    files = (replace(file, lines=[line for line in file.lines if line.kind == kind]) for file in account.files)
    return [file for file in files if file.lines or (file.unaligned and kind == Kind.UNALIGNED)]


def _with_figures(file: FileChange, count_branches: bool) -> dict[str, object]:
    before, after = (totals and Figure(totals, None, count_branches) for totals in (file.before, file.after))
    return asdict(file) | {"before": before, "after": after}


def _flaky_lines(build: Build) -> list[dict[str, object]]:
    if build.expired:
        raise Expired
    found = flaky.flaky_lines(blobs.memory(build.memory))
    return [{"path": path, "line": line, "evidence": evidence} for (path, line), evidence in found.items()]
