"""What a hub sends to `check`: all that judging a change would read from other builds. It holds no source."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from msgspec import Struct, structs

from coverage_hub.engine.entry import Entry
from coverage_hub.engine.jobs import Slot
from coverage_hub.engine.packing import Packed
from coverage_hub.engine.past import Past
from coverage_hub.engine.related import Related, related_to
from coverage_hub.engine.verdict import reruns
from coverage_hub.engine.verdict.claims import Waiver
from coverage_hub.engine.verdict.inputs import Judged

MEDIA_TYPE = "application/vnd.coverage-hub.baseline"
MOST_COMMITS = 100  # Of the ancestry that a client states.

_MOST_FILES_SEARCHED = 100  # For the flaky lines of one witness.
_NO_COMMIT = "0" * 40
_LAST_ID = 2**62
_NO_NUMBER = 2**31 - 1


class Baseline(Struct, frozen=True):
    default_branch: str
    target: str  # That of the branch's pull request, if the hub knows one.
    related: Related = Related()
    judged: dict[int, Judged] = {}
    retired: list[Slot] = []
    reports: dict[str, bytes] = {}  # As `packing` stores them.
    by_test: dict[str, bytes] = {}
    waivers: list[Waiver] = []
    own_config: str | None = None  # The base's.
    settings: str = ""


def proposal(start: str, code_digest: str, branch: str, target: str, flag: str, number: int | None = None) -> Entry:
    """A work tree, as if it were the newest build of a pull request that starts from this commit."""
    return Entry(
        *(_LAST_ID, _NO_COMMIT, branch, number or _NO_NUMBER, target),
        complete=False,
        slots=[Slot(flag)],
        parents=[start],
        merge_base=start,
        code_digest=code_digest,
    )


def related_to_proposal(entry: Entry, history: Past) -> Related:
    """A work tree's jobs are taken to be its base's, so only runs of those jobs are compared with it."""
    related = related_to(entry, history)
    setup = related.choice.base.setup if related.choice else ""
    return replace(related, same_code=[(each, age) for each, age in related.same_code if each.setup == setup])


def with_flips_in_the_base(baseline: Baseline, read: Callable[[Iterable[str]], Mapping[str, bytes]]) -> Baseline:
    """A clone may lack the branch on which lines flipped. So each witness gets a copy, with the base's numbers."""
    related, judged = baseline.related, dict(baseline.judged)
    if not (related.choice and related.witnesses):
        return baseline
    base, copies = judged[related.choice.base.id], []
    measured, digests = Packed(baseline.reports[base.report]).table.paths, base.listing.digests
    for entry in related.witnesses:
        witness = judged[entry.id]
        own = {each.path for each in witness.memory}
        if all(witness.listing.digests.get(path) == digests.get(path) for path in own):
            continue
        differing = [path for path in measured if witness.listing.digests.get(path) != digests.get(path)]
        files = {path: [1] for path in sorted(differing, key=lambda path: path not in own)[:_MOST_FILES_SEARCHED]}
        found = reruns.borrowed(
            witness, files, base.listing, read(reruns.sources_to_borrow(witness, files, base.listing))
        )
        # No build has a negative id, so the copy takes its witness's, negated.
        judged[-entry.id] = replace(
            witness, listing=base.listing, memory=[structs.replace(each, age=0) for each in found]
        )
        copies.append(structs.replace(entry, id=-entry.id))
    return structs.replace(baseline, related=replace(related, witnesses=[*related.witnesses, *copies]), judged=judged)
