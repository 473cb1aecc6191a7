"""Fetching what a build's uploads did not bring. Each thing learnt has it judged again, which leads back here."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings

from coverage_hub.builds import blobs, facts
from coverage_hub.builds.models import Build, State
from coverage_hub.builds.queue import judge_again
from coverage_hub.builds.submission import Facts
from coverage_hub.engine import codec, config
from coverage_hub.engine.base import stated_start
from coverage_hub.engine.errors import InputError
from coverage_hub.engine.listing import code_digest
from coverage_hub.forges import contents, heads, patches, pushes
from coverage_hub.forges.errands import Visit
from coverage_hub.forges.models import Lookup
from coverage_hub.forges.remote.errors import RefusedError

TRIES = 4  # After that, the result is posted as it is.
ANCESTORS = 100


def look_up(lookup: Lookup, visit: Visit) -> None:
    _Inquiry(lookup, visit).run()


class _Inquiry:
    def __init__(self, lookup: Lookup, visit: Visit) -> None:
        self.lookup, self.build, self.visit = lookup, lookup.build, visit
        self.found: dict[str, Any] = {}

    def run(self) -> None:
        lookup, build = self.lookup, self.build
        if not build.settled or build.expired:
            return
        if not lookup.located:
            with self._optional():
                heads.locate(build, self.visit)
            self._note(located=True)
            build.refresh_from_db()
        if lookup.described != codec.digest(build.target):
            self._describe()
            self._note(described=codec.digest(build.target))
        self._match()
        comparison = codec.digest(build.listing, build.base_id, build.approximate, build.target)
        if build.settled and build.state in (State.COMPLETE, State.INCOMPLETE) and lookup.sourced != comparison:
            self._fill_comparison()
            self._note(sourced=comparison)

    def _match(self) -> None:
        """A push's branch may have a pull request. That is asked again if a skipped build gets a report after all."""
        lookup, build = self.lookup, self.build
        pushes.make_way_for(lookup)
        matched = codec.digest(pushes.is_skip(build))
        if lookup.matched != matched and pushes.may_have_pull_request(lookup, self.visit.link):
            with self._optional():
                pushes.match_branch(build.branch, self.visit)
            # A webhook that came meanwhile may report a pull request that this answer lacked.
            Lookup.objects.filter(pk=lookup.pk, requests=lookup.requests).update(matched=matched)
            build.refresh_from_db()

    def _describe(self) -> None:
        steps = [self._ancestry, self._origin]
        if self.build.state != State.SKIPPED:
            steps += [self._files, self._config, self._start]
        try:
            for step in steps:
                with self._optional():
                    step()
        finally:  # All at once, so that the build is judged once more and not for each step.
            self._learn()

    def _ancestry(self) -> None:
        build = self.build
        known = build.repository.commits.filter(sha__in=build.parents or (), parents__isnull=False)
        connected = build.parents == [] or known.exists() or (build.parents and not build.trusted)
        if build.message and connected:
            return
        if history := self.visit.api.history(build.commit, ANCESTORS):
            own = history[0]
            self.found.update(parents=own.parents, message=own.message, author=own.author, committer=own.committer)
            self.found.update(ancestry={each.sha: each.parents for each in history})
            self.found.update(dates={each.sha: each.committed_at for each in history if each.committed_at})

    def _origin(self) -> None:
        """What a pull request is for, and whether its head or a merge of it was tested."""
        build = self.build
        if not build.pull_request:
            return
        pull, parents = self.visit.pull(build.pull_request), self._parents
        head = build.head or Facts(message=self.found.get("message", "")).head or pull.head
        self.found["target"] = target = build.target or pull.target
        if len(parents) == 2 and head in parents:
            self.found["head"] = head
        elif not build.merge_base:
            merge_base = self.visit.api.merge_base(target, build.commit)
            self.found["merge_base"] = "" if merge_base == build.commit else merge_base  # It is merged already.

    def _files(self) -> None:
        build = self.build
        if build.code_digest:  # It came with every file's blob id, and so with the configuration.
            return
        self._note(listed=True)
        files = self.visit.api.tree(build.commit)
        settings.LIMITS.check("tracked_files", len(files))
        self.found["files"] = files

    def _config(self) -> None:
        build, files = self.build, self.found.get("files")
        if not self.lookup.listed or build.own_config is not None or (files and config.FILE_NAME not in files):
            return
        if (content := contents.file_or_none(self.visit.api, build.commit, config.FILE_NAME)) is None:
            return
        self.found["config"] = content.decode("utf-8-sig", errors="replace").replace("\0", "\ufffd")

    def _start(self) -> None:
        """The commit that the change started from may have no build, but the same code as one that has."""
        build = self.build
        start, _ = stated_start(build.pull_request, self._parents, self._known("head"), self._known("merge_base"))
        digested = build.repository.commits.filter(sha=start).exclude(code_digest="")
        built = build.repository.builds.filter(commit=start, trusted=True)
        if start and build.trusted and not digested.exists() and not built.exists():
            self.found["code_digests"] = {start: code_digest(self.visit.api.tree(start))}

    def _fill_comparison(self) -> None:
        build = self.build
        with self._optional():
            # Another build may have brought the sources since this one was compared without them.
            if not contents.fetch_sources(build, self.visit) and self.lookup.listed and build.base_id:
                judge_again(Build.objects.filter(pk=build.pk))
        start, _ = stated_start(build.pull_request, build.parents or [], build.head, build.merge_base)
        if build.approximate and not build.patch and start and blobs.listing(build.tree).whole:
            with self._optional():
                self.found["patch"] = patches.added_lines(build, start, self.visit.api)
            self._learn()

    @property
    def _parents(self) -> list[str]:
        return self._known("parents") or []

    def _known(self, name: str) -> Any:
        return getattr(self.build, name) or self.found.get(name)

    def _learn(self) -> None:
        if self.found:
            with self._optional():
                facts.learn(self.build, Facts(**self.found))
            self.found = {}
            self.build.refresh_from_db()

    @contextmanager
    def _optional(self) -> Iterator[None]:
        """Failing to fetch one fact must not lose the others."""
        try:
            yield
        except (RefusedError, InputError) as error:
            if isinstance(error, RefusedError) and not self.visit.reached:
                raise
            self._note(gaps=sorted({*self.lookup.gaps, str(error)}))

    def _note(self, **marks: object) -> None:
        Lookup.objects.filter(pk=self.lookup.pk).update(**marks)
        vars(self.lookup).update(marks)
