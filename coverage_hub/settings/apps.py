"""How Django is put together."""

from pathlib import Path

PACKAGE_DIR = Path(__file__).resolve().parents[1]
# The wheel holds templates/ and static/ inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.gitea",
    "allauth.socialaccount.providers.github",
    "allauth.socialaccount.providers.gitlab",
    "allauth.socialaccount.providers.openid_connect",
    "rest_framework",
    "drf_spectacular",
    "coverage_hub.repos",
    "coverage_hub.builds",
    "coverage_hub.forges",
    "coverage_hub.imports",
    "coverage_hub.insights",
    "coverage_hub.events",
    "coverage_hub.web",
    "coverage_hub.accounts",
    "coverage_hub.operations",
    "coverage_hub.demo",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.common.CommonMiddleware",
    "coverage_hub.accounts.resubmission.replay_resubmissions",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "coverage_hub.accounts.middleware.signed_in_person",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "coverage_hub.web.middleware.content_security_policy",
    "api.outages.OutageMiddleware",
]

APPEND_SLASH = False
ROOT_URLCONF = "coverage_hub.urls"
WSGI_APPLICATION = "coverage_hub.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_MAX_AGE = 365 * 24 * 3600  # Pages name each file with a hash of its content.
WHITENOISE_USE_FINDERS = True  # So that there is no collectstatic step.
