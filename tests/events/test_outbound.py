"""The check of addresses. Only the tests' own receivers are ever connected to."""

import ssl
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from coverage_hub.events import outbound
from coverage_hub.events.addresses import may_reach
from coverage_hub.settings.environment import hosts_and_networks
from tests.events.receiver import Receiver

PUBLIC = "8.8.8.8 172.32.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::8.8.8.8"
NOT_PUBLIC = """
    0.0.0.0 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 100.100.100.200 169.254.169.254 168.63.129.16
    192.0.0.192 198.18.0.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 fe80::1%eth0 fec0::1 fd00:ec2::254 ff0e::1 2001:db8::1 2001::1 2002:7f00:1:: 64:ff9b:1::1
    ::ffff:127.0.0.1 ::ffff:169.254.169.254 ::ffff:0:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1
"""


@pytest.fixture
def allow(monkeypatch, settings):
    def read(text):
        monkeypatch.setenv("COVERAGE_HUB_HOOKS_MAY_REACH", text)
        settings.HOOKS_MAY_REACH = hosts_and_networks("COVERAGE_HUB_HOOKS_MAY_REACH")
        return settings.HOOKS_MAY_REACH

    return read


def post(url):
    return outbound.post(httpx.URL(url), b"{}", {})


def test_only_public_addresses_pass_by_default():
    assert [each for each in f"{PUBLIC} {NOT_PUBLIC}".split() if may_reach("host.test", each, [])] == PUBLIC.split()


def test_an_administrator_allows_networks_and_hosts(allow):
    allowed = allow("10.2.0.0/16, fd00:1::/32 Chat.test")
    addresses = ["10.2.3.4", "::ffff:10.2.3.4", "fd00:1::5", "10.3.0.1", "fd00:2::5"]
    assert [each for each in addresses if may_reach("host.test", each, allowed)] == addresses[:3]
    hosts = ["chat.test", "chat.test.", "a.chat.test", "chat.test.example"]
    assert [each for each in hosts if may_reach(each, "10.3.0.1", allowed)] == hosts[:2]


@pytest.mark.parametrize("text", ["10.2.0.1/16", "10.2", "*.test", "chat.test:443", "https://chat.test"])
def test_a_bad_setting_is_refused_by_name(allow, text):
    with pytest.raises(SystemExit, match="COVERAGE_HUB_HOOKS_MAY_REACH must list host names and networks"):
        allow(text)


@pytest.mark.parametrize("host", ["127.0.0.1", "receiver.test"])
def test_the_check_is_of_the_address_that_a_name_resolves_to(allow, receiver, host):
    allow("other.test 10.0.0.0/8")
    with pytest.raises(outbound.NotAllowedError, match="COVERAGE_HUB_HOOKS_MAY_REACH"):
        post(f"http://{host}:{receiver.port}/")
    assert not receiver.requests


def test_a_name_is_looked_up_once_and_no_proxy_is_used(allow, receiver, lookups, monkeypatch):
    allow("receiver.test")
    with Receiver() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert post(f"http://Receiver.test:{receiver.port}/é ?key=1#part") == 200
    [request] = receiver.requests
    assert (request.path, request.headers["Host"]) == ("/%C3%A9%20?key=1", f"receiver.test:{receiver.port}")
    assert (lookups, proxy.requests) == (["receiver.test"], [])


def test_a_certificate_has_to_be_for_the_hooks_host(tmp_path, monkeypatch, request):
    (pem := tmp_path / "receiver.pem").write_bytes(key_and_certificate("receiver.test"))
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(pem)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    outbound._tls.cache_clear()
    request.addfinalizer(outbound._tls.cache_clear)
    with Receiver(context) as receiver:
        assert post(f"https://receiver.test:{receiver.port}/") == 200
        with pytest.raises(outbound.UnreachableError, match="certificate is not valid"):
            post(f"https://other.test:{receiver.port}/")


def key_and_certificate(host):
    key, name, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=a"), datetime.now(UTC)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
    certificate = draft.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + certificate
