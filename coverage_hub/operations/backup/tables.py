from django.apps.registry import Apps
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from coverage_hub.operations.startup import Migration


def tips(migrations: list[Migration]) -> list[Migration]:
    """The migrations that no other depends on. Applying them applies all."""
    nodes = MigrationLoader(None).graph.node_map
    return [each for each in migrations if each in nodes and nodes[each].children.isdisjoint(migrations)]


def as_of(migrations: list[Migration]) -> Apps:
    """The models as these migrations left them. Their fields are plain: nothing is decoded or decrypted."""
    return MigrationLoader(None).project_state(tips(migrations)).apps


def stored_models(apps: Apps) -> list[type[Model]]:
    return [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
