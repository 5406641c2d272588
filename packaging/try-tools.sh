#!/bin/sh
# try-tools.sh BIN EXAMPLES: has each tool in the folder BIN do its main job, and checks the answer.
set -eu
bin=$(cd "$1" && pwd)
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$2/." "$work"
cd "$work"

# Without this, a copy further down PATH could answer for a missing tool.
for source in "$checkout"/bin/*.rs; do
    "$bin/$(basename "$source" .rs)" --version > /dev/null
done
PATH="$bin:$PATH"

# expect STATUS PATTERN COMMAND
expect() {
    status=0
    sh -c "$3" > output 2>&1 || status=$?
    [ "$status" = "$1" ] && tr '\t' ' ' < output | grep -q -e "$2" && return
    printf '%s\n' "in $bin, \`$3\` should exit $1 and print \`$2\`; it gave $status and:" >&2
    cat output >&2
    exit 1
}

# A stand-in for a job, which logs three calls through C's stdio and aborts without flushing.
cc -o rank "$checkout/tests/rcclrun/rank.c"
# A zstd frame of one raw block, made by hand since few hosts have the program.
printf '\050\265\057\375\040\046\061\001\000n1:7:7 [0] NCCL INFO Using network IB\n' > record.zst

expect 0 'ortreduce: kept' 'sh demo.sh'
expect 1 '^error rank-behind gpu02 5 ' 'rcclsum --check -j 2 -t findings hung.log'
expect 0 '^1 1 failed gpu-out-of-memory gpu02 3 ' 'tar -czf job.tgz oom.log; rcclsum -t verdict job.tgz'
expect 0 '^1 1 hung rank-behind - 2 ' 'rcclsum -t verdict trace_*'
expect 0 ' out 68854.10 15.59 23.39 ' 'rcclsum -t bandwidth all_reduce.txt'
expect 1 'regression' 'rcclsum --check -t changes --baseline healthy.log slow.log'
expect 124 'rank-behind: Rank 5' 'rcclrun --hide --stall 1 --kill-on-stall sh -c "grep NCCL.INFO hung.log; exec sleep 60"'
expect 0 '^3$' 'OMPI_COMM_WORLD_LOCAL_RANK=1 nvpairs cube-mesh.topo --exec printenv CUDA_VISIBLE_DEVICES'
expect 0 '^calls 112$' 'rcclsum --digest healthy.log | rcclsum -t stats'
expect 0 '^network IB n1 1$' 'rcclsum -t system record.zst'
expect 134 '^calls 3$' 'rcclrun --buffering line -t stats ./rank 3 abort; exit'
expect 134 '^calls 3$' 'rcclrun --buffering pty -t stats ./rank 3 abort; exit'
expect 0 '^0,3,1,2,4,7,5,6$' 'nvpairs --order cube-mesh.topo'
expect 1 'has depth 12' 'mlirchains --max-depth 11 passes.log'
expect 1 '^ai.onnx Softmax 13 ' 'ortkernels -t missing --check -c package.config --need model.config kernels.cc'
expect 0 '^// .*FusedConv' 'ortreduce model.config < kernels.cc'
expect 0 '^200/matmulGrouped/Conv_1/Convolve 2 8200' 'ipusets report.txt'
expect 0 '^IpuModel2$' 'ipudev --target IpuModel2 -- printenv TEST_TARGET'
echo "all tools work in $bin"
