COPYPROOF := target/release/copyproof

# Where rustup puts cargo, should ci/setup have to install it.
export PATH := $(PATH):$(HOME)/.cargo/bin

.PHONY: demo install deb test lint

demo:
	ci/setup build
	cargo build --release --locked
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
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	cargo clippy --no-default-features --locked -- -D warnings
	shellcheck .ci/run $$(find ci -type f) tests/cli/*.sh mir/tables/regenerate
	if command -v actionlint >/dev/null; then actionlint; else echo "SKIPPED: actionlint is not installed"; fi
	if command -v cargo-deny >/dev/null; then cargo deny check licenses; else echo "SKIPPED: cargo-deny is not installed"; fi
