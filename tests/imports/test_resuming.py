"""Nothing is skipped, however the pages shift during a run or between two."""

import random
import subprocess
from itertools import count

import pytest

from coverage_hub.imports.models import ImportedPoint
from coverage_hub.repos import naming
from tests.imports.fakes import START, Reply, commit
from tests.support.hubs import COMMAND, SLUG, LiveHub

pytestmark = pytest.mark.first_pass_only


@pytest.fixture
def commits(database, fake):
    naming.add(SLUG)
    fake.histories[SLUG] = [commit(n) for n in reversed(range(40))]
    return fake.histories[SLUG]


def missing(commits):
    return {each.sha for each in commits} - set(ImportedPoint.objects.values_list("commit", flat=True))


def stop_at(page, fake, run, service):
    fake.before = lambda request: Reply(401) if request.page == page else None
    run(service, code=1)
    fake.before = lambda request: None
    fake.requests.clear()


@pytest.mark.parametrize(("added", "deleted"), [(0, 0), (1, 0), (13, 0), (0, 1), (0, 13), (0, 30), (7, 7)])
def test_a_run_resumes_wherever_its_place_has_moved(commits, fake, run, service, added, deleted):
    stop_at(6, fake, run, service)
    commits[:deleted] = [commit(100 + n) for n in reversed(range(added))]
    assert "resuming at page 5" in run(service)
    assert not missing(commits)
    if not added and not deleted:
        assert [request.page for request in fake.requests] == [5, 6, 7, 8, 1]


def test_a_resumed_run_does_not_trust_an_equal_total(commits, fake, run):
    stop_at(4, fake, run, "codecov")
    commits[:] = commits[8:] + [commit(-n) for n in range(1, 9)]
    run()
    assert not missing(commits)


@pytest.mark.parametrize("same_date", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_pages_may_shift_before_any_request(commits, fake, run, service, seed, same_date):
    chance, numbers, first = random.Random(seed), count(100), list(commits)
    for each in commits if same_date else ():
        each.at = START

    def shift(request):
        for _ in range(chance.choice([0, 0, 1, 3])):
            if chance.random() < 0.5:
                commits.insert(0, commit(next(numbers)))
            else:
                del commits[chance.randrange(len(commits))]

    fake.before = shift
    run(service)
    assert not missing(each for each in first if each in commits)


def test_a_run_ends_though_a_commit_arrives_before_every_request(commits, fake, run, service):
    first, numbers = list(commits), count(100)
    fake.before = lambda request: commits.insert(0, commit(next(numbers)))
    run(service)
    assert not missing(first)


def test_a_page_that_is_listed_and_never_served_ends_the_run(commits, fake, run):
    fake.before = lambda request: Reply(404) if request.page == 3 else None
    assert "Page 3 does not line up with the previous page" in run(code=1)


def test_a_later_run_brings_what_is_new_or_has_finished(commits, fake, run, service):
    commits[6].finished = False
    run(service)
    commits[6].finished = True
    commits[:0] = [commit(n) for n in reversed(range(40, 47))]
    fake.requests.clear()
    assert "47 points from" in run(service)
    assert max(request.page for request in fake.requests) == {"codecov": 10, "coveralls": 4}[service]


def test_a_killed_import_resumes_from_a_backup_of_its_hub(fake, tmp_path):
    fake.histories[SLUG] = [commit(n) for n in reversed(range(30))]
    arguments = ["import", "codecov", "github/acme", f"--api-url={fake.url}"]
    with LiveHub(tmp_path / "old") as old, LiveHub(tmp_path / "new", fresh=True) as new:
        fake.before = lambda request: process.kill() if request.page == 4 else None
        with subprocess.Popen([*COMMAND, *arguments], stdin=subprocess.PIPE, text=True, **old._where()) as process:
            process.communicate(fake.token)
        fake.before = lambda request: None
        old.command("backup", str(tmp_path / "backup"))
        new.command("restore", str(tmp_path / "backup"))
        output = new.command(*arguments, input=fake.token)
    assert "resuming at page 3" in output
    assert "30 points from Codecov, 15 new" in output
