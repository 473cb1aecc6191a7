"""Receipts, builds and jobs as JSON."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from msgspec.structs import asdict
from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, ChoiceField, FloatField, IntegerField

from api.v2 import results_key
from coverage_hub.builds import blobs, flakes
from coverage_hub.builds.failures import failures_of
from coverage_hub.builds.models import Build, Job, Slice, State, Upload
from coverage_hub.engine.account import Kind
from coverage_hub.engine.teams import UNOWNED
from coverage_hub.engine.testing.changes import MOST_LISTED, Fate
from coverage_hub.engine.verdict import findings, sentences
from coverage_hub.engine.verdict.findings import Cause, Finding, Outcome, Rule, first_lines
from coverage_hub.repos.links import url_of

MOST_LINES = findings.MOST_LINES

Serializer = serializers.Serializer[Any]


class TextOrNull(CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: str) -> Any:
        return value or None


class PageUrl(serializers.URLField):
    def __init__(self, source: str = "*", help_text: str = "Its page.") -> None:
        super().__init__(source=source, help_text=help_text)

    def to_representation(self, value: Any) -> str:
        return url_of(value)


def texts(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=CharField(), help_text=help_text)


def lines_by_path() -> serializers.DictField:
    return serializers.DictField(child=serializers.ListField(child=IntegerField()), help_text="Line numbers by path.")


class TotalsSerializer(Serializer):
    """Exact counts. Only `percent` is derived."""

    files = IntegerField(source="totals.files")
    relevant_lines = IntegerField(source="totals.relevant_lines", help_text="Lines that a test could run.")
    covered_lines = IntegerField(source="totals.covered_lines", help_text="Lines that ran.")
    hits = IntegerField(source="totals.hits", help_text="The sum of all lines' counts.")
    branches = IntegerField(source="totals.branches", help_text="Branch outcomes.")
    covered_branches = IntegerField(source="totals.covered_branches")
    percent = FloatField(allow_null=True, help_text="Unrounded. Null with no relevant lines. Follows `count_branches`.")


class FigureSerializer(Serializer):
    totals = TotalsSerializer(source="figure")
    headline = CharField(source="figure.headline", help_text="Such as `68.256% (-0.04%) from 68.299%`.")


class VerdictSerializer(Serializer):
    passed = BooleanField()
    reasons = texts("The rules that were broken. An informational gate passes, and still gives them.")


class CulpritSerializer(Serializer):
    """A function that holds some of a finding's lines."""

    name = CharField(help_text="With the classes and functions around it, as in `Cart.refund`.")
    path = CharField()
    first_line = IntegerField()
    last_line = IntegerField()
    lines = IntegerField(help_text="How many of the finding's lines it holds.")
    fault = CharField(help_text="Words to follow its name, such as `is new and untested`.")


class SuspectSerializer(Serializer):
    """A test that may be why lines lost coverage."""

    name = CharField()
    fate = ChoiceField([each.value for each in Fate], source="fate.value", help_text="What became of it.")


class SignatureSerializer(Serializer):
    """Who granted a waiver, and why."""

    id = IntegerField()
    by = CharField()
    reason = CharField()


class FindingSerializer(Serializer):
    """A rule of the gate that does not simply hold."""

    rule = ChoiceField([each.value for each in Rule], source="rule.value")
    outcome = ChoiceField([each.value for each in Outcome], source="outcome.value")
    scope = TextOrNull(help_text="The component whose gate it is, or `flag:NAME`. Null for the whole build's.")
    cause = ChoiceField(
        [each.value for each in Cause],
        source="doubt.cause.value",
        allow_null=True,
        help_text="Null with no doubt.",
    )
    message = serializers.SerializerMethodField(help_text="What was found and, for a doubt, what settles it.")
    functions = serializers.SerializerMethodField(help_text="At most 100, the one with the most lines first.")
    lines = lines_by_path()
    tests = SuspectSerializer(
        many=True,
        help_text="At most 100 that ran lost lines in the base. If unknown, the removed and newly skipped ones.",
    )
    teams = texts("The owners of its lines in CODEOWNERS, the one with the most first.")
    causes = serializers.SerializerMethodField(help_text="Sentences about those tests. `message` ends with them.")
    waivers = SignatureSerializer(
        many=True, help_text="Waivers that cover the finding or, if it is not waived, other lines."
    )

    def get_causes(self, finding: Finding) -> list[str]:
        return sentences.causes(finding)

    def get_message(self, finding: Finding) -> str:
        return sentences.message(finding)

    @extend_schema_field(CulpritSerializer(many=True))
    def get_functions(self, finding: Finding) -> object:
        rows = [
            asdict(each.function) | asdict(each) | {"fault": sentences.fault(finding, each)}
            for each in finding.functions
        ]
        return CulpritSerializer(rows, many=True).data


class ChangeSerializer(Serializer):
    """What differs from the base, in relevant lines."""

    delta = FloatField(source="figure.delta", allow_null=True, help_text="The change of `percent`, in points.")
    new_lines = IntegerField(source="change.new_lines", help_text="Added or edited.")
    new_covered = IntegerField(source="change.new_covered")
    new_files = IntegerField(source="change.new_files", help_text="Files that have new lines.")
    moved_lines = IntegerField(source="change.moved_lines")
    reformatted_lines = IntegerField(source="change.reformatted_lines", help_text="Changed in layout or names alone.")
    removed_lines = IntegerField(source="change.removed_lines")
    lost_lines = IntegerField(source="change.lost_lines", help_text="Existing lines that are no longer covered.")
    lost_files = IntegerField(source="change.lost_files", help_text="Files that have lost lines.")
    gained_lines = IntegerField(source="change.gained_lines")
    flaky_lines = IntegerField(source="change.flaky_lines", help_text="Lost or gained, but known to flip.")
    unmeasured_lines = IntegerField(source="change.unmeasured_lines", help_text="Their job is absent.")
    unaligned_files = IntegerField(source="change.unaligned_files", help_text="Changed, with unknown source.")


class BaseSerializer(Serializer):
    """The build that another is compared with."""

    id = IntegerField(source="base.pk")
    commit = CharField(source="base.commit")
    reason = CharField(source="base_reason", help_text="Why this base was chosen.")
    approximate = BooleanField(help_text="Other people's commits may lie between the two.")


class SliceSerializer(FigureSerializer):
    """A flag's, a component's or a team's part of a build."""

    name = CharField()
    verdict = VerdictSerializer(allow_null=True, help_text="Null unless it has a gate.")


class JobSerializer(FigureSerializer):
    """One upload's part of a build."""

    id = IntegerField()
    number = CharField(help_text="The build's number, a dot, and the job's position.")
    url = PageUrl()
    build = IntegerField(source="build_id")
    upload = IntegerField(source="upload_id", allow_null=True, help_text="The id of its receipt.")
    flag = TextOrNull()
    name = TextOrNull()
    attempt = IntegerField()
    tests_failed = BooleanField(help_text="Its upload said that tests failed.")
    current = BooleanField(help_text="The job has been read, and no later attempt replaced it.")
    carried_from = IntegerField(source="carried_from_id", allow_null=True, help_text="The build that measured it.")
    headline = CharField(help_text="Such as `68.256% (-0.04%) from 68.299%`, or `50.0%. no earlier job`.")


class ResultsSerializer(Serializer):
    """A build's test results. Each list holds at most 100 names."""

    passed = IntegerField(help_text="Includes tests that passed on a retry.")
    failed = IntegerField()
    skipped = IntegerField()
    failing = texts("Tests that failed, and suites that failed to load.")
    flaky = texts("Tests that both passed and failed on this code, and failing ones that did so on the default branch.")
    removed = texts("The base's tests that are gone.")
    newly_skipped = texts("Tests that ran in the base.")
    not_run = texts("The base's tests that have no result, and may well still exist.")


