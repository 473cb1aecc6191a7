"""The rows for a build's parts: flags, components and files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from coverage_hub.builds import blobs, loading
from coverage_hub.builds.models import Build, FileRecord, Job, Slice
from coverage_hub.engine import gate
from coverage_hub.engine.account import Account
from coverage_hub.engine.config import Config
from coverage_hub.engine.totals import Totals
from coverage_hub.engine.verdict import figures
from coverage_hub.engine.verdict.result import Part


def rows(build: Build, kind: Slice.Kind, parts: Mapping[str, Part]) -> list[Slice]:
    return [Slice(build=build, kind=kind, name=name, figure=p.figure, verdict=p.verdict) for name, p in parts.items()]


def file_records(build: Build, account: Account) -> list[FileRecord]:
    """For the files of a branch whose figures or names differ from the base's."""
    if build.pull_request or not build.counts_for_branch:
        return []
    return [
        FileRecord(
            repository_id=build.repository_id,
            build=build,
            path=file.path,
            renamed_from=file.renamed_from,
            before=file.before,
            after=file.after,
        )
        for file in account.files
        if file.renamed_from or _shape(file.before) != _shape(file.after)
    ]


def _shape(totals: Totals | None) -> tuple[int, int] | None:
    return (totals.covered_lines, totals.relevant_lines) if totals else None


@dataclass
class Slicer:
    """From release 0.1.0, kept as a wrapper over `engine.verdict.figures`."""

    build: Build
    base: Build | None
    config: Config

    def figure_jobs(self, jobs: Sequence[Job], base_jobs: Sequence[Job]) -> None:
        found = figures.job_figures(_measured(jobs), map(loading.job_of, base_jobs), self.config)
        for job, figure in zip(jobs, found, strict=True):
            job.figure = figure

    def flags(self, jobs: Sequence[Job]) -> list[Slice]:
        before = loading.judged_of(self.base).flags if self.base else {}
        found = figures.flag_figures(_measured(jobs), self.build.figure.totals, before, self.config)
        return rows(self.build, Slice.Kind.FLAG, {flag: Part(figure) for flag, figure in found.items()})

    def components(self, account: Account, blame: gate.Blame | None) -> list[Slice]:
        head, base = blobs.packed(self.build.report), blobs.packed(self.base.report) if self.base else None
        parts = {}
        for name, each in self.config.components.items():
            figure = figures.component_figure(each.owns, head, base, self.config)
            verdict = gate.judge(each.gate, figure, account.select(each.owns), blame) if blame and each.gate else None
            parts[name] = Part(figure, verdict)
        return rows(self.build, Slice.Kind.COMPONENT, parts)

    def file_records(self, account: Account) -> list[FileRecord]:
        return file_records(self.build, account)


def _measured(jobs: Sequence[Job]) -> figures.Measured:
    return [(job.slot, blobs.packed(job.report)) for job in jobs]
