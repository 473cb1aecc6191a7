"""Every request to an address that a maintainer chose goes through here.

The host is resolved once, and the socket connects to the very address that was checked. No proxy is used and no
redirect is followed, as either would lead past the check. The answer's body is never read, and `http.client` bounds
its headers.
"""

import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache
from http.client import HTTPConnection, HTTPException

import httpx
from django.conf import settings

from coverage_hub.events.addresses import may_reach

CONNECT_SECONDS = 3  # For each of the host's addresses.
MOST_SECONDS = 10  # For the whole request.


class NotAllowedError(Exception):
    """The host has no address that hooks may reach."""


class UnreachableError(Exception):
    """No answer came. The message holds nothing that the receiver sent, and may be shown."""


class TooSlowError(UnreachableError):
    """The receiver ran into a timeout."""


def post(url: httpx.URL, body: bytes, headers: Mapping[str, str]) -> int:
    """The status of the answer."""
    host, is_tls = url.raw_host.decode(), url.scheme == "https"
    port, deadline = url.port or (443 if is_tls else 80), time.monotonic() + MOST_SECONDS
    own_headers = {"Host": url.netloc.decode(), "User-Agent": "coverage-hub", "Connection": "close"}
    try:
        with (
            _connect(host, port, deadline) as plain,
            _cut_off_at(deadline, plain),
            closing(HTTPConnection(host, port)) as connection,
        ):
            connection.sock = _tls().wrap_socket(plain, server_hostname=host) if is_tls else plain
            connection.request("POST", url.raw_path.decode(), body, {**own_headers, **headers})
            with connection.getresponse() as response:
                return response.status
    except (OSError, HTTPException) as error:
        if isinstance(error, TimeoutError) or time.monotonic() >= deadline:
            raise TooSlowError("The receiver did not answer in time.") from None
        raise UnreachableError(f"The receiver could not be reached ({_cause(error)}).") from None


def _connect(host: str, port: int, deadline: float) -> socket.socket:
    failure: Exception = NotAllowedError(
        f"{host} has no public address. An administrator can allow it in COVERAGE_HUB_HOOKS_MAY_REACH."
    )
    for family, kind, protocol, _, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM):
        if not may_reach(host, str(address[0]), settings.HOOKS_MAY_REACH):
            continue
        if (seconds_left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        try:
            with socket.socket(family, kind, protocol) as attempt:
                attempt.settimeout(min(CONNECT_SECONDS, seconds_left))
                attempt.connect(address)
                attempt.settimeout(MOST_SECONDS)
                return attempt.dup()
        except OSError as error:
            failure = error
    raise failure


@contextmanager
def _cut_off_at(deadline: float, connected: socket.socket) -> Iterator[None]:
    """A socket's timeout is for each read, so it would not stop an answer that trickles in."""
    with connected.dup() as handle:  # TLS takes the original over.

        def cut_off() -> None:
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(deadline - time.monotonic(), cut_off)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


@cache
def _tls() -> ssl.SSLContext:
    """It trusts the same authorities as calls to forges do."""
    return httpx.create_ssl_context()


def _cause(error: OSError | HTTPException) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not valid: {error.verify_message.rstrip('.')}"
    if isinstance(error, ssl.SSLError):
        return "the TLS handshake failed"
    if isinstance(error, OSError):
        return error.strerror or "it closed the connection"
    return "its answer is not HTTP"
