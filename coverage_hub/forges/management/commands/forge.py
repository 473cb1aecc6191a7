import sys
from argparse import ArgumentParser, BooleanOptionalAction
from getpass import getpass
from typing import Any

from django.core.management import BaseCommand, CommandError

from coverage_hub.engine.errors import InputError
from coverage_hub.forges import connections, rosters, schedule
from coverage_hub.forges.models import Forge
from coverage_hub.forges.remote import KINDS
from coverage_hub.repos import audit, naming, schema
from coverage_hub.repos.models import Repository


class Command(BaseCommand):
    help = "Connect GitHub, GitLab or Gitea, and say what the hub may do there."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="connect a forge, or replace its credentials; reads them from stdin")
        add.add_argument("name", help="the first part of the slugs that it serves, such as github")
        add.add_argument("--kind", choices=KINDS, required=True, help="gitea is also for Forgejo")
        add.add_argument("--url", required=True, help="such as https://github.com")
        add.add_argument("--api-url", default="", help="if the API is not in its usual place")
        add.add_argument("--issuer", default="", help="the issuer of CI's identity tokens, if not the default")
        add.add_argument("--app-id", default="", help="the id of a GitHub App; standard input is then its private key")
        actions.add_parser("list", help="show the connected forges")
        for action, does in (
            ("test", "check that the forge accepts the hub's credentials"),
            ("webhook", "print its webhook's address and a new secret for it"),
            ("remove", "disconnect it; repositories and builds stay"),
        ):
            actions.add_parser(action, help=does).add_argument("name")
        for action, does in (
            ("approve", "let the hub fetch and post for a repository that someone else added"),
            ("forget", "unlink a repository from the forge's, such as after that was deleted and recreated"),
        ):
            actions.add_parser(action, help=does).add_argument("slug")
        roles = actions.add_parser("roles", help="give people who sign in with the forge their forge roles")
        roles.add_argument("name")
        roles.add_argument("state", choices=["on", "off"])
        options = actions.add_parser("options", help="show or change a repository's options")
        options.add_argument("slug")
        options.add_argument("--fork-uploads", action=BooleanOptionalAction, help="take uploads from forks")
        options.add_argument("--annotations", action=BooleanOptionalAction, help="mark lines; needs a GitHub App")

    @audit.acting(audit.COMMAND)
    def handle(self, *args: Any, action: str, **options: Any) -> None:
        schema.migrate()
        try:
            getattr(self, f"_{action}")(**options)
        except InputError as error:
            raise CommandError(error, returncode=3 if error.code == "forge_unavailable" else 2) from error

    def _add(self, name: str, kind: str, url: str, api_url: str, issuer: str, app_id: str, **_: Any) -> None:
        secret = getpass("Token: ") if sys.stdin.isatty() and not app_id else sys.stdin.read()
        forge = connections.connect(name, kind, url, secret, api_url, issuer, app_id)
        try:
            self.stdout.write(f"Connected {forge.name}. The hub posts as {connections.check(forge)}.")
        except InputError as error:  # A provisioning script may run before the forge is ready, and must go on.
            self.stderr.write(f"Saved {forge.name}, but it does not work. {error} Check the token, kind and address.")

    def _roles(self, name: str, state: str, **_: Any) -> None:
        rosters.switch(_forge(name), on=state == "on")

    def _list(self, **_: Any) -> None:
        for forge in Forge.objects.all():
            self.stdout.write("\t".join([forge.name, forge.kind, forge.url, forge.error]).strip())

    def _test(self, name: str, **_: Any) -> None:
        self.stdout.write(f"{name} works. The hub posts as {connections.check(_forge(name))}.")

    def _webhook(self, name: str, **_: Any) -> None:
        forge = _forge(name)
        self.stdout.write(f"{forge.webhook_url}\n{connections.renew_webhook_secret(forge)}")

    def _remove(self, name: str, **_: Any) -> None:
        connections.remove(_forge(name))

    def _approve(self, slug: str, **_: Any) -> None:
        connections.approve(_repository(slug))

    def _forget(self, slug: str, **_: Any) -> None:
        connections.forget(repository := _repository(slug))
        audit.record("repository.untied", repository)
        schedule.watch(repository)

    def _options(self, slug: str, **options: Any) -> None:
        names = ("fork_uploads", "annotations")
        link = connections.set_options(_repository(slug), **{k: options[k] for k in names if options[k] is not None})
        for name in names:
            self.stdout.write(f"{name.replace('_', '-')}: {'on' if getattr(link, name) else 'off'}")


def _forge(name: str) -> Forge:
    if forge := Forge.objects.filter(name=name.lower()).first():
        return forge
    raise InputError("not_found", f"There is no forge {name}. Connect it with `coverage-hub forge add`.")


def _repository(slug: str) -> Repository:
    if repository := naming.find(slug):
        return repository
    raise InputError("not_found", f"There is no repository {slug}. Add it with `coverage-hub repo add`.")
