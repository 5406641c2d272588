"""mlirchains on real IR, on ever more layers and chains, and on one function of a million ops."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from harness import Command, Context, Cost, compare, target
from mlir_text import FRONTENDS, write_cores, write_layers, write_one_function, write_repeated

SIX_OPS = r"tensor\.(extract_slice|insert_slice|empty)|spat\.channel_(send|receive)|scf\.for"


def functions_of(context: Context, megabytes: int) -> Path:
    return context.generated(f"cores-{megabytes}.mlir", partial(write_cores, megabytes=megabytes))


def measure(context: Context, title: str, text: Path, rounds: int, *peers: Command) -> dict[str, Cost]:
    ripgrep = Command("rg -c", ["rg", "-c", SIX_OPS, text], rounds=rounds, exit_codes=(0, 1))
    ours = Command("mlirchains", [context.tool("mlirchains"), text], rounds=rounds)
    return compare(f"mlirchains: {title}", [ripgrep, ours, *peers])


def check_targets(costs: dict[str, Cost]) -> None:
    target("CPU x rg -c", costs["mlirchains"].cpu_times(costs["rg -c"]), at_most=4)
    target("peak MiB", costs["mlirchains"].peak_mib, at_most=32)


def run_generator(generator: Path, path: Path) -> None:
    with path.open("wb") as out:
        flags = ["--seed", "7", "--fragments", "4096", "--bytes", "100000000"]
        subprocess.run([sys.executable, generator, *flags], stdout=out, check=True)


def all_tables(context: Context, text: Path) -> Command:
    return Command("mlirchains -t all", [context.tool("mlirchains"), "-t", "all", text], rounds=5)


def measure_real(context: Context) -> None:
    kinds = {"front ends' modules": sorted(FRONTENDS.glob("0*.mlir"))}
    if context.references and (corpus := context.references / "mlir/corpus").exists():
        kinds["the corpus's modules"] = sorted(set(corpus.glob("*.mlir")) - {corpus / "big-constants.mlir"})
        kinds["the corpus's pass logs"] = sorted(corpus.glob("*.log"))
    for number, (kind, files) in enumerate(kinds.items()):
        text = context.generated(f"real-{number}.mlir", partial(write_repeated, files=files, megabytes=50))
        costs = measure(context, f"{kind}, repeated to 50 MB", text, 5, all_tables(context, text))
        target("-t all, MB/s", text.stat().st_size / 1e6 / costs["mlirchains -t all"].cpu, at_least=100)


def measure_layers(context: Context) -> None:
    seconds = []
    for layers in (1000, 10_000):
        text = context.generated(f"layers-{layers}.mlir", partial(write_layers, layers=layers))
        costs = measure(context, f"{layers} layers in one function", text, 5, all_tables(context, text))
        seconds.append(costs["mlirchains -t all"].cpu)
    target("-t all, CPU x that of a tenth of the layers", seconds[1] / seconds[0], at_most=12.5)


def run(context: Context) -> None:
    measure_real(context)
    measure_layers(context)
    if context.references and (generator := context.references / "bench/gen_spat.py").exists():
        text = context.generated("spat-100.mlir", partial(run_generator, generator))
        script = context.reference("mlir")
        peers = [Command("reference script", [sys.executable, script, text], rounds=1)] if script else []
        check_targets(measure(context, "gen_spat.py, 100 MB", text, 15, *peers))

    seconds_per_byte = []
    for megabytes, rounds in ((100, 15), (1000, 3)):
        text = functions_of(context, megabytes)
        costs = measure(context, f"many functions, {megabytes} MB", text, rounds)
        check_targets(costs)
        seconds_per_byte.append(costs["mlirchains"].cpu / text.stat().st_size)
    target("CPU per byte x that at 100 MB", seconds_per_byte[1] / seconds_per_byte[0], at_most=1.25)

    text = context.generated("one-function.mlir", write_one_function)
    measure(context, "one function of a million ops", text, 3)
