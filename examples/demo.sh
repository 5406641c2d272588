#!/bin/sh
# Runs each tool on a sample. `make demo` puts the tools on PATH.
set -eu
cd "$(dirname "$0")"

show() {
    printf '\n$ %s\n' "$1"
    sh -c "$1"
}

show 'rcclsum -f table oom.log'
show 'rcclsum -f table trace_*'
show 'rcclsum -f table -t bandwidth all_reduce.txt'
show 'rcclsum -f table -t transports,calls healthy.log'
show 'rcclrun --hide -f table -t stats cat healthy.log'
show 'nvpairs -f table cube-mesh.topo'
show 'mlirchains -f table passes.log'
show 'ipusets -f table report.txt'
show 'ipudev -f table --target IpuModel2 --ipus 2'
show 'ortkernels -f table kernels.cc --config package.config --need model.config'
show 'ortreduce package.config < kernels.cc'
