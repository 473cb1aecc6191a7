"""A form that is sent twice, as by a double click, acts once, and both requests get the first one's answer.

Django re-masks the CSRF token for each page that it renders, so the token names the page. Every action that succeeds
ends in a redirect, whose cookies carry its result: a session, a message, or a secret that is shown once.
"""

import json
import time
from base64 import urlsafe_b64encode
from datetime import timedelta

from cryptography.fernet import Fernet
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH, rotate_token
from django.utils import timezone
from django.utils.crypto import salted_hmac

from coverage_hub.accounts.models import SentForm
from coverage_hub.web.middleware import Handler

_REMEMBERED_FOR = timedelta(minutes=1)
_MOST_WAIT_SECONDS = 20


def replay_resubmissions(get_response: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponse:
        if not _is_from_a_page(request):
            return get_response(request)
        form, deadline = _Form(request), time.monotonic() + _MOST_WAIT_SECONDS
        while not form.claim():
            if sealed := form.sealed_answer():
                return form.replay(sealed) or get_response(request)
            if time.monotonic() > deadline:  # The first request's process may have died.
                return get_response(request)
            time.sleep(0.1)
        response = get_response(request)
        form.settle(response)
        return response

    return respond


def on_sign_out(request: HttpRequest, **_: object) -> None:
    """With a new CSRF cookie, the browser gets no earlier answer again."""
    rotate_token(request)


def _is_from_a_page(request: HttpRequest) -> bool:
    is_form = request.method == "POST" and request.content_type == "application/x-www-form-urlencoded"
    has_cookie = is_form and settings.CSRF_COOKIE_NAME in request.COOKIES
    return has_cookie and len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH


class _Form:
    def __init__(self, request: HttpRequest) -> None:
        def digest(purpose: str, text: str | bytes) -> bytes:
            return salted_hmac(f"{__name__} {purpose}", text, algorithm="sha256").digest()

        sent = request.get_full_path().encode() + b" " + request.body
        self._page = digest("page", request.POST["csrfmiddlewaretoken"]).hex()
        self._content = digest("content", sent).hex()
        self._cipher = Fernet(urlsafe_b64encode(digest("key", sent)))  # Only the same request opens the answer.
        self._browser = request.COOKIES[settings.CSRF_COOKIE_NAME]
        self._row = SentForm.objects.filter(page=self._page, content=self._content)

    def claim(self) -> bool:
        """False if this is also the last form that its page sent."""
        SentForm.objects.filter(created_at__lt=timezone.now() - _REMEMBERED_FOR).delete()
        SentForm.objects.filter(page=self._page).exclude(content=self._content).delete()
        return SentForm.objects.get_or_create(page=self._page, defaults={"content": self._content})[1]

    def sealed_answer(self) -> str:
        return self._row.values_list("sealed_answer", flat=True).first() or ""

    def settle(self, response: HttpResponse) -> None:
        if not isinstance(response, HttpResponseRedirect):  # Nothing was done, so a repeat may run by itself.
            self._row.delete()
            return
        renewed = response.cookies.get(settings.CSRF_COOKIE_NAME)  # Signing in replaces it.
        browser = [self._browser, renewed and renewed.value]
        answer = [browser, response.url, [each.OutputString() for each in response.cookies.values()]]
        self._row.update(sealed_answer=self._cipher.encrypt(json.dumps(answer).encode()).decode())

    def replay(self, sealed: str) -> HttpResponse | None:
        """None for another browser, which could otherwise be made to take over the first one's session."""
        browser, url, cookies = json.loads(self._cipher.decrypt(sealed))
        if self._browser not in browser:
            return None
        response = HttpResponseRedirect(url, headers={"Cache-Control": "no-store"})
        for cookie in cookies:
            response.cookies.load(cookie)
        return response
