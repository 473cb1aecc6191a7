"""An upload from a checkout that has only another service's configuration says so."""

import pytest

from coverage_hub.repos.models import Repository
from tests.support.client import sha
from tests.support.clones import lcov, numbered

pytestmark = pytest.mark.first_pass_only

NOTICE = "The hub does not read {0}. To convert it, run: coverage-hub config convert {0} > .coverage-hub.toml"
NOT_SENT = "This client does not send .coverage-hub.toml. Paste it in the repository's settings, or connect the forge."


def test_our_uploader_prints_it_until_the_repository_has_a_configuration(project, capsys):
    def warnings(files):
        project.commit(files)
        project.upload({"src/cart.py": [1, 0]})
        return [line for line in capsys.readouterr().err.splitlines() if line.startswith("warning:")]

    assert warnings({"src/cart.py": numbered(2), "vendor/codecov.yml": ""}) == []
    assert warnings({".coveralls.yml": ""}) == ["warning: " + NOTICE.format(".coveralls.yml")]
    Repository.objects.update(config='comment = "never"')
    assert warnings({"codecov.yml": ""}) == []
    Repository.objects.update(config="")
    assert warnings({".coverage-hub.toml": ""}) == []


@pytest.mark.parametrize(
    ("beside", "expected"),
    [
        ("README.md", NOTICE.format(".github/codecov.yml")),
        (".coverage-hub.toml", NOT_SENT),
    ],
)
def test_an_upload_by_codecovs_protocol_has_it_in_its_receipt(repo, beside, expected):
    body = f"a.py\n.github/codecov.yml\n{beside}\n<<<<<< network\n# path=lcov.info\n{lcov({'a.py': [1]})}<<<<<< EOF"
    query = {"token": repo.token, "commit": sha("a"), "branch": "main"}
    assert repo.hub.http.post("/upload/v2", params=query, content=body).status_code == 200
    (build,) = repo.builds()
    assert repo.receipt(build["jobs"][0]["upload"])["warnings"] == [expected]
