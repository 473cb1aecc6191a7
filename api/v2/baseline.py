"""What `coverage-hub check` reads."""

from django.http import HttpResponse, HttpResponseBase, HttpResponseNotModified
from rest_framework.request import Request
from rest_framework.serializers import BooleanField, RegexField

from api.v2 import lookup
from api.v2.authentication import viewer_of
from api.v2.forms import optional_text
from api.v2.routes import Query, reads
from api.v2.serializers import Serializer
from coverage_hub.builds import baseline
from coverage_hub.builds.submission import branch_name
from coverage_hub.engine import codec
from coverage_hub.engine.baseline import MEDIA_TYPE, MOST_COMMITS

_SHA = "[0-9a-f]{40}(?:[0-9a-f]{24})?"


class BaselineQuery(Serializer):
    commits = RegexField(
        f"^{_SHA}(?:,{_SHA}){{0,{MOST_COMMITS - 1}}}$",
        help_text=f"The merge base and its first parents: at most {MOST_COMMITS} whole ids, separated by commas.",
    )
    repo = optional_text("The slug. By default, the one repository that has built any of the commits.")
    start_code = optional_text("The merge base's code digest.")
    code = optional_text("The work tree's code digest.")
    branch = optional_text("The work tree's branch.")
    target = optional_text("The branch that it would merge into.")
    flag = optional_text("The flag that was run.")
    unpushed = BooleanField(default=False, help_text="Start from the first of the commits that the target has built.")


@reads("Get a baseline", None, BaselineQuery, media_type=MEDIA_TYPE)
def get_baseline(request: Request, query: Query) -> HttpResponseBase:
    """For `coverage-hub check`, in a form of its own: what judging a change needs of other builds. It has an ETag."""
    commits = query["commits"].split(",")
    repository = lookup.named_or_holding(viewer_of(request), query["repo"], commits)
    branches = branch_name(query["branch"]), branch_name(query["target"])
    asked = baseline.Question(commits, query["start_code"], query["code"], *branches, query["flag"], query["unpushed"])
    found = baseline.outline(repository, asked)
    tag = baseline.tag(found)
    headers = {"ETag": f'"{tag}"', "Cache-Control": "private, no-cache"}
    if tag in request.headers.get("If-None-Match", ""):
        return HttpResponseNotModified(headers=headers)
    return HttpResponse(codec.dump(baseline.filled(found)), MEDIA_TYPE, headers=headers)
