"""A management page is a set of small forms that all post to the page's own address.

No form undoes a change that its sender has not seen. It carries a digest of each value that it was drawn from, saves
only the fields that were edited, and is refused once if somebody else has changed one of those since.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, ClassVar, Generic, TypeVar, cast

import msgspec
from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import ObjectDoesNotExist
from django.db import IntegrityError, transaction
from django.db.models import Model
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers

from coverage_hub.engine import codec
from coverage_hub.engine.errors import InputError

Subject = TypeVar("Subject")

REPLACED = object()  # In `Action.wanted`, for a new value that the form does not hold.

_SECRET_COOKIE = "shown_once"
_SUBJECT = ""  # The key in `seen` for the row that the form was about. A name may pass to another.


class Action(forms.Form, Generic[Subject]):
    """One thing that may be done to a repository, an owner, a build or an account."""

    name: ClassVar[str]  # The value of `action` that posts it, and its name in the template.
    blamed: ClassVar[str | None] = None  # The field under which a refusal from `apply` is shown.

    def __init__(self, request: HttpRequest, subject: Subject) -> None:
        self.request, self.subject, self.user = request, subject, cast(User, request.user)
        data = request.POST if request.POST.get("action") == self.name else None
        current = self.current()
        super().__init__(data, initial=current, auto_id=f"{self.name}-%s")
        self._seen = {key: _digest(value) for key, value in current.items()}
        self._seen[_SUBJECT] = self._subject_id = _digest(getattr(subject, "pk", None))
        self._says_what_it_saw = False  # A script's request does not, and means every field.
        with suppress(msgspec.DecodeError):
            self._seen = msgspec.json.decode(data.get("seen", "") if data else "", type=dict[str, str])
            self._says_what_it_saw = True

    def current(self) -> dict[str, Any]:
        """What the action may overwrite, as it is now. A key that names a field gives that its initial value."""
        return {}

    def wanted(self) -> dict[str, Any]:
        """What it would make of that."""
        return {key: self.cleaned_data.get(key, REPLACED) for key in self.initial}

    @property
    def seen(self) -> str:
        """For a hidden input of that name."""
        return json.dumps(self._seen)

    @property
    def edits(self) -> dict[str, Any]:
        """`wanted`, less the fields that were left as they were drawn."""
        untouched = self._seen if self._says_what_it_saw else {}
        wanted = self.wanted().items()
        return {key: new for key, new in wanted if key not in self.fields or untouched.get(key) != _digest(new)}

    def apply(self) -> HttpResponse:
        """Runs in a transaction, once the fields are valid. Raises InputError."""
        raise NotImplementedError

    def attempt(self) -> HttpResponse | None:
        if not self.is_valid():
            return None
        try:
            with transaction.atomic():
                self._refuse_unseen_changes()
                return self.apply()
        except InputError as error:
            self.add_error(self.blamed, error.message)
        except IntegrityError:
            self.add_error(self.blamed, "Somebody changed this at the same moment. Try again.")
        return None

    def _refuse_unseen_changes(self) -> None:
        if not self._says_what_it_saw:
            return
        if self._seen.get(_SUBJECT) != self._subject_id:
            raise InputError(
                "conflict", "This address now points to something other than what you opened. Open it again."
            )
        if isinstance(self.subject, Model) and self.wanted():
            rows = type(self.subject)._default_manager.select_for_update(no_key=True)
            try:
                self.subject.refresh_from_db(from_queryset=rows)
            except ObjectDoesNotExist:
                raise Http404 from None
        current = self.current()
        changed = [
            key
            for key, new in self.edits.items()
            if _digest(current.get(key)) not in (self._seen.get(key, _digest(None)), _digest(new))
        ]
        self._seen |= {key: _digest(current.get(key)) for key in changed}
        if changed:
            told = " ".join(self._describe(key, current.get(key)) for key in changed)
            raise InputError("conflict", f"{told} Nothing is saved. To overwrite that, send the form again.")

    def _describe(self, key: str, value: object) -> str:
        if key not in self.fields:
            return f"Somebody has changed {key} since you opened this page."
        now = f"it is now “{value}”" if len(str(value)) <= 300 else "open the page in a new tab to see it"
        return f"Somebody has changed “{self[key].label}” since you opened this page: {now}."

    def done(self, message: str, to: str = "") -> HttpResponse:
        messages.success(self.request, message)
        return redirect(to or self.request.path)

    def show_once(self, secret: str, to: str = "") -> HttpResponse:
        """A cookie carries it over the redirect: it is never stored, and reloading the page does not replace it."""
        path = to or self.request.path
        response = redirect(path)
        options: dict[str, Any] = {"httponly": True, "samesite": "Strict", "secure": self.request.is_secure()}
        response.set_signed_cookie(_SECRET_COOKIE, secret, _salt(self.request, path), path=path, max_age=60, **options)
        return response


def page(
    request: HttpRequest, template: str, subject: Subject, kinds: Iterable[type[Action[Any]]], **context: object
) -> HttpResponse:
    """Apply the action that was posted, or else show the page."""
    actions = {kind.name: kind(request, subject) for kind in kinds}
    posted = actions.get(request.POST.get("action", ""))
    if posted and (response := posted.attempt()):
        return response
    if posted:
        _point_at_errors(posted)
    secret = request.get_signed_cookie(_SECRET_COOKIE, "", _salt(request, request.path))
    response = render(request, template, {"forms": actions, "secret": secret, **context})
    if secret:
        response.delete_cookie(_SECRET_COOKIE, request.path)
    add_never_cache_headers(response)
    return response


def _point_at_errors(action: Action[Any]) -> None:
    for field in action.visible_fields():
        if field.errors:
            field.field.widget.attrs["autofocus"] = True  # Scrolls to it, with no script.
            return
    for errors in action.errors.values():
        messages.error(action.request, " ".join(map(str, errors)))


def _digest(value: object) -> str:
    """A browser sends back a text area with other line endings."""
    return codec.digest(str(value).replace("\r\n", "\n").strip())


def _salt(request: HttpRequest, path: str) -> str:
    return f"{request.user.pk} {path}"
