from datetime import timedelta

import pytest
from django.utils import timezone

from tests.web.site import Ci


class DatedCi(Ci):
    def on(self, days_ago, files, **fields):
        """A push of main, which also changes a test."""
        files = files | {"test_it.py": (f"# {days_ago}", None)}
        return self.push(files, committed_at=(timezone.now() - timedelta(days_ago)).isoformat(), **fields)


@pytest.fixture
def ci_of(hub):
    return lambda name, **options: DatedCi(hub.add_repo(name if "/" in name else f"github/acme/{name}", **options))
