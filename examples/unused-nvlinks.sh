#!/bin/sh
# Lists the GPUs that have NVLink or XGMI between them, yet talked over shared memory.
#
#     unused-nvlinks.sh DUMP LOG...        prints host, gpu_a, gpu_b and link
#
# DUMP has each host's topology under its name, or one that names no host and stands for all.
# Exit 0: there are none. 1: there are some. 2: the answer may be wrong or short; stderr says why.
set -u
[ $# -ge 2 ] || { echo "usage: $0 DUMP LOG..." >&2; exit 2; }
dump=$1
shift

topology=$(nvpairs -t gpus,pairs -- "$dump") || exit 2
job=$(rcclsum -t ranks,links -- "$@") || exit 2
# nvmlDev is the number that nvidia-smi gives a GPU. Older libraries log only CUDA's or HIP's.
has_nvml=$(rcclsum -t events -- "$@" 2>/dev/null | grep -a -c -m 1 ' nvmlDev ')

rows=$(printf '%s\n' "$topology" "$job" | awk -F '\t' -v OFS='\t' -v has_nvml="$has_nvml" '
    function doubt(why) { if (!said[why]++) print "unused-nvlinks: " why | "cat >&2"; status = 2 }
    # The library logs a host without its domain, and nvpairs names a second dump HOST#2.
    function short(name) { sub(/[.#].*/, "", name); return name }

    $1 == "gpus" {
        host = short($8)
        if (host in dump_name && dump_name[host] != $8) unusable[host] = "it has several dumps"
        dump_name[host] = $8
        has_gpu[host, $2] = 1
    }
    $1 == "pairs" { link[short($6), $2, $3] = $4 }
    $1 == "ranks" {
        host = short($5)
        if ($13 == "-") unusable[host] = "the log lacks the init lines of one of its ranks"
        else if ((host, $7) in bus && bus[host, $7] != $13) unusable[host] = "its ranks number the GPUs differently"
        else bus[host, $7] = $13
    }
    $1 == "links" { links++ }
    $1 == "links" && $9 == "SHM" {
        host = short($5)
        box = "-" in dump_name ? "-" : host
        a = $6 < $8 ? $6 : $8
        b = $6 < $8 ? $8 : $6
        if (!(box in dump_name)) doubt(host " is left out: the dump has no such host")
        else if (box in unusable) doubt(host " is left out: " unusable[box])
        else if (host in unusable) doubt(host " is left out: " unusable[host])
        else if ($2 == "-") doubt(host ": a link is left out: the log lacks the init lines of its sender")
        else if (a == b || !((box, a) in has_gpu && (box, b) in has_gpu))
            doubt(host ": GPUs " a " and " b " of the log are not two GPUs of the dump")
        else {
            if (!has_nvml) doubt("the log has no nvmlDev, so this holds only if the job saw every GPU, in PCI order")
            if ((box, a, b) in link) { print host, a, b, link[box, a, b]; if (!status) status = 1 }
        }
    }
    END {
        if (!links) doubt("the log shows no links; run the job with NCCL_DEBUG=INFO")
        exit status
    }')
status=$?
[ -z "$rows" ] || printf '%s\n' "$rows" | LC_ALL=C sort -u -k1,1 -k2,2n -k3,3n
exit "$status"
