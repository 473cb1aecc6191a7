from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import transaction

from coverage_hub.builds import default_branch
from coverage_hub.engine.errors import InputError
from coverage_hub.repos import audit, naming, schema, tokens
from coverage_hub.repos.models import Repository


class Command(BaseCommand):
    help = "Add or rename a repository, change its default branch, or replace its upload token."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="add a repository and print its upload token")
        add.add_argument("slug", help="such as github/acme/shop")
        seen_by = add.add_mutually_exclusive_group()
        seen_by.add_argument("--public", action="store_true", help="let anyone see it, source included")
        seen_by.add_argument("--internal", action="store_true", help="let anyone who is signed in see it")
        add.add_argument("--default-branch", default="main")
        rename = actions.add_parser("rename", help="rename it; its old URLs and its token keep working")
        rename.add_argument("slug")
        rename.add_argument("new_slug")
        branch = actions.add_parser("default-branch", help="change or rename its default branch")
        branch.add_argument("slug")
        branch.add_argument("name")
        branch.add_argument("--rename", action="store_true", help="it was renamed: move its builds to the new name")
        actions.add_parser("token", help="replace its upload token and print the new one").add_argument("slug")

    @audit.acting(audit.COMMAND)
    def handle(self, *args: Any, action: str, slug: str, **options: Any) -> None:
        schema.migrate()
        try:
            with transaction.atomic():
                if action == "rename":
                    warning = naming.warning_about_move(repository := _existing(slug), options["new_slug"])
                    naming.rename(repository, options["new_slug"])
                    self.stderr.write(warning, ending="\n" * bool(warning))
                    return
                if action == "default-branch":
                    default_branch.set_default_branch(_existing(slug), options["name"], rename=options["rename"])
                    return
                if action == "add":
                    columns = {name: options[name] for name in ("public", "internal", "default_branch")}
                    naming.add(slug, approved=True, **columns)
                secret = tokens.rotate(_existing(slug))
        except InputError as error:
            raise CommandError(error, returncode=2) from error
        self.stdout.write(secret)


def _existing(slug: str) -> Repository:
    if repository := naming.find(slug):
        return repository
    raise InputError("not_found", f"There is no repository {slug}. Add it with `coverage-hub repo add`.")
