"""Which earlier build fills each flag that a build asked to carry forward."""

from itertools import islice

from coverage_hub.engine.entry import BY_RUN, Entry
from coverage_hub.engine.past import Past

ALL = "all"
MOST_ANCESTORS = 50


def carry_sources(build: Entry, base: Entry | None, history: Past) -> dict[str, Entry]:
    """The same commit comes first, then the commits since the base, then the base's line of ancestors."""
    if not build.carryforward:
        return {}
    same_commit = (each for each in history.at(build.commit) if _can_lend(each) and each.id != build.id)
    # Only what they ran themselves, or two runs of a commit would carry from each other for ever.
    offers = [(each, each.own_flags) for each in sorted(same_commit, key=BY_RUN, reverse=True)]
    offers += [(each, each.own_flags) for each in (_since(base, build, history) if base else ())]
    wanted = set(build.carryforward)
    if ALL in wanted:
        wanted = wanted.union(base.flags if base else (), *(flags for _, flags in offers))
    offers += [(each, each.flags) for each in islice(history.line_of(base), MOST_ANCESTORS) if each.usable]

    sources: dict[str, Entry] = {}
    for source, flags in offers:
        for flag in sorted(flags - build.own_flags - {""}):
            if flag in wanted or wanted.intersection(flag.split(",")):
                sources.setdefault(flag, source)
    return sources


def _since(base: Entry, build: Entry, history: Past) -> list[Entry]:
    """A branch's runs after the base, the latest first. They are no base, as some other flag had changed and not run.

    Without their own jobs, a CI that runs one flag at a time would never catch up after one cancelled run.
    Another branch does not carry them, because it would be blamed for what they lost. The same goes for a run with no
    job of its own, which could not catch up in any case.
    """
    found: list[Entry] = []
    parents = build.parents if build.pull_request is None and build.own_flags else ()
    for _ in range(MOST_ANCESTORS):
        if not parents or base.commit in parents:
            break
        runs = (each for each in history.at(parents[0]) if each.is_on(build.branch) and _can_lend(each))
        found += sorted((each for each in runs if each.carried and not each.usable), key=BY_RUN, reverse=True)
        parents = history.parents_of(parents[0])
    return found if parents and base.commit in parents else []


def _can_lend(run: Entry) -> bool:
    """Two workflows of one commit may each be incomplete because each lacks the other's jobs."""
    return run.is_evidence and not (run.standing.tests_failed or run.standing.cut_short)
