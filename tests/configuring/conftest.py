from pathlib import Path
from typing import NamedTuple

import pytest

from coverage_hub.cli import main
from coverage_hub.engine.config import parse


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def config(self):
        assert (self.code, self.err) == (0, "")
        return parse(self.out)

    @property
    def comments(self):
        return " ".join(word for line in self.out.splitlines() if line.startswith("#") for word in line[1:].split())


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs `coverage-hub config` in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return Ran(main(["config", *arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def convert(run):
    def convert(content, name="codecov.yml"):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return run("convert", name)

    return convert
