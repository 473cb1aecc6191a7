"""A project's developers and its CI, for short stories about verdicts."""

from itertools import count

from tests.support.clones import numbered
from tests.support.project import hit

_numbers = count(5000)


def outcome(build):
    return ("passed" if build["verdict"]["passed"] else "failed") if build["verdict"] else build["state"]


def found(build):
    """Each rule that does not simply hold, with its cause or, if it has none, its outcome."""
    return {each["rule"]: each["cause"] or each["outcome"] for each in build["findings"]}


def app(covered, total=100):
    return {"app.py": hit(total, (1, covered))}


class Team:
    def __init__(self, project):
        self.project, self.repo = project, project.repo
        self.upload, self.git = project.upload, project.git

    def start(self, config=None):
        """Main, with app.py fully covered."""
        self.project.commit({"app.py": numbered(100)} | ({".coverage-hub.toml": config} if config else {}))
        self.change_tests()
        return self.upload(app(100))

    def code(self, lines_by_path):
        return self.project.commit(
            {path: numbered(n, path.replace("/", "_")[:-3]) for path, n in lines_by_path.items()}
        )

    def grow(self, lines):
        return self.project.commit({"app.py": numbered(lines)})

    def change_tests(self, path="tests/test_all.py"):
        return self.project.commit({path: f"# {next(_numbers)}\n"})

    def change_docs(self):
        return self.change_tests("NOTES.md")

    def branch(self, start="main"):
        """Returns the options that make an upload this branch's pull request."""
        self.git("switch", "-c", f"topic{(number := next(_numbers))}", start)
        return {"pull_request": number, "target": "main"}

    def parallel(self, by_job, *, carry=None, **options):
        """One whole run. A job is a flag, or `flag/name`."""
        options = {"run": next(_numbers)} | options
        for job, hits in by_job.items():
            flag, _, name = job.partition("/")
            self.upload(hits, parallel=True, flag=flag, name=name, **options)
        return self.project.finish(**options, **({"carryforward": carry} if carry else {}))

    def now(self, build):
        return self.repo.build(build)

    def badge(self):
        return self.repo.get(f"/repos/{self.repo.slug}/badge.json").json()["message"]
