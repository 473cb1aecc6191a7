"""Sources reach the hub even if no worker reads the upload while the uploader is there."""

import contextlib
import gzip
import json

import pytest

from coverage_hub.builds import process
from coverage_hub.builds.models import Source
from coverage_hub.engine.listing import blob_id
from coverage_hub.uploader import commands, named_files
from coverage_hub.uploader import hub as client
from coverage_hub.uploader.cli import main
from coverage_hub.uploader.reports import Report
from tests.formats.corpus import READABLE, each_of
from tests.formats.test_samples import reading_of
from tests.support.clones import lcov, numbered

TESTED = numbered(20, "tested")
HITS = {"a.py": [1] * 20 + [0] * 20}


@pytest.fixture(autouse=True)
def _short_wait(monkeypatch):
    monkeypatch.setattr(commands, "RECEIPT_SECONDS", 0)


def stored():
    return set(Source.objects.values_list("blob_id", flat=True))


def pending_upload(repo, files, report):
    checkout = {"files": {path: blob_id(content) for path, content in files.items()}, "sends_sources": True}
    return repo.post("uploads", report, checkout=checkout, commit="a" * 40, branch="main").json()


def offer(repo, receipt, paths=b"[]", **fields):
    address, headers = f"/api/v2/uploads/{receipt['id']}/offer", {"Authorization": f"Bearer {repo.token}"}
    return repo.hub.http.post(address, files={"paths": paths}, data=fields, headers=headers)


@pytest.mark.parametrize("base_is_stuck", [False, True])
def test_replacing_untested_lines_fails_however_long_the_queue(project, repo, hub, base_is_stuck):
    old, new = TESTED + numbered(20, "old"), TESTED + numbered(20, "new")
    project.commit({"a.py": old, "secret.txt": "secret\n", "deploy/a.py": "unmeasured\n"})
    with hub.worker_stopped() if base_is_stuck else contextlib.nullcontext():
        project.upload(HITS)
        project.git("checkout", "-b", "feature")
        project.commit({"a.py": new})
        with contextlib.nullcontext() if base_is_stuck else hub.worker_stopped():
            build = project.upload(HITS, pull_request=7)
            assert build["state"] == "pending"
    build = repo.build(build)
    assert (build["verdict"]["passed"], build["lines"]["uncovered_new"]) == (False, {"a.py": list(range(21, 41))})
    assert stored() == {blob_id(old.encode()), blob_id(new.encode())}


def test_a_short_timeout_still_sends_sources(project, hub):
    project.commit({"a.py": TESTED})
    project.write({"lcov.info": lcov({"a.py": [1]})})
    with hub.worker_stopped():
        done = project.uploader("upload", wait=True, timeout=1)
        assert (done.returncode, stored()) == (3, {blob_id(TESTED.encode())})


@pytest.mark.parametrize("step", ["offer", "sources", "leave"])
def test_a_worker_that_reads_the_upload_between_two_calls_gets_all_that_it_wants(project, repo, hub, monkeypatch, step):
    project.commit({"a.py": "a\n", "script": "b\n"})  # Only the hub finds a name as bare as the second.
    call = client.Hub._call

    def work_first(self, route, form=None, **options):
        leaving = form and b'"last"\r\n\r\ntrue' in b"".join(form.chunks(str))
        if route.endswith("offer" if step == "leave" else step) and (leaving or step != "leave"):
            hub.settle()
        return call(self, route, form, **options)

    monkeypatch.setattr(client.Hub, "_call", work_first)
    with hub.worker_stopped():
        build = project.upload({"/app/a.py": [1], "/app/script": [1]})
    assert (repo.build(build)["state"], stored()) == ("complete", {blob_id(b"a\n"), blob_id(b"b\n")})


@pytest.mark.parametrize(("leaves", "state"), [("before", "complete"), ("during", "complete"), ("never", "pending")])
def test_the_build_waits_only_for_an_uploader_that_has_not_left(repo, hub, monkeypatch, leaves, state):
    read_reports = process.read_reports

    def leave_and_read(*args):
        offer(repo, receipt, last=True)
        return read_reports(*args)

    with hub.worker_stopped():
        receipt = pending_upload(repo, {"a.py": b"a\n"}, lcov({"a.py": [1]}))
        if leaves == "before":
            offer(repo, receipt, last=True)
        elif leaves == "during":
            monkeypatch.setattr(process, "read_reports", leave_and_read)
        hub.settle()
    assert repo.build(receipt["build"])["state"] == state


def test_an_offer_asks_for_files_of_the_commit_until_the_worker_knows_better(repo, hub):
    with hub.worker_stopped():
        receipt = pending_upload(repo, {"a.py": b"a\n", "b.py": b"b\n"}, lcov({"a.py": [1]}))
        assert offer(repo, receipt, b'["b.py", "other.py"]').json()["wanted_sources"] == {"b.py": blob_id(b"b\n")}
        assert offer(repo, receipt, b'{"b.py": 1}').status_code == 400
    assert offer(repo, receipt, b'["b.py"]', last=True).json()["wanted_sources"] == {"a.py": blob_id(b"a\n")}


def test_a_hub_without_offers_is_only_warned_about(clone, server, capsys):
    clone.commit({"a.py": "a\n"})
    clone.write({"lcov.info": lcov({"a.py": [1]})})
    pending = {"id": 1, "state": "pending", "warnings": [], "wanted_sources": {}, "build": 7}
    for status, body in [(202, pending), (200, pending), (404, {"message": "No such route."}), (200, pending)]:
        server.reply(status, body)
    assert main(["upload", f"--url={server.url}", "--token=secret"]) == 0
    assert "No sources were sent" in capsys.readouterr().err


def offered(report, tracked, place="", base_path=""):
    data = report if isinstance(report, bytes) else report.encode()
    return named_files.named_files([Report("report", place, gzip.compress(data))], tracked, "/ci/work", base_path)


@each_of(READABLE)
def test_every_file_that_the_hub_reads_from_a_real_report_is_offered(sample, monkeypatch):
    monkeypatch.setattr(named_files, "_CHUNK", 5000)
    measured = reading_of(sample).report.paths
    found = offered(sample.data, sample.checkout or measured, base_path=sample.expected.get("base_path", ""))
    assert set(measured) <= set(found)


@pytest.mark.parametrize(
    ("report", "place", "expected"),
    [
        (lcov({"/ci/work/src/a.py": [1], "/ci/work/build/keys.py": [1]}), "", ["src/a.py"]),
        (lcov({r"D:\w\WEB\src\a.py": [1]}), "", ["web/src/a.py"]),
        (lcov({"a.py": [1]}), "web/src/coverage/lcov.info", ["web/src/a.py"]),
        (lcov({"/lib/site-packages/other/keys.py": [1]}), "", []),
        ('<coverage><class filename="a.py"/></coverage>'.encode("utf-16"), "", ["src/a.py", "web/src/a.py"]),
        ('<report><method name="config"/></report>', "", []),
        (json.dumps({"name": "src/a.py", "source": 'open("deploy/keys.py", "r")'}), "lcov.json", ["src/a.py"]),
        ("  -: 0:Source:/ci/work/src/a.py\n  1: 1:import deploy/keys.py\n", "", ["src/a.py"]),
    ],
)
def test_files_that_a_report_does_not_name_are_not_offered(report, place, expected):
    assert offered(report, ["src/a.py", "web/src/a.py", "deploy/keys.py", ".aws/config"], place) == expected
