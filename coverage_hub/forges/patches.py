"""The lines that a pull request adds, worked out from two commits' files, as every forge cuts long diffs short."""

from collections.abc import Mapping
from posixpath import splitext

from coverage_hub.builds import blobs, sources
from coverage_hub.builds.models import Build
from coverage_hub.engine.edits import Edits, split_lines
from coverage_hub.engine.listing import blob_id
from coverage_hub.engine.moves import moved_lines, similar_files
from coverage_hub.engine.wording import spans
from coverage_hub.forges import contents
from coverage_hub.forges.remote.api import Api
from coverage_hub.forges.remote.errors import RefusedError


def added_lines(build: Build, start: str, api: Api) -> dict[str, list[tuple[int, int]]]:
    """Inclusive ranges for every changed file of a kind that the build measures. Moved blocks are not added."""
    kinds = {splitext(path)[1] for path in blobs.packed(build.report).table.paths}
    before, after = api.tree(start), blobs.listing(build.tree).digests
    old = {path: blob for path, blob in before.items() if after.get(path) != blob and splitext(path)[1] in kinds}
    new = {path: blob for path, blob in after.items() if before.get(path) != blob and splitext(path)[1] in kinds}
    old_texts, new_texts = _texts(build, start, old, api), _texts(build, build.commit, new, api)

    renames = similar_files(
        {path: split_lines(text) for path, text in old_texts.items() if path not in after},
        {path: split_lines(text) for path, text in new_texts.items() if path not in before},
    )
    old_texts |= {new_path: old_texts[old_path] for old_path, new_path in renames.items()}
    edits = {
        path: Edits.between(old_texts.get(path, b""), new_texts.get(path, b""))
        for path in sorted((old_texts.keys() | new_texts.keys()) - renames.keys())
    }
    moved = set(moved_lines(edits, edits).values())
    added = {path: spans(line for line in each.added() if (path, line) not in moved) for path, each in edits.items()}
    return added | {path: [] for path in renames}


def _texts(build: Build, commit: str, blob_ids: Mapping[str, str], api: Api) -> dict[str, bytes]:
    held = sources.load(build.repository_id, blob_ids.values())
    texts = {path: held[blob] for path, blob in blob_ids.items() if blob in held}
    fetched = contents.download(api, commit, sorted(blob_ids.keys() - texts.keys()))
    texts |= {path: text for path, text in fetched if blob_id(text) == blob_ids[path]}
    if len(texts) < len(blob_ids):
        raise RefusedError("Not all of the pull request's changed files could be fetched.")
    return texts
