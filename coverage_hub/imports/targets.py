"""Which repositories a slug refers to, and what the service calls them."""

from typing import NamedTuple

from coverage_hub.builds.submission import branch_name
from coverage_hub.engine.errors import InputError
from coverage_hub.forges.models import Forge
from coverage_hub.imports.services import Service
from coverage_hub.repos import naming
from coverage_hub.repos.models import Owner, Repository

_SHORT_NAMES = {"gh": "github", "gl": "gitlab", "bb": "bitbucket"}
_FORGES = {*_SHORT_NAMES.values(), "github_enterprise", "gitlab_enterprise", "bitbucket_server"}
_PUBLIC_FORGES = ("https://github.com", "https://gitlab.com")


class Target(NamedTuple):
    slug: str
    remote: str
    default_branch: str = ""  # On the service.

    def add(self) -> Repository:
        return naming.add(self.slug, default_branch=branch_name(self.default_branch) or "main", approved=True)


def targets(service: Service, slug: str, remote: str = "") -> list[Target]:
    """A closing slash marks an owner, which a GitLab subgroup needs until the hub knows it."""
    if repository := naming.find(slug):
        _parts(remote or slug, "--from", "FORGE/OWNER/NAME", least=3)
        return [Target(repository.slug, _remote(service, slug, remote))]

    parts = _parts(slug, "The slug", "FORGE/OWNER/NAME or FORGE/OWNER", least=2)
    owner = "/".join(parts)
    if (forge := _SHORT_NAMES.get(parts[0].lower())) and not Owner.objects.filter(slug=owner.lower()).exists():
        raise InputError("invalid_slug", f"Give the slug as the hub has it: {'/'.join([forge, *parts[1:]])}.")
    if len(parts) > 2 and not slug.endswith("/") and not Owner.objects.filter(slug=owner.lower()).exists():
        raise InputError("not_found", f"There is no repository {slug}. Add it with `coverage-hub repo add`.")
    _parts(remote or slug, "--from", "FORGE/OWNER", least=2)
    remote = _remote(service, owner, remote)
    if (branches := service.repositories(remote)) is None:
        branches = {each.name: "" for each in Repository.objects.filter(owner__slug=owner.lower(), sample=False)}
        if not branches:
            raise InputError(
                "not_found", f"The hub has no repository of {owner}. Add them with `coverage-hub repo add`."
            )
    elif not branches:
        raise InputError("not_found", f"{service.name.label} shows no active repository of {remote}. Check the token.")
    return [Target(f"{owner}/{name}", f"{remote}/{name}", branches[name]) for name in sorted(branches)]


def _parts(slug: str, what: str, form: str, *, least: int) -> list[str]:
    parts = slug.removesuffix("/").split("/")
    if len(parts) < least or {"", ".", ".."} & set(parts) or not slug.isprintable():
        raise InputError("invalid_slug", f"{what} must be like {form}, not {slug[:300]!r}.")
    return parts


def _remote(service: Service, slug: str, given: str) -> str:
    forge, _, path = (given or slug).removesuffix("/").partition("/")
    forge = forge.lower()
    if not given and (connected := Forge.objects.filter(name=forge, kind__in=_FORGES).first()):
        return f"{connected.kind}{'' if connected.url in _PUBLIC_FORGES else service.self_hosted_suffix}/{path}"
    if given or forge in _FORGES or forge in _SHORT_NAMES:
        return f"{_SHORT_NAMES.get(forge, forge)}/{path}"
    raise InputError(
        "invalid_slug", f"{service.name.label} knows no forge {forge}. Give its slug there, as in --from github/{path}."
    )
