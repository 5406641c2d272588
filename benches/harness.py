"""Runs commands side by side and prints their cost as ratios to one of them."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROUNDS = 15
MEBIBYTE = 1 << 20


@dataclass(frozen=True)
class Context:
    binaries: Path
    work: Path
    references: Path | None

    def tool(self, name: str) -> str:
        return str(self.binaries / name)

    def reference(self, domain: str) -> Path | None:
        """The script that the domain's tool replaces, if we were told where it is."""
        return self.references / domain / "reference.py" if self.references else None

    def generated(self, name: str, write: Callable[[Path], None]) -> Path:
        """An input file or folder, which is made once and then kept."""
        path = self.work / name
        if not path.exists():
            draft = path.with_name(f"{name}.draft")
            write(draft)
            draft.rename(path)
        return path

    def python_with(self, *packages: str) -> Path:
        """The bin folder of a virtual environment that has only these packages from PyPI."""
        # With NumPy beside it, flatbuffers takes twice as long to start.
        environment = self.work / f"peers-{packages[0].partition('=')[0]}"
        if not environment.exists():
            subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        install = ["install", "--quiet", "--disable-pip-version-check", *packages]
        subprocess.run([environment / "bin/pip", *install], check=True)
        return environment / "bin"


@dataclass(frozen=True)
class Command:
    label: str
    arguments: Sequence[str | Path]
    stdin: Path | None = None
    rounds: int = ROUNDS
    exit_codes: Sequence[int] = (0,)
    environment: Mapping[str, str] = field(default_factory=dict)
    # A folder to remove before each round.
    scratch: Path | None = None


@dataclass(frozen=True)
class Cost:
    """Seconds by round. A shared machine's speed drifts, so ratios are taken within each round."""

    peak_mib: float
    cpus: list[float]
    walls: list[float]

    @property
    def cpu(self) -> float:
        return min(self.cpus)

    @property
    def wall(self) -> float:
        return min(self.walls)

    def cpu_times(self, base: "Cost") -> float:
        return statistics.median(a / b for a, b in zip(self.cpus, base.cpus, strict=False))

    def wall_times(self, base: "Cost") -> float:
        return statistics.median(a / b for a, b in zip(self.walls, base.walls, strict=False))


def run_once(command: Command, prefix: Sequence[str] = ()) -> tuple[float, float, bytes]:
    """User plus system seconds, elapsed seconds, and stderr."""
    if command.scratch:
        shutil.rmtree(command.scratch, ignore_errors=True)
    with open(command.stdin or os.devnull, "rb") as stdin:
        started = time.perf_counter()
        child = subprocess.Popen(
            [*prefix, *command.arguments],
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env={**os.environ, **command.environment},
        )
        stderr = child.stderr.read() if child.stderr else b""
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in command.exit_codes:
        sys.exit(f"{command.label} ended with {child.returncode}: {stderr[-2000:].decode(errors='replace')}")
    return usage.ru_utime + usage.ru_stime, wall, stderr


def measure(commands: Sequence[Command]) -> dict[str, Cost]:
    """Runs the commands in turn, round after round."""
    gnu_time = shutil.which("time") or sys.exit("the benchmark needs GNU time (package `time`)")
    costs: dict[str, Cost] = {}
    for round_number in range(max(command.rounds for command in commands)):
        for command in (command for command in commands if round_number < command.rounds):
            if round_number == 0:
                # Our own child would report this interpreter's memory as its peak.
                cpu, wall, stderr = run_once(command, [gnu_time, "--format", "\n%M"])
                costs[command.label] = Cost(int(stderr.split()[-1]) * 1024 / MEBIBYTE, [], [])
            else:
                cpu, wall, _ = run_once(command)
            costs[command.label].cpus.append(cpu)
            costs[command.label].walls.append(wall)
    return costs


def compare(title: str, commands: Sequence[Command]) -> dict[str, Cost]:
    """Measures and prints. Ratios are to the first command."""
    costs = measure(commands)
    base = commands[0].label
    print(f"\n{title}\n  {'':34}{'CPU s':>9}{'wall s':>9}{'peak MiB':>10}  CPU x {base}")
    for label, cost in costs.items():
        ratio = cost.cpu_times(costs[base])
        print(f"  {label:34}{cost.cpu:9.4f}{cost.wall:9.4f}{cost.peak_mib:10.1f}{ratio:9.2f}", flush=True)
    return costs


def target(what: str, value: float, *, at_most: float = float("inf"), at_least: float = 0) -> None:
    bound = f"at least {at_least:g}" if at_least else f"at most {at_most:g}"
    print(f"  {what}: {value:.3g}, target {bound}: {'met' if at_least <= value <= at_most else 'MISSED'}")
