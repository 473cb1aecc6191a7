"""Base choice. Commits are letters; main is A <- B <- C, and the pull request's head H was cut from A."""

import pytest

from coverage_hub.engine.base import Reason, choose_base
from coverage_hub.engine.history import Entry, History
from coverage_hub.engine.jobs import Slot

PARENTS = {"A": ["older"], "B": ["A"], "C": ["B"], "H": ["A"]}
UNIT, E2E = [Slot("unit")], [Slot("e2e")]


def on_main(number, commit, **fields):
    return Entry(number, commit, **{"branch": "main", "parents": PARENTS.get(commit), **fields})


def pull(commit="H", **fields):
    return Entry(9, commit, "topic", pull_request=7, **{"parents": PARENTS.get(commit), **fields})


A, B, C = on_main(1, "A"), on_main(2, "B"), on_main(9, "C")
MERGE = pull("M", head="H", parents=["B", "H"])
MERGED = on_main(5, "N", parents=["B", "I"])

CASES = {
    "a first build": (C, [], None),
    "a push": (C, [A, B], (2, Reason.PARENT, False)),
    "a push whose parent has no build": (C, [A], (1, Reason.ANCESTOR, False)),
    "an incomplete parent": (C, [A, on_main(2, "B", complete=False)], (1, Reason.ANCESTOR, False)),
    "an untrusted parent": (C, [A, on_main(2, "B", trusted=False)], (1, Reason.ANCESTOR, False)),
    "a parent with no build but a twin": (
        C,
        [A, Entry(2, "S", pull_request=3, code_digest="code of B")],
        (2, Reason.SAME_CODE, False),
    ),
    "the parent's build that shares most flags": (
        on_main(9, "C", slots=UNIT),
        [on_main(1, "B", slots=UNIT), on_main(2, "B", slots=E2E)],
        (1, Reason.PARENT, False),
    ),
    "the parent's build of the same job": (
        on_main(9, "C", slots=[Slot(name="unit")]),
        [on_main(1, "B", slots=[Slot(name="unit")]), on_main(2, "B", slots=[Slot(name="e2e")])],
        (1, Reason.PARENT, False),
    ),
    "a named commit": (on_main(9, "C", named_base="A"), [A, B], (1, Reason.NAMED, False)),
    "a named branch": (pull(named_base="main"), [A, B], (2, Reason.NAMED, False)),
    "a tested merge": (MERGE, [A, B], (2, Reason.TARGET_PARENT, False)),
    "a tested merge whose target has no build": (MERGE, [A], (1, Reason.ANCESTOR, True)),
    "a tested head": (pull(merge_base="A"), [A, B], (1, Reason.MERGE_BASE, False)),
    "a tested head that tells only its parents": (pull(), [A, B], (1, Reason.MERGE_BASE, False)),
    "a second head, once it is merged": (
        pull("I", parents=["H"]),
        [A, B, Entry(3, "H", "topic", pull_request=7), MERGED],
        (1, Reason.MERGE_BASE, False),
    ),
    "a head that may stand for a merge": (pull(merge_base="A", hidden_merge=True), [A], (1, Reason.MERGE_BASE, True)),
    "no ancestry: a push": (on_main(9, "X"), [A, B], (2, Reason.PREVIOUS, False)),
    "no ancestry: a late run": (
        on_main(9, "X", run_order=11),
        [on_main(1, "Y", run_order=10), on_main(2, "Z", run_order=12)],
        (1, Reason.PREVIOUS, False),
    ),
    "no ancestry: a new branch": (Entry(9, "X", "next"), [A, B], (2, Reason.LATEST, True)),
    "no ancestry: a pull request": (pull("X"), [A, B], (2, Reason.LATEST, True)),
    "no ancestry: a pull request's target": (
        pull("X", target="next"),
        [Entry(1, "Y", "next"), B],
        (1, Reason.LATEST, True),
    ),
    "parents that lead to no build: the target as it stood at that run": (
        pull("X", parents=["gap"], run_order=11),
        [on_main(1, "Y", run_order=12), on_main(2, "Z", run_order=10)],
        (2, Reason.LATEST, True),
    ),
    "the same, where each branch counts its own runs": (
        pull("X", parents=["gap"], run_order=1),
        [on_main(1, "Y", run_order=1), on_main(2, "Z", run_order=2)],
        (2, Reason.LATEST, True),
    ),
    "never a descendant": (on_main(9, "A"), [B], None),
}


@pytest.mark.parametrize(("build", "others", "expected"), CASES.values(), ids=CASES)
def test_choose_base(build, others, expected):
    builds = [*others, build]
    parents = PARENTS | {each.commit: each.parents for each in builds if each.parents}
    choice = choose_base(build, History(builds, parents, {"B": "code of B"}))
    assert (choice and (choice.base.id, choice.reason, choice.approximate)) == expected


NEWEST = {
    "the forge's head": ([A, B], "A", 1),
    "the descendant": ([on_main(1, "B", run_order=1), on_main(2, "A", run_order=2)], "", 1),
    "the higher run": ([on_main(1, "X", run_order=2), on_main(2, "Y", run_order=1)], "", 1),
    "the one first seen later": ([on_main(1, "X"), on_main(2, "Y")], "", 2),
}


@pytest.mark.parametrize(("builds", "forge_head", "expected"), NEWEST.values(), ids=NEWEST)
def test_newest(builds, forge_head, expected):
    assert History(builds, PARENTS).newest(builds, forge_head).id == expected
