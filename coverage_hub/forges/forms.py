from django import forms
from django.http import QueryDict

from coverage_hub.forges.models import Link
from coverage_hub.forges.remote import KINDS


class ConnectForm(forms.Form):
    name = forms.CharField(
        help_text="Slugs that start with it are this forge's: github for github/acme/shop. "
        "Reusing a name replaces that forge's addresses and credentials."
    )
    kind = forms.ChoiceField(choices=[(kind, adapter.title) for kind, adapter in KINDS.items()])
    url = forms.CharField(label="Address", help_text="Such as https://github.com or https://git.example.com.")
    secret = forms.CharField(
        label="Token, or an App's private key",
        widget=forms.Textarea({"rows": 3, "autocomplete": "off", "spellcheck": "false"}),
        help_text="It is stored encrypted, and never shown again.",
    )
    app_id = forms.CharField(label="GitHub App's id", required=False, help_text="Leave it empty for a token.")
    api_url = forms.CharField(label="API's address", required=False, help_text="Only if it is not in its usual place.")
    issuer = forms.CharField(
        label="Issuer of CI's identity tokens", required=False, help_text="Only if it is not the usual one."
    )

    def hide_secret(self) -> None:
        """Once validated, so that a form with a mistake comes back without it."""
        self.data = {name: self.data.get(name) for name in self.fields if name != "secret"}


class OptionsForm(forms.Form):
    fork_uploads = forms.BooleanField(
        label="Take uploads from forks' pull requests",
        required=False,
        help_text="If the repository is public they need no token, so anyone can report any figure for such a pull "
        "request. They never affect a branch, a badge or another pull request.",
    )
    annotations = forms.BooleanField(
        label="Mark uncovered lines in a pull request's diff",
        required=False,
        help_text="Needs GitHub, connected as an App that may write checks.",
    )

    @classmethod
    def of(cls, link: Link, data: QueryDict | None = None) -> "OptionsForm":
        form = cls(data, initial={name: getattr(link, name) for name in cls.base_fields})
        form.fields["annotations"].disabled = not link.forge.app_id
        return form
