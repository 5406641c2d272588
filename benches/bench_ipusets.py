"""ipusets on a 100 MB report with an allow list of 200 entries."""

import random
import sys
from functools import partial
from pathlib import Path

from harness import Command, Context, compare, target

ENTRIES = 200
STALE_ENTRIES = 20_000
MOST_CPU_SECONDS = {2_000: 0.15, 50_000: 0.4}

# The script imports PopART and pytest, which its checks on sets never call.
RUN_REFERENCE = """
import runpy, sys, typing
from unittest.mock import MagicMock
sys.modules.update(popart=MagicMock(), pytest=MagicMock(), typing_extensions=typing)
script = runpy.run_path(sys.argv[1])
sets = script["get_compute_sets_from_report"](sys.stdin.read())
sys.exit(not script["check_all_compute_sets_and_list"](sets, open(sys.argv[2]).read().splitlines()))
"""


def write_report(path: Path, sets: int, megabytes: int = 100) -> None:
    draw = random.Random(sets)
    names = [f"{100 + index}/layer{index % ENTRIES}/Conv_{index % 7}/Convolve" for index in range(sets)]
    with path.open("w") as report:
        written = report.write("Execution:\n\n  Total cycles: 5,682,556,426 (approx 3.1 microseconds)\n\n")
        while written < megabytes * 10**6:
            for name in draw.sample(names, sets):
                details = f"      Cycles:        IPU 0: {draw.randrange(10**5):,} (90.0% tile balance)\n"
                details += "      Active Tiles:  1,472\n"
                exchange = f"    DoExchange: {name}/ExchangePre\n{details}" if draw.random() < 0.3 else ""
                written += report.write(f"{exchange}    OnTileExecute: {name}\n{details}")


def write_list(path: Path) -> None:
    path.write_text("".join(f"*/layer{index}/Conv_?/\n" for index in range(ENTRIES)))


def write_stale_list(path: Path) -> None:
    """As after a release that shifted every operation's number."""
    names = (
        f"{101 + index}/layer{index % ENTRIES}/Conv_{index % 7}/Convolve" for index in range(STALE_ENTRIES)
    )
    path.write_text("\n".join(names) + "\n")


def run(context: Context) -> None:
    allowed = context.generated("sets.allow", write_list)
    for sets, most in MOST_CPU_SECONDS.items():
        report = context.generated(f"report-{sets}.txt", partial(write_report, sets=sets))
        commands = [
            Command("ipusets", [context.tool("ipusets"), "--allow", allowed], report),
            Command("rg -c", ["rg", "-c", "OnTileExecute"], report),
        ]
        if reference := context.reference("ipu"):
            script = [sys.executable, "-c", RUN_REFERENCE, str(reference), str(allowed)]
            commands.append(Command("reference script", script, report, rounds=1))
        costs = compare(f"ipusets: 100 MB, {sets:,} distinct sets, {ENTRIES} entries", commands)
        target("CPU seconds", costs["ipusets"].cpu, at_most=most)
        target("peak MiB", costs["ipusets"].peak_mib, at_most=32)

    report = context.generated("report-stale.txt", partial(write_report, sets=STALE_ENTRIES, megabytes=1))
    stale = context.generated("stale.allow", write_stale_list)
    ours = Command("ipusets", [context.tool("ipusets"), "--allow", stale], report, exit_codes=(1,))
    peer = Command("rg -c -F -f", ["rg", "-c", "-F", "-f", stale], report, exit_codes=(0, 1))
    costs = compare(f"ipusets: {STALE_ENTRIES:,} sets and as many stale entries", [ours, peer])
    target("CPU seconds", costs["ipusets"].cpu, at_most=1)

    report = context.generated("report-1000.txt", partial(write_report, sets=2_000, megabytes=1000))
    ours = Command("ipusets", [context.tool("ipusets"), "--allow", allowed], report, 3)
    compare(
        "ipusets: 1 GB, 2,000 distinct sets",
        [ours, Command("rg -c", ["rg", "-c", "OnTileExecute"], report, 3)],
    )
