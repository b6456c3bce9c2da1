# With `dev`, the demo uses the libraries that the tests have built.
PROFILE ?= release
COPYPROOF := target/$(PROFILE:dev=debug)/copyproof
PYTHON := ci/inject-faults.py ci/pin-api.py mir/tables/merge.py

# Where rustup puts cargo, should ci/setup have to install it.
export PATH := $(PATH):$(HOME)/.cargo/bin

.PHONY: demo install deb test lint

demo:
	ci/setup build
	cargo build --profile $(PROFILE) --locked
	$(COPYPROOF) fuzz --pass machine-cp --count 10000 --seed 1
	@echo; echo "The same pass with a seeded fault, which must be caught (exit code 1):"
	$(COPYPROOF) fuzz --fault ignore-regmask --count 10000 --seed 1 --fail-fast; test $$? -eq 1

install:
	ci/setup build
	cargo install --locked --path .

deb:
	ci/package

test:
	ci/setup test
	cargo test --workspace --locked

lint:
	ci/setup lint
	cargo fmt --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	cargo clippy --no-default-features --locked -- -D warnings
	cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target --no-default-features --locked -- -D warnings
	shellcheck $$(grep -rl '^#!/bin/sh' .ci ci tests mir/tables) fuzz/rustc-wrapper
	target/python/bin/ruff check --no-cache $(PYTHON)
	target/python/bin/mypy --strict --cache-dir target/mypy $(PYTHON)
	if command -v actionlint >/dev/null; then actionlint .github/workflows/*.yml docs/*.yml; else echo "SKIPPED: actionlint is not installed"; fi
	if command -v cargo-deny >/dev/null; then cargo deny check licenses; else echo "SKIPPED: cargo-deny is not installed"; fi
