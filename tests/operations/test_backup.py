import io
from types import SimpleNamespace

import pytest
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from tests.operations import data_set
from tests.support.client import Repo, sha
from tests.support.clones import lcov
from tests.support.hubs import LiveHub
from tests.support.servers import ON_POSTGRES

REPORT = lcov({"a.py": [1, 0]})


@pytest.fixture
def backup(hub, repo, tmp_path):
    """Of a hub that had one build, and is now empty."""
    repo.upload(REPORT, commit=sha(1))
    hub.command("backup", str(path := tmp_path / "hub.backup"))
    hub.command("flush", "--no-input")
    return path


def is_empty(hub):
    return hub.http.get("/api/v2/repos").json()["results"] == []


def test_a_backup_of_a_running_hub_gives_the_same_answers_on_the_other_database(hub, request, monkeypatch, tmp_path):
    shop, token = data_set.fill(hub)
    before = data_set.answers(hub, token)

    class Overtaken(io.BytesIO):
        def write(self, data):
            if not self.tell():  # The backup has begun, and has read no table yet.
                assert shop.upload(REPORT, commit=sha("meanwhile"))["totals"]["covered_lines"] == 1
            return super().write(data)

    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout", SimpleNamespace(buffer=(stream := Overtaken())))
        hub.command("backup", "-")
    (backup := tmp_path / "hub.backup").write_bytes(stream.getvalue())

    other = {} if ON_POSTGRES else {"DATABASE_URL": request.getfixturevalue("postgres").new_database()}
    with LiveHub(tmp_path / "restored", other, fresh=True) as restored, backup.open("rb") as file:
        assert "Restored the backup of" in restored.command("restore", "-", stdin=file)
        restored.serve()
        assert data_set.answers(restored, token) == before
        moved = Repo(restored, shop.slug, shop.token)
        later = moved.coveralls({"api/new.py": ("x = 1\n", [1])}, commit=sha("later"))
        assert moved.judged(later)["base"]["commit"] == sha("b")


def test_a_restore_overwrites_nothing(hub, repo, backup):
    hub.command("restore", str(backup))
    repo.upload(REPORT, commit=sha(2))
    with pytest.raises(CommandError, match="already has data"):
        hub.command("restore", str(backup))
    assert [build["commit"] for build in repo.builds()] == [sha(2), sha(1)]


def test_a_damaged_backup_restores_nothing(hub, backup):
    whole = backup.read_bytes()
    middle = len(whole) // 2
    for data, cause in [
        (b"", "not a file that `coverage-hub backup` wrote"),
        (whole.replace(b"format 1", b"format 2"), "needs a newer Coverage Hub"),
        (whole[:middle], "cut short or damaged"),
        (whole[:-5], "cut short or damaged"),
        (whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :], "damaged"),
        (whole[:-1] + bytes([whole[-1] ^ 1]), "damaged"),
    ]:
        backup.write_bytes(data)
        with pytest.raises(CommandError, match=cause):
            hub.command("restore", str(backup))
        assert is_empty(hub)


def test_a_backup_replaces_only_a_backup_and_is_for_its_owner_alone(hub, backup):
    hub.command("backup", str(backup))
    assert backup.stat().st_mode & 0o777 == 0o600
    (notes := backup.with_name("notes.txt")).write_text("Keep me.")
    with pytest.raises(CommandError, match="is not a backup"):
        hub.command("backup", str(notes))
    with pytest.raises(CommandError, match=r"Cannot write .*No such file"):
        hub.command("backup", str(backup.parent / "absent" / "hub.backup"))
    assert notes.read_text() == "Keep me."
    assert sorted(backup.parent.iterdir()) == [backup, notes]


def test_a_restore_under_another_key_says_what_that_costs(hub, backup, settings, capsys):
    settings.SECRET_KEY = "another"
    hub.command("restore", str(backup))
    assert "set COVERAGE_HUB_SECRET_KEY to that key" in capsys.readouterr().err


def test_a_backup_from_before_a_migration_is_migrated(hub, repo, tmp_path):
    build = repo.upload(REPORT, commit=sha(1))
    hub.command("migrate", "operations", "zero")
    hub.command("backup", str(backup := tmp_path / "hub.backup"))
    hub.command("flush", "--no-input")
    hub.command("restore", str(backup))
    assert repo.builds() == [{name: value for name, value in build.items() if name != "lines"}]
    assert "operations_hubstate" in connection.introspection.table_names()


def test_a_database_from_a_newer_release_is_left_alone(hub, tmp_path):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("builds", "9999_future")
    try:
        for command in (["worker"], ["backup", str(tmp_path / "hub.backup")]):
            with pytest.raises(CommandError, match=r"from a newer Coverage Hub.*builds\.9999_future"):
                hub.command(*command)
    finally:
        recorder.record_unapplied("builds", "9999_future")
