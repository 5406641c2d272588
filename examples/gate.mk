# Gates a build on three checks, then reduces the kernel table:  make -f gate.mk [NAME=VALUE]...

IR = passes.log
MAX_DEPTH = 16
KERNELS = kernels.cc
CONFIG = release.config
MODEL_CONFIG = model.config
REPORT = report.txt
ALLOW = report.allow
MAX_CYCLES = 15000

# The checks run every time. A stamp file would let a changed limit pass unchecked.
.PHONY: chains kernels compute-sets

# An unchanged result keeps its timestamp, so that it is not compiled again.
reduced.cc: chains kernels compute-sets
	ortreduce $(CONFIG) -o $@.new < $(KERNELS)
	if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

chains:
	mlirchains --max-depth $(MAX_DEPTH) -o chains.tsv $(IR)

kernels:
	ortkernels --check -t problems,missing --config $(CONFIG) --need $(MODEL_CONFIG) $(KERNELS)

compute-sets:
	ipusets --allow $(ALLOW) --max-cycles $(MAX_CYCLES) $(REPORT)
