"""A build by team. A team is any owner in CODEOWNERS, and a file may have several. No verdict reads this."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from coverage_hub.engine.account import Account, Kind
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.report import FileTable
from coverage_hub.engine.totals import Totals
from coverage_hub.engine.verdict.claims import Fault
from coverage_hub.engine.verdict.findings import Finding

OwnersOf = Callable[[str], Sequence[str]]  # From a path.

UNOWNED = "unowned"  # In place of a team. Every owner's name has an "@".
MOST_TEAMS = 500

_MOST_NAMED = 20


def figures(head: FileTable, base: FileTable | None, owners_of: OwnersOf, count_branches: bool) -> dict[str, Figure]:
    """The base is split by the head's owners, so that handing a folder over is neither a rise nor a fall."""
    now, before = _totals(head, owners_of), _totals(base, owners_of) if base else {}
    largest = sorted(now, key=lambda team: (team != UNOWNED, -now[team].relevant_lines, team))[: MOST_TEAMS + 1]
    return {team: Figure(now[team], before.get(team), count_branches) for team in sorted(largest)}


def new_lines(account: Account, owners_of: OwnersOf) -> dict[str, tuple[int, int]]:
    """For each team that has any, its new lines and how many of those are covered."""
    new, covered = Counter[str](), Counter[str]()
    for counts, lines in ((new, account.lines(Kind.NEW)), (covered, account.lines(Kind.NEW, covered=True))):
        for path, numbers in lines.items():
            counts.update(dict.fromkeys(owners_of(path) or [UNOWNED], len(numbers)))
    return {team: (new[team], covered[team]) for team in sorted(new)}


def of_finding(finding: Finding, faults: Sequence[Fault], owners_of: OwnersOf) -> tuple[str, ...]:
    """The owners of its lines, the one with the most first. Its fault has them all, even for a rule about the total."""
    files, lines = list(finding.counted_files), finding.lines
    for fault in faults:
        if finding.is_open and (fault.scope, fault.rule) == (finding.scope, finding.rule):
            files, lines = [*files, *fault.missed], fault.lines
    weights = dict.fromkeys(files, 1) | {path: len(numbers) for path, numbers in lines.items()}
    counts = Counter[str]()
    for path, weight in weights.items():
        counts.update(dict.fromkeys(owners_of(path), weight))
    return tuple(sorted(counts, key=lambda team: (-counts[team], team))[:_MOST_NAMED])


def _totals(table: FileTable, owners_of: OwnersOf) -> dict[str, Totals]:
    rows = defaultdict(list)
    for row, path in enumerate(table.paths):
        for team in owners_of(path) or [UNOWNED]:
            rows[team].append(row)
    return {team: Totals(len(its), *table.counts[its].sum(axis=0).tolist()) for team, its in rows.items()}
