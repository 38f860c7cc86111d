PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-service lint format clean

demo: .venv/.runtime
	$(BIN)/csid demo

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile --ignore tests/system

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
	$(BIN)/csid train gait $(addprefix $(DATA)/,hu hu-quiet wiar cai) \
	  --motion $(DATA)/fog-motion --name csid-gait --out build/gait \
	  --credit "hu, hu-quiet: Hu et al., doi 10.1109/MSN63567.2024.00018; no terms stated. Their walk and run stand in for slow_walk and fast_walk" \
	  --credit "wiar: Guo et al., doi 10.1155/2018/6163475; no terms stated" \
	  --credit "cai: Cai et al., doi 10.3390/s24113414; no terms stated" \
	  --credit "daphnet, worn sensors: Baechlin et al. 2010, IEEE TITB 14(2); cite" \
	  --credit "souza, worn sensors: Ribeiro De Souza et al., doi 10.3389/fnins.2022.832463; reported as CC BY 4.0" \
	  --credit "oday, worn sensors: O'Day et al., doi 10.1186/s12984-022-00992-x; BSD-3-Clause" \
	  --credit "No radio recording of a real freeze: not validated on patients, and no medical device"
	cp build/gait/* models/bundled/gait/

# The bundled gesture model, and the figures in docs/gestures.md.
.PHONY: gesture-model
gesture-model: .venv/.dev
	rm -rf build/gesture
	$(BIN)/python benchmarks/gesture_accuracy.py $(DATA) --out build/gesture
	cp build/gesture/* models/bundled/gesture/
