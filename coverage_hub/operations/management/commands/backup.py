import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management import BaseCommand, CommandError

from coverage_hub.operations.backup import archive
from coverage_hub.operations.backup.saving import save


class Command(BaseCommand):
    help = "Write all data to one file, while the hub runs. The secret key is not in it."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="the file to write, or - for standard output")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        try:
            if file == "-":
                save(sys.stdout.buffer)
                sys.stdout.buffer.flush()
            else:
                _replace(Path(file))
                self.stdout.write(f"Wrote {file}. It does not hold the secret key: keep a copy of that too.")
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from error


def _replace(path: Path) -> None:
    """An earlier backup of that name stays until this one is whole, and on disk."""
    if path.exists() and not _is_replaceable(path):
        raise CommandError(f"{path} exists and is not a backup. Choose another name.")
    with TemporaryDirectory(dir=path.parent, prefix=".backup-") as folder:
        draft = Path(folder, path.name)
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            save(file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(archive.MAGIC)) in (archive.MAGIC, b"")
