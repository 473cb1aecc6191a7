"""The first page that a new server process shows, beside the same page in release 0.1.0."""

import re
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from typing import NamedTuple

from benchmarks import make_reports
from benchmarks.contenders import medians
from benchmarks.hubs import Commit, hubs_now_and_at
from benchmarks.inputs import Inputs, source, sources
from benchmarks.results import Result, agree, at_most
from benchmarks.stopwatch import Run
from tests.support.client import sha
from tests.support.hubs import LiveHub

RELEASE = "fb664c4"
VIEWS = 7

_SETTLE_SECONDS = 1  # The worker starts beside the web process, and would compete with the request.
_CODE_AND_FILES = re.compile(r'<table class="(?:code|table files)".*?</table>', re.DOTALL)


class _Page(NamedTuple):
    work: str
    address: str
    tables: int


def first_views(inputs: Inputs) -> Iterator[Result]:
    with hubs_now_and_at(RELEASE) as hubs:
        if not hubs:
            yield Result("First views", f"skipped: this clone lacks commit {RELEASE}; try `git fetch --unshallow`", "-")
            return
        for page in _upload(inputs, *hubs):
            now, before = medians(*(partial(_first_view, hub, page) for hub in hubs), rounds=VIEWS)
            agree(f"Comparing {page.address} with the release's", now.output == before.output, True)
            figures = f"{1000 * now.seconds:.0f} ms; release 0.1.0 {1000 * before.seconds:.0f} ms"
            yield at_most(f"First view: {page.work}", figures, now.seconds / before.seconds, 1 / 3, "of its time")


def _upload(inputs: Inputs, *hubs: LiveHub) -> list[_Page]:
    """A build on main, and a pull request that changes 100 files. Both have one long file besides."""
    length = 2 * inputs.files
    path = make_reports.stem(length) + ".c"
    long_source = {path: "".join(source(length, length)).encode()}
    long_record = "".join(make_reports.lcov([(length, [(n, n % 4) for n in range(1, length + 1)])])).encode()
    base, head = (
        Commit(sources(inputs.files, edited=edited) | long_source, (inputs / name).read_bytes() + long_record)
        for name, edited in (("base.lcov", False), ("head.lcov", True))
    )
    for hub in hubs:
        repo = hub.add_repo()
        base.upload(repo, commit=sha("base"), run=1)
        build = head.upload(repo, commit=sha("head"), parents=sha("base"), run=2, branch="topic", pull_request=1)
        agree("The hub", (build["id"], build["change"]["new_lines"]), (2, inputs.expected["patch_lines"]))
    return [
        _Page(f"build of {inputs.files:,} files", "/builds/2", tables=6),
        _Page(f"source of {length:,} lines", f"/builds/2/source?filename={path}", tables=1),
    ]


def first_view(hub: LiveHub, address: str) -> Run:
    """Restarts the hub, and times one request to its last byte."""
    hub.kill(hub.processes[-1])
    hub.serve()
    time.sleep(_SETTLE_SECONDS)
    with closing(HTTPConnection("127.0.0.1", hub.port)) as connection:
        started = time.perf_counter()
        connection.request("GET", address)
        body = connection.getresponse().read()
        seconds = time.perf_counter() - started
    return Run(seconds, 0, body.decode())


def _first_view(hub: LiveHub, page: _Page) -> Run:
    """The output is the page's code and list of files."""
    run = first_view(hub, page.address)
    tables = _CODE_AND_FILES.findall(run.output)
    agree(f"Counting the tables of {page.address}", len(tables), page.tables)
    return Run(run.seconds, 0, "".join(tables))


ROWS = {"first-views": first_views}
