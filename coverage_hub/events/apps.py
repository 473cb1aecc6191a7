from django.apps import AppConfig


class EventsConfig(AppConfig):
    name = "coverage_hub.events"

    def ready(self) -> None:
        from coverage_hub.builds.signals import build_changed, waiver_granted
        from coverage_hub.events import announcing, deliveries, hooks
        from coverage_hub.events.models import Delivery, LastResult
        from coverage_hub.forges.schedule import lookup_ended
        from coverage_hub.repos.naming import renamed
        from coverage_hub.work import lanes

        # The forges app has connected first, so a lookup that a change calls for is already due when we look.
        build_changed.connect(announcing.on_build_changed)
        lookup_ended.connect(announcing.on_build_changed)
        waiver_granted.connect(announcing.on_waiver_granted)
        renamed.connect(hooks.on_renamed)
        lanes.register(LastResult, announcing.end_wait, announcing.give_up)
        lanes.register(Delivery, deliveries.send, deliveries.give_up)
