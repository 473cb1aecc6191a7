"""What the head's files say about their lines. A file is read only as far as it is asked about."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain

from coverage_hub.engine.abridging import passages_apart, without
from coverage_hub.engine.alignment.version import Version
from coverage_hub.engine.diff import Side
from coverage_hub.engine.edits import split_lines
from coverage_hub.engine.syntax import Function, Parser, Syntax, innermost, no_parser
from coverage_hub.engine.tokens.dialects import dialect_of


class SourceFile:
    def __init__(self, path: str, version: Version, parser: Parser) -> None:
        self._path, self._version, self._parser, self.lines = path, version, parser, version.source

    @cached_property
    def syntax(self) -> Syntax:
        return self._parser(self._path, b"\n".join(self.lines)) or Syntax()

    def has_code(self, line: int) -> bool:
        """False for a comment or a lone bracket. A line past the end is unknown, and so counts."""
        return line in self._version.scan.code or line > len(self.lines)

    def has_something_to_test(self, line: int) -> bool:
        return self.has_code(line) and line not in self._placeholders

    def restated(
        self, written: Collection[int], cuts: Iterable[tuple[int, int]], measured: Collection[int]
    ) -> set[int]:
        """A measured line for each statement that was edited on unmeasured lines alone, as deep within a call."""
        unmeasured = ((line, line) for line in written if line not in measured and self.has_code(line))
        statements = {self._statement_of(one) for one, other in chain(unmeasured, cuts) if self._share(one, other)}
        found = ([line for line in self._lines_of(*each) if line in measured] for each in statements)
        return {lines[0] for lines in found if lines and not any(line in written for line in lines)}

    def body_lines(self) -> list[int]:
        """The first line of each statement within a function. With no syntax, indentation decides."""
        if self.syntax.statements:
            return self.syntax.body_lines
        definitions = self._version.definitions
        return [
            line
            for line in sorted(self._version.scan.code - self._version.scan.continued.keys())
            if definitions.runs(line)
        ]

    def function_at(self, line: int) -> Function | None:
        return self.syntax.functions[self._functions[line]] if line in self._functions else None

    def _share(self, line: int, other: int) -> bool:
        return self._statement_of(line) == self._statement_of(other)

    def _statement_of(self, line: int) -> tuple[int, int]:
        if line in self._statements:
            return self.syntax.statements[self._statements[line]]
        # With no syntax, brackets still show where a statement starts.
        first = self._version.scan.continued.get(line, line)
        return first, self._bracket_ends.get(first, first)

    def _lines_of(self, first: int, last: int) -> Iterator[int]:
        """Without those of the statements within it."""
        own = (line for line in range(first + 1, last + 1) if self._statement_of(line) == (first, last))
        return filter(self.has_code, chain([first], own))

    @cached_property
    def _bracket_ends(self) -> dict[int, int]:
        return {first: line for line, first in self._version.scan.continued.items()}

    @cached_property
    def _placeholders(self) -> set[int]:
        return set(self.syntax.placeholders)

    @cached_property
    def _statements(self) -> dict[int, int]:
        return innermost(self.syntax.statements)

    @cached_property
    def _functions(self) -> dict[int, int]:
        return innermost((each.first_line, each.last_line) for each in self.syntax.functions)


class Code:
    def __init__(self, head: Side, sources: Mapping[str, bytes] | None = None, parser: Parser = no_parser) -> None:
        self._head, self._sources, self._parser = head, sources or {}, parser

    def file(
        self, path: str, of_interest: Collection[int] | None = None, read: Version | None = None
    ) -> SourceFile | None:
        """None for an unknown or binary source. Only the lines `of_interest` are read, unless they are in `read`."""
        source = self._sources.get(self._head.digest(path))
        if source is None or b"\0" in source[:8000]:  # Git detects a binary file in the same way.
            return None
        lines, dialect = split_lines(source), dialect_of(path)
        if of_interest is None:
            return SourceFile(path, Version(lines, dialect), self._parser)
        wanted = [line for line in of_interest if 0 < line <= len(lines)]
        if not read or any(read.source[line - 1] != lines[line - 1] for line in wanted):
            read = Version(without(lines, passages_apart(lines, wanted, dialect)), dialect)
        return SourceFile(path, read, self._parser)
