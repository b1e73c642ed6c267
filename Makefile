export EKS_NATIVE_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/eks-native
export CARGO_TARGET_DIR ?= $(EKS_NATIVE_CACHE)/target

PLUGIN := bin/pulumi-resource-eks-native
RELEASE := $(CARGO_TARGET_DIR)/release/$(notdir $(PLUGIN))
# Less garbage collection takes a tenth of a second off each of many Pulumi runs.
# There are more workers than a small machine has cores, since many tests wait on the simulator.
PYTEST := GOGC=400 tests/sandbox pytest --numprocesses 4 --dist worksteal

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.PHONY: help build release schema reference sdks dist demo bench tools pins \
	lint lint-rust lint-python lint-go lint-typescript lint-workflows \
	test test-full test-rust test-release test-aws replay soak soak-model soak-faults fuzz

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

# The rename lets a Pulumi run that is under way keep the binary it started with.
build: ## Build the plugin into bin/
	cargo build --workspace --locked
	@mkdir -p bin
	cp "$(CARGO_TARGET_DIR)/debug/$(notdir $(PLUGIN))" $(PLUGIN).new && mv $(PLUGIN).new $(PLUGIN)

release:
	cargo build --workspace --locked --release

schema: build ## Write schema.json and the IAM policies from the plugin, and the reference from the schema
	$(PLUGIN) schema > bin/schema.json && mv bin/schema.json schema.json
	$(PLUGIN) policy read > docs/policies/read.json
	$(PLUGIN) policy deploy > docs/policies/deploy.json
	$(PLUGIN) policy deploy-services > docs/policies/deploy-services.json
	$(MAKE) reference

reference: ## Write docs/reference from schema.json
	tools/reference.py

sdks: sdk/.generated ## Generate the SDKs of all five languages from schema.json into sdk/

sdk/.generated: schema.json $(shell find sdk-gen)
	tools/run.py go -- go -C sdk-gen run . -schema ../schema.json -out ../sdk
	@touch $@

# Checkouts share the target folder, where Cargo can take another's build of our crates for this one's.
dist: sdks ## Build the files of a release for this machine into dist/
	rm -rf dist
	cargo clean --workspace --locked --release
	$(MAKE) release
	tools/dist.py notices
	tools/dist.py plugins "$(RELEASE)"
	tools/dist.py sdks
	tools/dist.py checksums

# The old CLI is a download, where today's would have to be compiled first.
demo: build ## Create, refresh, import and destroy a cluster in the simulator
	tests/sandbox --engine 3.125 python tests/demo.py

bench: release ## Measure the release build beside terraform-provider-aws
	tools/install.py tofu pulumi-latest
	EKS_NATIVE_PLUGIN="$(RELEASE)" tests/sandbox env PYTHONPATH=tests:tools python -m bench $(MEASURES)

tools: ## Install every tool that the checks need into the cache folder
	tools/install.py all

pins: ## Resolve tools/requirements.in into tools/requirements.txt
	tools/run.py bootstrap -- uv pip compile --quiet --universal --python-version 3.12 --no-header \
		--no-annotate tools/requirements.in --output-file tools/requirements.txt

lint: lint-rust lint-python lint-go lint-typescript lint-workflows ## Check the format, lints and types of all code

lint-rust:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	tools/run.py cargo-deny -- cargo-deny --locked check licenses bans sources
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --manifest-path fuzz/Cargo.toml --locked --target-dir "$(CARGO_TARGET_DIR)/fuzz" -- -D warnings

lint-python:
	tools/run.py python -- ruff check
	tools/run.py python -- ruff format --check
	tools/run.py python -- mypy

lint-go: sdks
	tools/run.py go -- gofmt -d examples sdk-gen templates tests
	tools/run.py go -- env GOWORK="$(CURDIR)/tests/sdks/go.work" go vet work

# The link lets the checks, and an editor, find the pinned packages from anywhere in the checkout.
lint-typescript: sdks
	tools/run.py node -- sh -c 'ln -sfn "$$EKS_NATIVE_NODE_MODULES" node_modules'
	tools/run.py node -- tsc --project tools/node
	tools/run.py node -- eslint --config tools/node/eslint.config.mjs --max-warnings 0 'examples/**/*.ts' 'templates/**/*.ts' 'tests/**/*.ts'

lint-workflows:
	tools/run.py actionlint -- actionlint

test: test-rust build tools sdks ## Run the Rust tests, then the end-to-end tests in the sandbox
	$(PYTEST)

test-full: test-rust build tools sdks ## Run the tests with their slow, exhaustive cases too
	$(PYTEST) --full

test-rust:
	cargo test --workspace --locked

test-release: dist tools ## Install from dist/ and from Git as a user would, and deploy with each
	tests/sandbox pytest tests/release --full

test-aws: build ## Run the lifecycle test in a real AWS account, at a cost: CREATE_IN_ACCOUNT=123456789012
	tests/aws/run.py $(addprefix --create-in-account=,$(CREATE_IN_ACCOUNT))

replay: build ## Import recordings of real AWS's replies, and migrate exports of real stacks: FROM=FOLDER
	$(if $(FROM),,$(error Name the folder of recordings: make replay FROM=FOLDER))
	tests/sandbox env PYTHONPATH=tests python -m replay "$(FROM)"

soak: soak-model soak-faults ## Run the two long random tests

soak-model: build ## Play the model-based test's stories: SEEDS=200 FIRST_SEED=1 SHRINK=yes DEPLOYED_BY=PLUGIN
	MODEL_SEEDS=$(or $(SEEDS),200) MODEL_FIRST_SEED=$(or $(FIRST_SEED),1) MODEL_SHRINK=$(SHRINK) \
		MODEL_DEPLOYED_BY=$(DEPLOYED_BY) $(PYTEST) --full tests/model/test_moving_account.py

soak-faults: build tools sdks ## Deploy and destroy the example of resources under random faults, with 50 seeds
	SOAK_SEEDS=50 $(PYTEST) --full tests/faults/test_soak.py

fuzz: ## Fuzz the value decoder, property paths and user data, for FUZZ_SECONDS each
	fuzz/run $(or $(FUZZ_SECONDS),180)
