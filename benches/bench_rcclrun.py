"""rcclrun around a child that prints 200 MB, and how long it takes to start one."""

import statistics
import subprocess
import time

from bench_rcclsum import log_of
from harness import Command, Context, compare, target


def start_delay(prefix: list[str]) -> float:
    """The median milliseconds until a child has printed the time."""
    delays = []
    for _ in range(101):
        before = time.time_ns()
        started = subprocess.run([*prefix, "date", "+%s%N"], capture_output=True, check=True).stdout
        delays.append((int(started) - before) / 1e6)
    return statistics.median(delays)


def run(context: Context) -> None:
    log, rcclrun = log_of(context, "dense"), context.tool("rcclrun")
    commands = [
        Command("cat | rcclsum", ["sh", "-c", 'cat "$0" | "$1"', log, context.tool("rcclsum")]),
        Command("rcclrun cat", [rcclrun, "cat", log]),
        Command("rcclrun --buffering pty cat", [rcclrun, "--buffering", "pty", "cat", log], rounds=2),
    ]
    costs = compare("rcclrun: 200 MB of child output, the child's CPU included", commands)
    target("CPU x cat | rcclsum", costs["rcclrun cat"].cpu_times(costs["cat | rcclsum"]), at_most=1.5)
    target("ms added to a child's start", start_delay([rcclrun]) - start_delay([]), at_most=5)
