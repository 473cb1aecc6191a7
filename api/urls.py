from django.urls import include, path

from api import service

urlpatterns = [
    path("healthz", service.health),
    path("healthz/work", service.work_health),
    path("uploader.pyz", service.uploader),
    path("uploader.pyz.sha256", service.uploader_digest),
    path("", include("api.v2.urls")),
    path("", include("api.coveralls.urls")),
    path("webhooks/", include("api.webhooks")),
    path("", include("api.codecov.urls")),
]
