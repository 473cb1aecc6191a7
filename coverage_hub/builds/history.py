"""Loading the part of a repository's past that can bear on one build."""

from django.db.models import Q

from coverage_hub.builds.models import Build, Commit, State
from coverage_hub.engine.history import Entry, History, Standing

RECENT_BUILDS = 300
RECENT_COMMITS = 2000
OF_EACH_KIND = 60  # Enough of a branch for the flaky memory to count its age.

_SAME_IN_BOTH = (
    *("id", "commit", "branch", "pull_request", "target", "trusted", "slots", "missing", "carryforward", "carried"),
    *("parents", "head", "merge_base", "named_base", "code_digest", "hidden_merge", "base_id"),
    *("setup", "coverage", "has_flips", "has_losses", "fingerprint", "inputs", "standing", "uncommitted"),
)
_COLUMNS = (*_SAME_IN_BOTH, "run", "service", "state", "expired")


def entry_of(build: Build) -> Entry:
    return _entry({column: getattr(build, column) for column in _COLUMNS})


def history_around(build: Build) -> History:
    """The recent builds and commits, and those older ones that this build names or is named by."""
    repository = build.repository
    starts = [commit for commit in (build.commit, build.merge_base, *(build.parents or ())) if commit]
    parents, code_digests = _commits(repository.pk, starts)

    builds = repository.builds.order_by("-id")
    branches = {build.branch, build.target, build.named_base, repository.default_branch} - {""}
    codes = {build.code_digest, *(code_digests.get(commit, "") for commit in starts)} - {""}
    kinds = [Q(commit__in=[*starts, build.named_base]), Q(code_digest__in=codes), Q(base=build.pk)]
    kinds += [Q(pull_request=build.pull_request)] if build.pull_request else []
    for branch in branches:
        kinds += [Q(branch=branch, pull_request=None), Q(branch=branch, pull_request=None, id__lte=build.pk)]
    wanted = Q(pk__in=builds.values("pk")[:RECENT_BUILDS]) | Q(pk__in=[build.pk, build.base_id])
    for kind in kinds:
        wanted |= Q(pk__in=builds.filter(kind).values("pk")[:OF_EACH_KIND])

    entries = [_entry(dict(row)) for row in Build.objects.filter(wanted).order_by("id").values(*_COLUMNS)]
    stated = {each.commit: each.parents for each in entries if each.trusted and each.parents is not None}
    return History(entries, {**stated, **parents}, code_digests, repository.default_branch)


def _commits(repository_id: int, starts: list[str]) -> tuple[dict[str, list[str]], dict[str, str]]:
    commits = Commit.objects.filter(repository_id=repository_id).values_list("sha", "parents", "code_digest")
    rows = [*commits.order_by("-id")[:RECENT_COMMITS], *commits.filter(sha__in=starts)]
    parents = {sha: parents for sha, parents, _ in rows if parents is not None}
    return parents, {sha: digest for sha, _, digest in rows if digest}


def _entry(row: dict[str, object]) -> Entry:
    run, state, expired = str(row.pop("run")), row.pop("state"), row.pop("expired")
    run_order = int(run) if run.isascii() and run.isdigit() else None
    row["outside_ci"], row["skipped"] = not (row.pop("service") or run), state == State.SKIPPED
    if state == State.PENDING:
        row["missing"] = []
    if expired:
        row["standing"] = Standing()
    row["trusted"] = row["trusted"] and not row["uncommitted"]  # No other build may rely on either kind.
    return Entry(**row, run_order=run_order, complete=state == State.COMPLETE and not expired)  # type: ignore[arg-type]
