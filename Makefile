PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint format clean

demo: .venv/.runtime
	$(BIN)/csid demo

test: lint
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/.dev build/typing/csid
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	MYPYPATH=build/typing $(BIN)/mypy -p csid

format: .venv/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

clean:
	rm -rf .venv build dist *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.runtime

# mypy cannot follow setuptools' package-dir, so it gets the installed layout as links.
build/typing/csid:
	mkdir -p $@
	ln -s ../../../daemon ../../../drivers ../../../models $@
