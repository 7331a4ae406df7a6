PYTHON ?= python3
BIN := .venv/bin
SOURCE := inbox ontology plans templates workbench

.PHONY: demo test lint setup

demo: setup
	$(BIN)/python examples/demo.py

test: setup
	$(BIN)/python -m pytest -n auto

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Bytecode is compiled here because start-up time depends on it, even where Python may not write it.
setup: .venv/installed
	@$(BIN)/python -m compileall -q $(SOURCE)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
