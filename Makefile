PYTHON ?= python3
BIN := .venv/bin

.PHONY: table3 all reference gpu test test-full lint

table3: .venv/installed
	$(BIN)/snakemake --cores all results/table3.csv

all: .venv/installed
	$(BIN)/snakemake --cores all all

# The published run. To stay small it leaves out notebooks and per-edit scores, and its report links to the figures.
reference: .venv/installed
	$(BIN)/snakemake --cores all all results/judge.csv results/speed.csv --config 'training={seeds: [0, 1, 2]}'
	rm -rf results/reference
	mkdir results/reference
	cd results && cp -r *.csv *.md *.json figures provenance reference && rm reference/*_edits.csv
	sed -E 's/data-file=("[^"]*") src="[^"]*"/src=\1/' results/report.html > results/reference/report.html

gpu: .venv/installed
	$(BIN)/python -c "from upface.devices import pick_device; pick_device('cuda')"
	$(BIN)/pytest -m "slow or not slow" -k cuda
	$(BIN)/python -m benchmarks.speed results/speed_gpu.csv paper_step paper_ablations

test: .venv/installed
	$(BIN)/pytest

test-full: .venv/installed
	$(BIN)/pytest -m "slow or not slow"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[workflow,dev]"
	touch $@
