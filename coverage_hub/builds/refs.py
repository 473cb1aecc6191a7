"""Which build represents a branch, a pull request or a commit."""

from django.db import transaction
from django.db.models import Case, Q, QuerySet, When
from django.utils import timezone

from coverage_hub.builds import blobs
from coverage_hub.builds.entries import entries_of, entry_of
from coverage_hub.builds.history import history_around, span_of
from coverage_hub.builds.models import Branch, Build, PullRequest
from coverage_hub.builds.models.build import COUNTS_FOR_BRANCH, NEWEST_FIRST, OF_A_BRANCH
from coverage_hub.builds.queue import judge_again
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.past import Past
from coverage_hub.repos.models import Repository

_CANDIDATES = 20  # The last in order is not always the one to show: see `Past.newest`.


def find_branch(repository: Repository, name: str = "") -> Branch | None:
    """By default the default branch. A renamed branch also answers to its former name, unless that has builds again."""
    return next(iter(_branches_called(repository, name).select_related("measured")), None)


def branch_figure(repository: Repository, name: str = "") -> tuple[int, Figure] | None:
    """The id and the figure of `find_branch(...).measured`, for callers too busy to load the rest."""
    found = next(iter(_branches_called(repository, name).values_list("measured", "measured__figure")), None)
    return found if found and found[0] else None


def _branches_called(repository: Repository, name: str) -> QuerySet[Branch]:
    """The branch of that name comes first, and then the one that it was renamed to (see `default_branch`)."""
    name = name or repository.default_branch
    if not name.isprintable():
        return Branch.objects.none()
    branches = Branch.objects.filter(repository_id=repository.pk)
    for former, _, now in (each.partition(":") for each in repository.former_default_branches):
        if former == name:
            successor = now or repository.default_branch
            return branches.filter(name__in=[name, successor]).order_by(Case(When(name=name, then=0), default=1))
    return branches.filter(name=name)


def at_commit(among: QuerySet[Build], start: str) -> QuerySet[Build]:
    """Builds whose tested commit or pull-request head starts so."""
    span = span_of(start.lower())
    tested, heads = (among.filter(**{f"{column}__range": span}).values("pk") for column in ("commit", "head"))
    return among.filter(pk__in=tested.union(heads))


def follow(build: Build, history: Past) -> None:
    """Point the build's branch or pull request at its newest commit. The caller holds the repository's lock."""
    repository = build.repository
    if build.pull_request:
        pull_request = PullRequest.objects.get_or_create(repository=repository, number=build.pull_request)[0]
        _point(pull_request, history, repository.builds.filter(pull_request=build.pull_request))
    elif entry_of(build).is_on(build.branch):
        Branch.objects.get_or_create(repository=repository, name=build.branch)
    if build.trusted and (branch := repository.branches.filter(name=build.branch).first()):
        # A push's build that became a pull request's (see `conversion`) stays the branch's until a newer one comes.
        shown = Build.objects.filter(pk__in=[branch.latest_id, branch.measured_id]).exclude(pull_request=None)
        _point(branch, history, repository.builds.filter(OF_A_BRANCH, branch=build.branch), shown)


@transaction.atomic
def set_forge_head(ref: Branch | PullRequest, commit: str) -> None:
    """The newest commit according to the forge, which overrides ancestry and run numbers."""
    Repository.lock(ref.repository_id)
    ref.refresh_from_db()
    ref.forge_head = commit
    ref.save(update_fields=["forge_head"])
    if ref.latest:
        follow(ref.latest, history_around(ref.latest))
        ref.refresh_from_db()


def retarget(pull_request: PullRequest, target: str) -> None:
    """Compare its head again. A tested merge stays a result for the old target. The caller holds the lock."""
    builds = pull_request.repository.builds.filter(pull_request=pull_request.number, commit=pull_request.forge_head)
    blobs.release(builds.exclude(target=target).values_list("patch", flat=True))
    judge_again(builds.exclude(target=target), target=target, merge_base="", patch="")


def _point(ref: Branch | PullRequest, history: Past, *candidates: QuerySet[Build]) -> None:
    of_repository = Build.objects.filter(repository=ref.repository_id)
    at_head = list(at_commit(of_repository, ref.forge_head).values_list("pk", flat=True)) if ref.forge_head else []

    def newest(condition: Q) -> int | None:
        sets = [builds.filter(condition).order_by(*NEWEST_FIRST)[:_CANDIDATES] for builds in candidates]
        sets.append(candidates[0].filter(condition, pk__in=at_head))
        found = history.newest(
            {each.id: each for builds in sets for each in entries_of(builds)}.values(), ref.forge_head
        )
        return found.id if found else None

    latest = newest(~Q(has_results=True, slots=[])) or newest(Q())  # Test results alone must not hide coverage.
    pointers = latest, newest(COUNTS_FOR_BRANCH & Q(expired=False))
    if pointers != (ref.latest_id, ref.measured_id):
        ref.latest_id, ref.measured_id = pointers
        ref.updated_at = timezone.now()
        ref.save(update_fields=["latest", "measured", "updated_at"])
