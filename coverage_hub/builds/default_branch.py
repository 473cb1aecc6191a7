"""Changing a repository's default branch, and renaming it.

`Repository.former_default_branches` lists the names that were given up in a rename. `master` leads to the default
branch, and `master:main` to `main`, which has since stopped being the default. Git allows no colon in a branch's name.
"""

from django.db import transaction

from coverage_hub.builds import dependencies, refs
from coverage_hub.builds.history import history_around
from coverage_hub.builds.outdating import outdate_others
from coverage_hub.builds.submission import branch_name
from coverage_hub.engine.errors import InputError
from coverage_hub.repos import audit
from coverage_hub.repos.models import Repository

_USUAL_NAMES = ("main", "master", "trunk", "develop")


@transaction.atomic
def set_default_branch(repository: Repository, name: str, *, rename: bool = False) -> None:
    """Every build stays on its branch, unless `rename` says that this is the present default branch's new name."""
    if not (name := branch_name(name)):
        raise InputError("invalid_field", "The default branch needs a name, such as main.")
    Repository.lock(repository.pk)
    repository.refresh_from_db()
    old, successors = repository.default_branch, _successors(repository)
    if old == name:
        return
    audit.record("repository.default_branch_changed", repository, was=old, now=name, renamed=rename)
    repository.default_branch = name
    _save(repository, successors)
    if rename:
        inherit_history(repository, old)


@transaction.atomic
def inherit_history(repository: Repository, old: str) -> None:
    """The default branch used to be called `old`. Those builds move to it, and that name leads there."""
    Repository.lock(repository.pk)
    repository.refresh_from_db()
    if old == (name := repository.default_branch):
        return
    successors = {former: name if now == old else now for former, now in _successors(repository).items()}
    _save(repository, successors | {old: name})
    repository.builds.filter(branch=old, pull_request=None).update(branch=name)
    repository.builds.filter(target=old).update(target=name)
    repository.waivers.filter(branch=old, pull_request=None).update(branch=name)
    repository.waivers.filter(target=old).update(target=name)
    dependencies.rename_branch(repository.pk, old, name)
    if not (branch := repository.branches.filter(name=name).first()):
        repository.branches.filter(name=old).update(name=name)
        return
    # CI has uploaded under the new name already.
    repository.branches.filter(name=old).delete()
    if latest := branch.latest:
        history = history_around(latest)
        refs.follow(latest, history)
        outdate_others(latest, history)


def likely_default_branch(repository: Repository) -> str:
    """If the default branch has never been built and others have, the one that was most likely meant."""
    names = repository.branches.values_list("name", flat=True)
    if names.filter(name=repository.default_branch).exists():
        return ""
    return names.filter(name__in=_USUAL_NAMES).first() or names.order_by("id").first() or ""


def may_be_meant(repository: Repository, branch: str) -> bool:
    """Whether this branch has a default branch's usual name, while the default branch has never been built."""
    default = repository.default_branch
    return branch in _USUAL_NAMES and branch != default and not repository.builds.filter(branch=default).exists()


def _successors(repository: Repository) -> dict[str, str]:
    """The branch that each former name leads to."""
    entries = (each.partition(":") for each in repository.former_default_branches)
    return {former: now or repository.default_branch for former, _, now in entries}


def _save(repository: Repository, successors: dict[str, str]) -> None:
    default = repository.default_branch
    repository.former_default_branches = sorted(
        former if now == default else f"{former}:{now}" for former, now in successors.items() if former != default
    )
    repository.save(update_fields=["default_branch", "former_default_branches"])
