import io

import pytest
from django.core.management import CommandError, call_command

from coverage_hub.imports import client
from tests.imports.fakes import FakeServices
from tests.support.hubs import SLUG


@pytest.fixture
def fake():
    with FakeServices(token="s3cret-token", page_size=5) as fake:
        yield fake


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that the command would have slept."""
    monkeypatch.setattr(client, "sleep", (pauses := []).append)
    return pauses


@pytest.fixture
def run(database, fake, pauses, monkeypatch):
    """`coverage-hub import`, always against the fake."""

    def run(service="codecov", slug=SLUG, *options, token=fake.token, code=0):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{token}\n"))
        output, found = io.StringIO(), 0
        try:
            call_command("import", service, slug, f"--api-url={fake.url}", *options, stdout=output, stderr=output)
        except CommandError as error:
            found = error.returncode
            output.write(str(error))
        assert found == code, output.getvalue()
        assert "s3cret" not in output.getvalue()
        return output.getvalue()

    return run


@pytest.fixture(params=["codecov", "coveralls"])
def service(request):
    return request.param
