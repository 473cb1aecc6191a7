"""One file, as a build or one of its jobs measured it."""

import re
from bisect import bisect_left
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import mark_safe
from msgspec.structs import replace

from coverage_hub.builds import blobs, sources
from coverage_hub.builds.caveats import caveats
from coverage_hub.builds.functions import functions_of
from coverage_hub.builds.models import Build, Job, State
from coverage_hub.builds.tested_lines import LinesOfTests
from coverage_hub.engine.account import Kind
from coverage_hub.engine.figure import Figure
from coverage_hub.engine.report import FileTable
from coverage_hub.engine.totals import Totals
from coverage_hub.web import changes, flaky, lookup, query, syntax
from coverage_hub.web.code import Marks
from coverage_hub.web.excerpts import compared_url, has_left_the_report, is_numbered_as_base, with_lost_lines
from coverage_hub.web.file_history import history
from coverage_hub.web.files import trail
from coverage_hub.web.line_tests import FileTests, file_tests
from coverage_hub.web.links import LINES_PER_PAGE
from coverage_hub.web.views.common import Context

_MOST_JOBS = 50
_MOST_FLAKY = 8
_MOST_FUNCTIONS = 50


def of_build(request: HttpRequest, build_id: int) -> HttpResponse:
    return _page(request, lookup.build(request, build_id), None)


def of_job(request: HttpRequest, job_id: int) -> HttpResponse:
    job = lookup.job(request, job_id)
    return _page(request, job.build, job)


def _page(request: HttpRequest, build: Build, job: Job | None) -> HttpResponse:
    path, measured_by = request.GET.get("filename", ""), job or build
    context: Context = {"repository": build.repository, "build": build, "job": job, "measured_by": measured_by}
    context |= {"path": path, "trail": trail(path), "name": path.rpartition("/")[2]}
    if build.expired:
        return render(request, "pages/source.html", context)
    # The account speaks of all jobs together, so one job's view has none of its marks.
    against = None if job else _chosen_base(request, build)
    compared = job is None and build.shown_state != State.PENDING
    found = changes.between(against, build) if against else changes.stored(build) if compared else None
    changed = found.by_path.get(path) if found else None
    change = changed.change if changed else None
    totals, has_left = blobs.packed(measured_by.report).table.get(path), bool(change and has_left_the_report(change))
    if totals is None and not (has_left or (change and change.is_unreported)):
        raise Http404
    base, lines, digest = against or build.base, change.lines if change else [], _digest(build, path)
    if base and change and is_numbered_as_base(change):
        lines, digest = [replace(each, line=each.base_line) for each in lines], _digest(base, change.base_path or path)
        context["text_of"] = base
    runs = flaky.runs_by_path(build.memory).get(path, [])
    marks = with_lost_lines(Marks.of(measured_by.report, path, lines, {n for r in runs for n in r.lines}))
    jobs = list(build.jobs.filter(current=True).exclude(report="")[:_MOST_JOBS])
    lines_of_tests = LinesOfTests(build, [job] if job else jobs if len(jobs) < _MOST_JOBS else None)
    tests = file_tests(request, build, measured_by, path, lines_of_tests.of_file(path))
    link = partial(compared_url, measured_by, against, path)
    context |= _lines(request, build, path, digest, marks, tests, link) | _jobs(build, jobs, path)
    context |= {
        "figure": Figure(totals or Totals(), change.before if change else None, build.figure.count_branches),
        "change": change,
        "against": against,
        "changes_url": f"{build.get_absolute_url()}/{f'compare/{against.pk}' if against else 'changes'}",
        "caveats": caveats(against, None if job else build),
        "newer": lookup.newer_builds(build),
        "has_left": has_left,
        "tests": tests,
        "unreported": totals is None,
        "groups": changed.listed() if changed else (),
        "flaky": flaky.told(build, runs[:_MOST_FLAKY]),
        "history": [
            (record, Figure(record.after or Figure().totals, record.before, build.figure.count_branches))
            for record in history(build, path, change.renamed_from if change else "")
        ],
    }
    return render(request, "pages/source.html", context)


def _chosen_base(request: HttpRequest, build: Build) -> Build | None:
    """The build that the visitor was comparing this one with."""
    chosen = query.text(request, "base")
    if not (build.report and re.fullmatch(r"[0-9]{1,18}", chosen)):
        return None
    return build.repository.builds.exclude(report="").filter(pk=chosen).first()


def _digest(build: Build, path: str) -> str:
    return blobs.listing(build.listing).digests.get(path, "")


def _lines(
    request: HttpRequest, build: Build, path: str, digest: str, marks: Marks, tests: FileTests, link: Callable[..., str]
) -> Context:
    """Every line of the source, and any others that the report names. `link` gives the page's own address."""
    source = sources.load(build.repository_id, [digest]).get(digest)
    binary = syntax.is_binary(source or b"")
    new = (number for number, line in marks.changes.items() if line.kind is Kind.NEW)
    states = marks.hits or dict.fromkeys(new, 0)  # No report may name the file.
    with ThreadPoolExecutor(1) as pool:  # The parser has its own process, so it can work while this one highlights.
        parsed = pool.submit(functions_of, path, None if binary else source, states)
        text = syntax.Text(path, b"" if binary else source or b"")
    written, last = len(text), max(marks.hits, default=0)
    page = query.page(request, range(1, max(written, last) + 1), LINES_PER_PAGE)
    here = link(test=tests.test) + f"&page={page.number}" * (page.number > 1)

    def row(line: int) -> str:
        if line not in tests.known:
            return marks.row(line, text.html(line))
        html = marks.row(
            line, text.html(line), tests_url=f"{here}&line={line}#L{line}", is_marked=line in tests.of_the_test
        )
        return html + tests.opened_row if line == tests.line else html

    rows = (row(line) for line in page.object_list if line <= written or line in marks.hits)
    missed = [number for number, hits in states.items() if not hits]
    functions = [each for each in parsed.result() if each.relevant_lines]

    def missed_from(line: int) -> int:
        return missed[bisect_left(missed, line) % len(missed)] if missed else 0

    return {
        "page": page,
        "rows": mark_safe("".join(rows)),
        "first_missed": missed_from(page.start_index()),
        "missed_after_page": missed_from(page.end_index() + 1),
        "functions": sorted(functions, key=lambda each: each.covered_lines - each.relevant_lines)[:_MOST_FUNCTIONS],
        "functions_left_out": len(functions[_MOST_FUNCTIONS:]),
        "has_source": source is not None,
        "has_digest": bool(digest),
        "binary": binary,
        "overruns": last > written,
    }


def _jobs(build: Build, jobs: list[Job], path: str) -> Context:
    tables = _tables(frozenset(job.report for job in jobs))
    measuring = ((job, tables[job.report].get(path)) for job in jobs)
    return {
        "jobs": [(job, Figure(totals, None, build.figure.count_branches)) for job, totals in measuring if totals],
        "jobs_left_out": max(len(build.slots) - _MOST_JOBS, 0),
    }


@lru_cache(maxsize=4)
def _tables(reports: frozenset[str]) -> dict[str, FileTable]:
    """In one query, however many jobs there are."""
    return {digest: packed.table for digest, packed in blobs.read_packed(reports).items()}
