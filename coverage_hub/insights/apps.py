from django.apps import AppConfig
from django.db.models.signals import post_save


class InsightsConfig(AppConfig):
    name = "coverage_hub.insights"

    def ready(self) -> None:
        from coverage_hub.builds.models import Branch
        from coverage_hub.builds.signals import build_changed, build_deleted
        from coverage_hub.insights import rollups
        from coverage_hub.insights.models import Refresh
        from coverage_hub.repos.models import Repository
        from coverage_hub.work import lanes

        build_changed.connect(rollups.on_build_changed)
        build_deleted.connect(rollups.on_build_deleted)
        post_save.connect(rollups.on_branch_saved, Branch)
        post_save.connect(rollups.on_repository_saved, Repository)
        lanes.register(Refresh, rollups.refresh, rollups.give_up)
