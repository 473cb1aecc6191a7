"""All that a build's result takes from other builds. When this changes, the result is out of date."""

from coverage_hub.engine import codec
from coverage_hub.engine.entry import Entry, are_twins
from coverage_hub.engine.past import Past
from coverage_hub.engine.related import Related, related_to

# In place of a digest, on a result that release 0.1.0 stored.
_BY_EARLIER_RULES = "0.1.0"


def inputs_of(build: Entry, history: Past) -> str:
    related = related_to(build, history, witnesses=build.has_losses)
    choice = related.choice
    return codec.digest(
        choice and (choice.base.id, choice.base.fingerprint, choice.reason.name, choice.approximate),
        (related.start, related.base_confirmed, related.lapsed),
        [(flag, donor.id, donor.fingerprint) for flag, donor in related.donors.items()],
        [(twin.id, twin.fingerprint, age) for twin, age in _twins(build, related)],
        [(each.id, each.standing.flips or each.coverage) for each in related.witnesses],
    )


def is_outdated(build: Entry, history: Past, changed: int) -> bool:
    """Asked once the build with the id `changed` has a new result, or is gone."""
    if build.inputs != _BY_EARLIER_RULES:
        return inputs_of(build, history) != build.inputs
    # An upgrade must not change a verdict, so today's rules reach such a build only when its inputs change.
    related = related_to(build, history, witnesses=False)
    sources = [*related.donors.values(), *(twin for twin, _ in _twins(build, related))]
    return changed in (build.base_id, related.choice and related.choice.base.id, *(each.id for each in sources))


def _twins(build: Entry, related: Related) -> list[tuple[Entry, int]]:
    return [(twin, age) for twin, age in related.same_code if are_twins(build, twin)]
