"""The named functions and classes around a line, found by indentation, so that it works in any language."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from coverage_hub.engine.tokens.dialects import Dialect, Trait

_TYPES = rb"class|module|defmodule|impl|struct|trait|interface|object|extension|protocol|enum|type"
_FUNCTIONS = rb"def|defp|defn|function|func|fn|fun|sub|proc"
_CONTROL = rb"if|elif|else|for|foreach|while|switch|catch|with|using|lock|return|yield|assert|await|new|throw|do"

_IS_TYPE = re.compile(rb"[^(]*\b(?:%b)\b" % _TYPES)
_IS_CONTROL = re.compile(rb"(?:%b)\b" % _CONTROL)
_IS_STATEMENT = re.compile(rb"^[\w:]++ *+\($|^[^(]*(?:->|<<|[-+|?!]|&& )")  # As `std::sort(` and `a && b(` are.
# In each of these the one group is the name.
_AFTER_A_KEYWORD = re.compile(
    rb"(?:[\w()]++ ){0,4}(?:%b|%b)\*? ++(?:\([^()]*+\) *+|<[^<>]*+> *+|self\.)?([\w$]++)" % (_FUNCTIONS, _TYPES)
)
_ASSIGNED_FUNCTION = re.compile(
    rb"(?:\w++[ .]){0,6}([\w$]++) *+[=:] *+(?:async *+)?(?:function\b|\([^()]*+\)[^()=]*+=>|[\w$]++ *+=>)"
)
_SCRIPT_METHOD = re.compile(rb"(?:\w++ ){0,4}([\w$]++) *+\([^()]*+\)[^()=]*\{$")
_AFTER_A_TYPE = re.compile(rb"[^=.\"'(]*[ *&:~]([\w$]++) *+\([^;=\"]*+$")
_AT_THE_MARGIN = re.compile(rb"([\w$]++) *+\([^;]*+$")  # GNU style puts the type on the line before.
_LONGEST_HEADER = 200
# These lines do not end a definition, however little they are indented.
_WITHIN = (b"#", b"//", b"/*", b"*", b")", b"{", b"public:", b"private:", b"protected:", b"rescue", b"ensure")


@dataclass
class Definition:
    name: bytes
    lines: range
    is_function: bool
    parent: "Definition | None"


class Definitions:
    def __init__(self, lines: Sequence[bytes], dialect: Dialect) -> None:
        self._innermost: list[Definition | None] = [None]
        margins: list[int] = []
        current = None
        for number, line in enumerate(lines, 1):
            text = line.lstrip()
            if text and not text.startswith(_WITHIN):
                margin = len(line) - len(text)
                while current and margin <= margins[-1]:
                    current.lines = range(current.lines.start, number)
                    current = current.parent
                    margins.pop()
                if _has_body(lines, number, margin) and (name := _defined_name(line, dialect)):
                    current = Definition(name, range(number, len(lines) + 1), not _IS_TYPE.match(text), current)
                    margins.append(margin)
            self._innermost.append(current)

    def around(self, line: int) -> Iterator[Definition]:
        """From the innermost outwards."""
        definition = self._innermost[line]
        while definition:
            yield definition
            definition = definition.parent

    def name_at(self, line: int) -> bytes:
        """Empty at the top level."""
        return definition.name if (definition := self._innermost[line]) else b""

    def runs(self, line: int) -> bool:
        """Whether the line is in the body of a function."""
        return any(each.is_function and each.lines.start != line for each in self.around(line))

    def starts_at(self, line: int) -> bool:
        return any(definition.lines.start == line for definition in self.around(line))


def _has_body(lines: Sequence[bytes], number: int, margin: int) -> bool:
    following = next(filter(bytes.strip, lines[number : number + 3]), b"")
    text = following.lstrip()
    return len(following) - len(text) > margin or text.startswith(b"{")


def _defined_name(line: bytes, dialect: Dialect) -> bytes:
    text = line.strip()
    if len(text) > _LONGEST_HEADER or _IS_CONTROL.match(text):
        return b""
    found = _AFTER_A_KEYWORD.match(text)
    # Elsewhere, a name and brackets before an indented line are a call.
    if Trait.JAVASCRIPT in dialect.traits:
        found = found or _ASSIGNED_FUNCTION.match(text) or _SCRIPT_METHOD.match(text)
    elif Trait.TYPE_BEFORE_NAME in dialect.traits and not _IS_STATEMENT.search(text):
        found = found or _AFTER_A_TYPE.match(text) or _AT_THE_MARGIN.match(line)
    return found[1] if found else b""
