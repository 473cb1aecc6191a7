"""Builds to look at, and the pages that show them."""

import io
import tarfile
from itertools import count
from urllib.parse import quote

from lxml import html

from coverage_hub.engine.listing import blob_id
from tests.support.client import sha
from tests.support.clones import lcov, numbered


def code(hits, word="line"):
    """A file with a line for each hit count."""
    return numbered(len(hits), word), hits


class Ci:
    """Uploads as the uploader would, without the cost of git and a process. Each push follows the one before."""

    def __init__(self, repo):
        self.repo, self.config, self.tip = repo, None, None
        self._runs = count(1)

    def push(self, files, **fields):
        build = self.upload(files, **fields)
        self.tip = build["commit"]
        return build

    def pull(self, files, number=7, **fields):
        return self.upload(files, **{"pull_request": number, "branch": "topic", "target": "main", **fields})

    def upload(self, files, *, run=None, report=None, **fields):
        """`files` is `{path: (source, hits)}`; a file whose hits are None is in no report."""
        run = run or next(self._runs)
        sources = {path: text.encode() if isinstance(text, str) else text for path, (text, _) in files.items()}
        checkout = {"files": {path: blob_id(text) for path, text in sources.items()}, "config": self.config}
        report = report or lcov({path: hits for path, (_, hits) in files.items() if hits is not None})
        fields = {"commit": sha(run), "branch": "main", "parents": self.tip, "run": run, **fields}
        reply = self.repo.post("uploads", report, checkout=checkout | {"sends_sources": True}, **fields)
        receipt = self.repo.receipt(reply.raise_for_status().json()["id"])
        if wanted := receipt["wanted_sources"]:
            self.repo.hub.http.post(
                f"/api/v2/uploads/{receipt['id']}/sources",
                data={"last": "true"},
                files={"sources": _archive({path: sources[path] for path in wanted})},
                headers={"Authorization": f"Bearer {self.repo.token}"},
            ).raise_for_status()
        return self.repo.build(receipt["build"])


def _archive(sources):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as tar:
        for path, content in sources.items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return archive.getvalue()


def visit(hub, url, **query):
    reply = hub.http.get(url, params=query or None, follow_redirects=True)
    assert reply.status_code == 200, f"{reply.status_code} from {url}"
    return Part(hub, reply.url, html.fromstring(reply.text))


class Part:
    """A page, or an element of one. `text in part` asks whether a reader finds that text there."""

    def __init__(self, hub, url, element):
        self.hub, self.url, self.element = hub, url, element

    def __contains__(self, text):
        return text in self.text

    def __repr__(self):
        return f"<{self.url}: {self.text}>"

    @property
    def text(self):
        return " ".join(self.element.text_content().split())

    def all(self, selector):
        """By a tag, `#id` or `.class`, or several of them, each inside the one before."""
        tests = {"#": "*[@id='{}']", ".": "*[contains(concat(' ', @class, ' '), ' {} ')]"}
        steps = (tests[step[0]].format(step[1:]) if step[0] in tests else step for step in selector.split())
        return [Part(self.hub, self.url, each) for each in self.element.xpath(".//" + "//".join(steps))]

    def one(self, selector):
        [part] = self.all(selector)
        return part

    def texts(self, selector):
        return [part.text for part in self.all(selector)]

    def rows(self, selector="tbody tr"):
        return [[Part(self.hub, self.url, cell).text for cell in row.element] for row in self.all(selector)]

    def facts(self):
        return dict(zip(self.texts("dt"), self.texts("dd"), strict=True))

    def links(self):
        return [self.url.join(each.element.get("href")) for each in self.all("a")]

    def link(self, words):
        """Where the first link leads that starts with these words."""
        return next(url for url, text in zip(self.links(), self.texts("a"), strict=True) if text.startswith(words))

    def follow(self, words):
        return visit(self.hub, self.link(words))

    def notes(self):
        """What is written beside lines of code, by line number."""
        rows = (row for row in self.all(".code tr") if row.all(".notes"))
        return {int(row.all("td")[0].text): row.texts(".notes span") for row in rows}

    def marked(self, note):
        return [number for number, notes in self.notes().items() if note in notes]

    def files(self):
        return self.texts("#files tbody th")


def every_page(base, head, path, branch="main"):
    """One address of each kind. `head` is a pull request's build, and `path` is one of its files."""
    slug, build, job = head["repo"], f"/builds/{head['id']}", f"/jobs/{head['jobs'][0]['id']}"
    return {
        "home": "/",
        "owner": f"/{slug.rpartition('/')[0]}",
        "repository": f"/{slug}?branch={quote(branch)}",
        **{tab: f"/{slug}/-/{tab}" for tab in ("builds", "branches", "pulls", "compare", "teams", "test-first")},
        "owner's teams": f"/{slug.rpartition('/')[0]}/-/teams",
        "commit": f"/{slug}/commit/{head['commit']}",
        "pull request": f"/{slug}/pull/{head['pull_request']}",
        "build": build,
        "tree": f"{build}?view=tree",
        "changes": f"{build}/changes",
        "compared": f"{build}/compare/{base['id']}",
        "flaky": f"{build}/flaky",
        "source": f"{build}/source?filename={quote(path)}",
        "job": job,
        "job's source": f"{job}/source?filename={quote(path)}",
    }
