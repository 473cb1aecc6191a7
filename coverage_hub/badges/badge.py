"""What a badge says, and how it is laid out. SVG and PNG draw the same layout."""

from fractions import Fraction
from typing import NamedTuple

from coverage_hub.engine import wording
from coverage_hub.repos.models import Repository

# Each is dark enough for white text to be read on it.
LABEL_COLOUR, GREY, RED, YELLOW, GREEN = "#40464e", "#6e7781", "#cf3a2e", "#9a6f00", "#22863a"


class Badge(NamedTuple):
    label: str
    message: str
    colour: str

    @classmethod
    def of(cls, percent: Fraction | None, repository: Repository, part: str = "") -> "Badge":
        label = f"{part[:40]} coverage".strip()
        if percent is None:
            return cls(label, "unknown", GREY)
        shown = int(wording.figure(percent, wording.BADGE))
        colour = GREEN if shown >= repository.badge_green else YELLOW if shown >= repository.badge_yellow else RED
        return cls(label, f"{shown}%", colour)


class Style(NamedTuple):
    height: int = 20
    radius: int = 0
    padding: int = 6
    font_size: int = 11
    capitals: bool = False


STYLES = {
    "flat": Style(radius=3),
    "flat-square": Style(),
    "for-the-badge": Style(height=28, padding=12, font_size=10, capitals=True),
}


class Panel(NamedTuple):
    text: str
    colour: str
    left: int
    width: int

    @property
    def centre(self) -> float:
        return self.left + self.width / 2


def panels(badge: Badge, style: Style) -> tuple[Panel, Panel]:
    texts = [text.upper() if style.capitals else text for text in (badge.label, badge.message)]
    left, right = (_text_width(text, style) + 2 * style.padding for text in texts)
    return Panel(texts[0], LABEL_COLOUR, 0, left), Panel(texts[1], badge.colour, left, right)


def _text_width(text: str, style: Style) -> int:
    """Close to Verdana's. The SVG fits its text to this, whatever font the reader has."""
    return round(sum(map(_ems, text)) * style.font_size * (1.3 if style.capitals else 1))


def _ems(character: str) -> float:
    if character in "ijltfrI .,:-/":
        return 0.33
    if character in "mwMW%@жмфшщыюЖМФШЩЫЮ":
        return 1
    return 0.62 if character.isascii() else 0.68 if character.islower() or character.isupper() else 1
