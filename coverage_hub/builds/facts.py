"""Adding to what is known of a build's commit. A fact that is already known is kept."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import F

from coverage_hub.builds import ancestry, blobs, dependencies, sources, trees
from coverage_hub.builds.batches import batched
from coverage_hub.builds.models import Build, Upload
from coverage_hub.builds.models.build import Stated
from coverage_hub.builds.queue import judge_again
from coverage_hub.builds.submission import Facts
from coverage_hub.builds.trees import Tree
from coverage_hub.engine.listing import combine
from coverage_hub.repos.models import Repository
from coverage_hub.work import tasks

MOST_COMMITS = ancestry.MOST_COMMITS  # Release 0.1.0 had it here.

_TEXTS = (
    *("target", "named_base", "merge_base"),
    *("message", "author", "committer", "service", "event", "ci_url"),
)
_COLUMNS = [field.attname for field in Stated._meta.fields]


def learn(build: Build, facts: Facts) -> None:
    """For facts that come later than the upload, as a forge's do."""
    tree = trees.store(build.repository, build.commit, facts)
    with transaction.atomic():
        Repository.lock(build.repository_id)
        build.refresh_from_db()
        if record(build, facts, tree):
            save(build)
            judge_again(Build.objects.filter(pk=build.pk))


def learn_sources(build: Build, contents: Iterable[bytes]) -> int:
    """Returns how many were new. The comparisons that lacked them are redone."""
    if new := sources.add(build.repository_id, contents):
        with transaction.atomic():
            Repository.lock(build.repository_id)
            lacking = dependencies.lacking(build.repository_id, (digest for both in new for digest in both))
            for batch in batched({build.pk, *lacking}):
                judge_again(Build.objects.filter(pk__in=batch), revision=F("revision") + 1)
    return len(new)


def record(build: Build, facts: Facts, tree: Tree | None = None) -> bool:
    """Whether anything was new. The caller stores the `tree`, takes the repository's lock, and then calls `save`."""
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
    if tree := tree or trees.store(build.repository, build.commit, facts):
        _record_tree(build, tree)
    if facts.patch is not None and not build.patch:
        build.patch = blobs.put_value(facts.patch)
    build.revision += ancestry.record(build, facts)
    return _values(build) != before


def save(build: Build) -> None:
    build.save(update_fields=_COLUMNS)


def _values(build: Build) -> list[object]:
    return [getattr(build, column) for column in _COLUMNS]


def _record_tree(build: Build, tree: Tree) -> None:
    build.code_digest, build.files = build.code_digest or tree.code_digest, build.files or tree.committed
    if not build.tree:
        unchecked = build.uploads.filter(unchecked=True).exclude(payload="")
        tasks.request(unchecked, state=Upload.State.PENDING)
        build.tree = tree.tested
    elif (former := build.tree) != tree.tested:
        together = combine([blobs.listing(tree.tested), blobs.listing(former)])
        if together != blobs.listing(former):
            build.tree = blobs.put_listing(together, former)
            blobs.release([former])
