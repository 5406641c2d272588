"""rcclsum and mlirchains on input as people have it: behind prefixes, gzipped, as JSON lines, and real."""

import json
import subprocess
from functools import partial
from pathlib import Path

from bench_mlirchains import SIX_OPS, functions_of
from bench_rcclsum import log_of
from harness import Command, Context, compare, target

ROUNDS = 5


def write_prefixed(path: Path, source: Path, prefix: bytes) -> None:
    with source.open("rb") as lines, path.open("wb") as out:
        out.writelines(prefix + line for line in lines)


def write_gzipped(path: Path, source: Path) -> None:
    with path.open("wb") as out:
        subprocess.run(["gzip", "-c", source], stdout=out, check=True)


def write_docker(path: Path, source: Path) -> None:
    with source.open() as lines, path.open("w") as out:
        for line in lines:
            record = {"log": line, "stream": "stdout", "time": "2026-05-12T09:00:00.000123456Z"}
            out.write(json.dumps(record, separators=(",", ":")) + "\n")


def write_repeated(path: Path, files: list[Path]) -> None:
    text = b"".join(file.read_bytes() for file in files)
    path.write_bytes(text * (200 * 10**6 // len(text)))


def measure(context: Context, tool: str, pattern: str, title: str, path: Path) -> float:
    """Returns the tool's megabytes per CPU second."""
    ripgrep = Command("rg -c", ["rg", "-z", "-c", pattern, path], rounds=ROUNDS)
    ours = Command(tool, [context.tool(tool), "-j1", path], rounds=ROUNDS)
    costs = compare(f"{tool}: {title}", [ripgrep, ours])
    return path.stat().st_size / 1e6 / costs[tool].cpu


def run(context: Context) -> None:
    for tool, pattern, plain, prefix, domain, globs in (
        ("rcclsum", "NCCL INFO", log_of(context, "dense"), "[1,12]<stdout>:", "rccl", ["*.log"]),
        (
            "mlirchains",
            SIX_OPS,
            functions_of(context, 100),
            "2026-01-01T10:00:00.1234567Z ",
            "mlir",
            ["*.mlir", "*.log"],
        ),
    ):
        show = partial(measure, context, tool, pattern)
        write = partial(write_prefixed, source=plain, prefix=prefix.encode())
        show(f"behind `{prefix}`", context.generated(f"prefixed-{plain.name}", write))
        show("gzipped", context.generated(f"{plain.name}.gz", partial(write_gzipped, source=plain)))
        records = context.generated(f"{plain.name}.json", partial(write_docker, source=plain))
        target("MB/s", show("as Docker's JSON lines", records), at_least=200)
        for glob in globs:
            if files := context.references and sorted(context.references.glob(f"{domain}/corpus/{glob}")):
                real = context.generated(f"real-{domain}{glob[1:]}", partial(write_repeated, files=files))
                show(f"the corpus's {glob}, repeated to 200 MB", real)
