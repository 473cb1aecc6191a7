"""The tested files: their ids, and the content of those that the hub asks for."""

from __future__ import annotations

import hashlib
import os
import re
import tarfile
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from io import BytesIO
from pathlib import Path

from .git import Entry, Git, text

MAX_FILE_BYTES = 10 * 2**20
BATCH_BYTES = 8 * 2**20
BATCH_FILES = 2000
_MOST_BY_NAME = 100
_PLAIN_PATH = re.compile(r"(?!.*\.\.)[\w.][\w ./@+-]{0,250}", re.ASCII)


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


class Sources:
    """Only regular, tracked files ever leave the machine, whatever the hub asks for."""

    def __init__(self, git: Git, sha: str) -> None:
        self._git, self._sha, self._named = git, sha, 0
        # The work tree says nothing about a commit that is not checked out. In a large one git takes a while to look.
        looking = ThreadPoolExecutor(1)
        self._touched = looking.submit(git.touched if git.resolve("HEAD") == sha else list)
        looking.shutdown(wait=False)

    @cached_property
    def files(self) -> dict[str, str]:
        return {path: entry.blob for path, entry in self._tree.items()}

    @cached_property
    def modified(self) -> dict[str, str]:
        files = {text(name): self._git.root / os.fsdecode(name) for name in self._touched.result()}
        blobs = {path: blob_id(file.read_bytes()) for path, file in files.items() if _is_regular(file)}
        committed = self._entries(blobs)
        return {path: blob for path, blob in blobs.items() if path not in committed or committed[path].blob != blob}

    def tracks(self, path: str) -> bool:
        return bool(path) and path in self._entries([path])

    def tracked(self, paths: Collection[str]) -> set[str]:
        """The paths that the commit has, found with one git call."""
        return self._entries(paths).keys() & paths

    def batches(self, wanted: Iterable[str], paths: Collection[str] | None = None) -> list[list[str]]:
        """The wanted blobs that can be sent, in at least one batch. They are looked for at `paths`, if given."""
        blobs = set(wanted)
        entries = self._tree if paths is None else self._entries(paths)
        sizes = self._git.sizes(sorted(blobs & {entry.blob for entry in entries.values() if not entry.is_link}))
        sizes.update({blob: file.stat().st_size for blob, file in self._edited.items() if blob in blobs})
        batches: list[list[str]] = [[]]
        filled = 0
        for blob, size in sizes.items():
            if size > MAX_FILE_BYTES:
                continue
            if filled >= BATCH_BYTES or len(batches[-1]) == BATCH_FILES:
                batches.append([])
                filled = 0
            batches[-1].append(blob)
            filled += size
        return batches

    def pack(self, batch: list[str]) -> bytes:
        packed = BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=4) as archive:
            for blob, content in self._contents(batch):
                member = tarfile.TarInfo(blob)
                member.size = len(content)
                archive.addfile(member, BytesIO(content))
        return packed.getvalue()

    def _contents(self, batch: list[str]) -> Iterator[tuple[str, bytes]]:
        # From git's objects, since autocrlf and filters change the bytes in the work tree.
        committed = [blob for blob in batch if blob not in self._edited]
        yield from zip(committed, self._git.contents(committed))
        yield from ((blob, self._edited[blob].read_bytes()) for blob in batch if blob in self._edited)

    @cached_property
    def _tree(self) -> dict[str, Entry]:
        return self._git.tree(self._sha)

    @cached_property
    def _edited(self) -> dict[str, Path]:
        names = {text(name): os.fsdecode(name) for name in self._touched.result()}
        return {blob: self._git.root / names[path] for path, blob in self.modified.items()}

    def _entries(self, paths: Collection[str]) -> dict[str, Entry]:
        """At least those at these paths. A few plain ones are asked for by name, as listing all is slow."""
        self._named += len(paths)
        if "_tree" in vars(self) or self._named > _MOST_BY_NAME or not all(map(_PLAIN_PATH.fullmatch, paths)):
            return self._tree
        return self._git.tree(self._sha, *paths) if paths else {}


def _is_regular(file: Path) -> bool:
    return file.is_file() and file.resolve() == file
