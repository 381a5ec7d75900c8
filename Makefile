BIN := .venv/bin
PYTHON ?= python3

.PHONY: setup test check demo

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[serve,dask,dev]"
	@echo "Compiling the hot loops, once"
	@$(BIN)/python -c "import locant; locant.predict(['Hello from Lisbon'])"
	touch $@

test: setup
	$(BIN)/python -m pytest

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: setup
	$(BIN)/locant synth --users 3000 --seed 1 -o demo/archive.parquet
	$(BIN)/locant synth --users 1000 --seed 2 -o demo/new.parquet
	$(BIN)/locant predict demo/new.parquet -o demo/built-in.csv
	$(BIN)/locant train demo/archive.parquet -o demo/model
	$(BIN)/locant predict demo/new.parquet --model demo/model -o demo/places.csv
	$(BIN)/locant evaluate demo/new.parquet --model demo/model
	$(BIN)/locant count demo/new.parquet --model demo/model --by country --report demo/counts.html
