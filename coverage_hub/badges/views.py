import zlib

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import get_conditional_response
from django.views.decorators.http import require_safe

from coverage_hub.badges.badge import STYLES, Badge
from coverage_hub.badges.drawing import FORMS
from coverage_hub.builds import refs, slice_lookup
from coverage_hub.builds.models import Build, Slice
from coverage_hub.engine.figure import Figure
from coverage_hub.repos.access import Viewer
from coverage_hub.repos.models import Repository

_REPOSITORY_COLUMNS = ("default_branch", "former_default_branches", "badge_yellow", "badge_green")


@require_safe
def of_branch(request: HttpRequest, slug: str, form: str) -> HttpResponse:
    if slug.count("/") == 1:  # Coveralls' older addresses leave the forge out.
        slug = f"{request.GET.get('service', 'github')}/{slug}"
    if not slug.isprintable():
        raise Http404
    # Every view of a README asks for this, so it loads no column that it does not use.
    repositories = _viewer(request).badge_readable().only(*_REPOSITORY_COLUMNS)
    repository = get_object_or_404(repositories, names__slug=slug.lower())
    measured = refs.branch_figure(repository, request.GET.get("branch", ""))
    return _answer(request, _badge(request, repository, measured, looks_back=True), form)


@require_safe
def of_build(request: HttpRequest, build_id: str, form: str = "svg") -> HttpResponse:
    builds = Build.objects.filter(repository__in=_viewer(request).badge_readable()).select_related("repository")
    build = get_object_or_404(builds, pk=build_id)
    measured = (build.pk, build.figure) if build.counts_for_branch else None
    return _answer(request, _badge(request, build.repository, measured), form)


def _viewer(request: HttpRequest) -> Viewer:
    return Viewer(request.user, badge_token=request.GET.get("t", ""))


def _badge(
    request: HttpRequest, repository: Repository, measured: tuple[int, Figure] | None, *, looks_back: bool = False
) -> Badge:
    if measured is None:
        return Badge.of(None, repository)
    build_id, figure = measured
    if not (key := slice_lookup.named_in(request.GET)):
        return Badge.of(figure.percent, repository)
    part = slice_lookup.of_build(build_id, key)
    # A flag may run only now and then. A component or team that the latest build lacks no longer exists.
    if not part and looks_back and key.kind == Slice.Kind.FLAG:
        build = Build.objects.only("repository", "branch").get(pk=build_id)
        part = slice_lookup.latest(build, key, only_recent=True)
    return Badge.of(part.figure.percent, repository, key.name) if part else Badge.of(None, repository)


def _answer(request: HttpRequest, badge: Badge, form: str) -> HttpResponse:
    content_type, draw = FORMS[form]
    content = draw(badge, STYLES.get(request.GET.get("style", ""), STYLES["flat"]))
    # Without no-cache, GitHub's image proxy keeps a badge for a year.
    headers = {"Cache-Control": "no-cache, max-age=0", "ETag": f'"{zlib.crc32(content):08x}"'}
    response = HttpResponse(content, content_type, headers=headers)
    return get_conditional_response(request, etag=headers["ETag"], response=response) or response
