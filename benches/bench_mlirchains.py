"""mlirchains on pass logs and real IR, on ever more layers and chains, and on one huge function."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from harness import Command, Context, Cost, compare, target
from mlir_text import FRONTENDS, write_cores, write_layers, write_one_function, write_pass_log, write_repeated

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


def measure_text(context: Context, title: str, text: Path) -> dict[str, Cost]:
    costs = measure(context, title, text, 9, all_tables(context, text))
    target("-t all, MB/s", text.stat().st_size / 1e6 / costs["mlirchains -t all"].cpu, at_least=100)
    return costs


def measure_log(context: Context, title: str, log: Path) -> None:
    costs = measure_text(context, title, log)
    target("CPU x rg -c", costs["mlirchains"].cpu_times(costs["rg -c"]), at_most=7)
    target("peak MiB", costs["mlirchains"].peak_mib, at_most=64)


def measure_live_logs(context: Context) -> None:
    mlir_opt = shutil.which(os.environ.get("MLIR_OPT", "mlir-opt-22"))
    if not mlir_opt:
        print("\nmlirchains: live pass logs are skipped; install mlir-opt-22, or set MLIR_OPT")
        return
    logs = []
    for form, flags in {"custom": [], "generic": ["--mlir-print-op-generic"]}.items():
        write = partial(write_pass_log, mlir_opt=mlir_opt, flags=flags)
        logs.append(context.generated(f"lowering-{form}.log", write))
        measure_log(context, f"mlir-opt's log from TOSA to LLVM, in {form} form", logs[-1])
    ours = [context.tool("mlirchains"), *map(str, logs * 4)]
    commands = [Command("-j 1", [*ours, "-j", "1"], rounds=3), Command("default", ours, rounds=3)]
    compare("mlirchains: those logs four times each, as eight files", commands)


def measure_real(context: Context) -> None:
    def repeated(name: str, files: list[Path]) -> Path:
        return context.generated(f"{name}.mlir", partial(write_repeated, files=files, megabytes=50))

    if context.references and (corpus := context.references / "mlir/corpus").exists():
        logs = repeated("corpus-logs", sorted(corpus.glob("*.log")))
        measure_log(context, "the corpus's pass logs, repeated to 50 MB", logs)
        modules = sorted(set(corpus.glob("*.mlir")) - {corpus / "big-constants.mlir"})
        measure_text(context, "the corpus's modules, repeated to 50 MB", repeated("corpus-modules", modules))
    small = repeated("frontends", sorted(FRONTENDS.glob("0*.mlir")))
    measure_text(context, "front ends' small modules, repeated to 50 MB", small)


def measure_layers(context: Context) -> None:
    seconds = []
    for layers in (1000, 10_000):
        text = context.generated(f"layers-{layers}.mlir", partial(write_layers, layers=layers))
        costs = measure(context, f"{layers} layers in one function", text, 5, all_tables(context, text))
        seconds.append(costs["mlirchains -t all"].cpu)
    target("-t all, CPU x that of a tenth of the layers", seconds[1] / seconds[0], at_most=12.5)


def run(context: Context) -> None:
    measure_live_logs(context)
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
