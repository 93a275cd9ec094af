# Needs Rust, Python 3.10+ and Node 20+. docs/development.md describes each target.

PROFILE ?= dev
TARGET := $(or $(CARGO_TARGET_DIR),target)/$(PROFILE:dev=debug)
# One selection of packages and features everywhere, so that every cargo command reuses the others' work.
EVERYTHING := --workspace --all-features --locked
LINTERS := scripts/lint/node_modules
JOBS := --no-print-directory -j4

export PATH := $(CURDIR)/.venv/bin:$(PATH)
export PYO3_BUILD_EXTENSION_MODULE := 1
ifeq ($(shell uname),Darwin)
LIBRARY := dylib
# Python's symbols are found when the module is loaded.
export RUSTFLAGS += -C link-arg=-undefined -C link-arg=dynamic_lookup
else
LIBRARY := so
endif

# What the tests in these folders need, by the names of their files.
requirements = $(wildcard $(1)/*/requirements.txt)
modules = $(patsubst %/package.json,%/node_modules/.installed,$(wildcard $(1)/*/package.json))
set_up = for script in $(wildcard $(1)/*/setup.sh); do bash $$script || exit; done

.PHONY: build demo lint format schema test test-python test-others test-slow bench dist tools test-tools slow-tools

build: $(LINTERS)/.installed
	cargo build $(EVERYTHING) --profile $(PROFILE) $(TARGETS)
	@rm -rf bindings-node/lib
	$(LINTERS)/.bin/tsc -p bindings-node
	@mkdir -p bindings-node/native
	@install $(TARGET)/libhookline_python.$(LIBRARY) bindings-python/python/hookline/_native.abi3.so
	@install $(TARGET)/libhookline_node.$(LIBRARY) bindings-node/native/hookline.node
	@install $(TARGET)/hookline bindings-node/native/hookline

demo: build
	@cd examples/demo && PYTHONPATH=$(CURDIR)/bindings-python/python python3 demo.py && echo && node demo.mjs

lint: tools tests/adapters_node/node_modules/.installed
	cargo fmt --all --check
	ruff check
	ruff format --check
	$(LINTERS)/.bin/biome ci --error-on-warnings
	mypy
	$(LINTERS)/.bin/tsc
	$(LINTERS)/.bin/tsc -p bindings-node/tsconfig.check.json
	$(LINTERS)/.bin/tsc -p bindings-node/tsconfig.check-ai7.json
	cargo clippy $(EVERYTHING) --all-targets -- -D warnings

format: tools
	cargo fmt --all
	ruff check --fix-only
	ruff format
	$(LINTERS)/.bin/biome check --write

schema:
	schema=$$(cargo run --locked -p hookline --features schema --example schema) && printf '%s\n' "$$schema" > schema/hookline.schema.json
	python3 scripts/generate_types.py

# The tests' own dependencies turn on more features. Building them now spares a second build of everything.
test:
	@$(MAKE) $(JOBS) build test-tools TARGETS="--lib --bins --tests"
	@$(MAKE) $(JOBS) test-python test-others

# The Python tests take as long as all the other checks, so the two run side by side.
test-python:
	pytest -q

test-others: lint
	MAKEFLAGS= cargo test $(EVERYTHING) --quiet
	node --test --test-reporter=dot $(wildcard tests/*/*.test.mjs)

test-slow:
	@$(MAKE) $(JOBS) build slow-tools
	$(if $(wildcard tests/slow/*/*.test.mjs),node --test --test-reporter=spec $(wildcard tests/slow/*/*.test.mjs))
	pytest -q tests/slow

bench: tools
	@$(MAKE) --no-print-directory build PROFILE=release
	python3 bench/run.py

dist: .venv/.installed
	python -m build --sdist --wheel --outdir dist
	node bindings-node/build.js
	node bindings-node/pack.js dist

tools: .venv/.installed $(LINTERS)/.installed

test-tools: tools $(call modules,tests)
	@$(call set_up,tests)

slow-tools: test-tools .venv/.slow-installed $(call modules,tests/slow)
	@$(call set_up,tests/slow)

.venv/.installed: tests/requirements.txt $(call requirements,tests)
	test -d .venv || python3 -m venv .venv
	.venv/bin/pip install --quiet $(addprefix -r ,$^)
	@touch $@

.venv/.slow-installed: .venv/.installed $(call requirements,tests/slow)
	.venv/bin/pip install --quiet $(addprefix -r ,tests/requirements.txt $(filter %.txt,$^))
	@touch $@

%/node_modules/.installed: %/package.json %/package-lock.json
	cd $* && npm ci --no-audit --no-fund
	@mkdir -p $(@D) && touch $@
