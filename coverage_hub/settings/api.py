"""The API under /api/v2/."""

from typing import Any

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],  # See api.v2.authentication.
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "api.v2.negotiation.AlwaysJson",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "api.v2.errors.exception_handler",
}

SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "Coverage Hub API",
    "VERSION": "2",
    "DESCRIPTION": "Upload coverage reports, read builds, comparisons and trends, and manage the hub.",
    "APPEND_COMPONENTS": {
        "securitySchemes": {
            "token": {
                "type": "http",
                "scheme": "bearer",
                "description": "A personal token reads what its user may, and with write scope it waives and manages. "
                "An upload token uploads, and reads its own repositories, but not their source.",
            }
        }
    },
    "SECURITY": [{"token": []}, {}],  # Public repositories need none.
    "COMPONENT_SPLIT_REQUEST": True,  # Only then is an uploaded file described as binary.
    "POSTPROCESSING_HOOKS": [],  # Choices stay beside their fields.
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
}
