"""What `--wait` prints of a build's lines and base, and the message that it sends for a tested merge."""

import pytest

from coverage_hub.uploader.result import describe
from tests.support.client import sha
from tests.support.clones import numbered
from tests.web.site import Ci, code

pytestmark = pytest.mark.first_pass_only


@pytest.mark.parametrize(
    ("added", "rows"),
    [
        ([0] * 200 + [1, 0], ["  a.py:2-201", "  a.py:203"]),
        ([0] * 1200, ["  a.py:2-1001", "  ...and more, on the build's page"]),
    ],
)
def test_uncovered_lines_are_printed_as_ranges(repo, added, rows):
    ci = Ci(repo)
    ci.push({"a.py": code([1])})
    printed = describe(ci.pull({"a.py": code([1, *added])}))
    assert printed[printed.index("Uncovered new lines:") + 1 :] == rows


def test_flaky_lines_and_an_approximate_base_are_told(repo):
    ci = Ci(repo)
    ci.push({"a.py": code([1, 0, 0])})
    ci.push({"a.py": code([1, 1, 1]), "README.md": ("Same code\n", None)})
    printed = "\n".join(describe(ci.pull({"a.py": code([1, 0, 0, 1])}, parents=sha("unknown"))))
    assert "Flaky lines, not held against this change:\n  a.py:2-3" in printed
    assert f"The base, {sha(2)[:7]}, is approximate" in printed


def test_a_tested_merge_has_the_message_of_its_head(project):
    target = project.commit({"a.py": numbered(1)})
    project.git("switch", "-c", "topic")
    head = project.commit({"a.py": numbered(2)}, message="Count their points")
    merge = project.merge_for_test(target, head)
    build = project.shallow("refs/pull/7/merge").upload({"a.py": [1, 1]}, pull_request=7, head=head)
    assert (build["commit"], build["head"], build["message"]) == (merge, head, "Count their points")
