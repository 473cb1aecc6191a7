import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

import django

from benchmarks.results import DisagreementError, table


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="coverage-hub-bench-") as scratch:
        _isolate(Path(scratch))
        # The helpers that start a hub import its models.
        from benchmarks import (
            by_test_rows,
            check_rows,
            engine_rows,
            first_view_rows,
            history_rows,
            import_rows,
            junit_rows,
            monorepo_rows,
            page_rows,
            ranking_rows,
            statement_rows,
            upload_rows,
        )
        from benchmarks.inputs import Inputs

        rows = engine_rows.ROWS | upload_rows.ROWS | statement_rows.ROWS | monorepo_rows.ROWS | history_rows.ROWS
        rows |= page_rows.ROWS | first_view_rows.ROWS | junit_rows.ROWS | by_test_rows.ROWS | check_rows.ROWS
        rows |= import_rows.ROWS | ranking_rows.ROWS
        options = _options(list(rows))
        inputs = Inputs((options.inputs or Path(scratch, "inputs")).resolve(), options.small)
        results = []
        for name in options.rows or rows:
            print(f"Measuring {name}...", file=sys.stderr, flush=True)
            try:
                results += rows[name](inputs)
            except DisagreementError as error:
                print(f"{name}: {error}", file=sys.stderr)
                return 2
    if options.small:
        results = [result._replace(met=None) for result in results]
    machine = f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}"
    print(f"{inputs.lines[1]:,} lines in {inputs.files:,} files, on {machine}.\n\n{table(results)}")
    return int(any(result.met is False for result in results))


def _options(rows: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Measure the hub against its targets.")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(rows)}; by default all")
    parser.add_argument("--inputs", type=Path, metavar="DIR", help="keep the generated inputs here for the next run")
    parser.add_argument("--small", action="store_true", help="a tenth of the lines, files and builds; judges no target")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(rows):
        parser.error(f"there is no row {min(unknown)}. Choose from {', '.join(rows)}.")
    return options


def _isolate(scratch: Path) -> None:
    """Never touch the data of a hub that this shell is set up for."""
    for name in list(os.environ):
        if name in ("DATABASE_URL", "REDIS_URL") or name.startswith("COVERAGE_HUB_"):
            del os.environ[name]
    os.environ |= {"COVERAGE_HUB_DATA": str(scratch / "data"), "DJANGO_SETTINGS_MODULE": "coverage_hub.settings"}
    django.setup()


if __name__ == "__main__":
    sys.exit(main())
