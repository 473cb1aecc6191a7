"""A `.coverage-hub.toml` with comments, as it is put together."""

import json
import re
import textwrap
from collections.abc import Iterable, Sequence
from decimal import Decimal

from coverage_hub.configuring.settings import Setting
from coverage_hub.engine.wording import line_ranges
from coverage_hub.uploader.output import plain

Value = bool | int | Decimal | str | Sequence[str]

_WIDTH = 110


class Draft:
    def __init__(self) -> None:
        self._lines: list[str] = []

    def comment(self, text: str, *, indent: str = "") -> None:
        lines = textwrap.wrap(plain(text), _WIDTH, subsequent_indent=indent, break_on_hyphens=False)
        self._lines += [f"# {line}" for line in lines]

    def gap(self) -> None:
        self._lines.append("")

    def table(self, *names: str) -> None:
        keys = (name if re.fullmatch("[A-Za-z0-9_-]+", name) else _toml(name) for name in names)
        self._lines += ["", f"[{'.'.join(keys)}]"]

    def set(self, key: str, value: Value, why: str = "") -> None:
        self.comment(why)
        self._lines.append(f"{key} = {_toml(value)}")

    def notes(self, notes: Iterable[tuple[Setting, str]]) -> None:
        """Lists the settings that have no exact equal, with those of one reason together."""
        by_reason: dict[str, dict[str, set[int]]] = {}
        for setting, reason in sorted(notes, key=lambda note: note[0].line):
            by_reason.setdefault(reason, {}).setdefault(setting.path, set()).add(setting.line)
        if by_reason:
            self._lines += ["", "# Settings with no exact equivalent"]
        for reason, lines_by_path in by_reason.items():
            self._lines.append("#")
            settings = ", ".join(f"{path} ({_where(lines)})" for path, lines in lines_by_path.items())
            self.comment(f"{settings}: {reason}", indent="  ")

    def text(self) -> str:
        return "\n".join(self._lines) + "\n"


def _where(lines: set[int]) -> str:
    return f"{'line' if len(lines) == 1 else 'lines'} {', '.join(line_ranges(sorted(lines)))}"


def _toml(value: Value) -> str:
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    if isinstance(value, int | str):
        # TOML reads JSON's escapes. It differs on DEL and lone surrogates, which no printable text holds.
        return json.dumps(value, ensure_ascii=False)
    items = [_toml(item) for item in value]
    inline = f"[{', '.join(items)}]"
    return inline if len(inline) <= 80 else "".join(["[\n", *(f"    {item},\n" for item in items), "]"])
