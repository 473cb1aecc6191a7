import pytest

from tests.verdict.ci import Team


@pytest.fixture
def team(project):
    return Team(project)
