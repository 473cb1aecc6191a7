"""The HTTP status of each kind of refusal, the same at every door."""

from coverage_hub.engine.errors import InputError

_STATUS_BY_CODE = {
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "not_waivable": 409,
    "conflict": 409,
    "limit_exceeded": 413,
    "rate_limited": 429,
    "forge_unavailable": 503,
}


def status_of(error: InputError, default: int = 400) -> int:
    return _STATUS_BY_CODE.get(error.code, default)


def headers_of(error: InputError) -> dict[str, str]:
    return {"Retry-After": "20"} if error.code == "rate_limited" else {}


def body_of(error: InputError, path: str) -> dict[str, object]:
    """For a refusal that is made outside a door's own view. Coveralls' clients look for `error`."""
    coveralls = {} if path.startswith("/api/v2/") else {"error": True}
    return {"code": error.code, "message": error.message, **coveralls}
