from django.apps import AppConfig
from django.db.models.signals import post_save


class ForgesConfig(AppConfig):
    name = "coverage_hub.forges"

    def ready(self) -> None:
        from coverage_hub.builds.signals import build_changed, build_deleted
        from coverage_hub.forges import (
            connections,
            conversations,
            errands,
            lookups,
            polling,
            rosters,
            schedule,
            statuses,
        )
        from coverage_hub.forges.models import Conversation, Link, Lookup, Posting, Roster
        from coverage_hub.repos import naming
        from coverage_hub.repos.models import Repository

        build_changed.connect(schedule.on_build_changed)
        build_deleted.connect(schedule.on_build_deleted)
        naming.renamed.connect(connections.on_renamed)
        post_save.connect(polling.on_repository_saved, Repository)
        errands.register(Link, polling.catch_up, then=polling.plan_next)
        errands.register(Roster, rosters.update, then=rosters.plan_next)
        errands.register(Lookup, lookups.look_up, tries=lookups.TRIES, then=schedule.after_lookup)
        errands.register(Posting, statuses.post)
        errands.register(Conversation, conversations.update, then=conversations.plan_next)
