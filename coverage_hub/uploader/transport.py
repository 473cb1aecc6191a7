"""JSON over HTTP, with retries and without redirects."""

from __future__ import annotations

import http.client
import json
import random
import ssl
import time
import urllib.request
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urljoin, urlsplit

from .errors import InputError, RefusedError, TooLargeError, UnavailableError
from .output import Console

T = TypeVar("T")

CONNECT_SECONDS = 5
REPLY_SECONDS = 20
# How long to keep trying. A server that has answered before is probably just restarting.
PATIENCE_SECONDS = 10
PATIENCE_ONCE_REACHED_SECONDS = 90
_CHUNK_BYTES = 2**18


class File(NamedTuple):
    field: str
    name: str
    content: bytes


class Form:
    """A multipart body."""

    def __init__(self, fields: dict[str, str], files: list[File]) -> None:
        boundary = uuid.uuid4().hex
        self.content_type = f"multipart/form-data; boundary={boundary}"
        parts = [(f'name="{name}"', value.encode(errors="replace")) for name, value in fields.items() if value]
        for file in files:
            name = "".join(char if char.isprintable() and char not in '"\\' else "_" for char in file.name)
            parts.append((f'name="{file.field}"; filename="{name}"', file.content))
        self._pieces = []
        for names, content in parts:
            header = f"--{boundary}\r\nContent-Disposition: form-data; {names}\r\n\r\n"
            self._pieces += [header.encode(), content, b"\r\n"]
        self._pieces.append(f"--{boundary}--\r\n".encode())
        self.size = sum(map(len, self._pieces))

    def chunks(self, progress: Callable[[str], None]) -> Iterator[bytes]:
        sent = 0
        for piece in self._pieces:
            for start in range(0, len(piece), _CHUNK_BYTES):
                progress(f"Sending {self.size / 1e6:.1f} MB: {(sent + start) / self.size:.0%}")
                yield piece[start : start + _CHUNK_BYTES]
            sent += len(piece)


class _Connection(http.client.HTTPConnection):
    def request(self, *args: Any, **kwargs: Any) -> None:
        reply_seconds, self.timeout = self.timeout, CONNECT_SECONDS
        self.connect()
        self.sock.settimeout(reply_seconds)
        # A server may refuse a large body and hang up before it has all gone. Its reply says why.
        with suppress(ConnectionError, ssl.SSLEOFError):
            super().request(*args, **kwargs)


class _SecureConnection(_Connection, http.client.HTTPSConnection):
    pass


class _Handler(urllib.request.AbstractHTTPHandler):
    def http_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(_Connection, request)

    def https_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(_SecureConnection, request)

    http_request = https_request = urllib.request.AbstractHTTPHandler.do_request_


class _RetryError(Exception):
    def __init__(self, cause: str, after: int = 0) -> None:
        super().__init__(cause)
        self.after = after


class Transport:
    """Calls to one server. Every call must be safe to repeat."""

    def __init__(self, token: Callable[[], str | None], console: Console) -> None:
        self._token = token
        self._console = console
        self._patience = PATIENCE_SECONDS
        # Built by hand to leave out the handler that would carry the token along a redirect.
        self._opener = urllib.request.OpenerDirector()
        for handler in (urllib.request.ProxyHandler(), _Handler(), urllib.request.UnknownHandler()):
            self._opener.add_handler(handler)

    def call(
        self,
        url: str,
        form: Form | None = None,
        *,
        expected: str,
        headers: dict[str, str] | None = None,
        method: str | None = None,
    ) -> dict[str, Any]:
        """GET, or POST a form. A reply without the expected key is from some other server."""
        exchange = partial(self._exchange, url, form, headers or {}, method)
        return self._insist(url, lambda: self._interpret(url, *exchange(), expected))

    def download(self, url: str, media_type: str, etag: str = "") -> tuple[bytes | None, str]:
        """The body and its tag. The body is None if the one with `etag` is still right."""

        def attempt() -> tuple[bytes | None, str]:
            response, body = self._exchange(url, None, {"If-None-Match": etag} if etag else {})
            if etag and response.status == 304:
                return None, etag
            if response.status != 200 or response.getheader("Content-Type") != media_type:
                self._interpret(url, response, body, expected=None)
            return body, response.getheader("ETag", "")

        return self._insist(url, attempt)

    def _insist(self, url: str, attempt: Callable[[], T]) -> T:
        started, backoff = time.monotonic(), 0.5
        while True:
            try:
                return attempt()
            except _RetryError as failure:
                pause = max(failure.after, backoff * random.uniform(1, 1.25))
                if time.monotonic() + pause - started > self._patience:
                    raise UnavailableError(f"Could not reach {_origin(url)}: {failure}.") from None
                self._console.warn(f"{_origin(url)}: {failure}. Trying again in {pause:.1f} s.")
                time.sleep(pause)
                backoff = min(backoff * 2, 15)

    def _exchange(
        self, url: str, form: Form | None, headers: dict[str, str], method: str | None = None
    ) -> tuple[http.client.HTTPResponse, bytes]:
        headers = {"Accept": "application/json", "User-Agent": "coverage-hub-uploader", **headers}
        if token := self._token():
            headers["Authorization"] = f"Bearer {token}"
        request, timeout = urllib.request.Request(url, headers=headers, method=method), float(REPLY_SECONDS)
        if form:
            request.data = form.chunks(self._console.progress)
            request.add_header("Content-Type", form.content_type)
            request.add_header("Content-Length", str(form.size))
            timeout += form.size / 200_000
        try:
            with self._opener.open(request, timeout=timeout) as response:
                return response, response.read()
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise UnavailableError(
                    f"The certificate of {_origin(url)} is not trusted: {cause.verify_message}. "
                    "For a private authority, set SSL_CERT_FILE."
                ) from None
            raise _RetryError(str(cause).strip()) from None

    def _interpret(
        self, url: str, response: http.client.HTTPResponse, body: bytes, expected: str | None
    ) -> dict[str, Any]:
        status, reply = response.status, _json_object(body)
        said = f"HTTP {status} {response.reason}"
        if status < 500:
            self._patience = PATIENCE_ONCE_REACHED_SECONDS
        if status in (408, 429) or status >= 500:
            after = response.getheader("Retry-After", "")
            raise _RetryError(str(reply.get("message", said)).rstrip("."), int(after) if after.isdecimal() else 0)
        if 300 <= status < 400:
            moved = urljoin(url, response.getheader("Location", "")).partition("/api/v2/")[0]
            raise InputError(
                f"{_origin(url)} redirects to {moved}, and the token is never sent to a redirect. "
                "If that is the hub, give it as --url."
            )
        if status == 413:
            by_proxy = f"A proxy at {_origin(url)} refused the upload's size ({said}). Raise its limit."
            raise TooLargeError(str(reply.get("message", by_proxy)), reply.get("code"))
        if status >= 400 and "message" in reply:
            raise RefusedError(str(reply["message"]), reply.get("code"))
        if status >= 400 or expected not in reply:
            raise InputError(f"{url.partition('?')[0]} answered {said}, not the expected JSON. Check the address.")
        return reply


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        value = json.loads(body)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"
