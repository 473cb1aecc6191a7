"""What a maintainer may do from a build's page."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from coverage_hub.builds import upkeep
from coverage_hub.engine.jobs import Slot
from coverage_hub.web import lookup


@require_POST
@login_required
def delete_build(request: HttpRequest, build_id: int) -> HttpResponse:
    build = lookup.build(request, build_id, maintained=True)
    upkeep.delete_build(build)
    messages.success(request, f"Build {build.number} is deleted. Builds that relied on it are judged again.")
    return redirect(build.repository)


@require_POST
@login_required
def retire_job(request: HttpRequest, build_id: int) -> HttpResponse:
    build = lookup.build(request, build_id, maintained=True)
    slot = Slot(request.POST.get("flag", ""), request.POST.get("name", ""))
    if slot in build.missing:
        upkeep.retire_job(build.repository, slot, build.missing.count(slot))
        messages.success(request, f"Builds no longer wait for {slot.label}.")
    else:
        messages.error(request, "This build is not missing that job.")
    return redirect(build)


@require_POST
@login_required
def use_todays_config(request: HttpRequest, build_id: int) -> HttpResponse:
    build = lookup.build(request, build_id, maintained=True)
    if build.is_of_open_pull_request:
        upkeep.judge_by_todays_config(build)
        messages.success(request, f"Build {build.number} is judged again, by today's configuration.")
    else:
        messages.error(request, "Only the build of an open pull request can be judged by another configuration.")
    return redirect(build)
