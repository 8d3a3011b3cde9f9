PYTHON ?= python3
SHARED ?= ../shared
# Further sets of stills or clips for `make model`; docs/training.md lists those of the shipped model.
MORE_SETS ?= $(wildcard data/*)
MODEL_OUT ?= edge/roadtally/factory
EFFORT ?= 1
BIN := .venv/bin
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)
export SHARED

.PHONY: demo test chaos image image-test lint bench model clean

demo: .venv/has-collect $(if $(VIDEO),,build/street.mp4)
	@$(BIN)/python -m roadtally_collect.demo "$${VIDEO:-build/street.mp4}"

# Most tests wait on servers and clocks, so there are more workers than a small machine has cores.
test: .venv/has-dev
	$(BIN)/pytest -n 4 --dist loadgroup

chaos: .venv/has-dev
	$(AS_ROOT) env CHAOS_EVENTS=100000 $(BIN)/pytest -s tests/chaos

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-dev
	$(BIN)/python -m compileall -q edge
	$(BIN)/python -m benchmarks $(PARTS)

model: .venv/has-detector
	$(BIN)/roadtally-train model $(wildcard $(SHARED)/stills/*) $(MORE_SETS) --crops $(SHARED)/crops/types/train \
		--work build/model --effort $(EFFORT) --out $(MODEL_OUT)

image: | $(BIN)/python
	@mkdir -p build
	$(AS_ROOT) env PYTHON=$(BIN)/python systemd/card/make-image "$$BASE" build/roadtally.img

# The board gets a network of its own, with nothing on it but the tests.
image-test: .venv/has-dev
	@mkdir -p build
	$(AS_ROOT) tests/card/stand-in-base build/card
	$(AS_ROOT) env PYTHON=$(BIN)/python systemd/card/make-image build/card/base.img.xz build/card/roadtally.img
	$(AS_ROOT) unshare --net sh -c 'ip link set lo up && $(BIN)/pytest -x -v -s tests/card/on_qemu.py'

clean:
	rm -rf .venv build

build/street.mp4: | .venv/has-collect
	@mkdir -p build
	$(BIN)/roadtally render $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
