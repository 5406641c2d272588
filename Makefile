CARGO ?= cargo
PYTHON ?= python3
BIN := $(or $(CARGO_TARGET_DIR),target)/release

.PHONY: build demo test peer-test corpus-test lint man bench clean

build:
	$(CARGO) build --release --locked

demo: build
	@PATH="$(abspath $(BIN)):$$PATH" sh examples/demo.sh

test:
	$(CARGO) test --locked

# The tests that drive other programs: Graphviz, Open MPI and mlir-opt-22 (or MLIR_OPT).
peer-test:
	$(CARGO) test --locked --test integration -- --ignored peer_

# CORPUS is a folder of real inputs that we may not distribute: see docs/architecture.md.
corpus-test:
	ACCELUTILS_CORPUS="$(abspath $(CORPUS))" $(CARGO) test --locked --test integration -- --ignored corpus

lint:
	$(CARGO) fmt --check
	$(CARGO) check --locked --no-default-features
	$(CARGO) clippy --locked --all-targets -- -D warnings
	ruff check .
	ruff format --check .
	mypy

# Rewrites man/*.1 and completions/ from the option and table declarations.
man:
	ACCELUTILS_REGENERATE=1 $(CARGO) test --locked --lib generated_files_are_current

# ONLY=rcclsum picks benchmarks. REFERENCES=DIR adds DIR/DOMAIN/reference.py as a peer.
bench: build
	$(PYTHON) benches/run.py --bin $(BIN) $(if $(REFERENCES),--references "$(REFERENCES)") $(ONLY)

clean:
	$(CARGO) clean
