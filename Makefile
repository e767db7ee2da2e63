PYTHON ?= python3
BIN := .venv/bin
DEVICE ?= cuda

.PHONY: table3 quick all reference gpu gpu-bare test test-workflow test-others test-full lint

table3: .venv/installed
	$(BIN)/snakemake --cores all results/table3.csv

# The rows that need no training.
quick: .venv/installed
	$(BIN)/snakemake --cores all results/table3_untrained.csv

all: .venv/installed
	$(BIN)/snakemake --cores all all

# The published run, with any other benchmark's table that lies in results/.
# To stay small it leaves out notebooks and per-edit scores, and its report links to the figures.
reference: .venv/installed results/literal.csv
	$(BIN)/python -m benchmarks.bundled_scores results/bundled_scores.csv
	$(BIN)/snakemake --cores all all results/isolation.csv results/speed.csv --config 'training={seeds: [0, 1, 2]}'
	rm -rf results/reference
	mkdir results/reference
	cd results && cp -r *.csv *.md *.json figures provenance reference && rm reference/*_edits.csv
	sed -E 's/data-file=("[^"]*") src="[^"]*"/src=\1/' results/report.html > results/reference/report.html

results/literal.csv: | .venv/installed
	$(BIN)/python -m benchmarks.literal_recipe build/literal.csv 1000 values+quiet torch
	mkdir -p results && mv build/literal.csv $@

define test_and_time
	$(1) -c "from upface.devices import pick_device; pick_device('$(DEVICE)')"
	$(1) -m pytest -m "slow or not slow" -k $(DEVICE) $(2)
	$(1) -m benchmarks.speed results/speed_$(DEVICE:cuda=gpu).csv paper_step paper_ablations
endef

gpu: .venv/installed
	$(call test_and_time,$(BIN)/python)

gpu-bare: build/gpu/installed
	$(call test_and_time,PYTHONPATH=build/gpu $(PYTHON),$(patsubst %,tests/networks/test_%.py,stylegan2 spiga_landmarker e4e_encoder))

# The workflow's tests take as long as all the others, so the two halves run side by side.
test: .venv/installed
	OMP_NUM_THREADS=1 $(MAKE) --jobs 2 --output-sync test-workflow test-others

test-workflow:
	$(BIN)/pytest tests/test_workflow.py

test-others:
	$(BIN)/pytest --ignore tests/test_workflow.py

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

build/gpu/installed: benchmarks/gpu-requirements.txt
	$(PYTHON) -m pip install --upgrade --target $(@D) --requirement $<
	$(PYTHON) -m pip install --upgrade --target $(@D) --no-deps --constraint constraints.txt spiga
	touch $@
