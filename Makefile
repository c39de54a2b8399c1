PYTHON ?= python3
VENV ?= .venv
PINS ?=
WORKERS ?= 2
RUN = $(VENV)/bin/python -m
PYTEST = COURSE_OFFLINE=1 $(RUN) pytest
NBVAL = PYTHONSTARTUP=$(CURDIR)/tools/strict_warnings.py $(PYTEST) --nbval-lax --nbval-current-env
PARALLEL = -q -n $(WORKERS) --dist
SPINE = $(wildcard notebooks/04_*.ipynb notebooks/07_*.ipynb notebooks/11_*.ipynb)

# Python 3.13 comes from conda-forge, unless PYTHON_313 is the path of one that you have.
CONDA ?= $(shell command -v micromamba || command -v mamba || echo conda)
PYTHON_313 ?= .venv-python313/bin/python
# What `test-colab` and `test-latest` run in their own environments.
TARGETS ?= test-unit test-notebooks test-slow

.NOTPARALLEL:
.PHONY: lab install test test-all lint test-unit test-spine test-notebooks test-chapter
.PHONY: test-integration test-slow test-browser test-install test-colab test-latest refresh models
.PHONY: site test-site bench bench-scaling

# make lab OPTIONS="--allow-root --port=9000"
lab: $(VENV)/course-installed
	$(VENV)/bin/course lab -- $(OPTIONS)

install: $(VENV)/tests-installed $(VENV)/site-installed

test: lint test-unit test-spine
test-all: lint test-unit test-notebooks test-integration test-site

lint: $(VENV)/tests-installed
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy

test-unit: $(VENV)/tests-installed
	$(PYTEST) $(PARALLEL) worksteal

test-spine: $(VENV)/tests-installed
	$(NBVAL) $(PARALLEL) loadscope $(SPINE)

test-notebooks: $(VENV)/tests-installed
	$(NBVAL) $(PARALLEL) loadscope notebooks/*.ipynb

# make test-chapter CHAPTER=06
test-chapter: $(VENV)/tests-installed
	$(NBVAL) -q notebooks/$(CHAPTER)_*.ipynb
	$(PYTEST) -q tests/test_exercises.py tests/test_notebooks.py -k ch$(CHAPTER)

test-slow test-browser test-install: test-%: $(VENV)/tests-installed
	$(PYTEST) $(PARALLEL) worksteal -rsfE -m $*

test-integration: $(VENV)/tests-installed
	$(PYTEST) $(PARALLEL) worksteal -rsfE -m "slow or browser or install"

test-site: $(VENV)/tests-installed $(VENV)/site-installed
	$(PYTEST) -q -rsfE -m site tests/browser/test_site.py

site: $(VENV)/site-installed
	$(RUN) tools.site
	@echo "Open build/site/index.html"

test-colab: $(PYTHON_313)
	$(MAKE) PYTHON=$(PYTHON_313) VENV=.venv-colab PINS=tests/colab-pins.txt $(TARGETS)

# make test-latest PYTHON=python3.15
test-latest:
	rm -rf .venv-latest
	$(MAKE) VENV=.venv-latest $(TARGETS)

refresh: $(VENV)/tests-installed
	$(RUN) tools.refresh

models: $(VENV)/course-installed
	$(RUN) tools.ship.digits
	$(RUN) tools.ship.reader

# make bench ROWS="ctc rcn"
bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.speed $(ROWS)

bench-scaling: $(VENV)/tests-installed
	$(RUN) benchmarks.speed.scaling $(CASES)

GPU_JAX = $(if $(shell command -v nvidia-smi),"jax[cuda13]")

# The peers are large, so they have an environment of their own.
.venv-bench/installed: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet --editable ".[bench]" $(GPU_JAX)
	touch $@

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/course-installed: pyproject.toml | $(VENV)/pyvenv.cfg
	$(RUN) pip install --quiet --editable .
	touch $@

$(VENV)/site-installed: pyproject.toml | $(VENV)/pyvenv.cfg
	$(RUN) pip install --quiet --editable ".[site]"
	touch $@

$(VENV)/tests-installed: pyproject.toml $(PINS) | $(VENV)/pyvenv.cfg
	$(RUN) pip install --quiet $(addprefix --constraint=,$(PINS)) --editable ".[test]"
	touch $@ $(VENV)/course-installed

.venv-python313/bin/python:
	$(CONDA) create --yes --quiet --prefix $(CURDIR)/.venv-python313 --override-channels --channel conda-forge python=3.13
