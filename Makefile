PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SOURCE := inbox ontology plans templates workbench

.PHONY: demo test lint bench setup

demo: setup
	$(BIN)/python examples/demo.py

test: setup
	$(BIN)/python -m pytest -n auto

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The figures in docs/, one table after another. It takes about half an hour.
# ANSWERS=FOLDER adds accuracy and recall, and CORPORA=FOLDER says where their packages are kept.
bench: setup
	$(BIN)/python -m pip install --quiet matplotlib
	$(BIN)/python benchmarks/memory.py --plot docs/performance.svg
	$(BIN)/python benchmarks/plan_size.py
	.ci/postgres $(BIN)/python benchmarks/plan_size.py
	$(BIN)/python benchmarks/indexing.py
	$(BIN)/python benchmarks/indexing.py --peer code-review-graph
	$(BIN)/python benchmarks/indexing.py --copies 10 --turns 3
	$(BIN)/python benchmarks/context.py
	$(BIN)/python benchmarks/pins.py
	$(BIN)/python benchmarks/syncing.py
	$(BIN)/python benchmarks/hooks.py
	$(BIN)/python benchmarks/mcp_loop.py
	$(BIN)/python benchmarks/soak.py sqlite
	.ci/postgres $(BIN)/python benchmarks/soak.py postgres
	.ci/falkordb $(BIN)/python benchmarks/mirroring.py 10000 100000 300000
	.ci/neo4j $(BIN)/python benchmarks/mirroring.py 10000 50000
ifdef ANSWERS
	$(BIN)/python benchmarks/accuracy.py "$(ANSWERS)/code" $(if $(CORPORA),--corpora "$(CORPORA)")
	$(BIN)/python benchmarks/recall.py "$(ANSWERS)/bugs-hadoop.json" --semantic
endif

# Bytecode is compiled here because start-up time depends on it, even where Python may not write it.
setup: $(VENV)/installed
	@$(BIN)/python -m compileall -q $(SOURCE)

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
