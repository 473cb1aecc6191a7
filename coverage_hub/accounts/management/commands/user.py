from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import transaction

from coverage_hub.accounts import links, people
from coverage_hub.engine.errors import InputError
from coverage_hub.repos import audit, schema, tokens


class Command(BaseCommand):
    help = "Add a person, or make a personal token for one."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="add a person and print their one-time sign-in link")
        add.add_argument("name")
        add.add_argument("--admin", action="store_true", help="let them manage every repository and person")
        token = actions.add_parser("token", help="print a new personal token")
        token.add_argument("name")
        token.add_argument("--write", action="store_true", help="let it waive and manage as well as read")

    @audit.acting(audit.COMMAND)
    def handle(self, *args: Any, action: str, name: str, **options: Any) -> None:
        schema.migrate()
        with transaction.atomic():
            printed = _add(name, admin=options["admin"]) if action == "add" else _token(name, writes=options["write"])
        self.stdout.write(printed)


def _add(name: str, *, admin: bool) -> str:
    try:
        return links.issue(people.add(name, administrator=admin))
    except InputError as error:
        raise CommandError(error, returncode=2) from error


def _token(name: str, *, writes: bool) -> str:
    if not (user := people.find(name)):
        raise CommandError(f"There is no account called {name}. Add it with `coverage-hub user add`.", returncode=2)
    if not user.is_active:
        raise CommandError(f"The account {user} is deactivated, so its tokens do not work.", returncode=2)
    return tokens.issue(user, "Made on the command line", writes=writes)
