"""What has to happen to a request before Django reads it."""

import re
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.http import HttpResponse, JsonResponse

from api.outages import unavailable
from api.refusals import body_of
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.limits import MEGABYTE

# Only the routes that take reports take large bodies. Django holds any other form whole, and many times over.
_MOST_FORM_BYTES = 5 * MEGABYTE // 2
_MOST_WEBHOOK_BYTES = 25 * MEGABYTE  # GitHub sends no more.
# Each of these checks the credential before it holds the body.
_TAKES_REPORTS = re.compile(r"/api/v1/jobs/?|/upload/v2|/upload/storage/[^/]+")
_TAKES_MULTIPART_FILES = re.compile(r"/api/v2/(uploads|uploads/[0-9]+/sources|finish|skip)/?")


def admitting(application: WSGIApplication) -> WSGIApplication:
    def admit(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # An endpoint set with a trailing slash gives //api/v1/jobs, and clients do not survive a redirect.
        environ["PATH_INFO"] = re.sub("^//+", "/", environ.get("PATH_INFO", ""))
        # The old Ruby client writes a comma for the semicolon.
        environ["CONTENT_TYPE"] = environ.get("CONTENT_TYPE", "").replace("form-data,", "form-data;")
        # Only a proxy that says `http` gets a redirect: one that says nothing would loop, and health checks fail.
        environ.setdefault("HTTP_X_FORWARDED_PROTO", "https")
        try:
            if (length := environ.get("CONTENT_LENGTH", "")).isdecimal():
                _check_size(environ, int(length))
            elif "chunked" in environ.get("HTTP_TRANSFER_ENCODING", "").lower():
                _measure(environ)
        except InputError as error:
            body = body_of(error, environ["PATH_INFO"])
            return _send(JsonResponse(body, status=413, reason="Content Too Large"), start_response)
        except OSError as error:
            size = int(environ.get("CONTENT_LENGTH") or 0)
            if response := unavailable(error, environ["PATH_INFO"], size, environ["wsgi.input"].read):
                return _send(response, start_response)
            raise
        return application(environ, start_response)

    return admit


def _send(response: HttpResponse, start_response: StartResponse) -> Iterable[bytes]:
    response["Content-Length"] = len(response.content)
    start_response(f"{response.status_code} {response.reason_phrase}", [*response.items()])
    return [response.content]


def _check_size(environ: WSGIEnvironment, size: int) -> None:
    settings.LIMITS.check("request_bytes", size)
    path, multipart = environ["PATH_INFO"], environ["CONTENT_TYPE"].startswith("multipart/")
    if _TAKES_REPORTS.fullmatch(path) or (multipart and _TAKES_MULTIPART_FILES.fullmatch(path)):
        return
    if size > (most := _MOST_WEBHOOK_BYTES if re.fullmatch("/webhooks/[^/]+", path) else _MOST_FORM_BYTES):
        raise InputError(
            "limit_exceeded",
            f"Over the limit of {most:,} bytes in such a request. Send reports to /api/v2/uploads, as multipart files.",
        )


def _measure(environ: WSGIEnvironment) -> None:
    """Django takes a body of unstated length for an empty one."""
    body = SpooledTemporaryFile(MEGABYTE)  # noqa: SIM115 (it lives as long as the request)
    while chunk := environ["wsgi.input"].read(MEGABYTE):
        _check_size(environ, body.tell() + len(chunk))
        environ["CONTENT_LENGTH"] = str(body.tell() + len(chunk))  # So far, in case the write fails.
        body.write(chunk)
    size = body.tell()
    body.seek(0)
    environ["CONTENT_LENGTH"], environ["wsgi.input"] = str(size), body
