"""How one file's coverage came to be, under whatever names it had."""

from coverage_hub.builds.models import Build, FileRecord

MOST_RECORDS = 8
_OF_BUILD = ("build__message", "build__commit", "build__head", "build__created_at")


def history(build: Build, path: str, renamed_from: str = "") -> list[FileRecord]:
    """Newest first, up to `build`. It takes a query for each name."""
    # Such a build leaves no records, not even of a rename.
    if build.pull_request or not build.trusted or build.uncommitted:
        path = renamed_from or path
    branches = {build.repository.default_branch, build.branch, build.target}
    records = FileRecord.objects.filter(repository=build.repository_id, build__branch__in=branches)
    records = records.select_related("build").order_by("-build")
    records = records.only("path", "renamed_from", "before", "after", *_OF_BUILD)

    found: list[FileRecord] = []
    newest = max(build.pk, build.base_id or 0)
    while path and len(found) < MOST_RECORDS:
        under_this_name, path = records.filter(path=path, build__lte=newest)[: MOST_RECORDS - len(found)], ""
        for record in under_this_name:
            found.append(record)
            if record.renamed_from or record.before is None:  # Anything earlier of this name is another file.
                path, newest = record.renamed_from, record.build_id - 1
                break
    return found
