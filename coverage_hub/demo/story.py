"""A sample's scripted history, as read from a file beside this one."""

from pathlib import Path

from msgspec import Struct, toml

Files = dict[str, str]


class Replacement(Struct, forbid_unknown_fields=True):
    file: str
    old: str
    new: str = ""


class Step(Struct, forbid_unknown_fields=True):
    """One commit. A pull request's starts from the tip of main, or from the pull request's last commit."""

    message: str
    branch: str = "main"
    pull_request: int | None = None
    merges: str = ""  # Squashes this branch into main.
    slow_network: bool = False  # The weather in which the tests run, on which one line and one test depend.
    rename: dict[str, str] = {}
    replace: list[Replacement] = []
    append: Files = {}

    def apply(self, before: Files) -> Files:
        files = {self.rename.get(path, path): text for path, text in before.items()}
        for each in self.replace:
            kept, _, rest = files[each.file].partition(each.old)
            files[each.file] = kept + each.new + rest
        for path, text in self.append.items():
            files[path] = files.get(path, "") + text
        return files


class _Story(Struct):
    commit: list[Step]


def steps(name: str = "story") -> list[Step]:
    return toml.decode(Path(__file__).with_name(f"{name}.toml").read_bytes(), type=_Story).commit
