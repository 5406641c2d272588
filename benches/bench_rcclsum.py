"""rcclsum on 200 MB from standard input, with the default tables, beside its peers."""

import re
from functools import partial
from pathlib import Path

from harness import Command, Context, compare, target
from rccl_log import MIXES, init_records, step_records, write_log

MOST_TIMES_RIPGREP = {"dense": 2, "chatty": 3, "sparse": 2}


def log_of(context: Context, mix: str, megabytes: int = 200) -> Path:
    return context.generated(f"{mix}-{megabytes}.log", partial(write_log, mix=mix, megabytes=megabytes))


def write_distinct_sizes(path: Path) -> None:
    """One rank's calls, each of another size."""
    with path.open("w") as log:
        log.writelines(init_records(0, 64))
        for step in range(900_000):
            call = next(step_records(step, "dense", 64, range(1)))
            log.write(re.sub(r" count \d+", f" count {step + 1}", call))


def run(context: Context) -> None:
    peers = context.python_with("xcl-lens==0.3.0", "pandas")
    ripgrep = ["rg", "-c", "NCCL INFO"]
    for mix in MIXES:
        log = log_of(context, mix)
        commands = [
            Command("rg -c", ripgrep, log),
            Command("wc -l", ["wc", "-l"], log),
            Command("rcclsum", [context.tool("rcclsum")], log),
            Command("xcl-lens", [peers / "xcl-lens"], log, rounds=1),
        ]
        if reference := context.reference("rccl"):
            commands.append(Command("reference script", [peers / "python", reference, "cat"], log, rounds=1))
        costs = compare(f"rcclsum: {mix}, 200 MB", commands)
        target("CPU x rg -c", costs["rcclsum"].cpu_times(costs["rg -c"]), at_most=MOST_TIMES_RIPGREP[mix])
        target("peak MiB", costs["rcclsum"].peak_mib, at_most=16)

    def at_scale(title: str, log: Path) -> float:
        commands = [Command("rg -c", ripgrep, log, 3), Command("rcclsum", [context.tool("rcclsum")], log, 3)]
        return compare(f"rcclsum: {title}", commands)["rcclsum"].peak_mib

    target("peak MiB", at_scale("dense, 2 GB", log_of(context, "dense", 2000)), at_most=16)
    write = partial(write_log, mix="dense", megabytes=200, ranks=16_384)
    at_scale("16,384 ranks, 200 MB", context.generated("ranks.log", write))
    at_scale("900,000 calls, each of another size", context.generated("sizes.log", write_distinct_sizes))
