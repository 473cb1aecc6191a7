"""Why a build's lines may not be what its commit's tests cover. Pages and the API say it in the same words."""

from coverage_hub.builds.models import Build, State
from coverage_hub.engine import wording


def caveats(*builds: Build | None) -> list[str]:
    return [f"Build {build.number} {caveat}" for build in dict.fromkeys(builds) if build and (caveat := _caveat(build))]


def may_lack_jobs(build: Build) -> bool:
    return build.shown_state == State.PENDING or bool(build.missing)


def _caveat(build: Build) -> str:
    missing = wording.some(build.missing_labels)
    if build.shown_state == State.PENDING:
        awaited = f", and waits for {missing}" if missing else ""
        return f"is still pending{awaited}. Lines that are uncovered or absent so far may yet be covered."
    if missing:
        return f"ended with no upload from {missing}. Lines that only a missing job runs are uncovered or absent."
    if build.partial:
        return "did not measure all that it should have, so it may show too few lines as covered. Its page says why."
    if build.standing.tests_failed:
        return "had failing tests, so it may show too few lines as covered."
    if build.uncommitted:
        return "measured edits that are not in its commit."
    return "" if build.trusted else "was uploaded without a secret, so anyone may have sent it."
