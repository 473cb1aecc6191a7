"""Words for the branch outcomes that a line missed. They say only what the reports record."""

from collections import defaultdict
from itertools import groupby

from coverage_hub.engine import wording
from coverage_hub.engine.formats._misses import Miss, decode
from coverage_hub.engine.formats.branches import Scheme
from coverage_hub.engine.report import ALL_MISSES, LINE_MASK, SCHEME_SHIFT, Report, Rows

_WORDS = {
    Miss.JUMP: "never went to line {line}",
    Miss.EXIT: "never exited here",
    Miss.RETURN: "never left the function",
    Miss.MODULE_EXIT: "never left the module",
    Miss.TRUE: "{condition} was never true",
    Miss.FALSE: "{condition} was never false",
    Miss.CASE: "the case{place} never ran",
    Miss.DEFAULT_VALUE: "the default value{place} was never used",
    Miss.OPERAND: "the operand{place} was never evaluated",
    Miss.BLOCK: "the block{place} never ran",
    Miss.THEN: "the then branch was never taken",
    Miss.ELSE: "the else branch was never taken",
    Miss.WHEN: "the when branch was never taken",
    Miss.IN: "the in branch was never taken",
    Miss.LOOP_BODY: "the loop's body never ran",
}
_NUMBERED = (Scheme.LCOV_NUMBERED, Scheme.COVERALLS)
_UNORDERED = (Scheme.COUNTED, Scheme.COVERAGE_PY)  # Their ids follow one another, but are not positions.


def missed_branches(report: Report, path: str) -> dict[int, list[str]]:
    """Phrases by line number, for the lines that ran but missed an outcome."""
    own = report.select(path.__eq__)
    hits, outcomes, misses = own.hits(path), _by_line(own.branches), _by_line(own.misses)
    found = {}
    for line, (covered, total) in own.branch_counts(path).items():
        if covered < total and hits.get(line):
            codes = _missed_by_all(misses[line])
            # Any other number means that a job which describes nothing, or describes it otherwise, took one.
            if len(codes) == total - covered:
                found[line] = [_words(code, is_only_choice=total <= 2) for code in codes]
            elif covered and (positions := _positions(outcomes[line], covered, total)):
                subject, verb = ("branch", "was") if len(positions) == 1 else ("branches", "were")
                found[line] = [f"{subject} {', '.join(wording.line_ranges(positions))} of {total} {verb} not taken"]
    return found


def _by_line(rows: Rows) -> defaultdict[int, dict[int, int]]:
    """Hits by id, in the order of the ids."""
    assert rows.ids is not None
    lines = defaultdict[int, dict[int, int]](dict)
    for line, id_, hits in zip((rows.places & LINE_MASK).tolist(), rows.ids.tolist(), rows.hits.tolist(), strict=True):
        lines[line][id_] = hits
    return lines


def _missed_by_all(misses: dict[int, int]) -> list[int]:
    return [code for code, reports in misses.items() if code != ALL_MISSES and reports == misses[ALL_MISSES]]


def _words(code: int, *, is_only_choice: bool) -> str:
    miss, line, column = decode(code)
    place = f" on line {line}" if line else f" at column {column}" if column else ""
    condition = "the condition" if is_only_choice else f"the condition{place}" if place else "a condition"
    return _WORDS[miss].format(line=line, place=place, condition=condition)


def _positions(outcomes: dict[int, int], covered: int, total: int) -> list[int]:
    """Positions of the missed outcomes, from 1, if the ids keep the report's order. Ids of one name are consecutive."""
    for scheme, group in groupby(outcomes, lambda id_: id_ >> SCHEME_SHIFT):
        ids = list(group)
        is_ordered = scheme in _NUMBERED or (scheme not in _UNORDERED and ids[-1] - ids[0] == len(ids) - 1)
        missed = [position for position, id_ in enumerate(ids, 1) if not outcomes[id_]]
        if is_ordered and (len(ids), len(missed)) == (total, total - covered):
            return missed
    return []
