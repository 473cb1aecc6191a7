"""What a maintainer may do to a build or a waiver."""

from django.contrib.auth.models import User
from django.shortcuts import get_object_or_404

from api.v2.forms import optional_text
from api.v2.management.common import DoneSerializer, check_maintains, maintained_build
from api.v2.routes import Query, manages
from api.v2.serializers import Serializer
from api.v2.waivers import WaiverSerializer
from coverage_hub.builds import upkeep, waivers
from coverage_hub.builds.models import Waiver
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.jobs import Slot
from coverage_hub.forges import schedule
from coverage_hub.repos.access import Viewer


class MissingJobSerializer(Serializer):
    flag = optional_text("The job's flag, if it has one.")
    name = optional_text("The job's name, if it has one.")


@manages("DELETE", "Delete a build", DoneSerializer)
def delete_build(user: User, build_id: int) -> str:
    upkeep.delete_build(build := maintained_build(user, build_id))
    return f"Build {build.number} is deleted. Builds that relied on it are judged again."


@manages("POST", "Retire a job that a build is missing", DoneSerializer, MissingJobSerializer)
def retire_job(user: User, build_id: int, form: Query) -> str:
    build, slot = maintained_build(user, build_id), Slot(**form)
    if slot not in build.missing:
        raise InputError("conflict", "This build is not missing that job.")
    upkeep.retire_job(build.repository, slot, build.missing.count(slot))
    return f"Builds no longer wait for {slot.label}."


@manages("POST", "Judge a pull request's build by today's configuration", DoneSerializer)
def reconfigure_build(user: User, build_id: int) -> str:
    if not (build := maintained_build(user, build_id)).is_of_open_pull_request:
        raise InputError("conflict", "Only the build of an open pull request can be judged by another configuration.")
    upkeep.judge_by_todays_config(build)
    return f"Build {build.number} is judged again, by today's configuration."


@manages("POST", "Send a build's result to the forge again", DoneSerializer)
def resend_build(user: User, build_id: int) -> str:
    schedule.resend(maintained_build(user, build_id))
    return "The result will be sent to the forge again."


@manages("DELETE", "Withdraw one waiver", WaiverSerializer)
def withdraw_waiver(user: User, waiver_id: int) -> Waiver:
    chosen = Waiver.objects.filter(pk=waiver_id, repository__in=Viewer(user).readable())
    waivers.withdraw(chosen, check_maintains(user, get_object_or_404(chosen).repository), user.username)
    return chosen.get()
