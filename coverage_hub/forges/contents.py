"""Source files from the forge, in few calls. Only content that has the expected digest is kept."""

import io
import tarfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice

from django.conf import settings

from coverage_hub.builds import blobs, facts, sources, teams
from coverage_hub.builds.models import Build
from coverage_hub.engine import unreported
from coverage_hub.engine.listing import blob_id, md5
from coverage_hub.forges.errands import Visit
from coverage_hub.forges.remote.api import Api
from coverage_hub.forges.remote.errors import MissingError, RefusedError

ARCHIVE_FROM = 30  # Files. For more, one archive is kinder to the rate limit.
MOST_CALLS = 200  # For files that no archive brought.
_BATCH = 500


def fetch_sources(build: Build, visit: Visit) -> int:
    """Measured files, their versions in the base, new files beside them and CODEOWNERS. Returns how many were new."""
    ours = blobs.listing(build.listing).digests
    measured = set(blobs.packed(build.report).table.paths)
    changed, beside = set[str](), list[str]()
    if base := build.base:
        theirs, measured_before = blobs.listing(base.listing).digests, set(blobs.packed(base.report).table.paths)
        changed = {path for path in measured | measured_before if theirs.get(path) != ours.get(path)}
        beside = unreported.new_files(blobs.listing(base.listing), blobs.listing(build.listing), measured)
    # Should the calls run out, the changed files matter most.
    codeowners = teams.locate(build.repository, blobs.listing(build.listing)) or ()
    paths = [*sorted(changed), *codeowners[:1], *beside, *sorted(measured - changed)]
    stored = _fetch(build, build, {path: ours.get(path, "") for path in paths}, visit)
    if base:
        stored += _fetch(build, base, {path: theirs.get(path, "") for path in sorted(changed)}, visit)
    return stored


def download(api: Api, commit: str, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Whichever of these files can be fetched, in the order given if they are fetched one by one."""
    wanted = dict.fromkeys(paths)
    if len(wanted) >= ARCHIVE_FROM:
        with suppress(RefusedError):  # The archive is too large, or archives are switched off.
            for path, content in _unpacked(api.archive(commit), wanted):
                del wanted[path]
                yield path, content
    for path in islice(wanted, MOST_CALLS):
        if (found := file_or_none(api, commit, path)) is not None:
            yield path, found


def file_or_none(api: Api, commit: str, path: str) -> bytes | None:
    try:
        return api.file(commit, path, settings.LIMITS.source_bytes)
    except RefusedError as error:
        if error.status and not isinstance(error, MissingError):
            raise
        return None  # The file is absent, or too large to keep.


def _fetch(build: Build, at: Build, digests: Mapping[str, str], visit: Visit) -> int:
    repository_id, tree = build.repository_id, blobs.listing(at.tree)
    lacking = sources.lacking(repository_id, (each for each in digests.values() if len(each) in (32, 40)))
    wanted = {path: digest for path, digest in digests.items() if digest in lacking and not tree.lacks(path)}
    committed = {path: tree.digests.get(path, "") for path in wanted}

    def versions() -> Iterator[tuple[str, bytes]]:
        # What is committed is kept even if CI tested something else, so that it is not fetched for every build.
        held = sources.load(repository_id, committed.values())
        yield from ((path, held[blob]) for path, blob in committed.items() if blob in held)
        if absent := [path for path, blob in committed.items() if blob not in held]:
            yield from download(visit.api, at.commit, absent)

    stored, batch = 0, []
    try:
        for path, content in versions():
            as_on_windows = content.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
            expected = {wanted[path], committed[path]}
            batch += [each for each in {content, as_on_windows} if expected & {blob_id(each), md5(each)}]
            if len(batch) >= _BATCH:
                stored, batch = stored + facts.learn_sources(build, batch), []
    finally:  # What came before an error need not be fetched again.
        stored += facts.learn_sources(build, batch)
    return stored


def _unpacked(archive: bytes, wanted: Mapping[str, None]) -> Iterator[tuple[str, bytes]]:
    limits = settings.LIMITS
    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r|gz", encoding="utf-8") as tar:
            for count, member in enumerate(tar):
                if count > 2 * limits.tracked_files or member.offset_data + member.size > limits.unpacked_bytes:
                    return
                path = member.name.partition("/")[2]
                plain = member.isfile() and not member.issparse() and member.size <= limits.source_bytes
                if path in wanted and plain and (file := tar.extractfile(member)):
                    yield path, file.read()
    except (tarfile.TarError, zlib.error, EOFError) as error:
        raise RefusedError(f"The forge's archive cannot be read: {error}.") from error
