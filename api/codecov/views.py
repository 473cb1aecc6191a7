"""Codecov's upload routes. Its clients print the body of a refusal as it is, so that is plain text."""

from collections import Counter
from collections.abc import Callable
from functools import wraps

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from msgspec.structs import replace

from api.codecov import announcements, calls, payloads, tickets
from api.codecov.calls import Call
from api.grants import grant_for
from api.refusals import headers_of, status_of
from api.v2.authentication import secret_of
from coverage_hub.builds import intake
from coverage_hub.builds.models import Job, Upload
from coverage_hub.builds.submission import Facts
from coverage_hub.engine.errors import InputError
from coverage_hub.repos import naming
from coverage_hub.repos.links import url_of
from coverage_hub.repos.models import Repository

View = Callable[..., HttpResponse]


def _door(method: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @csrf_exempt
        @wraps(view)
        def answer(request: HttpRequest, **route: str) -> HttpResponse:
            if request.method != method:
                return _text(f"This route takes only {method}.", 405, Allow=method)
            try:
                return view(request, **route)
            except SuspiciousOperation as error:
                return _text(f"The request cannot be read: {error}", 400)
            except InputError as error:
                return _text(error.message, status_of(error), **headers_of(error))

        return answer

    return decorate


@_door("POST")
def create_commit(request: HttpRequest, service: str, project: str) -> HttpResponse:
    repository, call = _admitted(request, _slug(service, project), calls.from_json(request))
    announcements.remember(repository, call)
    return JsonResponse({"commitid": call.origin.commit, "branch": call.origin.branch}, status=201)


@_door("POST")
def create_report(request: HttpRequest, service: str, project: str, sha: str) -> HttpResponse:
    """A step that the hub has no use for. It still tells of a wrong token."""
    _, call = _as_announced(request, _slug(service, project), calls.from_json(request, sha))
    return JsonResponse({"commit_sha": call.origin.commit, "code": None}, status=201)


@_door("POST")
def upload(request: HttpRequest, service: str, project: str, sha: str = "", code: str = "") -> HttpResponse:
    slug, call = _slug(service, project), calls.from_json(request, sha, code)
    repository, call = _as_announced(request, slug, call) if sha else _admitted(request, slug, call)
    page, storage = _addresses(repository, call)
    return JsonResponse({"url": page, "raw_upload_location": storage}, status=201)


@_door("POST")
def upload_results(request: HttpRequest) -> HttpResponse:
    service, project, call, has_files = calls.for_results(request)
    repository, call = _as_announced(request, _slug(service, project) if service and project else "", call)
    page, storage = _addresses(repository, call)
    return JsonResponse({"url": page} | ({"raw_upload_location": storage} if has_files else {}), status=201)


@_door("POST")
def upload_v4(request: HttpRequest) -> HttpResponse:
    call = calls.from_query(request, with_options=request.content_type == "application/json")
    addresses = _addresses(*_as_announced(request, request.GET.get("slug", ""), call))
    return _text("\n".join(addresses))  # A final newline would crash the CLI.


@_door("PUT")
def store(request: HttpRequest, ticket: str) -> HttpResponse:
    repository, call = tickets.redeem(ticket)
    if not call.for_results:
        return _text(url_of(_accept(request, repository, call)))
    intake.check_rate(repository)  # Before anything is unpacked.
    submission = call.submission_of_results(payloads.read_results(request.body))
    return _text(url_of(intake.receive(repository, call.origin, submission).upload.build))


@_door("POST")
def upload_v2(request: HttpRequest) -> HttpResponse:
    call = calls.from_query(request, with_options=False)
    job = _accept(request, *_as_announced(request, request.GET.get("slug", ""), call))
    return JsonResponse({"uploaded": True, "message": f"Job #{job.number}", "url": url_of(job)})


@_door("POST")
def complete(request: HttpRequest, service: str, project: str, sha: str) -> HttpResponse:
    repository, call = _as_announced(request, _slug(service, project), calls.from_json(request, sha))
    if not (builds := intake.finish(repository, call.origin, Facts())):
        raise InputError(
            "not_found", f"Commit {call.origin.commit} has no upload yet. Its first upload will end its build."
        )
    states = Counter(Upload.objects.filter(build__in=builds).values_list("state", flat=True))
    return JsonResponse(
        {
            "uploads_total": states.total(),
            "uploads_success": states[Upload.State.PROCESSED],
            "uploads_processing": states[Upload.State.PENDING],
            "uploads_error": states[Upload.State.FAILED],
        }
    )


@_door("POST")
def empty_upload(request: HttpRequest, service: str, project: str, sha: str) -> HttpResponse:
    repository, call = _as_announced(request, _slug(service, project), calls.from_json(request, sha))
    build = intake.skip(repository, call.origin, call.facts([]))
    return JsonResponse({"result": f"The commit passes with no report: {url_of(build)}", "non_ignored_files": []})


@csrf_exempt
def unsupported(request: HttpRequest, reason: str, **_: str) -> HttpResponse:
    return _text(reason, 404)


def _admitted(request: HttpRequest, slug: str, call: Call) -> tuple[Repository, Call]:
    repository, origin = grant_for(_secret(request), slug).admit(slug, call.origin)
    return repository, replace(call, origin=origin)


def _as_announced(request: HttpRequest, slug: str, call: Call) -> tuple[Repository, Call]:
    """As `_admitted`, for a command that `create-commit` may have come before."""
    if not _secret(request) and (named := naming.find(slug)):
        # With no token only a fork's pull request is admitted, and this call may not say that it is one.
        return _admitted(request, slug, announcements.applied(named, call, trusted=False))
    grant = grant_for(_secret(request), slug)
    repository, origin = grant.admit(slug, call.origin)
    announced = announcements.applied(repository, call, trusted=origin.trusted)
    if announced.origin != call.origin:
        repository, origin = grant.admit(slug, announced.origin)
    return repository, replace(announced, origin=origin)


def _addresses(repository: Repository, call: Call) -> tuple[str, str]:
    """Where the result will be, and where the reports go."""
    intake.check_rate(repository)
    return f"{settings.HUB_URL}/{repository.slug}/commit/{call.origin.commit}", tickets.url_for(repository, call)


def _accept(request: HttpRequest, repository: Repository, call: Call) -> Job:
    intake.check_rate(repository)  # Before anything is unpacked.
    return intake.accept(repository, call.origin, call.submission(*payloads.read(request.body)))


def _secret(request: HttpRequest) -> str:
    return secret_of(request) or request.headers.get("X-Upload-Token") or request.GET.get("token", "")


def _slug(service: str, project: str) -> str:
    return f"{service}/{project.replace('::::', '/').replace(':::', '/')}"


def _text(body: str, status: int = 200, **headers: str) -> HttpResponse:
    return HttpResponse(body, "text/plain; charset=utf-8", status, headers=headers)
