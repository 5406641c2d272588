"""Writes MLIR that is dense with unrolled chains or layers, and long runs of real IR."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

KINDS = ("copy", "send", "receive")
FRONTENDS = Path(__file__).parent.parent / "tests/cases/mlir/frontends"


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
