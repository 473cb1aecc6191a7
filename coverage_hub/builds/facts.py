"""Adding to what is known of a build's commit. The first word on each matter stands."""

from collections.abc import Iterable, Mapping

from django.conf import settings
from django.db import transaction
from django.db.models import F

from coverage_hub.builds import blobs, sources
from coverage_hub.builds.models import Build, Commit, State, Upload
from coverage_hub.builds.models.build import Stated
from coverage_hub.builds.queue import judge_again
from coverage_hub.builds.submission import Facts
from coverage_hub.engine.listing import Listing, code_digest, combine
from coverage_hub.engine.verdict.findings import Cause
from coverage_hub.repos.models import Repository
from coverage_hub.work import tasks

MOST_COMMITS = 1000
_HELD_UP = 100  # New sources may settle this many of the latest incomplete builds.

_TEXTS = (
    *("target", "named_base", "merge_base"),
    *("message", "author", "committer", "service", "event", "ci_url"),
)
_COLUMNS = [field.attname for field in Stated._meta.fields]


@transaction.atomic
def learn(build: Build, facts: Facts) -> None:
    """For facts that come later than the upload, as a forge's do."""
    Repository.lock(build.repository_id)
    build.refresh_from_db()
    if record(build, facts):
        save(build)
        judge_again(Build.objects.filter(pk=build.pk))


def learn_sources(build: Build, contents: Iterable[bytes]) -> int:
    """Returns how many were new. The comparisons that lacked them are redone."""
    if stored := sources.store(build.repository_id, contents):
        with transaction.atomic():
            Repository.lock(build.repository_id)
            held_up = Build.objects.filter(repository=build.repository_id, state=State.INCOMPLETE).order_by("-id")
            lacking = [each.pk for each in held_up.only("findings")[:_HELD_UP] if _lacks_sources(each)]
            judge_again(Build.objects.filter(pk__in=[build.pk, *lacking]), revision=F("revision") + 1)
    return stored


def record(build: Build, facts: Facts) -> bool:
    """Whether anything was new. The caller holds the repository's lock, and then calls `save`."""
    before = _values(build)
    for name in _TEXTS:
        setattr(build, name, getattr(build, name) or getattr(facts, name))
    if build.pull_request:
        build.head = build.head or facts.head
    build.may_be_merge |= facts.may_be_merge
    if build.parents is None:
        build.parents = facts.ancestry.get(build.commit, facts.parents)
    if build.own_config is None:
        build.own_config = facts.config
    if facts.files:
        _record_tree(build, facts)
    if facts.patch is not None and not build.patch:
        build.patch = blobs.put_value(facts.patch)
    if build.trusted:
        own = {} if build.parents is None else {build.commit: build.parents}
        digests = facts.code_digests | {build.commit: build.code_digest}
        build.revision += _record_commits(build.repository_id, own | facts.ancestry, digests)
    return _values(build) != before


def save(build: Build) -> None:
    build.save(update_fields=_COLUMNS)


def _lacks_sources(build: Build) -> bool:
    return any(each.doubt and each.doubt.cause is Cause.MISSING_SOURCES for each in build.findings)


def _values(build: Build) -> list[object]:
    return [getattr(build, column) for column in _COLUMNS]


def _record_tree(build: Build, facts: Facts) -> None:
    settings.LIMITS.check("files", len(facts.files))
    build.code_digest = build.code_digest or code_digest(facts.files)
    if not build.tree:
        unchecked = build.uploads.filter(unchecked=True).exclude(payload="")
        tasks.request(unchecked, state=Upload.State.PENDING)
    tested = Listing(facts.files | facts.modified, whole=True)
    build.tree = blobs.put_value(combine([tested, blobs.listing(build.tree)]))


def _record_commits(repository_id: int, parents: Mapping[str, list[str]], code_digests: Mapping[str, str]) -> bool:
    shas = list(dict.fromkeys([*filter(code_digests.get, code_digests), *parents]))[:MOST_COMMITS]
    known = {each.sha: each for each in Commit.objects.filter(repository_id=repository_id, sha__in=shas)}
    changed = []
    for sha in reversed(shas):  # Oldest first, as the highest ids are taken for the most recent.
        old = known.get(sha) or Commit()
        new = Commit(
            repository_id=repository_id,
            sha=sha,
            parents=parents.get(sha) if old.parents is None else old.parents,
            code_digest=old.code_digest or code_digests.get(sha, ""),
        )
        if (new.parents, new.code_digest) != (old.parents, old.code_digest):
            changed.append(new)
    Commit.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["repository", "sha"], update_fields=["parents", "code_digest"]
    )
    return bool(changed)
