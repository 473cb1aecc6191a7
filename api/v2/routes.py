"""What all routes share. One declaration both checks a route's input and describes it, so the schema cannot drift."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, cast

from django.db import IntegrityError
from django.http import HttpRequest, HttpResponseBase, JsonResponse, QueryDict
from django.urls import resolve
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view, parser_classes
from rest_framework.parsers import BaseParser, FormParser, JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from api.v2.authentication import writer_of
from api.v2.errors import ErrorSerializer, validated
from coverage_hub.engine.errors import InputError
from coverage_hub.repos import audit

Query = dict[str, Any]
View = Callable[..., Any]
Shape = type[Serializer[Any]]

MULTIPART = (MultiPartParser,)


def reads(
    summary: str, reply: Shape | None, query: Shape | None = None, media_type: str = "text/plain"
) -> Callable[[View], View]:
    """A GET. The view is passed its checked `query`. With no `reply` it returns a response of its own."""

    def decorate(view: View) -> View:
        @api_view(["GET", "HEAD"])
        @wraps(view)
        def answer(request: Request, /, **route: object) -> HttpResponseBase:
            if query:
                route["query"] = validated(query(data=request.query_params)).validated_data
            result = view(request, **route)
            return (
                Response(reply(result, context={"request": request}).data) if reply else cast(HttpResponseBase, result)
            )

        success = {200: reply} if reply else {(200, media_type): OpenApiTypes.STR}
        return _described(view, summary, success, parameters=[query] if query else [])(answer)

    return decorate


def writes(
    summary: str,
    reply: Shape,
    form: Shape,
    status: int = 202,
    parsers: Iterable[type[BaseParser]] = (MultiPartParser, FormParser, JSONParser),
) -> Callable[[View], View]:
    """A POST. The view reads its `form` itself, once it has checked the credential."""

    def decorate(view: View) -> View:
        @api_view(["POST"])
        @parser_classes([*parsers])
        @wraps(view)
        def answer(request: Request, /, **route: object) -> Response:
            return Response(reply(view(request, **route)).data, status)

        return _described(view, summary, {status: reply}, request=form)(answer)

    return decorate


def manages(
    method: str, summary: str, reply: Shape, form: Shape | None = None, query: Shape | None = None, status: int = 200
) -> Callable[[View], View]:
    """A change by a person with a write token. The view is passed that `user`, and its checked `form` and `query`."""

    def decorate(view: View) -> View:
        @api_view([method])
        @wraps(view)
        def answer(request: Request, /, **route: object) -> Response:
            user = writer_of(request, manages=True)
            if query:
                route["query"] = validated(query(data=request.query_params)).validated_data
            if form:
                route["form"] = validated(form(data=_known_fields(request, form))).validated_data
            try:
                with audit.acting(audit.Actor(user.username, audit.Way.API)):
                    return Response(reply(view(user, **route)).data, status)
            except IntegrityError:
                raise InputError("conflict", "Somebody changed this at the same moment. Try again.") from None

        return _described(view, summary, {status: reply}, request=form, parameters=[query] if query else [])(answer)

    return decorate


def together(*views: View) -> View:
    """One route for views that each take another method."""
    handlers = {name: getattr(cls, name) for cls in (each.cls for each in views) for name in cls.http_method_names}  # type: ignore[attr-defined]
    attributes = handlers | {"http_method_names": list(handlers), "__module__": __name__}
    return cast(type[APIView], type("Route", (APIView,), attributes)).as_view()


@csrf_exempt
def unknown(request: HttpRequest) -> HttpResponseBase:
    # A trailing slash is forgiven in place, as most clients follow a redirect with a GET and no body.
    if (match := resolve(request.path_info.rstrip("/"))).func is not unknown:
        response: HttpResponseBase = match.func(request, **match.kwargs)
        return response
    return JsonResponse(
        {"code": "not_found", "message": "There is no such route. /api/v2/docs lists them."}, status=404
    )


def _known_fields(request: Request, form: Shape) -> object:
    """A misspelt field must not pass for a change that was made. As a plain dict, a form's absent checkbox is unset."""
    data = request.data.dict() if isinstance(request.data, QueryDict) else request.data
    if isinstance(data, dict) and (unknown := min(data.keys() - (known := form().fields.keys()), default=None)):
        raise InputError("invalid_field", f"`{unknown[:100]}` is not a field here. The fields are {', '.join(known)}.")
    return data


def _described(view: View, summary: str, success: dict[Any, Any], **inputs: Any) -> Callable[[View], View]:
    return extend_schema(
        operation_id=view.__name__,
        tags=[view.__module__.rpartition(".")[2]],
        summary=summary,
        description=inspect.getdoc(view) or "",
        responses={**success, "default": ErrorSerializer},
        **inputs,
    )
