"""Codecov's path patterns, as patterns of `.gitignore` that match the same files.

Codecov takes a pattern for a glob if its stars look like a glob's, and otherwise for a regular expression that must
match the start of a path. Both start at the root. A glob must match a whole path, so it never matches a folder.
"""

import re
from dataclasses import dataclass
from itertools import product

from coverage_hub.configuring.settings import Setting

_MOST_PATTERNS = 500
_MOST_CHARACTERS = 200  # A translation is longer, and must stay within the hub's 500.
_MOST_STARS = 10
_EVERYTHING = "**"
_IF_MEANT = "It is left out. Add it if you want those files matched."

_CLASS = r"(?:\w-\w|\w)++-?"  # What a bracket may hold.
_GLOB = re.compile(rf"(?:[^\[\\]|\[!?{_CLASS}\])*")
_REGEX_PART = re.compile(rf"\.\*|\\[^\w*?\[\\]|\[{_CLASS}\]|[^\\^$*+?()\[\]{{}}|]")


@dataclass(frozen=True)
class _Pattern:
    glob: str  # As Codecov reads one.
    negated: bool

    @property
    def could_name_a_folder(self) -> bool:
        """Whether `.gitignore` would take in a folder's files, where Codecov matches files alone."""
        has_extension = "." in self.glob.rpartition("/")[2][1:]
        return not has_extension and not self.glob.endswith(("**", "**/*"))


def of_paths(setting: Setting) -> list[str]:
    """A file must match a pattern, if there is any that is not negated, and none that is. Empty if none can."""
    wanted, unwanted = _read(setting)
    if not wanted and not all(str(item.value).startswith("!") for item in setting.items()):
        return []
    return _bounded(setting, [*(_matching(wanted, bool(unwanted)) or [_EVERYTHING]), *_except(unwanted)])


def of_ignore(setting: Setting) -> list[str]:
    """Here a negated pattern makes Codecov ignore every file that no negated pattern matches."""
    for item in setting.items():
        if item.value == ".*":
            item.leave_out("Codecov ignores nothing for `.*`, so it is left out.")
    ignored, kept = _read(setting)
    others = [_EVERYTHING, *_except(kept)] if kept else []
    return _bounded(setting, [*others, *_matching(ignored, bool(kept))])


def _read(setting: Setting) -> tuple[list[_Pattern], list[_Pattern]]:
    patterns = [pattern for item in setting.items() if not item.remarks and (pattern := _pattern(item))]
    return [each for each in patterns if not each.negated], [each for each in patterns if each.negated]


def _pattern(item: Setting) -> _Pattern | None:
    if (written := item.text()) is None:
        return None
    text = written.lstrip("!").removeprefix("./")
    glob = text if _is_glob(text) else _glob_of_regex(text)
    if len(text) > _MOST_CHARACTERS or glob is None or not _is_translatable(glob):
        item.leave_out("No pattern of .gitignore is known to match the same files. Write one in its place.")
    elif glob.startswith(("/", "./", "../")):
        item.leave_out(f"Codecov matches no file with a pattern that starts with / or ../. {_IF_MEANT}")
    elif glob.endswith("/") or "//" in glob:
        item.leave_out(f"Codecov matches no file with a glob that ends in / or has //. {_IF_MEANT}")
    else:
        return _Pattern(glob, written.startswith("!"))
    return None


def _is_glob(text: str) -> bool:
    return "**" in text or "/*" in text or ("*" in text and ".*" not in text and "]*" not in text)


def _glob_of_regex(regex: str) -> str | None:
    """None for a group, a choice or a repeat other than `.*`. A lone dot is taken for a dot, as its author meant."""
    body = regex.removeprefix("^").removesuffix("$")
    parts = _REGEX_PART.findall(body)
    if "".join(parts) != body:
        return None
    glob = "".join("**" if part == ".*" else part.removeprefix("\\") for part in parts)
    return re.sub(r"\*{3,}", "**", glob if regex.endswith("$") else glob + "**")


def _is_translatable(glob: str) -> bool:
    if not (glob and glob == glob.strip() and _GLOB.fullmatch(glob) and glob.count("*") <= _MOST_STARS):
        return False
    ranges = re.findall(r"(\w)-(\w)", " ".join(re.findall(r"\[.*?\]", glob)))
    return all(first <= last for first, last in ranges)


def _matching(patterns: list[_Pattern], among_negations: bool) -> list[str]:
    """A line that takes folders back out comes early, so that it undoes no other pattern."""
    of_files = sorted((each for each in patterns if each.could_name_a_folder), key=lambda each: each.glob.count("/"))
    lines = [spelling for each in of_files for line in _lines(each.glob) for spelling in (line, f"!{line}/")]
    others = (each for each in patterns if not each.could_name_a_folder)
    return lines + [line for each in others for line in _lines(each.glob, among_negations)]


def _except(patterns: list[_Pattern]) -> list[str]:
    return [f"!{line}" for each in patterns for line in _lines(each.glob, among_negations=True)]


def _lines(glob: str, among_negations: bool = False) -> list[str]:
    *folders, name = glob.split("/")
    lines = []
    for segments in product(*map(_spellings, folders), _spellings(name)):
        line = re.sub(r"/\*\*(?:/\*\*)+", "/**", "/" + "/".join(segments))
        line = re.sub(r"/\*\*/\*$", "/**", line)
        if name == "**":
            lines.append(line.removesuffix("/*/**") + "/**")
        elif name.endswith("**"):
            # `/a*` takes in the files of such folders too, but it cannot overrule a line that matches a file itself.
            lines += [line.removesuffix("/**"), *([line] if among_negations else [])]
        else:
            lines.append(line)
    return lines


def _spellings(segment: str) -> list[str]:
    """Codecov's `**` is any text at all, while `.gitignore` knows it only as a whole segment, for any folders."""
    first, *rest = re.split(r"\*{2,}", segment)
    if not rest:
        return [segment]
    if not any((first, *rest)):
        return ["*/**"]
    spellings = [first]
    for part in rest:
        stars = ["*/**"] if not part else ["*", "*/**/*"] if spellings[0] else ["**/*"]
        spellings = [before + star + part for before in spellings for star in stars]
    return spellings


def _bounded(setting: Setting, lines: list[str]) -> list[str]:
    lines = list(dict.fromkeys(reversed(lines)))[::-1]  # Of equal lines the last is the one that counts.
    if len(lines) > _MOST_PATTERNS:
        setting.remark(
            f"The hub takes {_MOST_PATTERNS} patterns, so the last {len(lines) - _MOST_PATTERNS} are missing."
        )
    return lines[:_MOST_PATTERNS]
