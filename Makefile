PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check
NPM_INSTALL := npm install --no-package-lock --ignore-scripts --no-audit --no-fund
LOCK := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: install demo test lint outside-checks soak chaos bench lock

install: $(VENV)/.requirements

demo: $(VENV)/.requirements
	$(BIN)/caserelay demo

test: $(VENV)/.requirements-dev
	$(BIN)/pytest --numprocesses 4 --dist worksteal $(ARGS)

lint: $(VENV)/.requirements-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs Node. The versions are pinned in package.json, because a lock file would hold a registry's address.
outside-checks:
	cd tests/outside && $(NPM_INSTALL)
	cd tests/outside/provider && $(NPM_INSTALL)
	cd tests/outside/deploy && $(NPM_INSTALL)

soak: $(VENV)/.requirements-dev
	$(BIN)/pytest tests/months/test_months.py --numprocesses auto --seeds 128 $(ARGS)

chaos: $(VENV)/.requirements-dev
	$(BIN)/python -m tests.chaos $(ARGS)

bench: $(VENV)/.requirements-bench
	$(BIN)/python -m benchmarks $(ARGS)

# Needs uv. The files hold names and versions only, and the runtime's has hashes too.
lock:
	$(LOCK) --output-file requirements.txt --generate-hashes
	$(LOCK) --output-file requirements-dev.txt --group dev --constraint requirements.txt
	$(LOCK) --output-file requirements-bench.txt --group bench --constraint requirements.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "caserelay needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

# Two commands, because pip refuses an editable install beside requirements that have hashes.
$(VENV)/.%: %.txt pyproject.toml | $(BIN)/pip
	$(INSTALL) --requirement $<
	$(INSTALL) --no-deps --editable .
	@touch $@

.SECONDARY:
