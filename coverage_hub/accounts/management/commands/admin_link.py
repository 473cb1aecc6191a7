from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError

from coverage_hub.accounts import links, people
from coverage_hub.repos import audit, schema


class Command(BaseCommand):
    help = "Print the one-time link that makes the first administrator or, given a username, restores their access."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "username", nargs="?", help="make this person an active administrator; the link sets a password"
        )

    @audit.acting(audit.COMMAND)
    def handle(self, *args: Any, username: str | None, **options: Any) -> None:
        schema.migrate()
        if username:
            user = _existing(username)
            people.change(user, by=None, is_superuser=True, is_active=True)
            self.stdout.write(f"{user} is an administrator. Set a password with this link:\n  {links.issue(user)}")
        elif not links.administrators().exists():
            self.stdout.write(f"Create the administrator's account with this one-time link:\n  {links.issue(None)}")


def _existing(username: str) -> User:
    if user := people.find(username):
        return user
    names = ", ".join(links.administrators().order_by("username").values_list("username", flat=True))
    advice = f"The administrators are: {names}." if names else "Leave the name out to create the first administrator."
    raise CommandError(f"There is no account called {username}. {advice}", returncode=2)
