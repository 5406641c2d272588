"""rcclsum on real logs and on generated ones, on one thread and with the default tables, beside its peers."""

import os
import re
from functools import partial
from pathlib import Path

from harness import Command, Context, compare, target
from rccl_log import MIXES, init_records, step_records, write_log

MOST_TIMES_RIPGREP = {"dense": 2.5, "chatty": 2.5, "sparse": 3}
RIPGREP = ["rg", "-j1", "-c", "NCCL INFO"]


def log_of(context: Context, mix: str, megabytes: int = 200) -> Path:
    return context.generated(f"{mix}-{megabytes}.log", partial(write_log, mix=mix, megabytes=megabytes))


def write_distinct_sizes(path: Path) -> None:
    """One rank's calls, each of another size."""
    with path.open("w") as log:
        log.writelines(init_records(0, 64))
        for step in range(900_000):
            call = next(step_records(step, "dense", 64, range(1)))
            log.write(re.sub(r" count \d+", f" count {step + 1}", call))


def write_results(path: Path, clone: Path, wants_start_up: bool) -> None:
    """Joins MLPerf's result logs. In a start-up log, over a fifth of the lines are NCCL's."""
    with path.open("wb") as out:
        for file in sorted(clone.glob("*/results/**/result_*.txt")):
            text = file.read_bytes()
            if (5 * text.count(b"NCCL INFO") > text.count(b"\n")) == wants_start_up:
                out.write(text if text.endswith(b"\n") else text + b"\n")


def write_failing(path: Path, ranks: int, last_words: str) -> None:
    with path.open("w") as log:
        log.writelines(last_words.format(rank=rank, host=rank // 8, gpu=rank % 8) for rank in range(ranks))


def measure_real(context: Context, title: str, log: Path) -> None:
    commands = [
        Command("rg -c", RIPGREP, log, 9, exit_codes=(0, 1)),
        Command("rcclsum", [context.tool("rcclsum"), "-j1"], log, 9),
    ]
    costs = compare(f"rcclsum: {title}, {log.stat().st_size / 1e6:.0f} MB", commands)
    target("CPU x rg -c", costs["rcclsum"].cpu_times(costs["rg -c"]), at_most=4)
    target("peak MiB", costs["rcclsum"].peak_mib, at_most=64)


def measure_mlperf(context: Context) -> None:
    clones = [Path(clone).resolve() for clone in os.environ.get("MLPERF", "").split()]
    if not clones:
        print("\nrcclsum: real logs are skipped; name clones of MLPerf's training results in MLPERF")
    for clone in clones:
        for kind in ("start-up", "training"):
            write = partial(write_results, clone=clone, wants_start_up=kind == "start-up")
            log = context.generated(f"{clone.name}-{kind}.log", write)
            if log.stat().st_size:
                measure_real(context, f"the {kind} logs of {clone.name}, joined", log)


def measure_generated(context: Context) -> None:
    peers = context.python_with("xcl-lens==0.3.0", "pandas")
    for mix in MIXES:
        log = log_of(context, mix)
        commands = [
            Command("rg -c", RIPGREP, log),
            Command("wc -l", ["wc", "-l"], log),
            Command("rcclsum", [context.tool("rcclsum"), "-j1"], log),
            Command("xcl-lens", [peers / "xcl-lens"], log, rounds=1),
        ]
        if reference := context.reference("rccl"):
            commands.append(Command("reference script", [peers / "python", reference, "cat"], log, rounds=1))
        costs = compare(f"rcclsum: {mix}, 200 MB", commands)
        target("CPU x rg -c", costs["rcclsum"].cpu_times(costs["rg -c"]), at_most=MOST_TIMES_RIPGREP[mix])
        target("peak MiB", costs["rcclsum"].peak_mib, at_most=16)


def measure_scale(context: Context) -> None:
    def measure(title: str, log: Path) -> None:
        ripgrep = Command("rg -c", RIPGREP, log, 3, exit_codes=(0, 1))
        compare(f"rcclsum: {title}", [ripgrep, Command("rcclsum", [context.tool("rcclsum"), "-j1"], log, 3)])

    measure("dense, 2 GB", log_of(context, "dense", 2000))
    write = partial(write_log, mix="dense", megabytes=200, ranks=16_384)
    measure("16,384 ranks, 200 MB", context.generated("ranks.log", write))
    measure("900,000 calls, each of another size", context.generated("sizes.log", write_distinct_sizes))
    failures = {
        "refused": "n{host}:{rank}:{rank} [{gpu}] misc/socket.cc:484 NCCL WARN socketStartConnect: "
        "Connect to 10.0.0.1<4100> failed : Connection refused\n",
        "traceback": "[rank{rank}]: Traceback (most recent call last):\n"
        '[rank{rank}]:   File "train.py", line 9, in step\n'
        "[rank{rank}]: ValueError: batch {rank} is empty\n",
    }
    for name, last_words in failures.items():
        for ranks in (10_000, 100_000):
            write_ranks = partial(write_failing, ranks=ranks, last_words=last_words)
            measure(f"{ranks} ranks fail ({name})", context.generated(f"{name}-{ranks}.log", write_ranks))


def run(context: Context) -> None:
    measure_mlperf(context)
    measure_generated(context)
    measure_scale(context)
