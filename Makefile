# A thin front to CMake. Every target first installs what it needs and finds missing.

BUILD ?= build
VENV ?= .venv
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
WASM_CC ?= clang-19
export VENV

PYTHON = $(abspath $(VENV))/bin/python
CONFIGURE = cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
WITH_PYTHON = -DTAUT_PYTHON=ON -DPython_EXECUTABLE=$(PYTHON)
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
USE_BUILD = TAUT=$(abspath $(BUILD))/taut PYTHONPATH=$(abspath $(BUILD))/python
PAGES = $(BUILD)/playground
CTEST = ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error
PYTEST = $(USE_BUILD) $(PYTHON) -m pytest -q
SIDE_BY_SIDE = --numprocesses $(JOBS) --dist loadfile
C_TEST = $(basename $(notdir $(ONLY)))
SLOW_C_TESTS = failed_allocations|quantile_effort
QUICK_TESTS = $(patsubst %,tests/cli/test_%.py,main_job evaluation splits saved_models usage docs) \
              $(patsubst %,tests/python/test_%.py,keywords results)
MAKEFLAGS += --no-print-directory

.PHONY: all demo setup configure-tests test test-quick lint bench playground test-playground install clean
.NOTPARALLEL:

all:
	@tools/setup build
	$(CONFIGURE)
	$(COMPILE) --target taut taut_shared

demo: all
	$(BUILD)/taut evaluate examples/ice-cream.csv 'Sales ~ Temperature + Rainfall'

setup:
	@tools/setup build test

configure-tests: setup
	$(CONFIGURE) $(WITH_PYTHON) -DBUILD_TESTING=ON

# ONLY is the path of a C test, or arguments for pytest.
test: configure-tests
ifndef ONLY
	$(COMPILE)
	$(CTEST)
	$(PYTEST) $(SIDE_BY_SIDE)
else ifeq ($(suffix $(ONLY)),.c)
	$(COMPILE) --target on_kernel_set $(C_TEST)
	$(CTEST) --tests-regex '^$(C_TEST)\.'
else
	$(COMPILE) --target taut taut_python
	$(PYTEST) $(ONLY)
endif

test-quick: configure-tests
	$(COMPILE)
	$(CTEST) --label-regex baseline --exclude-regex '$(SLOW_C_TESTS)'
	$(PYTEST) $(SIDE_BY_SIDE) $(QUICK_TESTS)

lint:
	@tools/setup build test lint
	$(CONFIGURE) $(WITH_PYTHON) -DBUILD_TESTING=ON
	tools/lint $(BUILD)

# For the options, run: make bench ARGS=--help
bench:
	@tools/setup build bench
	$(CONFIGURE) $(WITH_PYTHON)
	$(COMPILE) --target taut taut_python
	$(USE_BUILD) $(PYTHON) bench/run.py $(ARGS)

playground:
	@tools/setup build playground
	cmake -S web -B $(PAGES) --log-level=WARNING -DCMAKE_C_COMPILER=$(WASM_CC) $(CMAKE_FLAGS)
	cmake --build $(PAGES) --parallel $(JOBS)
	@echo "Open $(abspath $(PAGES))/taut.html, or playground.html beside it, in a browser."

test-playground: all setup playground
	TAUT_PAGES=$(PAGES) $(PYTEST) tests/cli/test_page*.py tests/cli/test_playground.py

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD)
