"""What callers send: the fields of an upload, a finish call and a skip, and the common query fields."""

import re
from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from msgspec import Struct
from rest_framework import serializers

from coverage_hub.builds.submission import (
    Attachments,
    Facts,
    Origin,
    Path,
    Payload,
    Sha,
    Submission,
    commit_id,
    flag_list,
)
from coverage_hub.engine import config
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.formats.inflate import inflate
from coverage_hub.engine.formats.json_document import decode
from coverage_hub.engine.reading import ReportFile

_YEAR_9999 = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


class CheckoutDocument(Struct):
    """What the uploader reads from git."""

    root: str = ""
    files: dict[Path, Sha] = {}
    modified: dict[Path, Sha] = {}
    config: str | None = None
    commits: dict[Sha, list[Sha]] = {}
    code_digests: dict[Sha, Sha] = {}
    merge_base: str = ""
    patch: dict[Path, list[tuple[int, int]]] | None = None
    report_paths: list[str] = []
    sends_sources: bool = False
    uncommitted: list[Path] = []
    files_since: str | None = None  # As in `Facts`.
    removed: list[Path] = []
    dates: dict[Sha, int] = {}  # The committer's, in seconds since 1970.
    submodules: list[Path] | None = None


def optional_text(help_text: str) -> serializers.CharField:
    return serializers.CharField(default="", allow_blank=True, help_text=help_text)


class _File(serializers.FileField):
    default_error_messages = {"invalid": "This is text, not a file. With curl, write @ before the name: -F NAME=@FILE."}

    def to_internal_value(self, data: Any) -> Any:
        if data == "":
            self.fail("required")
        return super().to_internal_value(data)


class _Repeatable(serializers.CharField):
    def get_value(self, dictionary: Any) -> Any:
        values = dictionary.getlist(self.field_name) if hasattr(dictionary, "getlist") else ()
        return " ".join(map(str, values)) if values else super().get_value(dictionary)


class RepositoryQuery(serializers.Serializer[Any]):
    repo = serializers.CharField(help_text="The repository's slug, such as `github/acme/shop`.")


class RunForm(serializers.Serializer[Any]):
    repo = optional_text("The slug. Needed unless the token belongs to one repository.")
    commit = optional_text("The id of the commit that was tested.")
    branch = optional_text("The branch; for a pull request, its source branch.")
    run = optional_text("CI's id for the run. Uploads of one run form one build.")
    pull_request = serializers.IntegerField(default=None, allow_null=True, help_text="The pull request's number.")
    target = optional_text("The branch that the pull request would merge into.")
    head = optional_text("The pull request's head, if `commit` is a merge of it into the target.")
    base = optional_text("A commit or branch to compare with, in place of the hub's choice.")
    parents = _Repeatable(
        default="", allow_blank=True, help_text="The commit's parents, separated by spaces or commas."
    )
    committed_at = serializers.DateTimeField(
        default=None, allow_null=True, help_text="The commit's date, as `git log -1 --format=%cI` prints it."
    )
    message = optional_text("The commit's message.")
    author = optional_text("The author's name.")
    committer = optional_text("The committer's name.")
    service = optional_text("The name of the CI service.")
    event = optional_text("What started the run, such as `push` or `merge_group`.")
    ci_url = optional_text("The run's page in CI.")
    checkout = _File(required=False, help_text="The uploader's description of the git checkout.")

    def validate_checkout(self, file: Any) -> CheckoutDocument:
        checkout = decode(inflate(file.read(), settings.LIMITS), CheckoutDocument, "`checkout` field")
        config.parse(checkout.config or "")
        return checkout

    def origin(self) -> Origin:
        fields = self.validated_data
        return Origin(fields["commit"], fields["branch"], fields["run"], fields["pull_request"])

    def facts(self) -> Facts:
        fields = self.validated_data
        checkout = fields.get("checkout", CheckoutDocument())
        return Facts(
            **{name: fields[name] for name in ("head", "target", "message", "author", "committer")},
            **{name: fields[name] for name in ("service", "event", "ci_url")},
            **{name: getattr(checkout, name) for name in ("files", "modified", "uncommitted", "config", "patch")},
            **{name: getattr(checkout, name) for name in ("merge_base", "files_since", "removed")},
            named_base=fields["base"],
            parents=re.findall(r"[^\s,]+", fields["parents"]) or None,
            ancestry=checkout.commits,
            code_digests=checkout.code_digests,
            dates=self._dates(checkout),
            backfill=fields.get("backfill", False),
        )

    def _dates(self, checkout: CheckoutDocument) -> dict[str, datetime]:
        """A commit whose date no calendar holds has none."""
        dates = {sha: datetime.fromtimestamp(at, UTC) for sha, at in checkout.dates.items() if 0 <= at < _YEAR_9999}
        stated, commit = self.validated_data["committed_at"], self.origin().commit
        return dates | ({commit: stated} if stated and commit else {})


