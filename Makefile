PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-service lint format clean

demo: .venv/.runtime
	$(BIN)/csid demo

# Three workers on two cores, since many tests wait for a real daemon.
test: lint
	$(BIN)/pytest --numprocesses 3 --dist loadfile --ignore tests/system

# Boots systemd in a virtual machine. Needs root, debootstrap, qemu-system-x86, e2fsprogs and micromamba.
test-service: .venv/.dev
	$(BIN)/pytest tests/system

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

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/.runtime

# mypy cannot follow setuptools' package-dir, so it gets the installed layout as links.
build/typing/csid:
	mkdir -p $@
	ln -s ../../../daemon ../../../drivers ../../../models $@

# The bundled gait model. DATA is the folder of public recordings that docs/gait.md lists.
.PHONY: gait-model
gait-model: .venv/.dev
	rm -rf build/gait
	$(BIN)/python benchmarks/gait_accuracy.py $(DATA) build/gait
	cp build/gait/gait/* models/bundled/gait/

# The bundled gesture model, and the figures in docs/gestures.md.
.PHONY: gesture-model
gesture-model: .venv/.dev
	rm -rf build/gesture
	$(BIN)/python benchmarks/gesture_accuracy.py $(DATA) --out build/gesture
	cp build/gesture/* models/bundled/gesture/
