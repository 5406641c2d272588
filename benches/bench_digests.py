"""Dividing the work: threads on one file and on many, and merging the digests of a cluster."""

import subprocess
from functools import partial
from pathlib import Path

from bench_rcclsum import log_of
from harness import Command, Context, compare, target
from rccl_log import GPUS_PER_HOST, init_records, step_records

HOSTS = 1250
STEPS = 1000


def host_log(host: int, hosts: int, steps: int) -> str:
    ranks, shown = hosts * GPUS_PER_HOST, range(host * GPUS_PER_HOST, (host + 1) * GPUS_PER_HOST)
    init = (record for rank in shown for record in init_records(rank, ranks))
    calls = (record for step in range(steps) for record in step_records(step, "dense", ranks, shown))
    return "".join([*init, *calls])


def write_logs(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for host in range(32):
        (folder / f"{host}.log").write_text(host_log(host, 32, 3500))


def write_digests(folder: Path, rcclsum: str) -> None:
    folder.mkdir(exist_ok=True)
    for host in range(HOSTS):
        command = [rcclsum, "--digest", "-o", str(folder / f"{host}.digest")]
        subprocess.run(command, input=host_log(host, HOSTS, STEPS), text=True, check=True)


def run(context: Context) -> None:
    rcclsum, log = context.tool("rcclsum"), log_of(context, "dense")
    many = sorted(context.generated("host-logs", write_logs).iterdir())
    for title, files in (("one file", [log]), ("32 files", many)):
        commands = [Command(f"-j {jobs}", [rcclsum, "-j", str(jobs), *files]) for jobs in (1, 2)]
        twice = ["sh", "-c", '"$@" & "$@"; wait', "sh", *commands[0].arguments]
        commands.append(Command("two runs at once", twice))
        costs = compare(f"rcclsum -j: 200 MB in {title}", commands)
        target("speed-up of -j 2", costs["-j 1"].wall_times(costs["-j 2"]), at_least=1.6)
        ceiling = 2 * costs["-j 1"].wall_times(costs["two runs at once"])
        print(f"  what two independent runs gain from the second core here: {ceiling:.3g}")

    digests = sorted(context.generated("digests", partial(write_digests, rcclsum=rcclsum)).iterdir())
    commands = [Command("cat", ["cat", *digests]), Command("rcclsum", [rcclsum, *digests], rounds=3)]
    costs = compare(f"merging {HOSTS} digests: {HOSTS * GPUS_PER_HOST} ranks, {STEPS} collectives", commands)
    target("wall seconds", costs["rcclsum"].wall, at_most=1)
    share = digests[1].stat().st_size / len(host_log(1, HOSTS, STEPS))
    target("a host's digest, % of its log", 100 * share, at_most=2)
