# Everything lands in .venv and build. Options for CMake go in CMAKE_ARGS.

PYTHON ?= python3
PROMPT ?= Explain in two sentences why the sky is blue.
VLLM ?= 0.24
export PROMPT
export PATH := $(CURDIR)/.venv/bin:$(PATH)

QUIET_PIP := pip install --quiet --disable-pip-version-check
PIP := .venv/bin/python -m $(QUIET_PIP)
INSTALL := $(PIP) --no-build-isolation --config-settings=build-dir=build
# On a GPU, torch holds the decoder's tensors.
EXTRAS := $(if $(wildcard /dev/nvidia[0-9]*),[torch])

.PHONY: run test test-vllm lint conformance

run: .venv/build.installed
	@echo "Building InfiniOps; the first time takes a few minutes."
	$(INSTALL) ".$(EXTRAS)"
	.venv/bin/infiniops generate -- "$$PROMPT"

test: .venv/build.installed .venv/test.installed .venv/oldest-cmake
	$(INSTALL) --config-settings=cmake.define.INFINI_OPS_BUILD_TESTS=ON .
	.venv/bin/ctest --test-dir build --output-on-failure
	OMP_WAIT_POLICY=passive .venv/bin/python -m pytest --numprocesses=auto --maxprocesses=8 --dist=loadfile

# After `make test`, whose build it runs.
test-vllm: .venv/vllm-$(VLLM)/installed
	$(<D)/bin/python -m pytest --numprocesses=2 tests/vllm_plugin

# In the current environment, since a vendor's torch is not on PyPI.
conformance:
	$(PYTHON) -m pip install --requirement requirements/build.txt expecttest hypothesis pytest
	$(PYTHON) -m pip install --no-build-isolation .
	$(PYTHON) -m pytest tests/operators tests/library tests/aten

# After `make test`, whose build it reads.
lint: .venv/lint.installed
	tools/lint

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/oldest-cmake: requirements/oldest-cmake.txt | .venv/bin/python
	$(PIP) --upgrade --target $@ --requirement $<
	touch $@

# An environment on top of .venv. vLLM's own requirements are gigabytes of GPU libraries.
.venv/vllm-%/installed: requirements/vllm.txt requirements/vllm-%.txt | .venv/bin/python
	$(PYTHON) -m venv $(@D)
	realpath .venv/lib/python*/site-packages >"$$(echo $(@D)/lib/python*/site-packages)/base.pth"
	$(@D)/bin/python -m $(QUIET_PIP) --requirement requirements/vllm-$*.txt
	$(@D)/bin/python -m $(QUIET_PIP) --no-deps vllm==$*.0
	touch $@

.venv/%.installed: requirements/%.txt | .venv/bin/python
	$(PIP) --requirement $<
	touch $@
