# Every target does its own set-up, under .venv and .tools. Only Python 3.10+ and make are needed.
PYTHON ?= python3
UV := .tools/uv/bin/uv
DEV := .venv/bin
GEN := PATH="$(CURDIR)/.tools/gen/bin:$$PATH"
BASELINE := baseline/toolwire.v1.binpb

.PHONY: test demo lint format generate breaking baseline bench lock clean

test: lint breaking
	$(DEV)/pytest -q

demo: .venv/ready
	$(DEV)/python examples/demo.py

lint: .venv/ready .tools/gen/ready
	$(GEN) buf lint
	$(GEN) buf format --diff --exit-code
	$(DEV)/ruff check
	$(DEV)/ruff format --check
	$(DEV)/mypy

format: .venv/ready .tools/gen/ready
	$(GEN) buf format --write
	$(DEV)/ruff check --fix-only
	$(DEV)/ruff format

generate: .tools/gen/ready
	$(GEN) buf generate

# A committed image rather than a git ref: it still holds once a break is on main, and in a shallow clone.
breaking: .tools/gen/ready
	$(GEN) buf breaking --against $(BASELINE)

baseline: breaking
	$(GEN) buf build --exclude-source-info --output $(BASELINE)

bench: .tools/bench/ready
	.tools/bench/bin/python benchmarks/run.py $(ARGS)

LOCK := $(UV) pip compile --quiet --universal --python-version 3.10 --no-annotate --custom-compile-command "make lock"
lock: $(UV)
	$(LOCK) pyproject.toml --group dev -o requirements/dev.txt
	$(LOCK) pyproject.toml --group bench -o requirements/bench.txt
	$(LOCK) --group gen -o requirements/gen.txt

clean:
	rm -rf .venv .tools

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet --disable-pip-version-check uv==0.14.0

.venv/ready: requirements/dev.txt pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(@D)
	$(UV) pip install --quiet --python $(@D) -r $< -e .
	touch $@

.tools/bench/ready: requirements/bench.txt pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(@D)
	$(UV) pip install --quiet --compile-bytecode --python $(@D) -r $< -e .
	touch $@

# The pinned generator has no wheel for Python 3.14, so there uv finds an older interpreter.
.tools/gen/ready: requirements/gen.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python ">=3.10,<3.14" $(@D)
	$(UV) pip install --quiet --python $(@D) -r $<
	touch $@
