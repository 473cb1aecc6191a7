"""People who use the hub's pages, without a browser."""

import re

import httpx
from django.contrib.auth.models import User
from lxml import html

from tests.support.client import visible_text

PASSWORD = "a long enough phrase"
LOGIN = "/accounts/login/"


class Visitor:
    """Keeps cookies, follows redirects, and posts forms with their CSRF token."""

    def __init__(self, hub, **headers):
        self.http = httpx.Client(
            base_url=hub.url, headers=headers, follow_redirects=True, timeout=60, trust_env=False, verify=False
        )

    def get(self, route, **query):
        return self.http.get(route, params=query or None)

    def post(self, route, **fields):
        if "csrftoken" not in self.http.cookies:
            self.get(LOGIN)
        return self.http.post(route, data={"csrfmiddlewaretoken": self.http.cookies["csrftoken"], **fields})

    def do(self, route, action, **fields):
        """What the page says once the action is taken."""
        reply = self.post(route, action=action, **fields)
        assert reply.status_code == 200, reply.text
        return visible_text(reply.text)

    def open_form(self, route, action):
        return self.form_in(self.get(route), action)

    def form_in(self, reply, action):
        """As a browser holds it: a function that sends its fields, with some edited."""
        page = html.fromstring(reply.text)
        form = next(each for each in page.forms if each.xpath(".//*[@name='action'][@value=$action]", action=action))
        fields = dict(form.form_values()) | {"action": action}
        return lambda follow=True, **edits: self.http.post(reply.url, data=fields | edits, follow_redirects=follow)

    def sign_in(self, username, password=PASSWORD):
        return visible_text(self.post(LOGIN, login=username, password=password).text)

    def follow_link(self, link, password=PASSWORD, **fields):
        return self.post(link, action="password", **{"password": password, "again": password, **fields})

    def sees(self, route):
        return self.get(route).status_code == 200

    @property
    def username(self):
        """As the header shows it, or None."""
        found = re.search(r'<summary class="button"><span>(.*?)</span>', self.get("/accounts/tokens/").text)
        return found and found[1]


def signed_in(hub, username, **columns):
    User.objects.create_user(username, password=PASSWORD, **columns)
    visitor = Visitor(hub)
    visitor.sign_in(username)
    return visitor


class Script:
    """Someone's personal token, on the API. A call asserts its status, and gives the answer."""

    def __init__(self, hub, token):
        self.hub, self.headers = hub, {"Authorization": f"Bearer {token}"}

    def __call__(self, method, route, status=None, **body):
        reply = self.hub.http.request(method, f"/api/v2/{route}", json=body or None, headers=self.headers)
        assert reply.status_code == status if status else reply.is_success, reply.text
        return reply.json()

    def reads(self, slug):
        return self.hub.http.get(f"/api/v2/repos/{slug}", headers=self.headers).is_success


def script_of(hub, username, *options):
    return Script(hub, hub.command("user", "token", username, *options).strip())


def link_in(text):
    return re.search(r"http://\S+/accounts/link/\w+/", text)[0]


def token_in(text):
    return re.search(r"covhub_[rou]_[0-9a-f]{40}", text)[0]


def settings_of(slug):
    return f"/{slug}/-/settings"


def id_of(username):
    return User.objects.get(username=username).pk
