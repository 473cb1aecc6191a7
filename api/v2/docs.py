"""The OpenAPI schema, and the page that is drawn from it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.html import escape
from django.utils.safestring import SafeString
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request

Json = dict[str, Any]

_FORMATS = {"binary": "file", "date-time": "time", "uri": "URL"}


@dataclass
class Field:
    name: str
    kind: str  # Such as "list of", which `shape` then completes.
    shape: str  # The name of an object that the page describes, or "".
    required: bool
    notes: list[str]
    description: str


@cache
def document() -> Json:
    generated: Json = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return generated


@extend_schema(exclude=True)
@api_view(["GET", "HEAD"])
def schema(request: Request) -> HttpResponse:
    return JsonResponse(document() | {"servers": [{"url": settings.HUB_URL}]}, json_dumps_params={"indent": 2})


@csrf_exempt
def page(request: HttpRequest) -> HttpResponse:
    if request.method not in ("GET", "HEAD"):
        return schema(request)  # Which refuses as every other route does.
    sections, components = defaultdict(list), document()["components"]
    for path, operations in document()["paths"].items():
        for method, operation in operations.items():
            sections[operation["tags"][0]].append(_operation(method, path, operation))
    shapes = [
        {"name": name, "description": _with_code(shape), "fields": _outputs(shape)}
        for name, shape in sorted(components["schemas"].items())
        if not name.endswith(("Request", "Page"))
    ]
    context = {
        "tokens": components["securitySchemes"]["token"],
        "example": f'curl -H "Authorization: Bearer $TOKEN" {settings.HUB_URL}/api/v2/repos',
        "sections": dict(sections),
        "shapes": shapes,
    }
    return render(request, "api/docs.html", context)


def _operation(method: str, path: str, operation: Json) -> Json:
    inputs = [
        _input(each["name"], each["schema"] | each, each.get("required", False))
        for each in operation.get("parameters", ())
        if each["in"] == "query"
    ]
    bodies = operation.get("requestBody", {}).get("content", {})
    if bodies:
        form = document()["components"]["schemas"][_kind(next(iter(bodies.values()))["schema"])[1]]
        inputs += [_input(name, each, name in form.get("required", ())) for name, each in form["properties"].items()]
    status, reply = next(iter(operation["responses"].items()))
    ((media_type, content),) = reply["content"].items()
    shape = _kind(content["schema"])[1]
    return {
        **operation,
        "method": method.upper(),
        "path": path,
        "description": _with_code(operation),
        "body_types": list(bodies),
        "inputs": sorted(inputs, key=lambda field: not field.required),
        "status": status,
        "media_type": media_type,
        "shape": shape.removesuffix("Page"),
        "paged": shape.endswith("Page"),
    }


def _input(name: str, value: Json, required: bool) -> Field:
    notes = {
        f"default {str(value.get('default')).lower()}": value.get("default"),
        f"at most {value.get('maximum')}": name == "limit",
    }
    return Field(name, *_kind(value), required, [note for note, holds in notes.items() if holds], _with_code(value))


def _outputs(shape: Json) -> list[Field]:
    return [
        Field(name, *_kind(value), False, ["or null"] if value.get("nullable") else [], _with_code(value))
        for name, value in shape["properties"].items()
    ]


def _kind(value: Json) -> tuple[str, str]:
    match value:
        case {"$ref": reference} | {"allOf": [{"$ref": reference}]}:
            return "", reference.rpartition("/")[2]
        case {"items": inner} | {"additionalProperties": inner}:
            kind, shape = _kind(inner)
            return f"{'list' if 'items' in value else 'map'} of {kind}", shape
        case {"enum": choices}:
            return " | ".join(filter(None, choices)), ""
        case {"oneOf": [pattern, _blank]}:
            return _kind(pattern)
    return _FORMATS.get(value.get("format", "")) or value.get("type", "any value"), ""


def _with_code(described: Json) -> str:
    return SafeString(re.sub("`([^`]+)`", r"<code>\1</code>", escape(described.get("description", ""))))
