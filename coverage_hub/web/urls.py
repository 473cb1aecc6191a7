from django.urls import path, re_path

from coverage_hub.web.views import build, comparison, home, insights, repository, source, testing

# FORGE/OWNER/NAME, with GitLab's subgroups in the middle.
_SLUG = r"^(?P<slug>[^/]+(?:/[^/]+){2,})"

urlpatterns = [
    path("", home.home),
    path("builds/<int:build_id>", build.build),
    path("builds/<int:build_id>/changes", comparison.with_base),
    path("builds/<int:build_id>/compare/<int:base_id>", comparison.between),
    path("builds/<int:build_id>/flaky", build.flaky_lines),
    path("builds/<int:build_id>/source", source.of_build),
    path("builds/<int:build_id>/tests", testing.of_build),
    path("builds/<int:build_id>/test", testing.one),
    path("jobs/<int:job_id>", build.job),
    path("jobs/<int:job_id>/source", source.of_job),
    path("r/<path:path>", repository.legacy),
    path("<path:slug>/-/builds", repository.builds),
    path("<path:slug>/-/branches", repository.branches),
    path("<path:slug>/-/pulls", repository.pull_requests),
    path("<path:slug>/-/waivers", repository.waivers),
    path("<path:slug>/-/tests", testing.of_repository),
    path("<path:slug>/-/teams", insights.team_table),
    path("<path:slug>/-/test-first", insights.test_first),
    path("<path:slug>/-/compare", comparison.choose),
    re_path(_SLUG + r"/commit/(?P<sha>[^/]+)$", build.commit),
    re_path(_SLUG + r"/pull/(?P<number>[0-9]{1,10})$", build.pull_request),
    path("<path:slug>", repository.overview_or_owner),
]
