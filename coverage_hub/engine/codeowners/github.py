"""GitHub: most of gitignore's patterns, and the last match wins."""

import re
from collections.abc import Iterator

from coverage_hub.engine.codeowners import globs
from coverage_hub.engine.codeowners.reader import EMAIL, Reader, is_name, quoted, split
from coverage_hub.engine.codeowners.rule import LineError, Rule

_OWNER = re.compile(rf"@[\w-]+(?:/[\w.-]+)?|{EMAIL}", re.ASCII)


class GitHubReader(Reader):
    def rules_of(self, line: str) -> Iterator[Rule]:
        pattern, rest = split(line)
        expression = _expression(pattern)
        owners = rest.partition("#")[0].split()
        for word in owners:
            if not is_name(word, _OWNER):
                raise LineError(f"{quoted(word)} is not a @user, an @org/team or an email address")
        yield Rule(self.line, expression, tuple(owners))


def _expression(pattern: str) -> str:
    if pattern.startswith("!"):
        raise LineError("GitHub does not support ! before a pattern; list the path with no owner instead")
    if pattern.startswith("\\#"):
        raise LineError(r"GitHub does not support \# at the start of a pattern")
    if {"[", "]"} & set(re.sub(r"\\.", "", pattern)):
        raise LineError(r"GitHub does not support character ranges; write \[ and \] for brackets in a name")
    if pattern == "/":
        raise LineError("the pattern / matches no file; write * for every file")
    name = pattern.removesuffix("/")
    segments = name.removeprefix("/").split("/") if "/" in name else ["**", name]
    if pattern.endswith("/"):
        return globs.expression(segments, "/")
    # Unlike in gitignore, `docs/*` leaves out nested files.
    return globs.expression(segments, "$" if segments[-1] == "*" else "(?:/|$)")
