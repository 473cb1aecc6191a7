"""Reads a repository's list into points, newest page first.

Pages are numbered from the newest entry, so they shift whenever an entry comes or goes. A page is therefore stored
only if it is known to join what has been read. Otherwise the reader steps back a page, until one does.
"""

from collections import Counter
from datetime import datetime

from django.db import transaction

from coverage_hub.imports.client import NotFoundError, Say, ServiceError
from coverage_hub.imports.entries import Page, point_of
from coverage_hub.imports.models import Cursor, ImportedPoint
from coverage_hub.imports.services import Service
from coverage_hub.repos.models import Repository

_MOST_SETBACKS = 3  # At one place in the list.


class Reader:
    def __init__(self, repository: Repository, service: Service, remote: str, say: Say) -> None:
        self._repository, self._service, self._remote, self._say = repository, service, remote, say
        address = service.client.url + service.route(remote)
        self._cursor = Cursor.objects.get_or_create(repository=repository, service=service.name, address=address)[0]

    def read(self) -> None:
        cursor, settles_after = self._cursor, self._service.settles_after
        if cursor.page:
            self._say(f"resuming at page {cursor.page:,}")
        settled = cursor.complete_until - settles_after if cursor.complete_until and settles_after else None
        self._read_back_to(settled, with_progress=True)
        self._read_back_to(cursor.complete_until)  # What has arrived since that pass began.

    def _read_back_to(self, date: datetime | None, *, with_progress: bool = False) -> None:
        """One pass, or the rest of one. With no date it goes to the end of the list."""
        cursor, setbacks = self._cursor, Counter[tuple[int, str]]()
        number, total, shown = cursor.page or 1, None, 0
        while True:
            page = self._page(number)
            if not page or not (number == 1 or page.total == total or self._overlaps(page)):
                setbacks[number, cursor.last_commit] += 1
                if setbacks[number, cursor.last_commit] > _MOST_SETBACKS:
                    raise ServiceError(
                        f"Page {number:,} does not line up with the previous page. Run the command again to resume."
                    )
                number, total = number - 1, None
                continue
            is_last = number >= page.pages or not page.entries or bool(date and page.entries[-1].at < date)
            self._save(page, number, is_last=is_last)
            if is_last:
                return
            if with_progress and (percent := 100 * number // page.pages) > shown:
                self._say(f"page {number:,} of {page.pages:,} ({(shown := percent)}%)")
            # While the total stays the same, the next page starts where this one ends.
            number, total = number + 1, page.total

    def _page(self, number: int) -> Page | None:
        """None if the list has become too short to have it."""
        try:
            return self._service.page(self._remote, number)
        except NotFoundError:
            if number == 1:
                raise
            self._service.page(self._remote, 1)  # Raises if the whole repository is gone.
            return None

    def _overlaps(self, page: Page) -> bool:
        """Whether it starts among the entries already read. An equal date proves nothing, as a rebase makes many."""
        last_commit, last_at = self._cursor.last_commit, self._cursor.last_at
        return any(
            last_at and (entry.at > last_at or (entry.at, entry.commit) == (last_at, last_commit))
            for entry in page.entries
        )

    @transaction.atomic
    def _save(self, page: Page, number: int, *, is_last: bool) -> None:
        cursor = self._cursor
        self._store([point for entry in page.entries if (point := point_of(entry))])
        if page.entries:
            if not cursor.page:
                cursor.newest_at = page.entries[0].at
            cursor.last_commit, cursor.last_at = page.entries[-1].commit.replace("\0", ""), page.entries[-1].at
        cursor.page = 0 if is_last else number
        if is_last:
            cursor.complete_until = cursor.newest_at
        cursor.save()

    def _store(self, points: list[ImportedPoint]) -> None:
        """Coveralls lists a commit once for each run, and the latest run counts."""
        stored = self._repository.imported_points.filter(commit__in=[point.commit for point in points])
        rows = stored.values_list("commit", "branch", "service", "at")
        dates = {(commit, branch): at for commit, branch, service, at in rows if service == self._service.name}
        latest = {}
        for point in reversed(points):
            point.repository, point.service = self._repository, self._service.name
            if point.at >= dates.get(key := (point.commit, point.branch), point.at):
                latest[key], dates[key] = point, point.at
        ImportedPoint.objects.bulk_create(
            latest.values(),
            update_conflicts=True,
            unique_fields=["repository", "commit", "branch", "service"],
            update_fields=["at", "percent", "covered_lines", "relevant_lines"],
        )
