from django.urls import URLPattern, URLResolver, include, path, re_path

from api.v2 import (
    baseline,
    builds,
    comparisons,
    docs,
    files,
    imported,
    insights,
    repositories,
    routes,
    testing,
    uploads,
    waivers,
)
from api.v2.management import settings, upkeep
from api.v2.routes import together

_ROUTES: list[URLPattern | URLResolver] = [
    path("uploads", uploads.create_upload),
    path("uploads/check", uploads.check_upload),
    path("uploads/<int:upload_id>", uploads.get_upload),
    path("uploads/<int:upload_id>/offer", uploads.offer_sources),
    path("uploads/<int:upload_id>/sources", uploads.send_sources),
    path("finish", uploads.finish),
    path("skip", uploads.skip),
    path("repos", together(repositories.list_repositories, settings.add_repository)),
    path(
        "repos/<path:slug>",
        together(repositories.get_repository, settings.change_repository, settings.delete_repository),
    ),
    path("ranking", insights.get_ranking),
    path("test-first", insights.list_priorities),
    path("branches", repositories.list_branches),
    path("trend", repositories.get_trend),
    path("imported", imported.list_imported_points),
    path("builds", builds.list_builds),
    path("builds/<int:build_id>", together(builds.get_build, upkeep.delete_build)),
    path("jobs/<int:job_id>", builds.get_job),
    path("builds/<int:build_id>/files", files.list_build_files),
    path("builds/<int:build_id>/file", files.get_build_file),
    path("builds/<int:build_id>/lcov", files.get_build_lcov),
    path("builds/<int:build_id>/tests", testing.list_tests),
    path("builds/<int:build_id>/test", testing.get_test),
    path("jobs/<int:job_id>/files", files.list_job_files),
    path("jobs/<int:job_id>/file", files.get_job_file),
    path("builds/<int:build_id>/comparison", comparisons.get_comparison),
    path("builds/<int:build_id>/untested", comparisons.list_untested_functions),
    path("builds/<int:build_id>/flaky", comparisons.list_build_flaky_lines),
    path("flaky", comparisons.list_flaky_lines),
    path("builds/<int:build_id>/waive", waivers.waive),
    path("waivers", waivers.list_waivers),
    path("baseline", baseline.get_baseline),
    path("", include("api.v2.management.urls")),
    path("schema", docs.schema),
    path("docs", docs.page, name="api-docs"),
]

urlpatterns = [
    path("api/v2/", include(_ROUTES)),
    re_path(r"^api/v2\b", routes.unknown),
]
