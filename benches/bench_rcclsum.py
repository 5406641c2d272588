"""rcclsum on 200 MB from standard input, with the default tables, beside its peers."""

from functools import partial
from pathlib import Path

from harness import Command, Context, compare, target
from rccl_log import MIXES, write_log

MOST_TIMES_RIPGREP = {"dense": 3, "chatty": 3, "sparse": 2}


def log_of(context: Context, mix: str, megabytes: int = 200) -> Path:
    return context.generated(f"{mix}-{megabytes}.log", partial(write_log, mix=mix, megabytes=megabytes))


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
        target("CPU x rg -c", costs["rcclsum"].cpu / costs["rg -c"].cpu, at_most=MOST_TIMES_RIPGREP[mix])
        target("peak MiB", costs["rcclsum"].peak_mib, at_most=16)

    log = log_of(context, "dense", 2000)
    commands = [Command("rg -c", ripgrep, log, 3), Command("rcclsum", [context.tool("rcclsum")], log, 3)]
    target("peak MiB", compare("rcclsum: dense, 2 GB", commands)["rcclsum"].peak_mib, at_most=16)
