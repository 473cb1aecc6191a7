"""Reading variables. An empty one counts as unset, and a bad one ends the process with a plain message."""

import os
import re
from datetime import timedelta
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import NoReturn


def refuse(name: str, problem: str) -> NoReturn:
    raise SystemExit(f"coverage-hub: {name} {problem}.")


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def matching(name: str, pattern: str, expected: str, default: str = "") -> str:
    """The value is not repeated in the message, as it may hold a password."""
    if (value := text(name)) and not re.fullmatch(pattern, value):
        refuse(name, f"must be {expected}")
    return value or default


def choice(name: str, options: tuple[str, ...], default: str) -> str:
    return matching(name, f"(?i){'|'.join(options)}", f"one of {', '.join(options)}", default).lower()


def flag(name: str) -> bool:
    return choice(name, ("true", "false", "1", "0"), "false") in ("true", "1")


def count(name: str, default: int) -> int:
    return int(matching(name, "[1-9][0-9]{0,17}", f"a whole number above 0, such as {default}") or default)


def seconds(name: str, default: float) -> timedelta:
    value = matching(name, r"(?=.*[1-9])[0-9]{1,9}(\.[0-9]+)?", f"a number of seconds above 0, such as {default}")
    return timedelta(seconds=float(value or default))


def days_kept(name: str, default: int) -> timedelta | None:
    value = matching(name, "[0-9]{1,5}|forever", f"a number of days, such as {default}, or `forever`", str(default))
    return None if value == "forever" else timedelta(days=int(value))


def hosts_and_networks(name: str) -> list[str | IPv4Network | IPv6Network]:
    def parsed(entry: str) -> str | IPv4Network | IPv6Network:
        if re.fullmatch(r"([a-z0-9_-]+\.)*[a-z][a-z0-9_-]*", entry):
            return entry
        try:
            return ip_network(entry)
        except ValueError as error:
            refuse(name, f"must list host names and networks, like chat.example.com,10.2.0.0/16 ({error})")

    return list(map(parsed, text(name).lower().replace(",", " ").split()))
