export EKS_NATIVE_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/eks-native
export CARGO_TARGET_DIR ?= $(EKS_NATIVE_CACHE)/target

PLUGIN := bin/pulumi-resource-eks-native
PYTEST := tests/sandbox pytest --numprocesses auto

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.PHONY: help build schema tools pins lint lint-rust lint-python test test-full test-rust

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

# The rename lets a Pulumi run that is under way keep the binary it started with.
build: ## Build the plugin into bin/
	cargo build --workspace --locked
	@mkdir -p bin
	cp "$(CARGO_TARGET_DIR)/debug/$(notdir $(PLUGIN))" $(PLUGIN).new && mv $(PLUGIN).new $(PLUGIN)

schema: build ## Write schema.json from the plugin
	$(PLUGIN) schema > bin/schema.json && mv bin/schema.json schema.json

tools: ## Install every tool that the checks need into the cache folder
	tools/install.py all

pins: ## Resolve tools/requirements.in into tools/requirements.txt
	tools/run.py bootstrap -- uv pip compile --quiet --universal --python-version 3.12 --no-header \
		--no-annotate tools/requirements.in --output-file tools/requirements.txt

lint: lint-rust lint-python ## Check the format, lints and types of all code

lint-rust:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings

lint-python:
	tools/run.py python -- ruff check
	tools/run.py python -- ruff format --check
	tools/run.py python -- mypy

test: test-rust build tools ## Run the Rust tests, then the end-to-end tests in the sandbox
	$(PYTEST)

test-full: test-rust build tools ## Run the tests with their slow, exhaustive cases too
	$(PYTEST) --full

test-rust:
	cargo test --workspace --locked
