"""From an event to its receiver."""

import hmac
import json
import re
from base64 import b64decode, b64encode
from contextlib import suppress
from datetime import timedelta

import pytest

from coverage_hub.events import outbound, signing
from coverage_hub.operations import retention
from tests.accounts.visitors import Script
from tests.events.receiver import PRIVATE_WORDS, Receiver, let_pass
from tests.events.test_announcing import GREEN, HOUR, RED
from tests.support.client import sha
from tests.support.clones import lcov
from tests.support.hubs import SLUG, LiveHub
from tests.support.servers import eventually
from tests.web.site import code

one_pass = pytest.mark.first_pass_only


def test_events_arrive_through_an_outage_once_each_and_in_order(hub, ci, add_hook, receiver, log):
    hook = add_hook()
    receiver.stop()
    ci.push(GREEN)
    hub.waive(ci.push(RED))
    let_pass(hub, HOUR)
    assert "Connection refused" in log(hook, "error")[0][0]
    receiver.status = 503
    receiver.start()
    let_pass(hub, HOUR)
    assert log(hook, "state", "status") == [("waiting", 503), *[("waiting", None)] * 4]
    assert [bool(at) for (at,) in log(hook, "next_try_at")] == [True, False, False, False, False]
    assert 'coverage_hub_undelivered_events{state="waiting"} 5' in hub.http.get("/metrics").text

    receiver.status = 200
    let_pass(hub, HOUR)
    let_pass(hub, HOUR)
    ids = [each for (each,) in log(hook, "event_id")]
    assert [each.headers["webhook-id"] for each in receiver.requests if each.status == 200] == ids
    assert {each.headers["webhook-id"] for each in receiver.requests if each.status == 503} == {ids[0]}
    for _, headers, body, _ in receiver.requests:
        signed = f"{json.loads(body)['id']}.{headers['webhook-timestamp']}.".encode() + body
        digest = hmac.digest(b64decode(hook["secret"].removeprefix("whsec_")), signed, "sha256")
        assert headers["webhook-signature"] == f"v1,{b64encode(digest).decode()}"
    assert receiver.heard() == [
        "verdict.changed None > passed",
        "verdict.changed passed > failed",
        "branch.regressed passed > failed",
        "waiver.granted None > failed",
        "verdict.changed failed > waived",
    ]
    assert set(log(hook, "state", "status", "error")) == {("delivered", 200, None)}


@pytest.mark.second_pass_only
def test_a_celery_worker_serves_the_lane(stack, tmp_path, receiver):
    with LiveHub(tmp_path / "hub", stack | {"COVERAGE_HUB_HOOKS_MAY_REACH": "127.0.0.1/32"}) as hub:
        hub.start_worker()
        hub.serve()
        repo = hub.add_repo()
        Script(hub, hub.write_token)("POST", f"hooks?repo={SLUG}", url=f"{receiver.url}/hook")
        repo.upload(lcov({"a.py": [1]}), commit=sha(1))
        assert eventually(receiver.heard) == ["verdict.changed None > passed"]


def test_the_signature_is_that_of_the_standard_webhooks_test_vector():
    secret, body = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", b'{"test": 2432232314}'
    headers = signing.headers(secret, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, body)
    assert headers["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


@one_pass
@pytest.mark.parametrize(
    ("answer", "state", "words"),
    [
        (204, "delivered", "None"),
        (307, "failed", "Redirects are not followed"),
        (404, "failed", "answered 404"),
        (429, "waiting", "answered 429"),
        (lambda out: out.write(f"{PRIVATE_WORDS}\r\n".encode()), "waiting", "not HTTP"),
        (lambda out: None, "waiting", "closed the connection"),
    ],
)
def test_the_answer_decides_whether_to_try_again(ci, add_hook, receiver, log, answer, state, words):
    hook, receiver.status = add_hook(), answer
    ci.push(GREEN)
    [(found, error)] = log(hook, "state", "error")
    assert (found, words in str(error), PRIVATE_WORDS in str(error)) == (state, True, False)
    assert {each.path for each in receiver.requests} == {"/hook"}


def test_a_delivery_is_given_up_after_two_days_and_leaves_the_log_after_thirty(hub, ci, add_hook, receiver, log):
    hook, receiver.status = add_hook(), 500
    ci.push(GREEN)
    let_pass(hub, 47 * HOUR)
    ci.push(GREEN)
    let_pass(hub, 2 * HOUR)
    assert log(hook, "state", "status") == [("failed", 500), ("waiting", 500)]
    receiver.status = 200
    let_pass(hub, timedelta(days=29))
    assert retention.clean_up()["deliveries"] == 1
    assert log(hook, "state") == [("delivered",)]


@one_pass
def test_a_receiver_that_trickles_is_cut_off_and_its_hook_paused(hub, ci, add_hook, receiver, log, monkeypatch):
    def trickle(out):
        with suppress(OSError):
            while True:
                out.write(b"HTTP/1.1 100 Continue\r\n\r\n")

    with Receiver() as slow:
        slow.status, hook = trickle, add_hook(url=f"{slow.url}/hook")
        with monkeypatch.context() as patch:
            patch.setattr(outbound, "MOST_SECONDS", 0.2)
            ci.push(GREEN)
        add_hook()
        let_pass(hub, timedelta(seconds=10))
        ci.push(GREEN)
        assert log(hook, "tries", "error") == [(1, "The receiver did not answer in time."), (0, None)]
        assert len(receiver.heard()) == 1
        slow.status = 200
        let_pass(hub, HOUR)
        assert len(slow.heard()) == 2


@one_pass
def test_a_new_secret_key_is_named_as_the_cause(ci, add_hook, log, settings):
    hook, settings.SECRET_KEY = add_hook(), "another key" * 4
    ci.push(GREEN)
    [(state, error)] = log(hook, "state", "error")
    assert (state, "secret key has changed" in error) == ("failed", True)


@one_pass
def test_in_chat_names_and_paths_stay_text(hub, ci, add_hook, receiver):
    words = "<!channel> `@here` *<https://example.com|a&b>*"
    path = "<@U1>`_x_.py"
    ci.push({path: code([1, 1])})
    assert add_hook(kind="slack")["secret"] is None
    red = ci.pull({path: code([1, 0]), "notes": ("x\n", None)}, message=f"{words}\u2028\r{'&' * 900}")
    hub.waive(red, words)

    failed, granted, _ = messages = receiver.taken()
    assert "&lt;@U1&gt;`_x_.py:2" in failed["blocks"][-1]["text"]["text"]
    assert "chief: &lt;!channel&gt; `@here` *&lt;https://example.com|a&amp;b&gt;*" in str(granted["blocks"])
    titles = ["Coverage failed", "A waiver was granted", "Coverage passed by waiver"]
    for message, title in zip(messages, titles, strict=True):
        link, *lines = message["text"].splitlines()
        heading, *blocks = (each["text"] for each in message["blocks"])
        assert link == heading["text"].strip("*") == f"<{red['url']}|{title}>"
        assert all(re.fullmatch("`[^`<>]+`", line) for line in lines)
        assert all(each["type"] == "plain_text" and re.fullmatch("[^<>]{1,3000}", each["text"]) for each in blocks)
