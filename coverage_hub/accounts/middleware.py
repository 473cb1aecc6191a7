from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

from coverage_hub.accounts import groups
from coverage_hub.repos import audit
from coverage_hub.repos.access import groups_claim
from coverage_hub.web.middleware import Handler


def signed_in_person(get_response: Handler) -> Handler:
    """Keeps their groups fresh, and names them in the audit log."""

    def respond(request: HttpRequest) -> HttpResponse:
        if groups_claim() and isinstance(request.user, User) and not groups.renew(request, request.user):
            logout(request)
            messages.info(request, "Sign in again, so that your provider can confirm your access.")
        if request.method != "POST" or not request.user.is_authenticated:
            return get_response(request)
        with audit.acting(audit.Actor(request.user.get_username(), audit.Way.PAGE)):
            return get_response(request)

    return respond
