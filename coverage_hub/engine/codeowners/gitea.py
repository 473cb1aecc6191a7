"""Gitea and Forgejo: regular expressions, and every rule that applies adds its owners."""

import re
from collections.abc import Iterator

from coverage_hub.engine.codeowners.reader import Reader, checked, is_name, quoted
from coverage_hub.engine.codeowners.rule import LineError, Rule

_WORD = re.compile(r"#.*|(?:\\.|[^\s\\#])+")
_OWNER = re.compile(r"@[\w.-]+(?:/[\w.-]+)?", re.ASCII)


class GiteaReader(Reader):
    root = ""

    def rules_of(self, line: str) -> Iterator[Rule]:
        # Gitea takes one level of backslashes off every word, so `\\.` in the file is `\.` in the expression.
        words = [re.sub(r"\\(.)", r"\1", word) for word in _WORD.findall(line) if not word.startswith("#")]
        if len(words) < 2:
            raise LineError("a rule needs a pattern and an owner")
        pattern, *names = words
        expression = _expression(checked(pattern).removeprefix("!").removeprefix("/"))
        owners = tuple(self._owners(names))
        # Each rule is a section of its own, so that none overrides another.
        section = str(self.line)
        if pattern.startswith("!"):
            yield Rule(self.line, "", owners, section)
            yield Rule(self.line, expression, section=section, excludes=True)
        else:
            yield Rule(self.line, expression, owners, section)

    def _owners(self, words: list[str]) -> Iterator[str]:
        for word in words:
            if is_name(name := "@" + word.removeprefix("@"), _OWNER):
                yield name
            else:
                self.note(f"{quoted(word)} is left out, as it is not a @user or an @org/team")


def _expression(pattern: str) -> str:
    # Gitea adds the anchors without a group, so `a|b` is "starts with a, or ends with b".
    # A search needs no leading `^.*`, and without it RE2 merges rules that start alike.
    return re.sub(r"^\^\.\*(?![?*+{])", "", f"^{pattern}$")