class CheckForm(RunForm):
    commits = _Repeatable(
        default="", allow_blank=True, help_text="Up to 100 commits to ask about, separated by spaces."
    )

    def asked(self) -> list[str]:
        return [commit_id(each, "commits") for each in self.validated_data["commits"].split()[:100]]


class FinishForm(RunForm):
    carryforward = optional_text(
        "Flags to fill from an earlier build if this one lacks them, separated by commas; or `all`."
    )
    tests_failed = serializers.BooleanField(default=False, help_text="Tests failed in one of the run's jobs.")

    def flags(self) -> list[str]:
        return flag_list(self.validated_data["carryforward"])


class SkipForm(RunForm):
    commit = serializers.CharField(help_text="The id of the commit that ran no tests.")


class UploadForm(RunForm):
    report = serializers.ListField(
        child=_File(allow_empty_file=True),
        default=list,
        help_text="A coverage report, plain or gzipped, as in curl's `-F report=@lcov.info`. Repeatable. "
        "Only an upload with `tests` may leave it out.",
    )
    tests = serializers.ListField(
        child=_File(allow_empty_file=True), default=list, help_text="JUnit XML, plain or gzipped. Repeatable."
    )
    contexts = serializers.ListField(
        child=_File(allow_empty_file=True),
        default=list,
        help_text="coverage.py's contexts as the uploader sends them, under the file name of their report. Repeatable.",
    )
    commit = serializers.CharField(help_text="The id of the commit that was tested.")
    branch = optional_text("The branch that the commit is on. Only a pull request's upload may leave it out.")
    flag = optional_text("The part of the suite, such as `unit`.")
    name = optional_text("The job within the flag.")
    attempt = serializers.IntegerField(
        default=None, allow_null=True, help_text="A higher attempt replaces the job with the same flag and name."
    )
    attempt_id = optional_text(
        "In place of `attempt`, as `JOB/ID`, where CI gives a retried job a new id. Each new ID is JOB's next attempt."
    )
    parallel = serializers.BooleanField(default=False, help_text="More jobs of this run will follow.")
    tests_failed = serializers.BooleanField(default=False, help_text="Tests failed, so the report may lack lines.")
    backfill = serializers.BooleanField(
        default=False, help_text="The commit is a past one. Nothing is posted to the forge."
    )
    base_path = optional_text("The folder in which the reports' relative paths start.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # The uploader has looked for a branch, and a tag or a detached HEAD has none. With curl it was forgotten.
        if not (attrs["branch"] or attrs["pull_request"] or "checkout" in attrs):
            cause = "empty" if "branch" in self.initial_data else "missing"
            raise InputError("missing_field", f"`branch` is {cause}. Name the branch that the commit is on.")
        return attrs

    def submission(self) -> Submission:
        fields = self.validated_data
        checkout = fields.get("checkout", CheckoutDocument())
        places = dict(enumerate(checkout.report_paths))
        reports = [ReportFile(file.name, file.read(), places.get(n, "")) for n, file in enumerate(fields["report"])]
        return Submission(
            Payload(
                reports, checkout.root, fields["base_path"], checkout.sends_sources, submodules=checkout.submodules
            ),
            self.facts(),
            **{name: fields[name] for name in ("flag", "name", "attempt", "attempt_id", "parallel", "tests_failed")},
            attachments=Attachments(
                *([ReportFile(file.name, file.read()) for file in fields[name]] for name in ("tests", "contexts"))
            ),
        )


class SourcesForm(serializers.Serializer[Any]):
    sources = _File(help_text="A gzipped tar file of the sources that the receipt asked for.")
    last = serializers.BooleanField(default=False, help_text="No more will follow, so the build may be judged.")
