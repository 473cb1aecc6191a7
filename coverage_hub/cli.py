"""The `coverage-hub` command. Each subcommand imports only what it needs, so that most start quickly."""

import gc
import os
import sys

USAGE = """\
usage: coverage-hub COMMAND [--help] ...

On your machine:
  check     judge the working tree as the hub would, and store nothing
  waive     accept a build's findings, with a reason
  config    check a configuration, or convert Codecov's or Coveralls'

In CI:
  upload    send coverage reports to a hub
  finish    end a parallel build
  skip      pass a commit that ran no tests
  backfill  measure past commits, and upload them
  report    read and print reports, with no hub

On the server:
  serve     run the hub
  worker    process uploads (needed only with REDIS_URL)
  repo      add or rename a repository
  user      add a person, or make a personal token
  forge     connect GitHub, GitLab or Gitea
  import    bring in history from Codecov or Coveralls
  backup    write all data to a file
  restore   read a backup into an empty hub
  manage    run a Django management command"""


def main(argv: list[str] | None = None) -> int:
    match sys.argv[1:] if argv is None else argv:
        case ["upload" | "finish" | "skip" | "backfill" | "waive", *_] as arguments:
            from coverage_hub.uploader.cli import main as uploader

            return uploader(list(arguments))
        case ["check", *arguments]:
            return _check(arguments)
        case ["report", *arguments]:
            from coverage_hub.offline import main as report

            return report(arguments)
        case ["config", *arguments]:
            from coverage_hub.configuring.command import main as config

            return config(arguments)
        case ["serve", *arguments]:
            from coverage_hub.serve import main as serve

            return serve(arguments)
        case ["worker" | "repo" | "user" | "forge" | "import" | "backup" | "restore", *_] as arguments:
            return _manage(list(arguments))
        case ["manage", *arguments]:
            return _manage(arguments)
        case ["--version"]:
            from importlib.metadata import version

            print(version("coverage-hub"))
            return 0
        case ["--help" | "-h" | "help"]:
            print(USAGE)
            return 0
        case _:
            print(USAGE, file=sys.stderr)
            return 2


def _check(arguments: list[str]) -> int:
    """Someone waits for it, and it ends soon. So it starts no threads for linear algebra, and collects no garbage."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.setswitchinterval(0.0005)  # A thread that waits for git must not wait for the other as well.
    gc.disable()
    try:
        from coverage_hub.check.command import main as check

        return check(arguments)
    finally:
        gc.freeze()
        gc.enable()


def _manage(arguments: list[str]) -> int:
    from django.core.management import execute_from_command_line

    os.environ["DJANGO_SETTINGS_MODULE"] = "coverage_hub.settings"
    execute_from_command_line(["coverage-hub", *arguments])
    return 0
