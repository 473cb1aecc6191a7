"""Which token to send: the user's, the CI job's identity, or none."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from urllib.parse import urlencode

from .errors import InputError
from .output import Console
from .transport import Transport

# GitHub's identity tokens last about five minutes, and --wait may take longer.
RENEW_SECONDS = 120


def token_source(token: str, hub_url: str, *, pull_request: bool, console: Console) -> Callable[[], str | None]:
    if token := token or os.environ.get("COVERAGE_HUB_ID_TOKEN", "").strip():
        if not re.fullmatch(r"[!-~]+", token):
            raise InputError("The token holds a space or a character that no token has. Copy it again.")
        return lambda: token
    issuer = os.environ.get("ACTIONS_ID_TOKEN_REQUEST_URL")
    request_token = os.environ.get("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
    if issuer and request_token:
        url = f"{issuer}{'&' if '?' in issuer else '?'}{urlencode({'audience': hub_url})}"
        return _ActionsIdentity(url, Transport(lambda: request_token, console))
    if pull_request:
        console.say("No token: uploading as a fork's pull request, which the repository must allow.")
        return lambda: None
    raise InputError(
        "No token. Set COVERAGE_HUB_TOKEN, or pass --token, with the repository's upload token. "
        "To upload without one, grant `id-token: write` on GitHub Actions, or declare COVERAGE_HUB_ID_TOKEN "
        "under `id_tokens` on GitLab."
    )


class _ActionsIdentity:
    def __init__(self, url: str, transport: Transport) -> None:
        self._url = url
        self._transport = transport
        self._token = ""
        self._renew_at = 0.0

    def __call__(self) -> str:
        if not self._token or time.monotonic() >= self._renew_at:
            try:
                self._token = self._transport.call(self._url, expected="value")["value"]
            except InputError as error:
                raise InputError(f"GitHub Actions gave no identity token: {error}") from None
            self._renew_at = time.monotonic() + RENEW_SECONDS
        return self._token