class FailureSerializer(Serializer):
    """A failing or flaky test."""

    name = CharField()
    message = TextOrNull(help_text="Null once it has expired, and for an upload token.")
    flaky_on = TextOrNull(help_text="The default branch, if the test is known to be flaky there.")


class ResultsDetailSerializer(ResultsSerializer):
    """A build's test results, with messages. Each list of names holds at most 100."""

    failures = FailureSerializer(many=True, help_text="The failing tests, and then the flaky ones.")


class BuildSerializer(Serializer):
    """One CI run of one tested commit."""

    id = IntegerField()
    number = CharField(help_text="CI's id for the run, or else a counter.")
    url = PageUrl()
    repo = CharField(source="repository.slug")
    commit = CharField(help_text="The commit that was tested.")
    head = TextOrNull(help_text="The pull request's head, if a merge of it was tested.")
    branch = CharField(help_text="Empty if unknown.")
    pull_request = IntegerField(allow_null=True)
    target = TextOrNull(help_text="The branch that the pull request would merge into.")
    trusted = BooleanField(help_text="False for a fork's upload with no secret.")
    uncommitted = BooleanField(help_text="It measured uncommitted edits, so it is not used as a base or for a badge.")
    message = CharField()
    author = TextOrNull()
    ci_url = TextOrNull()
    created_at = serializers.DateTimeField()
    committed_at = serializers.DateTimeField(allow_null=True, help_text="Null if no client or forge has reported it.")
    backfilled = BooleanField(help_text="It measured a past commit, outside CI.")
    state = ChoiceField(State.values, source="shown_state")
    expired = BooleanField(help_text="Its line data is gone; its figures stay.")
    missing_jobs = texts("Jobs that the base had. While pending, those that are still expected.")
    jobs = serializers.SerializerMethodField(help_text="The current ones.")
    totals = TotalsSerializer(source="figure")
    base = serializers.SerializerMethodField()
    change = serializers.SerializerMethodField()
    unmeasured_files = texts("The first 100 changed source files that no report mentions.")
    headline = CharField(help_text="Such as `68.256% (-0.04%) from 68.299%`.")
    summary = texts("The figures in sentences.")
    verdict = serializers.SerializerMethodField(help_text="Null unless the build is complete or skipped.")
    findings = serializers.SerializerMethodField(help_text="Each lists its first 1,000 lines.")
    waivers = serializers.SerializerMethodField(help_text="The waivers that its findings name.")
    flags = serializers.SerializerMethodField()
    components = serializers.SerializerMethodField()
    teams = serializers.SerializerMethodField(help_text="The owners in the commit's CODEOWNERS.")
    unowned = serializers.SerializerMethodField(
        help_text="The files with no owner in CODEOWNERS. Null if there are none."
    )
    tests = serializers.SerializerMethodField(help_text="Null unless test results have been read.")

    @extend_schema_field(ResultsSerializer(allow_null=True))
    def get_tests(self, build: Build) -> object:
        if not build.tests:
            return None
        if "flaky" not in self.context:  # Asked once for a whole page of builds.
            self.context["flaky"] = flakes.known_in(getattr(self.root.instance, "results", [build]))
        lists = {name: getattr(build.tests, name).first for name in ("failing", "removed", "newly_skipped", "not_run")}
        return asdict(build.tests.counts) | lists | {"flaky": [*self.context["flaky"][build.pk]][:MOST_LISTED]}

    @extend_schema_field(JobSerializer(many=True))
    def get_jobs(self, build: Build) -> object:
        current: list[Job] = [job for job in build.jobs.all() if job.current]
        return _JOBS.to_representation(current)

    @extend_schema_field(BaseSerializer(allow_null=True))
    def get_base(self, build: Build) -> object:
        return _BASE.to_representation(build) if build.base else None

    @extend_schema_field(ChangeSerializer(allow_null=True))
    def get_change(self, build: Build) -> object:
        return _CHANGE.to_representation(build) if build.change else None

    @extend_schema_field(VerdictSerializer(allow_null=True))
    def get_verdict(self, build: Build) -> object:
        judged = build.verdict and build.shown_state != State.PENDING
        return _VERDICT.to_representation(build.verdict) if judged else None

    @extend_schema_field(FindingSerializer(many=True))
    def get_findings(self, build: Build) -> object:
        return _FINDINGS.to_representation(build.findings if build.shown_state != State.PENDING else [])

    @extend_schema_field(SignatureSerializer(many=True))
    def get_waivers(self, build: Build) -> object:
        shown = build.findings if build.shown_state != State.PENDING else []
        return list(map(asdict, dict.fromkeys(waiver for each in shown for waiver in each.waivers)))

    @extend_schema_field(SliceSerializer(many=True))
    def get_flags(self, build: Build) -> object:
        return _SLICES.to_representation([each for each in build.slices.all() if each.kind == Slice.Kind.FLAG])

    @extend_schema_field(SliceSerializer(many=True))
    def get_components(self, build: Build) -> object:
        return _SLICES.to_representation([each for each in build.slices.all() if each.kind == Slice.Kind.COMPONENT])

    @extend_schema_field(SliceSerializer(many=True))
    def get_teams(self, build: Build) -> object:
        teams = (each for each in build.slices.all() if each.kind == Slice.Kind.TEAM)
        return _SLICES.to_representation([each for each in teams if each.name != UNOWNED])

    @extend_schema_field(SliceSerializer(allow_null=True))
    def get_unowned(self, build: Build) -> object:
        found = [each for each in build.slices.all() if (each.kind, each.name) == (Slice.Kind.TEAM, UNOWNED)]
        return next(iter(_SLICES.to_representation(found)), None)


