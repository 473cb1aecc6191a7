"""Where the hub is, where it keeps its data, and its limits."""

import os
from dataclasses import fields
from pathlib import Path
from urllib.parse import urlsplit

from coverage_hub.engine.limits import Limits
from coverage_hub.settings import environment
from coverage_hub.settings.database import chosen_database
from coverage_hub.settings.secret_key import kept_secret_key

DEBUG = environment.flag("COVERAGE_HUB_DEBUG")
USE_I18N = False
TIME_ZONE = "UTC"

DATA_DIR = Path(environment.text("COVERAGE_HUB_DATA", "~/.local/share/coverage-hub")).expanduser().resolve()
SECRET_KEY = environment.matching(
    "COVERAGE_HUB_SECRET_KEY", ".{32,}", "at least 32 characters: try `openssl rand -hex 32`"
)
try:
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    SECRET_KEY = SECRET_KEY or kept_secret_key(DATA_DIR / "secret_key")
except OSError as error:
    environment.refuse("COVERAGE_HUB_DATA", f"must be a folder that this user can write to ({error})")

DATABASES = {"default": chosen_database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = environment.matching(
    "REDIS_URL", r"rediss?://([^\s/]+@)?([\w.-]+|\[.+\])(:\d+)?(/\S*)?", "like redis://HOST:6379/0"
)

HUB_URL = environment.matching(
    "COVERAGE_HUB_URL",
    r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?/*",
    "an address with no path, like https://coverage.example.com",
    default="http://127.0.0.1:8000",
).rstrip("/")
ALLOWED_HOSTS = [urlsplit(HUB_URL).hostname, "localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += environment.text("COVERAGE_HUB_ALLOWED_HOSTS").replace(",", " ").split()
CSRF_TRUSTED_ORIGINS = [HUB_URL]

# The hub speaks no TLS, so an https address means that a proxy does.
if HUB_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_SSL_HOST = urlsplit(HUB_URL).netloc
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SILENCED_SYSTEM_CHECKS = ["security.W021"]  # HSTS preloading is hard to undo, and for the domain's owner to ask.

LIMITS = Limits(
    **{f.name: environment.count(f"COVERAGE_HUB_MAX_{f.name.upper()}", getattr(Limits, f.name)) for f in fields(Limits)}
)
# api/gateway.py sets each route's size. gcov writes a report for each source: too many to keep a file open for each.
DATA_UPLOAD_MAX_MEMORY_SIZE = FILE_UPLOAD_MAX_MEMORY_SIZE = LIMITS.request_bytes
DATA_UPLOAD_MAX_NUMBER_FILES = LIMITS.files

WEB_PROCESSES = environment.count("WEB_CONCURRENCY", 2)
WORKER_PROCESSES = environment.count("COVERAGE_HUB_WORKER_CONCURRENCY", min(os.cpu_count() or 1, 4))
BUILD_DEADLINE = environment.seconds("COVERAGE_HUB_BUILD_DEADLINE_SECONDS", 30 * 60)
WORK_LEASE = environment.seconds("COVERAGE_HUB_LEASE_SECONDS", 15)
WORK_TIMEOUT = environment.seconds("COVERAGE_HUB_WORK_TIMEOUT_SECONDS", 15 * 60)
WORK_STUCK = environment.seconds("COVERAGE_HUB_STUCK_SECONDS", 30)

KEEP_UPLOADS = environment.days_kept("COVERAGE_HUB_KEEP_UPLOADS_DAYS", 30)
KEEP_PULL_REQUESTS = environment.days_kept("COVERAGE_HUB_KEEP_PULL_REQUESTS_DAYS", 90)
KEEP_TEST_MESSAGES = environment.days_kept("COVERAGE_HUB_KEEP_TEST_MESSAGES_DAYS", 30)
KEEP_DELIVERIES = environment.days_kept("COVERAGE_HUB_KEEP_DELIVERIES_DAYS", 30)
HOOKS_MAY_REACH = environment.hosts_and_networks("COVERAGE_HUB_HOOKS_MAY_REACH")
METRICS_TOKEN = environment.text("COVERAGE_HUB_METRICS_TOKEN")
