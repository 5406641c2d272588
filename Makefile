CARGO ?= cargo
PYTHON ?= python3
PREFIX ?= /usr/local
BUILDS := $(or $(CARGO_TARGET_DIR),target)
BIN := $(BUILDS)/release

.PHONY: build install uninstall dist dist-test demo test peer-test torchrun-test jax-test corpus-test fuzz lint man findings bench clean

build:
	$(CARGO) build --release --locked
	@touch "$(BIN)/.built"

# The scripts get their paths from the environment, where no character needs quoting.
export PREFIX DESTDIR

# Builds only if a source is newer than the last build, since root seldom has cargo.
install:
	@[ -z "$$(find Cargo.toml Cargo.lock bin src -type f -newer "$(BIN)/.built" 2>&1)" ] || $(MAKE) build
	BIN="$(BIN)" sh packaging/install.sh install

uninstall:
	BIN="$(BIN)" sh packaging/install.sh uninstall

# A tarball and a .deb of static binaries, in target/dist: see docs/install.md.
dist:
	CARGO="$(CARGO)" PYTHON="$(PYTHON)" sh packaging/dist.sh "$(BUILDS)"

# Tries the tarball, the .deb, the crate and `cargo install --git`. It takes three builds.
dist-test: dist
	CARGO="$(CARGO)" sh packaging/try-packages.sh "$(BUILDS)"

# Builds without optimisation, which takes a fraction of the time.
demo:
	$(CARGO) build --profile demo --locked
	@PATH="$(abspath $(BUILDS))/demo:$$PATH" sh examples/demo.sh

test:
	$(CARGO) test --locked

# The tests that drive other programs: Graphviz, jq, Python, Open MPI and mlir-opt-22 (or MLIR_OPT).
peer-test:
	$(CARGO) test --locked --test integration -- --ignored peer_

# Makes one rank fail in several ways under the real torchrun, with Gloo on the CPU.
# TORCH_PYTHON is a Python that has PyTorch.
TORCH_PYTHON ?= $(PYTHON)
torchrun-test: build
	$(TORCH_PYTHON) tests/rcclsum/torchrun_faults.py $(BIN)/rcclsum

# Lowers JAX programs on the CPU, and checks that mlirchains finds the trips and line of each loop.
jax-test: build
	$(PYTHON) -m venv $(BIN)/../jax-test
	$(BIN)/../jax-test/bin/pip install --quiet jax
	$(BIN)/../jax-test/bin/python tests/mlirchains/jax_loops.py $(BIN)/mlirchains

# CORPUS is a folder of real inputs that we may not distribute: see docs/architecture.md.
corpus-test:
	ACCELUTILS_CORPUS="$(abspath $(CORPUS))" $(CARGO) test --locked --test integration -- --ignored corpus

# Fuzzes each parser, or those in ONLY, for SECONDS, with inputs of up to BYTES.
fuzz:
	sh tests/fuzz/run.sh $(or $(SECONDS),180) $(ONLY)

lint:
	$(CARGO) fmt --check
	$(CARGO) check --locked --no-default-features
	$(CARGO) clippy --locked --all-targets --features fuzz -- -D warnings
	ruff check .
	ruff format --check .
	mypy
	mandoc -Tlint -Wwarning man/*.[17]
	shellcheck .ci/run packaging/*.sh tests/fuzz/*.sh examples/*.sh examples/*.sbatch

# Rewrites man/*.1 and completions/ from the option and table declarations.
man:
	ACCELUTILS_REGENERATE=1 $(CARGO) test --locked --lib generated_files_are_current

# Rewrites the recorded wording of rcclsum's findings. Read the diff: each line is a decision.
findings:
	ACCELUTILS_REGENERATE=1 $(CARGO) test --locked --test integration findings_are_worded

# ONLY=rcclsum picks benchmarks. MLPERF='DIR DIR' names clones of MLPerf's training results.
# REFERENCES=DIR adds DIR/DOMAIN/reference.py as a peer.
bench: build
	$(PYTHON) benches/run.py --bin $(BIN) $(if $(REFERENCES),--references "$(REFERENCES)") $(ONLY)

clean:
	$(CARGO) clean

.PHONY: ort-reduce ort-shim ort-test onnx-schemas
ort_root = "$(or $(ORT_ROOT),$(error name an ONNX Runtime tree with ORT_ROOT=DIR))"

# Writes BUILD_DIR/op_reduction.generated for the operator config CONFIG. FLAGS go to ortreduce.
ort-reduce: build
	$(BIN)/ortreduce "$(CONFIG)" --ort-root $(ort_root) --cmake_build_dir "$(BUILD_DIR)" $(FLAGS)

# Makes the tree's build.py call ortreduce. Its own script stays, as reduce_op_kernels_upstream.py.
ort-shim:
	cd $(ort_root)/tools/ci_build && \
	    { grep -q ortreduce reduce_op_kernels.py || mv reduce_op_kernels.py reduce_op_kernels_upstream.py; }
	cp python/reduce_op_kernels.py $(ort_root)/tools/ci_build/

# Compares with the tree's own script on ROUNDS random configs, and with CORPUS if that is given.
# Then compares our verdicts on models with the wheel of the tree's release.
ort-test: build
	$(PYTHON) -m venv $(BIN)/../ort-test
	$(BIN)/../ort-test/bin/pip install --quiet flatbuffers \
	    "onnxruntime==$$(cat $(ort_root)/VERSION_NUMBER)" \
	    "onnx==$$(sed -n 's|^onnx;.*/v\([0-9.]*\)\.zip.*|\1|p' $(ort_root)/cmake/deps.txt)"
	$(BIN)/../ort-test/bin/python tests/ort/real_tree.py $(ort_root) --bin $(BIN) \
	    $(if $(CORPUS),--corpus "$(CORPUS)/ort/corpus") $(if $(ROUNDS),--rounds $(ROUNDS))
	$(BIN)/../ort-test/bin/python tests/ort/real_models.py $(ort_root) --bin $(BIN)

# Rewrites the table of ONNX's ops from the newest onnx and onnxruntime packages.
onnx-schemas:
	$(PYTHON) -m venv $(BUILDS)/onnx-schemas
	$(BUILDS)/onnx-schemas/bin/pip install --quiet --upgrade onnx onnxruntime
	$(BUILDS)/onnx-schemas/bin/python python/onnx_schemas.py > $(BUILDS)/schemas.tsv
	mv $(BUILDS)/schemas.tsv src/ort/model/schemas.tsv
