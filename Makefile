PYTHON ?= python3
BIN := .venv/bin
UV := .tools/bin/uv
LOWEST := .tools/lowest

.PHONY: run test test-postgres test-package test-lowest test-faults simulate release-fixture bench lint format

run: .venv/.run
	$(BIN)/coverage-hub serve --demo

test: .venv/.test .tools/bin/codecovcli
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

test-postgres:
	TEST_STACK=postgres $(MAKE) test

# Installs the wheel and the git checkout outside this folder, so it needs the package index.
test-package: .venv/.test
	$(BIN)/pytest --numprocesses=2 tests/package/installed.py

# Installs the oldest release of each dependency that pyproject.toml allows, in an environment of its own.
# The test tools come second, at their newest, and leave those releases in place. The last line tries Celery and psycopg.
test-lowest: | $(UV)
	$(UV) venv --quiet --clear --python .tools/bin/python $(LOWEST)
	$(UV) pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable .
	$(UV) pip install --quiet --python $(LOWEST) axe-playwright-python hypothesis pytest pytest-django
	$(LOWEST)/bin/pytest $(ARGS) $$(grep -v '^#' tests/package/lowest.txt)
	TEST_STACK=postgres $(LOWEST)/bin/pytest $(ARGS) tests/test_serve.py -k judged_builds

# 500 uploads on each database, while servers and workers are killed. `make test` runs a short form.
test-faults: .venv/.test
	TEST_LONG_FORM=1 $(BIN)/pytest tests/operations/test_faults.py -k acknowledged -s
	TEST_LONG_FORM=1 TEST_STACK=postgres $(BIN)/pytest tests/operations/test_faults.py -k acknowledged -s

# Plays 10,000 generated histories against the verdict. `make test` plays a hundred.
simulate: .venv/.test
	$(BIN)/python -m tests.simulator $(ARGS)

# Writes this release's data set into tests/operations/releases/, for every later release to open.
release-fixture: .venv/.test
	$(BIN)/python -m tests.operations.data_set

bench: .venv/.test .venv/.bench
	$(BIN)/python -m benchmarks $(ARGS)

lint: .venv/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

format: .venv/.lint
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

# uv installs the locked versions. It lives in the checkout, so the machine needs only Python.
$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

# Codecov's CLI works only with an older click than Celery takes, so it has an environment of its own.
.tools/bin/codecovcli: | $(UV)
	UV_TOOL_DIR=.tools/clients UV_TOOL_BIN_DIR=.tools/bin \
		$(UV) tool install --quiet --compile-bytecode --python .tools/bin/python codecov-cli==11.3.1

.PRECIOUS: .venv/.%
.venv/.%: pyproject.toml uv.lock | $(UV)
	$(UV) sync --quiet --frozen --inexact --compile-bytecode --python .tools/bin/python $(if $(filter run,$*),,--group $*)
	@touch $@
