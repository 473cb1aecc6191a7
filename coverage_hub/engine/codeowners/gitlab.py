"""GitLab: Ruby's fnmatch patterns, in sections that each give owners."""

import re
from collections.abc import Iterator

from coverage_hub.engine.codeowners import globs
from coverage_hub.engine.codeowners.reader import EMAIL, Reader, is_name, quoted, split
from coverage_hub.engine.codeowners.rule import LineError, Rule

_HEADING = re.compile(r"\^?\[(?P<name>[^\]]*)\](?:\[[\d\s]*\])?(?P<owners>\s[\w\s@./+-]*)?")
_OWNER = re.compile(rf"@\w[\w.-]*(?:/\w[\w.-]*)*|{EMAIL}", re.ASCII)
_ROLE = re.compile(r"@@(?:developer|maintainer|owner)s?", re.IGNORECASE)


class GitLabReader(Reader):
    section = "codeowners"  # GitLab gives this name to the rules above the first heading.
    defaults: tuple[str, ...] = ()

    def rules_of(self, line: str) -> Iterator[Rule]:
        if line.startswith(("[", "^[")):
            self._start_section(line)
            return
        pattern, rest = split(line)
        expression = _expression(pattern.removeprefix("!"))
        if pattern.startswith("!"):
            yield Rule(self.line, expression, section=self.section, excludes=True)
        else:
            yield Rule(self.line, expression, self._owners(rest) if rest else self.defaults, self.section)

    def _start_section(self, line: str) -> None:
        heading = _HEADING.match(line)
        if not heading:
            raise LineError("the section's name has no closing ]")
        self.section = heading["name"].casefold()
        self.defaults = self._owners(heading["owners"] or "")

    def _owners(self, text: str) -> tuple[str, ...]:
        """GitLab finds names anywhere after the pattern, even in what looks like a comment. A role is no team."""
        owners = []
        commented = False
        for word in re.findall(r"#|[^\s,;:()<>#]+", text):
            commented |= word == "#"
            if is_name(name := word.rstrip("."), _OWNER):
                owners.append(name)
            elif not commented and not _ROLE.fullmatch(word):
                self.note(f"{quoted(word)} is left out, as it is not a @user, a @group, a @@role or an email address")
        return tuple(owners)


def _expression(pattern: str) -> str:
    *folders, name = pattern[1:].split("/") if pattern.startswith("/") else ["**", *pattern.split("/")]
    if not pattern.endswith("/"):
        return globs.expression([*folders, name], "$")
    # A `**` before the closing slash may stand for no folder at all, so it adds nothing.
    while folders and folders[-1] == "**":
        folders.pop()
    return globs.expression(folders, "/") if folders else ""
