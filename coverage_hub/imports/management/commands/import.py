# ruff: noqa: N999 (Django names a command after its file)
import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import transaction

from coverage_hub.engine.errors import InputError
from coverage_hub.imports import history
from coverage_hub.imports.client import ServiceError
from coverage_hub.imports.reading import Reader
from coverage_hub.imports.services import SERVICES, Service
from coverage_hub.imports.targets import Target, targets
from coverage_hub.repos import audit, naming, schema


class Command(BaseCommand):
    help = "Bring in each commit's totals from Codecov or Coveralls. Reads an API token, if any, from standard input."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("service", choices=SERVICES)
        parser.add_argument("slug", help="a repository, such as github/acme/shop, or an owner, such as github/acme")
        parser.add_argument("--api-url", default="", metavar="URL", help="of a self-hosted service")
        parser.add_argument("--from", dest="remote", default="", metavar="REMOTE-SLUG", help="its slug on the service")
        parser.add_argument("--remove", action="store_true", help="delete what a repository has from that service")

    @audit.acting(audit.COMMAND)
    def handle(self, *args: Any, service: str, slug: str, api_url: str, remote: str, **options: Any) -> None:
        schema.migrate()
        if options["remove"]:
            self._remove(slug, service)
            return
        token = getpass("Token (none for public repositories): ") if sys.stdin.isatty() else sys.stdin.read()
        try:
            source = SERVICES[service](api_url, token.strip(), self._say)
            found = targets(source, slug, remote)
            failed = [target.slug for target in found if not self._try(source, target)]
        except InputError as error:
            raise CommandError(error, returncode=2) from error
        except ServiceError as error:
            raise CommandError(_printable(str(error))) from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted. Run the command again to resume.", returncode=130) from None
        if failed:
            raise CommandError(_printable(f"{len(failed)} of {len(found)} failed: {', '.join(failed)}"))

    @transaction.atomic
    def _remove(self, slug: str, service: str) -> None:
        if not (repository := naming.find(slug)):
            raise CommandError(_printable(f"There is no repository {slug}."), returncode=2)
        repository.import_cursors.filter(service=service).delete()
        points = repository.imported_points.filter(service=service).delete()[0]
        audit.record("history.removed", repository, service=service, points=points)
        self._say(f"{repository.slug}: {points:,} imported points are deleted")

    def _try(self, service: Service, target: Target) -> bool:
        try:
            self._import(service, target)
        except (ServiceError, InputError) as error:
            self.stderr.write(_printable(f"{target.slug}: {error}"))
            return False
        return True

    def _import(self, service: Service, target: Target) -> None:
        def say(text: str) -> None:
            self._say(f"{target.slug}: {text}")

        if not (repository := naming.find(target.slug)):
            repository = target.add()
            say("added as a private repository. `coverage-hub repo token` makes its upload token.")
        points = repository.imported_points.filter(service=service.name)
        before = points.count()
        try:
            Reader(repository, service, target.remote, say).read()
        finally:  # The pages before a failure are stored.
            if (total := points.count()) != before:
                audit.record("history.imported", repository, service=service.name, remote=target.remote, points=total)
        say(f"{total:,} point{'s' * (total != 1)} from {service.name.label}, {total - before:,} new")
        if other := history.misplaced_on(repository):
            say(f"none is on the default branch, {repository.default_branch}. Most are on {other}.")

    def _say(self, text: str) -> None:
        self.stdout.write(_printable(text))
        self.stdout.flush()


def _printable(text: str) -> str:
    """Names and errors come from the service, and must not steer the terminal."""
    return "".join(filter(str.isprintable, text))
