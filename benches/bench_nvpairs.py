"""nvpairs on one dump, starting a rank, on hard placements, and on a fleet."""

import os
import random
import sys
from collections.abc import Callable
from pathlib import Path

from harness import Command, Context, compare, target

HOSTS = 4096
LEGEND = [
    "",
    "Legend:",
    "",
    "  X    = Self",
    *(f"  {name:4} = {'a path of this class ' * 4}" for name in ("SYS", "NODE", "PHB", "PXB", "PIX", "NV#")),
    "",
    "NIC Legend:",
    "",
]
# Calls the reference script as its launcher did, with the dump on stdin in place of nvidia-smi.
REFERENCE = """import runpy, sys
r = runpy.run_path(sys.argv[1])
pairs = r["get_nvlink_pairs"](r["topology_from_string"](sys.stdin.read()))
print(r["get_cuda_visible_device_mapping"](pairs))"""


def dump(gpus: int, nics: int, link: Callable[[int, int], str]) -> list[str]:
    """The lines of `nvidia-smi topo -m`. `link` is asked with the lower GPU first."""
    labels = [f"GPU{gpu}" for gpu in range(gpus)] + [f"NIC{nic}" for nic in range(nics)]

    def cell(a: int, b: int) -> str:
        if a == b:
            return " X "
        return link(a, b) if b < gpus else "PIX" if b - a == gpus else "SYS"

    lines = ["\t\x1b[4m" + "\t".join([*labels, "CPU Affinity", "NUMA Affinity", "GPU NUMA ID"]) + "\x1b[0m"]
    for row, label in enumerate(labels):
        node = 2 * row // gpus
        tail = f"{48 * node}-{48 * node + 47}\t{node}\t\tN/A" if row < gpus else "\t\t\t"
        cells = (cell(min(row, column), max(row, column)) for column in range(len(labels)))
        lines.append("\t".join([label, *cells, tail]))
    return lines + LEGEND + [f"  NIC{nic}: mlx5_{nic}" for nic in range(nics)]


def irregular(gpus: int) -> list[str]:
    return dump(
        gpus, 0, lambda a, b: random.Random(a * gpus + b).choice(["NV1", "NV2", "PIX", "NODE", "SYS"])
    )


def fleet(hosts: int = HOSTS) -> list[str]:
    """Every host's lines interleaved, with one link of one host at lower width."""
    healthy = dump(8, 8, lambda a, b: "NV18")
    narrow = dump(8, 8, lambda a, b: "NV12" if (a, b) == (2, 5) else "NV18")
    return [
        f"node{host:04}: {(narrow if host == 1234 else healthy)[line]}"
        for line in range(len(healthy))
        for host in range(hosts)
    ]


def stored(context: Context, name: str, lines: Callable[[], list[str]]) -> Path:
    def write(path: Path) -> None:
        path.write_text("\n".join(lines()) + "\n")

    return context.generated(f"{name}.topo", write)


def run(context: Context) -> None:
    nvpairs = context.tool("nvpairs")
    one = stored(context, "one", lambda: dump(8, 8, lambda a, b: "NV18"))
    commands = [Command("cat", ["cat"], one, 200), Command("nvpairs", [nvpairs], one, 200)]
    commands.append(Command("nvpairs --order", [nvpairs, "--order"], one, 200))
    if reference := context.reference("topo"):
        commands.append(Command("reference script", [sys.executable, "-c", REFERENCE, reference], one))
    costs = compare("nvpairs: one dump of 8 GPUs and 8 NICs", commands)
    target("CPU x cat", costs["nvpairs"].cpu_times(costs["cat"]), at_most=3)

    # Every GPU is near this host's own CPUs, so that the rank is really bound.
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))))
    near = one.read_text().replace("48-95\t1", "0-47\t0").replace("0-47", cpus)
    here = stored(context, "here", near.splitlines)
    launch = Command("nvpairs --exec true", [nvpairs, here, "--local-rank", "5", "--exec", "true"], here, 200)
    costs = compare(
        "nvpairs: starting a rank from a saved dump", [Command("true", ["true"], here, 200), launch]
    )
    target("added wall ms", 1000 * (costs["nvpairs --exec true"].wall - costs["true"].wall), at_most=3)

    for gpus, most_ms in ((16, 50), (128, 1000)):
        path = stored(context, f"irregular-{gpus}", lambda: irregular(gpus))  # noqa: B023
        options = [f"-t groups -k {size}" for size in (2, 4, 8)] + ["--best 8"]
        commands = [Command(option, [nvpairs, *option.split()], path) for option in options]
        costs = compare(f"nvpairs: {gpus} GPUs with random links", [Command("cat", ["cat"], path), *commands])
        target("slowest, wall ms", 1000 * max(cost.wall for cost in costs.values()), at_most=most_ms)

    path = stored(context, "fleet", fleet)
    commands = [
        Command("rg -c", ["rg", "-c", "NV12"], path),
        Command("-t fleet --check", [nvpairs, "-t", "fleet", "--check"], path, exit_codes=(1,)),
        Command("--order", [nvpairs, "--order"], path),
    ]
    costs = compare(f"nvpairs: {HOSTS} interleaved hosts", commands)
    target("slowest, wall s", max(cost.wall for cost in costs.values()), at_most=1)

    path = stored(context, "fleet-10", lambda: fleet(10 * HOSTS))
    ours = Command("-t fleet", [nvpairs, "-t", "fleet"], path, 3)
    compare(
        f"nvpairs: {10 * HOSTS} interleaved hosts", [Command("rg -c", ["rg", "-c", "NV12"], path, 3), ours]
    )
