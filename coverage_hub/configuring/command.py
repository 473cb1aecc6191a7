"""`coverage-hub config check` and `coverage-hub config convert`. Neither needs a hub."""

import argparse
import os
import sys
from pathlib import Path

from coverage_hub.configuring import codecov, coveralls, yaml_file
from coverage_hub.configuring.places import USUAL_PLACES, unread_notice
from coverage_hub.configuring.settings import Setting
from coverage_hub.engine import config
from coverage_hub.engine.errors import InputError
from coverage_hub.uploader.errors import InputError as UploaderError
from coverage_hub.uploader.git import Git, text
from coverage_hub.uploader.output import Console

MOST_BYTES = 256 * 1024


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    console = Console(json_only=False)
    try:
        options.run(options.file, console)
    except (InputError, UploaderError) as error:
        console.error(str(error))
        return 2
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="coverage-hub config", description="Check or convert a configuration.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, run, summary, default in (
        ("check", _check, f"validate a {config.FILE_NAME}", "the one at the checkout's root"),
        ("convert", _convert, f"print a {config.FILE_NAME} for codecov.yml or .coveralls.yml", "the checkout's own"),
    ):
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        command.add_argument("file", nargs="?", type=Path, metavar="FILE", help=f"default: {default}")
        command.set_defaults(run=run)
    return parser


def _check(file: Path | None, console: Console) -> None:
    if file is None:
        root = _root()
        if not (file := root / config.FILE_NAME).exists():
            notice = unread_notice(_foreign_files(root)) or "Without one, the hub uses its settings or its defaults."
            raise _refusal(f"{root.resolve()} has no {config.FILE_NAME}. {notice}")
    if file.suffix in (".yml", ".yaml"):
        raise _refusal(f"{file} is YAML, and the hub reads TOML. `coverage-hub config convert` converts it.")
    content = text(_read(file))
    try:
        config.parse(content)
    except InputError as error:
        raise _refusal(error.message.replace(config.FILE_NAME, str(file), 1)) from None
    console.say(f"{file} is valid.")


def _convert(file: Path | None, console: Console) -> None:
    file = file or _find(console)
    if file.suffix == ".toml":
        raise _refusal(f"{file} is TOML. Name a codecov.yml or a .coveralls.yml, or use `coverage-hub config check`.")
    content = _read(file)
    try:
        root = yaml_file.read(content)
        converted = codecov.convert(root) if _is_codecovs(file, root) else coveralls.convert(root)
    except InputError as error:
        raise error.about(f"Cannot convert {file}") from None
    config.parse(converted)
    sys.stdout.buffer.write(converted.encode())  # TOML is UTF-8 in every locale.


def _is_codecovs(file: Path, root: Setting) -> bool:
    by_name = ("codecov" in file.name.lower(), "coveralls" in file.name.lower())
    keys = root.entries().keys()
    by_keys = (bool(keys & codecov.SECTIONS), bool(keys & coveralls.REASONS.keys()))
    for is_codecovs, is_coveralls in (by_name, by_keys):
        if is_codecovs != is_coveralls:
            return is_codecovs
    raise _refusal("Neither its name nor its keys show which service it is for. Name it codecov.yml or .coveralls.yml.")


def _find(console: Console) -> Path:
    root = _root()
    if not (found := _foreign_files(root)):
        raise _refusal(f"{root.resolve()} has no codecov.yml or .coveralls.yml in a usual place. Name the file.")
    if len(found) > 1:
        console.warn(f"Converting {found[0]}, and not {' or '.join(found[1:])}.")
    return root / found[0]


def _foreign_files(root: Path) -> list[str]:
    return [place for place in USUAL_PLACES if (root / place).is_file()]


def _root() -> Path:
    git = Git.around(Path.cwd())
    return Path(os.path.relpath(git.root)) if git else Path()


def _read(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            content = stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise _refusal(f"Cannot read {file}: {error.strerror}.") from None
    if len(content) > MOST_BYTES:
        raise _refusal(f"{file} is over {MOST_BYTES // 1024} KB, which is too large for a configuration.")
    return content


def _refusal(message: str) -> InputError:
    return InputError("invalid_config", message)
