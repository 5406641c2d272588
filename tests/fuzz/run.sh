#!/bin/sh
# Usage: run.sh SECONDS [PARSER]...
# Fuzzes each parser with libFuzzer, which needs a C++ compiler. Findings stay in target/fuzz/PARSER-BYTES.
# BYTES is the longest input. Short ones get more runs, and long ones reach what spans many lines.
set -eu
cd "$(dirname "$0")/../.."
root=$PWD cases=$PWD/tests/cases seconds=$1 bytes=${BYTES:-16384}
shift
[ $# -gt 0 ] || set -- rccl failures flight perftest wrapped digest topo topo-xml topo-json mlir mlir-timing ort-source ort-config onnx-model ort-model ipu-report ipu-list gc-info

# Only our own code is traced, which is several times as fast. The checks turn a wrong number into a crash.
cargo rustc --locked --release --features fuzz --example fuzz -- --cfg fuzzing \
    -C debug-assertions -C overflow-checks -C debuginfo=line-tables-only -C passes=sancov-module \
    -C llvm-args=-sanitizer-coverage-level=3 -C llvm-args=-sanitizer-coverage-inline-8bit-counters \
    -C llvm-args=-sanitizer-coverage-pc-table -C llvm-args=-sanitizer-coverage-trace-compares

seed() {
    case $1 in
    rccl) cp "$cases"/rccl/*.log "$cases"/digests/* "$root/examples/hung.log" seeds ;;
    failures) cp "$cases"/failures/*/*.log seeds ;;
    flight) cp "$root"/examples/trace_* seeds ;;
    perftest) cp "$root/examples/all_reduce.txt" seeds ;;
    wrapped) tar -cf seeds/logs.tar -C "$root/examples" oom.log
        jq -Rc '{log: ., time: "2026-03-04T10:00:00Z"}' "$root/examples/oom.log" >seeds/lines.json
        jq -Rn '{events: [inputs | {message: .}]}' "$root/examples/oom.log" >seeds/document.json
        { echo timestamp,message && jq -Rr '[1772618400000, .] | @csv' "$root/examples/oom.log"; } >seeds/rows.csv ;;
    digest) for log in "$cases"/rccl/*.log "$root"/examples/oom.log "$root"/examples/all_reduce.txt "$root"/examples/trace_0; do
        (cd "$root" && cargo run --quiet --bin rcclsum -- --digest "$log") |
            awk '{ printf "%s", $5 }' | tr -d . | base64 -d | gunzip >"seeds/${log##*/}"
    done
        awk '{ printf "%s", $5 }' "$cases/digests/format-1-hung.digest" | tr -d . | base64 -d | gunzip >seeds/format-1 ;;
    topo) cp "$cases"/topo/* seeds ;;
    topo-xml) cp "$cases"/topo/*.xml seeds ;;
    topo-json) cp "$cases"/topo/*.json seeds ;;
    mlir-timing) cp "$cases"/mlir/frontends/*.log seeds ;;
    mlir) cp "$cases"/mlir/*.* "$cases"/mlir/faults/* "$cases"/mlir/frontends/*.* seeds ;;
    ort-source) cp "$cases"/ort/*.src.txt seeds ;;
    ort-config) cp "$cases"/ort/*.config seeds ;;
    onnx-model) cp "$cases"/ort/models/*.onnx seeds ;;
    ort-model) cp "$cases"/ort/models/*.ort seeds ;;
    ipu-report) cp "$cases"/ipu/*.txt "$root/examples/report.txt" seeds ;;
    ipu-list) cp "$cases"/ipu/*.allow seeds ;;
    gc-info) cp "$cases"/ipu/*gc-info* seeds ;;
    esac
}

failed=
for parser; do
    mkdir -p "$root/target/fuzz/$parser-$bytes/seeds"
    cd "$root/target/fuzz/$parser-$bytes"
    ln -sfn "$root/examples" examples
    seed "$parser"
    # The fuzzer would read only the start of a longer seed.
    find seeds -type f -size "+${bytes}c" -exec split --line-bytes="$bytes" {} {}- \; -delete
    PARSER=$parser "$root/target/release/examples/fuzz" seeds -max_total_time="$seconds" \
        -entropic=0 -max_len="$bytes" -timeout=10 -rss_limit_mb=2048 -close_fd_mask=3 2>log || failed="$failed $parser"
    echo "$parser: $(tail -n 1 log)"
done
[ -z "$failed" ] || { echo "see target/fuzz/PARSER-$bytes/log for:$failed" >&2; exit 1; }