# Made once, as making a serializer costs more than using it.
_JOBS, _SLICES, _FINDINGS = JobSerializer(many=True), SliceSerializer(many=True), FindingSerializer(many=True)
_BASE, _CHANGE, _VERDICT = BaseSerializer(), ChangeSerializer(), VerdictSerializer()


class NotableLinesSerializer(Serializer):
    """The first 1,000 of each kind. A build's comparison has them all."""

    uncovered_new = lines_by_path()
    lost = lines_by_path()
    flaky = lines_by_path()


class BuildDetailSerializer(BuildSerializer):
    """A build, with the lines that its verdict is about."""

    lines = serializers.SerializerMethodField()

    @extend_schema_field(ResultsDetailSerializer(allow_null=True))
    def get_tests(self, build: Build) -> object:
        if not isinstance(tests := super().get_tests(build), dict):
            return None
        visible = results_key.visible(build, self.context.get("request"))
        found = failures_of(build, visible, self.context["flaky"][build.pk])
        return tests | {"failures": FailureSerializer(found, many=True).data}

    @extend_schema_field(NotableLinesSerializer)
    def get_lines(self, build: Build) -> object:
        account = blobs.account("" if build.expired else build.account)
        return {
            "uncovered_new": first_lines(account.lines(Kind.NEW, covered=False)),
            "lost": first_lines(account.lines(Kind.LOST)),
            "flaky": first_lines(account.lines(Kind.FLAKY)),
        }


class UnmatchedSerializer(Serializer):
    """A path of a report that is left out of the totals."""

    path = CharField()
    reason = CharField()
    candidates = texts("The files that it could be.")


class ReceiptSerializer(Serializer):
    """What became of an upload."""

    id = IntegerField()
    state = ChoiceField(Upload.State.values)
    error = TextOrNull(help_text="Why it failed.")
    warnings = texts("Whatever was left out, and why.")
    matched = IntegerField(help_text="Files that count.")
    ignored = texts("Files that the configuration leaves out.")
    unmatched = UnmatchedSerializer(many=True)
    wanted_sources = serializers.DictField(child=CharField(), help_text="Git blob ids by path, for the uploader.")
    build = IntegerField(source="build_id")
    url = PageUrl("build", "The build's page.")
