from django.urls import path

from api.v2.management import audit, forges, hooks, members, people, settings, tokens, upkeep
from api.v2.routes import together

urlpatterns = [
    path("settings", settings.get_settings),
    path("badge-token", settings.replace_badge_token),
    path("members", together(members.list_members, members.give_role, members.remove_role)),
    path("tokens", together(tokens.list_upload_tokens, tokens.replace_upload_token, tokens.revoke_upload_token)),
    path("user/tokens", together(tokens.list_personal_tokens, tokens.create_personal_token)),
    path("user/tokens/<int:token_id>", tokens.revoke_personal_token),
    path("users", together(people.list_people, people.add_person)),
    path("users/<str:username>", people.change_person),
    path("users/<str:username>/link", people.make_sign_in_link),
    path("forges", forges.list_forges),
    path("forges/<str:name>", together(forges.connect_forge, forges.change_forge, forges.remove_forge)),
    path("forges/<str:name>/test", forges.test_forge),
    path("forges/<str:name>/webhook-secret", forges.replace_webhook_secret),
    path("hooks", together(hooks.list_hooks, hooks.add_hook)),
    path("hooks/<int:hook_id>", hooks.remove_hook),
    path("hooks/<int:hook_id>/test", hooks.test_hook),
    path("hooks/<int:hook_id>/deliveries", hooks.list_deliveries),
    path("builds/<int:build_id>/retire", upkeep.retire_job),
    path("builds/<int:build_id>/reconfigure", upkeep.reconfigure_build),
    path("builds/<int:build_id>/resend", upkeep.resend_build),
    path("waivers/<int:waiver_id>", upkeep.withdraw_waiver),
    path("audit", audit.list_audit_entries),
]
