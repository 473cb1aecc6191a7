"""Turns a glob into an RE2 expression that searches a path with a slash in front."""

import re

from coverage_hub.engine.codeowners.rule import LineError

_ANY_FOLDERS = "(?:/[^/]+)*"
_ANY_TEXT = "[^/]*"
_LEADING_WILDCARDS = re.compile(rf"(?:{re.escape(_ANY_FOLDERS)})+(?:/{re.escape(_ANY_TEXT)}(?=[^/]))?")
_TOKEN = re.compile(r"\*+|\[[!^]?+(?:\\.|[^\\\]])*+\]|\\.|[^\\]")
_RANGE = re.compile(r"(\\?.)(?:-(\\?.))?")


def expression(segments: list[str], ending: str) -> str:
    """`segments` start at the root. A `**` matches any number of folders, unless it is last."""
    *folders, last = segments
    body = "".join(_ANY_FOLDERS if each == "**" else "/" + _segment(each) for each in folders) + "/" + _segment(last)
    # A search skips ahead by itself. Without their leading wildcards, RE2 merges rules that start alike.
    if skipped := _LEADING_WILDCARDS.match(body):
        return body[skipped.end() :] + ending
    return "^" + body + ending


def _segment(glob: str) -> str:
    return "".join(_token(token[0]) for token in _TOKEN.finditer(glob))


def _token(token: str) -> str:
    if token.startswith("*"):
        return _ANY_TEXT
    if token == "?":
        return "[^/]"
    if token.startswith("["):
        return _class(token)
    return re.escape(token[-1])


def _class(token: str) -> str:
    negated = token.startswith(("[!", "[^"))
    ranges = [(low[-1], (high or low)[-1]) for low, high in _RANGE.findall(token[1 + negated : -1])]
    if not ranges or any(low > high for low, high in ranges):
        raise LineError(r"the pattern has a bad character range; write \[ for a bracket in a name")
    if negated:
        return f"[^/{_members(ranges)}]"
    # No class matches a slash, which lies between "." and "0".
    parts = [part for low, high in ranges for part in ((low, min(high, ".")), (max(low, "0"), high))]
    return f"[{_members(parts)}]"


def _members(ranges: list[tuple[str, str]]) -> str:
    return "".join(f"{re.escape(low)}-{re.escape(high)}" for low, high in ranges if low <= high)
