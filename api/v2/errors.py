"""Every error is `{"code", "message"}`, and the message names the cause."""

from collections.abc import Mapping
from typing import Any, TypeVar

from django.core.exceptions import SuspiciousOperation
from django.http import Http404
from rest_framework import serializers
from rest_framework.exceptions import APIException, ErrorDetail, MethodNotAllowed, UnsupportedMediaType
from rest_framework.response import Response

from api.refusals import headers_of, status_of
from coverage_hub.engine.errors import InputError

S = TypeVar("S", bound=serializers.Serializer[Any])

_ABSENT = {"required": "is missing", "null": "is null", "blank": "is empty; if it is a variable, that is not set"}


class ErrorSerializer(serializers.Serializer[InputError]):
    code = serializers.CharField(help_text="Stable, such as `unauthorized`, `not_found` or `invalid_field`.")
    message = serializers.CharField(help_text="The cause and the fix, for people.")


class Expired(APIException):
    status_code = 410
    default_code = "expired"
    default_detail = "This build's line data is older than the hub keeps. Its totals remain."


def validated(form: S) -> S:
    """Raises InputError, with a sentence for each field at fault."""
    if form.is_valid():
        return form
    problems = {name: _first(problem) for name, problem in form.errors.items()}
    if not problems.keys() <= form.fields.keys():
        raise InputError("parse_error", "The body must be a form, or a JSON object.")
    sentences = (
        f"`{name}` {_ABSENT[problem.code]}. {form.fields[name].help_text}"
        if problem.code in _ABSENT
        else f"`{name}`: {problem[:300]}"
        for name, problem in problems.items()
    )
    absent = all(problem.code in _ABSENT for problem in problems.values())
    raise InputError("missing_field" if absent else "invalid_field", " ".join(sentences))


def exception_handler(error: Exception, context: Mapping[str, Any]) -> Response | None:
    if not (refusal := _refusal(error, context["view"])):
        return None
    status = error.status_code if isinstance(error, APIException) else status_of(refusal)
    headers = headers_of(refusal) | ({"WWW-Authenticate": "Bearer"} if status == 401 else {})
    return Response(ErrorSerializer(refusal).data, status, headers=headers)


def _refusal(error: Exception, view: Any) -> InputError | None:
    match error:
        case InputError():
            return error
        case Http404():
            return InputError("not_found", "Not found, or your token may not see it.")
        case MethodNotAllowed():
            return InputError(error.default_code, f"This route takes {' and '.join(view.allowed_methods)} only.")
        case UnsupportedMediaType():
            return InputError(
                error.default_code,
                f"The body is {view.request.content_type[:100] or 'of no stated type'}, which this route cannot read. "
                "Send multipart/form-data, as curl does with -F NAME=VALUE and -F NAME=@FILE.",
            )
        case APIException():
            return InputError(error.default_code, _first(error.detail))
        case SuspiciousOperation() | RecursionError():  # Python's JSON reader recurses.
            return InputError("parse_error", f"The request cannot be read: {error}")
    return None


def _first(detail: Any) -> ErrorDetail:
    if isinstance(detail, dict):
        detail = list(detail.values())
    return _first(detail[0]) if isinstance(detail, list) else detail
