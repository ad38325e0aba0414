# A thin front to CMake. Every target first installs what it needs and finds missing.

BUILD ?= build
VENV ?= .venv
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
export VENV

PYTHON = $(abspath $(VENV))/bin/python
CONFIGURE = cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
WITH_PYTHON = -DTAUT_PYTHON=ON -DPython_EXECUTABLE=$(PYTHON)
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
USE_BUILD = TAUT=$(abspath $(BUILD))/taut PYTHONPATH=$(abspath $(BUILD))/python
PLAYGROUND = $(BUILD)/playground/playground.html
MAKEFLAGS += --no-print-directory

.PHONY: all demo setup test lint bench playground test-playground install clean
.NOTPARALLEL:

all:
	@tools/setup build
	$(CONFIGURE)
	$(COMPILE) --target taut taut_shared

demo: all
	$(BUILD)/taut evaluate examples/ice-cream.csv 'Sales ~ Temperature + Rainfall'

setup:
	@tools/setup build test

test: setup
	$(CONFIGURE) $(WITH_PYTHON) -DBUILD_TESTING=ON
	$(COMPILE)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure
	$(USE_BUILD) $(PYTHON) -m pytest -q --numprocesses $(JOBS) --dist loadfile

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
	cmake -S web -B $(BUILD)/playground --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build $(BUILD)/playground --parallel $(JOBS)
	@echo "Open $(abspath $(PLAYGROUND)) in a browser."

test-playground: all setup playground
	$(USE_BUILD) TAUT_PLAYGROUND=$(PLAYGROUND) $(PYTHON) -m pytest -q tests/cli/test_playground.py

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD)
