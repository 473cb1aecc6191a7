"""Another service's settings, as a tree that remembers which of them the converter has used."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_PERCENT = re.compile(r"(\d{1,3}(?:\.\d*)?|\.\d+) ?%*", re.ASCII)


@dataclass(eq=False)
class Setting:
    """A value is None if it is empty or absent. A reader that cannot use a value remarks on it, and never quotes it."""

    key: str = ""
    path: str = ""
    line: int = 0  # 0 if the file does not have this setting.
    value: "dict[str, Setting] | list[Setting] | str | None" = None
    secret: bool = False
    used: bool = False
    remarks: list[str] = field(default_factory=list)

    def __getitem__(self, key: str) -> "Setting":
        return self.entries().get(key) or Setting(key)

    @property
    def given(self) -> bool:
        return self.value is not None

    def entries(self) -> "dict[str, Setting]":
        if not isinstance(self.value, dict):
            return {}
        self.used = True
        return self.value

    def items(self) -> "list[Setting]":
        """Old files give a single value in place of a list."""
        if isinstance(self.value, str):
            return [self]
        if isinstance(self.value, dict):
            self.leave_out("Not a list, so it is left out.")
            return []
        self.used = True
        return self.value or []

    def switch(self) -> bool | None:
        """True or false for a setting that may be either that or a section."""
        state = _BOOLEANS.get(self.value.lower()) if isinstance(self.value, str) else None
        self.used |= state is not None
        return state

    def boolean(self) -> bool | None:
        if (state := self.switch()) is None and self.given:
            self.leave_out("Neither true nor false, so it is left out.")
        return state

    def percent(self) -> Decimal | None:
        """None also means `auto`."""
        self.used = True
        match = _PERCENT.fullmatch(self.value.strip()) if isinstance(self.value, str) else None
        if match and Decimal(match[1]) <= 100:
            return Decimal(match[1])
        if self.value not in (None, "auto"):
            self.leave_out("Not a percentage from 0 to 100, so Codecov's default is used.")
        return None

    def text(self) -> str | None:
        """The value, if it is safe to print."""
        self.used = True
        if self.secret:
            self.leave_out("It may be a secret, so it is left out.")
        elif isinstance(self.value, str) and self.value.isprintable():
            return self.value
        elif self.given:
            self.leave_out("Not one line of text, so it is left out.")
        return None

    def remark(self, reason: str) -> None:
        self.remarks.append(reason)

    def leave_out(self, reason: str) -> None:
        """One remark covers this setting and everything under it."""
        for setting in self._walk():
            setting.used = True
        self.remark(reason)

    def notes(self, reasons: Mapping[str, str], otherwise: str) -> "Iterator[tuple[Setting, str]]":
        """Every remark, and for each unused setting the reason that `reasons` has for its key."""
        yield from ((self, remark) for remark in self.remarks)
        if self.used:
            for child in self._children():
                yield from child.notes(reasons, otherwise)
        elif self.given:
            yield self, reasons.get(self.key, otherwise)
        else:
            yield self, "Empty, so it is taken as absent."

    def _children(self) -> "list[Setting]":
        if isinstance(self.value, dict):
            return list(self.value.values())
        return self.value if isinstance(self.value, list) else []

    def _walk(self) -> "Iterator[Setting]":
        yield self
        for child in self._children():
            yield from child._walk()
