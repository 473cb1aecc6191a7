from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "coverage_hub.accounts"

    def ready(self) -> None:
        from allauth.account.signals import password_changed, password_set, user_logged_in, user_signed_up
        from allauth.socialaccount.signals import social_account_added, social_account_removed
        from django.contrib.auth.signals import user_logged_out

        from coverage_hub.accounts import groups, people, resubmission
        from coverage_hub.forges import rosters

        for signal in (user_logged_in, social_account_added):
            signal.connect(groups.on_sign_in)
            signal.connect(rosters.on_sign_in)
        for signal in (password_changed, password_set):
            signal.connect(people.on_new_password)
        social_account_added.connect(people.on_provider_connected)
        social_account_removed.connect(people.on_provider_disconnected)
        user_logged_out.connect(resubmission.on_sign_out)
        user_signed_up.connect(people.on_sign_up)
