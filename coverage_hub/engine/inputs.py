"""All that a build's result takes from other builds. When this changes, the result is out of date."""

from coverage_hub.engine import codec
from coverage_hub.engine.history import Entry, History, are_twins
from coverage_hub.engine.related import related_to


def inputs_of(build: Entry, history: History) -> str:
    related = related_to(build, history, witnesses=build.has_losses)
    choice = related.choice
    twins = [(twin, age) for twin, age in related.same_code if are_twins(build, twin)]
    # These are left out when empty, so that an upgrade outdates no result that release 0.1.0 stored.
    unlike = [(twin.id, twin.standing.cut_short, twin.carried) for twin, _ in twins]
    doubts = related.base_confirmed, [each for each in unlike if any(each[1:])]
    return codec.digest(
        choice and (choice.base.id, choice.base.fingerprint, choice.reason.name, choice.approximate),
        related.lapsed,
        [(flag, donor.id, donor.coverage) for flag, donor in related.donors.items()],
        [(twin.id, twin.coverage, age) for twin, age in twins],
        [(each.id, each.standing.flips or each.coverage) for each in related.witnesses],
        *filter(None, doubts),
    )
