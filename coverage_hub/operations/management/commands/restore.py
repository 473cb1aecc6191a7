import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from coverage_hub.operations import startup
from coverage_hub.operations.backup.restoring import restore


class Command(BaseCommand):
    help = "Read a backup into an empty hub, on either database. The backup may be from an earlier release."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="the backup file, or - for standard input")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        try:
            with sys.stdin.buffer if file == "-" else Path(file).open("rb") as source:
                header = restore(source)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from error
        self.stdout.write(f"Restored the backup of {header.created_at:%Y-%m-%d %H:%M} UTC (release {header.release}).")
        if header.key_fingerprint != startup.key_fingerprint():
            self.stderr.write(
                "It was made under another secret key, which its forges' credentials are encrypted with. Before you "
                "start the hub, set COVERAGE_HUB_SECRET_KEY to that key; or else connect each forge again."
            )
