PYTHON ?= python3
DATASET ?= sample
# Extras to install as well: `make lab EXTRAS=deep,scale`.
EXTRAS ?=
# Options for `cbirlab run` and for benchmarks/run.py: `RUN=--deep`, `BENCH=--large`.
RUN ?=
BENCH ?=
# Test processes: `make test WORKERS=8`.
WORKERS ?= 2

# In the conda environment of environment.yml everything is installed already.
ifeq ($(notdir $(CONDA_PREFIX)),cbirlab)
BIN := $(CONDA_PREFIX)/bin
else
BIN := .venv/bin
BASE := .venv/.installed-$(EXTRAS)
DEV := .venv/.installed-dev-$(EXTRAS)
TEACH := .venv/.installed-teach
INSTALL := .venv/bin/pip install --constraint constraints.txt --editable
endif

.PHONY: lab figures test bench notebooks site assignments

lab: $(BASE)
	$(BIN)/cbirlab lab --dataset "$(DATASET)"

figures: $(BASE)
	$(BIN)/cbirlab run --dataset "$(DATASET)" --figures "figures/$$(basename "$(DATASET)")" $(RUN)

test: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n $(WORKERS) --dist loadfile --no-loadscope-reorder --nbval --nbval-current-env \
		--nbval-sanitize-with tests/nbval.cfg notebooks tests

bench: $(DEV)
	$(BIN)/python benchmarks/run.py $(BENCH)

site: $(TEACH)
	$(BIN)/cbirlab run --out runs/site
	$(BIN)/python site/build.py runs/site site/_build

assignments: $(TEACH)
	cd assignments && "$(abspath $(BIN))/nbgrader" generate_assignment "*" --force

notebooks: $(BASE)
	$(BIN)/python -m cbirlab.cli.refresh

.venv/bin/pip:
	$(PYTHON) -m venv .venv

ifdef INSTALL
$(BASE): pyproject.toml constraints.txt | .venv/bin/pip
	$(INSTALL) ".$(if $(EXTRAS),[$(EXTRAS)])"
	touch "$@"

$(TEACH): pyproject.toml constraints.txt | .venv/bin/pip
	$(INSTALL) ".[teach]"
	touch "$@"

$(DEV): pyproject.toml constraints.txt | .venv/bin/pip
	$(INSTALL) ".[$(EXTRAS:%=%,)dev]"
	touch "$@" "$(BASE)"
endif
