"""A badge as text to paste into a README. Names are percent-encoded, so none can become markup."""

from html import escape
from urllib.parse import quote, urlencode

from django.conf import settings

from coverage_hub.builds.slice_lookup import SliceKey
from coverage_hub.repos.links import url_of
from coverage_hub.repos.models import Repository

TITLE = "Coverage Status"


def badge_url(repository: Repository, branch: str = "", part: SliceKey | None = None, form: str = "svg") -> str:
    token = "" if repository.public else repository.badge_token
    return f"{settings.HUB_URL}/repos/{repository.slug}/badge.{form}{_query(branch, part, token)}"


def snippets(
    repository: Repository, branch: str = "", part: SliceKey | None = None, form: str = "svg"
) -> dict[str, str]:
    image, page = badge_url(repository, branch, part, form), url_of(repository) + _query(branch, part)
    return {
        "Markdown": f"[![{TITLE}]({image})]({page})",
        "Textile": f"!{image}({TITLE})!:{page}",
        "RDoc": f'{{<img src="{escape(image)}" alt="{TITLE}" />}}[{page}]',
        "HTML": f"<a href='{escape(page)}'><img src='{escape(image)}' alt='{TITLE}' /></a>",
        "Rst": f".. image:: {image}\n   :target: {page}\n   :alt: {TITLE}",
    }


def _query(branch: str, part: SliceKey | None, token: str = "") -> str:
    fields = {"branch": branch, **({part.kind: part.name} if part else {}), "t": token}
    query = urlencode({name: value for name, value in fields.items() if value}, quote_via=quote, safe="/")
    return f"?{query}" if query else ""
