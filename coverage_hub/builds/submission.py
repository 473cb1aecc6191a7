"""What every door turns its protocol into. Each value checks itself, so that all doors refuse alike."""

import re
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from coverage_hub.engine import paths
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.reading import ReportFile
from coverage_hub.repos import tokens

MOST_CHARACTERS = 255
MOST_MESSAGE_CHARACTERS = 10_000
MOST_PATH_BYTES = paths.MOST_PATH_BYTES
MOST_NUMBER = 2**31 - 1

Sha = Annotated[str, Meta(pattern=r"\A[0-9a-f]{40,64}\Z", max_length=64)]
Path = Annotated[str, Meta(pattern=r"\A[^\x00]+\Z", max_length=MOST_PATH_BYTES)]

_PULL_REQUEST_REF = re.compile(r"(?:(?:refs/)?(?:remotes/)?(?:pull|merge-requests)/)?([0-9]{1,9})/(?:merge|head)")
_MERGE_SUBJECT = re.compile(r"Merge ([0-9a-f]{40}) into ([0-9a-f]{40})$", re.MULTILINE)


class Origin(Struct):
    """Which build is meant. Only a finish call may leave the commit out."""

    commit: str = ""
    branch: str = ""
    run: str = ""
    pull_request: int | None = None
    trusted: bool = True

    def __post_init__(self) -> None:
        self.commit = commit_id(self.commit, "commit")
        self.branch, self.run = branch_name(self.branch), label(self.run, "run")
        if ref := _PULL_REQUEST_REF.fullmatch(self.branch):
            self.branch, self.pull_request = "", self.pull_request or int(ref[1])
        if self.pull_request is not None and not 0 < self.pull_request <= MOST_NUMBER:
            raise InputError("invalid_field", f"`pull_request` must be a number from 1 to {MOST_NUMBER}.")


class Facts(Struct):
    """What CI or a forge knows of the tested commit. Whatever is empty is unknown."""

    head: str = ""
    target: str = ""
    named_base: str = ""
    merge_base: str = ""
    parents: list[str] | None = None
    may_be_merge: bool = False

    message: str = ""
    author: str = ""
    committer: str = ""
    service: str = ""
    event: str = ""
    ci_url: str = ""

    files: dict[str, str] = {}  # Every tracked file, with its blob id or "".
    modified: dict[str, str] = {}  # The blob ids of those that differed in the work tree.
    patch: dict[str, list[tuple[int, int]]] | None = None  # The lines that the pull request adds.
    config: str | None = None
    ancestry: dict[str, list[str]] = {}  # Parents by commit.
    code_digests: dict[str, str] = {}  # By commit.
    uncommitted: list[str] = []  # Paths that differ from the commit, deleted and untracked ones included.
    files_since: str | None = None  # `files` and `removed` are the changes since this commit. "" vouches for all.
    removed: list[str] = []
    dates: dict[str, datetime] = {}  # The committer's, by commit.
    backfill: bool = False  # The commit is a past one, and CI did not make this run.

    def __post_init__(self) -> None:
        self.head, self.merge_base = commit_id(self.head, "head"), commit_id(self.merge_base, "merge_base")
        self.target, self.named_base = branch_name(self.target), branch_name(self.named_base)
        self.message, self.ci_url = prose(self.message, MOST_MESSAGE_CHARACTERS), prose(self.ci_url, 2000)
        self.author, self.committer, self.service, self.event = map(
            prose, (self.author, self.committer, self.service, self.event)
        )
        self.files_since = self.files_since and commit_id(self.files_since, "files_since")
        if self.parents is not None:
            self.parents = [commit_id(parent, "parents") for parent in self.parents[:100]]
        # The only trace of a test merge's parents that Coveralls' clients send.
        if merge := _MERGE_SUBJECT.match(self.message):
            self.parents = self.parents or [merge[2], merge[1]]
            self.head = self.head or merge[1]


class Payload(Struct):
    """All that a worker needs to read an upload. It is stored, so a new field needs a default."""

    reports: list[ReportFile]
    root: str = ""  # Where the commit was checked out.
    base_path: str = ""
    sends_sources: bool = False  # The client waits for the receipt, and sends the sources that it asks for.
    warnings: list[str] = []
    submodules: list[str] | None = None  # Their folders, if the client names them.


class Attachments(Struct, frozen=True):
    """What an upload reports about its tests. It is stored, so a new field needs a default."""

    results: list[ReportFile] = []
    contexts: list[ReportFile] = []  # Each has the name of its report.


class Submission(Struct):
    """One upload."""

    payload: Payload
    facts: Facts
    flag: str = ""
    name: str = ""
    attempt: int | None = None
    ci_id: str = ""  # CI's name for the job or its run, where uploads are grouped by commit.
    parallel: bool = False
    codecov: bool = False
    tests_failed: bool = False
    attempt_id: str = ""  # `JOB/ID`, from a CI service that counts no attempts.
    attachments: Attachments = Attachments()

    def __post_init__(self) -> None:
        self.flag, self.name, self.ci_id = label(self.flag, "flag"), label(self.name, "name"), prose(self.ci_id)
        if self.attempt is not None and not 0 <= self.attempt < MOST_NUMBER // 2:
            raise InputError("invalid_field", "`attempt` must be a small number: 1 for a run's first.")


def commit_id(text: str, field: str) -> str:
    if (text := text.strip()) and not re.fullmatch(r"[0-9a-fA-F]{4,64}", text):
        raise InputError(
            "invalid_field", f"`{field}` must be a commit id, as `git rev-parse HEAD` prints, not {prose(text, 80)!r}."
        )
    return text.lower()


def branch_name(text: str) -> str:
    name = label(text, "branch").removeprefix("refs/heads/").removeprefix("refs/tags/")
    return "" if name == "HEAD" else name


def flag_list(text: str) -> list[str]:
    return sorted({label(flag, "carryforward") for flag in text.split(",")} - {""})


def label(text: str, field: str) -> str:
    """A name that identifies something, so it is refused rather than cut."""
    if len(text := text.strip()) > MOST_CHARACTERS or re.search(r"[\x00-\x1f\x7f]", text):
        raise InputError("invalid_field", f"`{field}` must be one line of at most {MOST_CHARACTERS} characters.")
    return prose(text)


def prose(text: str, most: int = MOST_CHARACTERS) -> str:
    """Text that is only shown. PostgreSQL stores no NUL, and the hub no token."""
    return tokens.PATTERN.sub("[token]", text.replace("\0", "")).strip()[:most]
