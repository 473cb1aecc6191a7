from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "coverage_hub.accounts"

    def ready(self) -> None:
        from allauth.account.signals import password_changed, password_set, user_logged_in, user_signed_up
        from allauth.socialaccount.signals import social_account_added

        from coverage_hub.accounts import groups, people
        from coverage_hub.forges import rosters

        for signal in (user_logged_in, social_account_added):
            signal.connect(groups.on_sign_in)
            signal.connect(rosters.on_sign_in)
        for signal in (password_changed, password_set):
            signal.connect(people.on_new_password)
        user_signed_up.connect(people.on_sign_up)
