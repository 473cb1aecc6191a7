"""A badge as bytes, in each of its forms."""

import io
import json
import re
from collections.abc import Callable
from functools import lru_cache
from html import escape
from typing import NamedTuple

import fontpkg
from PIL import Image, ImageDraw, ImageFont

from coverage_hub.badges.badge import Badge, Style, panels

_OVERSAMPLING = 4

# The font has Latin, Greek, Cyrillic and punctuation. It would draw any other letter as a box.
_NOT_IN_FONT = re.compile(r"[^\u0020-\u03e1\u03f0-\u052f\u1e00-\u2064]+")


@lru_cache(maxsize=1024)
def svg(badge: Badge, style: Style) -> bytes:
    parts = panels(badge, style)
    size = f'width="{sum(part.width for part in parts)}" height="{style.height}"'
    title = escape(f"{badge.label}: {badge.message}")
    fills = "".join(f'<rect x="{p.left}" width="{p.width}" height="{style.height}" fill="{p.colour}"/>' for p in parts)
    texts = "".join(
        f'<text x="{part.centre}" y="{style.height // 2 + 4}" textLength="{part.width - 2 * style.padding}">'
        f"{escape(part.text)}</text>"
        for part in parts
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" aria-label="{title}"><title>{title}</title>'
        f'<clipPath id="outline"><rect {size} rx="{style.radius}"/></clipPath><g clip-path="url(#outline)">{fills}</g>'
        f'<g fill="#fff" text-anchor="middle" font-family="Verdana,DejaVu Sans,sans-serif" '
        f'font-size="{style.font_size}" font-weight="{700 if style.capitals else 400}">{texts}</g></svg>'
    ).encode()


@lru_cache(maxsize=1024)
def png(badge: Badge, style: Style) -> bytes:
    badge = badge._replace(label=_NOT_IN_FONT.sub("…", badge.label))
    parts, scale = panels(badge, style), _OVERSAMPLING
    width, height = sum(part.width for part in parts) * scale, style.height * scale
    image, outline = Image.new("RGBA", (width, height)), Image.new("L", (width, height))
    draw = ImageDraw.Draw(image)
    font = ImageFont.truetype(fontpkg.path("Noto Sans"), (style.font_size + 1 + style.capitals) * scale)
    for part in parts:
        draw.rectangle((part.left * scale, 0, width, height), part.colour)
        baseline = (style.height // 2 + 4) * scale
        fit = min((part.width - style.padding) * scale / (font.getlength(part.text) or 1), 1)  # Widths are estimates.
        fitted = font.font_variant(size=font.size * fit)
        draw.text((part.centre * scale, baseline), part.text, "white", fitted, anchor="ms", stroke_width=0.5)
    ImageDraw.Draw(outline).rounded_rectangle((0, 0, width - 1, height - 1), style.radius * scale, fill=255)
    image.putalpha(outline)
    image.reduce(scale).save(output := io.BytesIO(), "PNG", optimize=True)
    return output.getvalue()


def shields_endpoint(badge: Badge, style: Style) -> bytes:
    fields = {"schemaVersion": 1, "label": badge.label, "message": badge.message, "color": badge.colour.lstrip("#")}
    return json.dumps(fields).encode()


class Form(NamedTuple):
    content_type: str
    draw: Callable[[Badge, Style], bytes]


FORMS = {
    "svg": Form("image/svg+xml", svg),
    "png": Form("image/png", png),
    "json": Form("application/json", shields_endpoint),
}
