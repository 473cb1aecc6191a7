"""What each release wrote still opens, and says the same. In the second pass it goes from SQLite into PostgreSQL."""

import inspect
import json
import pkgutil

import pytest

from coverage_hub.forges import vault
from coverage_hub.forges.models import Forge
from tests.operations import data_set
from tests.support.client import Repo, sha
from tests.support.hubs import SLUG

BACKUPS = sorted(data_set.RELEASES.glob("*.backup"))


def without_additions(now, then):
    """An answer may have gained fields since it was recorded."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: without_additions(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_additions, now, then))
    return now


def test_this_release_has_a_data_set():
    assert data_set.RELEASE in [backup.stem for backup in BACKUPS], "Run `make release-fixture`."


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda backup: backup.stem)
def test_a_releases_data_opens_and_its_history_goes_on(hub, settings, backup):
    settings.SECRET_KEY = data_set.SECRET_KEY
    record = json.loads(backup.with_suffix(".json").read_bytes())

    def assert_still_says(answers):
        for route, then in answers.items():
            assert without_additions(data_set.answer(hub, record["personal_token"], route), then) == then, route

    with hub.worker_stopped():
        hub.command("restore", str(backup))
        assert_still_says(record["answers"])
    assert_still_says(record["once_read"])
    assert vault.unseal(Forge.objects.get().sealed_secret) == data_set.FORGE_TOKEN

    shop = Repo(hub, SLUG, record["upload_token"])
    shop.coveralls({"api/new.py": ("x = 1\n", [1])}, commit=sha("next"))
    newest, *older = shop.builds()
    assert newest["base"]["commit"] == sha("b")
    assert newest["id"] > max(build["id"] for build in older)


@pytest.mark.parametrize("listing", sorted(data_set.RELEASES.glob("*.names")), ids=lambda listing: listing.stem)
def test_every_name_of_a_release_is_still_there_with_its_parameters(listing):
    for line in listing.read_text().splitlines():
        module, name, *parameters = line.split()
        found = pkgutil.resolve_name(f"{module}:{name}")
        if parameters and not isinstance(found, property):
            now = [each for each in inspect.signature(found).parameters if each not in ("self", "cls")]
            assert [each for each in now if each in parameters] == parameters, line
