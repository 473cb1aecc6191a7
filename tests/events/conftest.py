import socket
from ipaddress import ip_network

import pytest

from tests.accounts.visitors import Script
from tests.events.receiver import Receiver
from tests.support.hubs import SLUG
from tests.web.site import Ci


@pytest.fixture(autouse=True)
def lookups(monkeypatch, settings):
    """Every name resolves to the receivers' address, which hooks may reach. Gives the names that were looked up."""
    resolve, names = socket.getaddrinfo, []

    def to_loopback(host, *rest, **options):
        names.append(host)
        return resolve("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", to_loopback)
    settings.HOOKS_MAY_REACH = [ip_network("127.0.0.1")]
    return names


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def chief(hub):
    return Script(hub, hub.write_token)


@pytest.fixture
def ci(repo):
    return Ci(repo)


@pytest.fixture
def add_hook(chief, receiver):
    """Gives the hook, with its secret."""

    def add(path="/hook", scope=f"repo={SLUG}", **fields):
        added = chief("POST", f"hooks?{scope}", 201, **{"url": receiver.url + path, **fields})
        return added["hook"] | {"secret": added["secret"]}

    return add


@pytest.fixture
def log(chief):
    """A hook's deliveries, the oldest first, as these fields."""

    def read(hook, *fields):
        rows = chief("GET", f"hooks/{hook['id']}/deliveries")["results"]
        return [tuple(row[field] for field in fields) for row in reversed(rows)]

    return read
