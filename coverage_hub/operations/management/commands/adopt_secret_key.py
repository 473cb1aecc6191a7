from typing import Any

from django.core.management import BaseCommand

from coverage_hub.operations import startup
from coverage_hub.operations.models import HubState
from coverage_hub.repos import schema


class Command(BaseCommand):
    help = "Switch the database to this process's secret key, replacing the key that it was used with."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        schema.migrate()
        HubState.objects.update(key_fingerprint=startup.key_fingerprint())
        self.stdout.write("The hub now uses this key. Everyone has to sign in again; connect each forge again too.")
        self.stdout.write("Hooks have to be removed and added again.")
