"""Writes MLIR that is dense with unrolled chains or layers, long runs of real IR, and pass logs."""

import random
import re
import subprocess
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

KINDS = ("copy", "send", "receive")
FRONTENDS = Path(__file__).parent.parent / "tests/cases/mlir/frontends"
LOWERING = (
    "builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,canonicalize,cse),"
    "one-shot-bufferize{bufferize-function-boundaries},canonicalize,"
    "func.func(convert-linalg-to-affine-loops,affine-loop-unroll{unroll-factor=4},canonicalize,cse),"
    "expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm,canonicalize,cse)"
)


def chain(kind: str, serial: int, fragments: int, names: Iterator[int]) -> Iterator[str]:
    depth = 8 * (1 + serial % 16)
    part, whole = f"tensor<1x{depth}x1x7xf32>", f"tensor<1x{depth}x{2 * fragments}x7xf32>"
    source = destination = f"%{next(names)}"
    yield f"{source} = tensor.empty() : {whole}"
    for index in range(fragments):
        row = str(2 * index)
        if serial % 5 == 0:
            row = f"%{next(names)}"
            yield f"{row} = arith.addi %core, %c{index} : index"
        window = f"[0, 0, {row}, 0] [1, {depth}, 1, 7] [1, 1, 1, 1]"
        ids = f"channel %c{index} from %core to %c{index * 7 % fragments}"
        if kind == "receive":
            value = f"%{next(names)}"
            yield f"{value} = spat.channel_receive {ids} : {part}"
        else:
            value = f"%extracted_slice_{next(names)}"
            yield f"{value} = tensor.extract_slice {source}{window} : {whole} to {part}"
        if kind == "send":
            yield f"spat.channel_send {value} {ids} : {part}"
        else:
            result = f"%inserted_slice_{next(names)}"
            yield f"{result} = tensor.insert_slice {value} into {destination}{window} : {part} into {whole}"
            destination = result


def function(name: str, chains: list[tuple[str, int, int]], constants: int) -> Iterator[str]:
    names = count()
    yield f"func.func @{name}(%core: index) {{\n"
    yield from (f"    %c{number} = arith.constant {number} : index\n" for number in range(constants))
    for kind, serial, fragments in chains:
        yield from (f"    {op}\n" for op in chain(kind, serial, fragments, names))
    yield "    return\n}\n"


def write_cores(path: Path, megabytes: int) -> None:
    """Functions of six chains, each of up to 4096 fragments."""
    draw = random.Random(7)
    with path.open("w") as out:
        for core in count():
            chains = [(KINDS[n % 3], 6 * core + n, draw.randint(3, 4096)) for n in range(6)]
            out.writelines(function(f"core_{core}", chains, 2 * 4096))
            if out.tell() >= megabytes * 1_000_000:
                return


def write_one_function(path: Path) -> None:
    """One chain of a million ops."""
    with path.open("w") as out:
        out.writelines(function("all", [("copy", 1, 500_000)], 0))


def write_layers(path: Path, layers: int) -> None:
    """JAX's print of three transformer layers, with the first one's 87 ops `layers` times."""
    lines = (FRONTENDS / "04-three-layers.mlir").read_text().splitlines(keepends=True)
    layer = re.sub(r"%(?!arg)(\w+)", r"%\1_LAYER", "".join(lines[18:105]))
    with path.open("w") as out:
        out.writelines(lines[:18])
        out.writelines(layer.replace("LAYER", f"l{number}") for number in range(layers))
        out.writelines(lines[279:])


def write_repeated(path: Path, files: Sequence[Path], megabytes: int) -> None:
    """`files`, over and over, as the inputs of one file."""
    text = b"".join(file.read_bytes() + b"\n// -----\n" for file in files)
    with path.open("wb") as out:
        while out.tell() < megabytes * 1_000_000:
            out.write(text)


def softmax_network(layers: int) -> Iterator[str]:
    """A TOSA function of residual layers, each a product and a softmax."""
    rows, sums, weights = "tensor<1x16x32xf32>", "tensor<1x16x1xf32>", "tensor<1x32x32xf32>"
    zero, shift = "tensor<1xf32>", "tensor<1xi8>"
    yield f"func.func @main(%x0: {rows}, %w: {weights}) -> {rows} {{"
    yield f'%z = "tosa.const"() <{{values = dense<0.0> : {zero}}}> : () -> {zero}'
    yield f'%s = "tosa.const"() <{{values = dense<0> : {shift}}}> : () -> {shift}'
    for n in range(layers):
        yield f"%a{n} = tosa.matmul %x{n}, %w, %z, %z : ({rows}, {weights}, {zero}, {zero}) -> {rows}"
        yield f"%m{n} = tosa.reduce_max %a{n} {{axis = 2 : i32}} : ({rows}) -> {sums}"
        yield f"%d{n} = tosa.sub %a{n}, %m{n} : ({rows}, {sums}) -> {rows}"
        yield f"%e{n} = tosa.exp %d{n} : ({rows}) -> {rows}"
        yield f"%t{n} = tosa.reduce_sum %e{n} {{axis = 2 : i32}} : ({rows}) -> {sums}"
        yield f"%r{n} = tosa.reciprocal %t{n} : ({sums}) -> {sums}"
        yield f"%p{n} = tosa.mul %e{n}, %r{n}, %s : ({rows}, {sums}, {shift}) -> {rows}"
        yield f"%x{n + 1} = tosa.add %p{n}, %x{n} : ({rows}, {rows}) -> {rows}"
    yield f"return %x{layers} : {rows} }}"


def write_pass_log(path: Path, mlir_opt: str, flags: Sequence[str]) -> None:
    """What `mlir-opt` prints while it lowers a network from TOSA to LLVM."""
    command = [mlir_opt, f"--pass-pipeline={LOWERING}", "--mlir-print-ir-after-all", *flags]
    source = "\n".join(softmax_network(100)).encode()
    with path.open("wb") as log:
        subprocess.run(command, input=source, stdout=subprocess.DEVNULL, stderr=log, check=True)
