# Every target makes the environment that it needs. Options go in ARGS: make reproduce ARGS=--quick
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

MINERS_MIRROR ?= $(abspath $(wildcard ../shared/data))
ifneq ($(MINERS_MIRROR),)
export MINERS_MIRROR
endif

.PHONY: reproduce test test-bounds test-generic test-uncompiled test-oldest lint bench speed peers wheel-check clean

reproduce: $(VENV)/installed
	$(BIN)/miners reproduce $(ARGS)

test: $(VENV)/with-test $(VENV)/with-dask
	$(BIN)/pytest $(ARGS)

# The property-based tests, with every index of every kernel checked.
test-bounds: $(VENV)/with-test $(VENV)/with-dask
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -m "hypothesis or contract" $(ARGS)

# Compiled for a processor without BMI2 or wide vectors: the paths that every ARM machine takes.
test-generic: $(VENV)/with-test $(VENV)/with-dask
	NUMBA_CPU_NAME=generic $(BIN)/pytest -m contract $(ARGS)

# Kernels as plain Python, and the lines of them that no such test reaches.
test-uncompiled: $(VENV)/with-test $(VENV)/with-dask
	NUMBA_DISABLE_JIT=1 $(BIN)/coverage run -m pytest -m uncompiled $(ARGS)
	$(BIN)/python .ci/kernel_coverage.py

# The oldest version of every dependency that pyproject.toml allows. The peers need newer ones, and are left out.
test-oldest: build/oldest/installed
	build/oldest/bin/pytest $(ARGS)

# mypy and import-linter cannot follow the package-dir table, so they get links that are laid out as the package installs.
lint: $(VENV)/with-lint $(VENV)/with-dask
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/linked/miners && mkdir -p build/linked/miners
	cd build/linked/miners && ln -s ../../../miners/* ../../../datasets ../../../experiments .
	cd build/linked && $(abspath $(BIN))/mypy --config-file ../../pyproject.toml -p miners
	cd build/linked && $(abspath $(BIN))/lint-imports --no-logo --no-cache ../../pyproject.toml

bench: $(VENV)/with-test
	$(BIN)/pytest tests/benchmarks -o addopts=--import-mode=importlib $(ARGS)

speed: peers
	$(BIN)/miners speed --out docs/speed $(ARGS)

# Kept apart, as PyFIM needs a C compiler. Without the peers, their tests are skipped.
peers: $(VENV)/with-peers

wheel-check:
	PYTHON=$(PYTHON) bash .ci/wheel-check

clean:
	rm -rf $(VENV) build *.egg-info

$(VENV)/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit("miners needs Python 3.11 or later: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/with-%: $(VENV)/installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

build/oldest/installed: pyproject.toml
	$(PYTHON) -m venv --clear build/oldest
	grep -oE '"[a-z0-9-]+(\[[a-z]+\])?>=[0-9.]+"' pyproject.toml | tr -d '"' | sed -E 's/(\[.*\])?>=/==/' > build/oldest/pins
	build/oldest/bin/pip install --quiet --constraint build/oldest/pins --editable '.[test,dask]'
	touch $@
