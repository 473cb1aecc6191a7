"""How a change in the total divides among classes of lines, or among files. Either way the points add up exactly."""

from fractions import Fraction

from coverage_hub.engine.account import Account, Effect, FileChange
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.report import FileTable
from coverage_hub.engine.totals import Totals


def points(effect: Effect, figure: Figure) -> Fraction:
    """Lines move the total as far as their coverage differs from the base's rate."""
    now, rate = figure.totals, figure.percent_before
    whole = now.relevant_lines + now.branches * figure.count_branches
    return Fraction(0) if rate is None or not whole else (100 * effect.covered - rate * effect.relevant) / whole


def points_of_file(file: FileChange, figure: Figure) -> Fraction:
    """From its lines and not its totals, so that code which moves between files counts for neither."""
    effects = list(Account([file]).effects().values())
    if figure.count_branches:
        effects.append(branch_effect(file.before, file.after))
    return points(Effect(0, sum(each.relevant for each in effects), sum(each.covered for each in effects)), figure)


def branch_effect(before: Totals | None, after: Totals | None) -> Effect:
    before, after = before or Totals(), after or Totals()
    return Effect(0, after.branches - before.branches, after.covered_branches - before.covered_branches)


def branches_differ(before: Totals | None, after: Totals | None) -> bool:
    return branch_effect(before, after) != Effect()


def with_branch_changes(account: Account, base: FileTable, head: FileTable) -> Account:
    """An account knows only lines. This adds the files in which nothing but branches differs."""
    listed = {file.path for file in account.files}
    files = [
        FileChange(path, path, before, after, source_changed=False, lines=[])
        for path, after in head
        if path not in listed and branches_differ(before := base.get(path), after)
    ]
    return Account(sorted([*account.files, *files], key=lambda file: file.path), account.unmeasured_files)
