"""Requests to Codecov or Coveralls, which wait out rate limits and outlast short outages."""

import re
from collections.abc import Callable
from time import sleep
from typing import TypeVar

import httpx
import msgspec
from django.utils import timezone

from coverage_hub.engine.errors import InputError
from coverage_hub.forges.remote.errors import OutageError, RefusedError, TemporaryError
from coverage_hub.forges.remote.http import Http

RETRY_SECONDS = (1, 2, 4, 8, 16)
MOST_WAITS = 20  # For one request.

T = TypeVar("T")
Say = Callable[[str], None]


class ServiceError(Exception):
    """The import of one repository cannot go on. The message holds no token."""


class NotFoundError(ServiceError):
    pass


class Client:
    def __init__(self, title: str, url: str, scheme: str, token: str, say: Say) -> None:
        if not re.fullmatch(r"[!-~]*", token):
            raise InputError("invalid_field", "Standard input must hold the token alone, or nothing.")
        self.url, self._title, self._say = _checked(url), title, say
        self._http = Http(self.url, lambda: token and f"{scheme} {token}")
        self._has_token = bool(token)

    def get(self, route: str, kind: type[T], **query: object) -> T:
        try:
            return msgspec.json.decode(self._body(route, query), type=kind)
        except RefusedError as error:
            raise self._refusal(error, route) from None
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise ServiceError(
                f"The answer from {self.url}{route} is not {self._title}'s JSON ({error}). Check --api-url."
            ) from None

    def _body(self, route: str, query: dict[str, object]) -> bytes:
        retries, waits = iter(RETRY_SECONDS), 0
        while True:
            try:
                return self._http.call("GET", route, query=query).body
            except TemporaryError as error:
                if isinstance(error, OutageError) and error.until and waits < MOST_WAITS:
                    waits += 1
                    seconds = max((error.until - timezone.now()).total_seconds(), 0)
                    self._say(f"{self._title} asks for a pause. Waiting {seconds:.0f} s.")
                elif waits < MOST_WAITS and (seconds := next(retries, 0)):
                    self._say(f"{self._reworded(error)} Trying again in {seconds} s.")
                else:
                    raise ServiceError(f"{self._reworded(error)} Run the command again to resume.") from None
                sleep(seconds)

    def _refusal(self, error: RefusedError, route: str) -> ServiceError:
        if error.status in (401, 403):
            cause = "refused the token" if self._has_token else "wants a token"
            return ServiceError(f"{self._title} {cause} ({error.status}). Give a personal API token on standard input.")
        if error.status == 404:
            hidden = "the token may not see it" if self._has_token else "it is private and needs a token"
            return NotFoundError(
                f"{self._title} has nothing at {self.url}{route}, or {hidden}. For another name, use --from."
            )
        return ServiceError(self._reworded(error))

    def _reworded(self, error: Exception) -> str:
        return str(error).replace("The forge", self._title, 1)


def _checked(url: str) -> str:
    refusal = InputError("invalid_field", "--api-url must be like https://HOST, with no user, password or query.")
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        raise refusal from None
    if parsed.scheme not in ("http", "https") or not parsed.host or parsed.userinfo or re.search(r"[?#\s]", url):
        raise refusal
    return url.rstrip("/")
