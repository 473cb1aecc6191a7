from django.apps import AppConfig


class OperationsConfig(AppConfig):
    name = "coverage_hub.operations"

    def ready(self) -> None:
        from coverage_hub.operations import stuck
        from coverage_hub.work import leases

        leases.working.connect(stuck.record_heartbeat)
