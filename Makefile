PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test bench faults models docs

demo: $(VENV)/.base
	$(BIN)/trialsieve demo

test: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto -ra

faults: $(VENV)/.dev
	$(BIN)/python -m benchmarks.faults

# These two need the real data: see docs/benchmarks.md.
bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks.speed $(ARGS)

models: $(VENV)/.dev
	$(INSTALL) torch
	$(BIN)/python -m training

docs: $(VENV)/.base
	$(BIN)/python docs/commands.py > docs/commands.md

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ $(VENV)/.base
