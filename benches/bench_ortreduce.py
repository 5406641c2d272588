"""ortreduce on a whole tree with all three flags. ORT_ROOT names a real tree, whose script is the peer."""

import json
import os
import shutil
from pathlib import Path

from harness import Command, Context, compare, target

FLAGS = ["--enable_type_reduction", "--use_cuda", "--is_extended_minimal_build_or_higher"]
OPS = ["Add", "Cast", "Conv", "Gather", "Gemm", "MatMul", "MaxPool", "Mul", "Relu", "Softmax", "Transpose"]
TYPES = ["float", "double", "MLFloat16", "int32_t", "int64_t"]
FILES = [
    "onnxruntime/core/providers/{0}/{0}_execution_provider.cc",
    "onnxruntime/contrib_ops/{0}/{0}_contrib_kernels.cc",
    "orttraining/orttraining/training_ops/{0}/{0}_training_kernels.cc",
]
REGION = "onnxruntime/core/optimizer/layout_transformation/layout_transformation_potentially_added_ops.h"
OVERRIDES = "onnxruntime/core/providers/op_kernel_type_control_overrides.inc"


def write_tree(root: Path) -> None:
    """About as many registrations and bytes as release 1.30 has."""
    names = [
        f"ONNX_OPERATOR_VERSIONED_TYPED_KERNEL_CLASS_NAME(kCpuExecutionProvider, kOnnxDomain, "
        f"{start}, {start + 6}, {kind}, {op})"
        for op in [*OPS, *(f"Made{number}" for number in range(25))]
        for start in (1, 8, 15)
        for kind in TYPES
    ]
    table = "".join(f"class {name};\n" for name in names) + "static const Maker table[] = {\n"
    table += "".join(f"      BuildKernelCreateInfo<{name}>,\n" for name in names) + "};\n"
    files = {file.format(provider): table for provider in ("cpu", "cuda") for file in FILES}
    files[REGION] = ""
    files[OVERRIDES] = "".join(f"// @@insertion_point_{end}(allowed_types)@@\n" for end in ("begin", "end"))
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def write_config(path: Path) -> None:
    types = json.dumps({"inputs": {"0": ["float"]}})
    path.write_text("ai.onnx;13;" + ",".join(op + types for op in OPS) + "\n")


def field(number: int, content: bytes, unwritten: int = 0) -> bytes:
    """A protobuf field, whose last bytes may be left for the caller to write."""
    head = bytearray([number << 3 | 2])
    length = len(content) + unwritten
    while length >= 0x80:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + content


def write_model(path: Path, weight_bytes: int) -> None:
    """A chain of 2,000 nodes, and 200 weights that are holes in the file."""
    nodes = b"".join(
        field(1, field(1, b"v%d" % at) + field(2, b"v%d" % (at + 1)) + field(4, OPS[at % len(OPS)].encode()))
        for at in range(2000)
    )
    each = weight_bytes // 200
    tensors = (b"\x10\x01" + field(8, b"w%d" % at) + field(9, b"", each) for at in range(200))
    weights = [field(5, tensor, each) for tensor in tensors]
    with path.open("wb") as file:
        file.write(b"\x08\x08" + field(7, nodes, sum(map(len, weights)) + 200 * each))
        for weight in weights:
            file.write(weight)
            file.seek(each, os.SEEK_CUR)
        file.write(field(8, b"\x10\x11"))


def compare_on_models(context: Context, root: Path | None) -> None:
    small = context.generated("90mb.onnx", lambda path: write_model(path, 90_000_000))
    large = context.generated("2gb.onnx", lambda path: write_model(path, 2_000_000_000))
    commands = [
        Command("ortreduce --merge, 90 MB", [context.tool("ortreduce"), "--merge", small]),
        Command("ortreduce --merge, 2 GB", [context.tool("ortreduce"), "--merge", large]),
    ]
    if root:
        check: list[str | Path] = ["--ort-root", root, "-c", context.generated("ort.config", write_config)]
        commands.append(
            Command("ortkernels --need, 90 MB", [context.tool("ortkernels"), *check, "--need", small])
        )
        script = root / "tools/python/create_reduced_build_config.py"
        python = context.python_with("onnx") / "python"
        commands.append(Command("upstream, 90 MB", [python, script, small, context.work / "theirs.config"]))
    compare("ortreduce: the config of a model", commands)


def run(context: Context) -> None:
    real = os.environ.get("ORT_ROOT")
    root = Path(real).resolve() if real else context.generated("ort-tree", write_tree)
    config = context.generated("ort.config", write_config)
    builds = context.work / "ort-builds"
    shutil.rmtree(builds, ignore_errors=True)
    ours: list[str | Path] = [context.tool("ortreduce"), config, "--ort-root", root, *FLAGS]
    fresh = builds / "fresh"
    afresh: list[str | Path] = ["--cmake_build_dir", fresh]
    checks: list[str | Path] = ["--ort-root", root, "--config", config, "-t", "problems", *FLAGS]
    files = [root / file.format(provider) for provider in ("cpu", "cuda") for file in FILES]
    commands = [
        Command("rg -c", ["rg", "-c", "BuildKernelCreateInfo", *files]),
        Command("ortreduce", [*ours, *afresh], scratch=fresh),
        Command("ortreduce, nothing to change", [*ours, "--cmake_build_dir", builds / "same"]),
        Command("ortkernels -t problems", [context.tool("ortkernels"), *checks]),
    ]
    if real:
        script = next(iter(sorted(root.glob("tools/ci_build/reduce_op_kernels*.py"), reverse=True)))
        python = context.python_with("flatbuffers") / "python"
        commands.append(Command("upstream", [python, script, config, *FLAGS, *afresh], scratch=fresh))
    costs = compare(f"ortreduce: {'the tree of ORT_ROOT' if real else 'a made-up tree'}", commands)
    if real:
        target("upstream's CPU / ours", costs["upstream"].cpu_times(costs["ortreduce"]), at_least=30)
    else:
        print("  ORT_ROOT=DIR adds a real tree's own script, and the target")

    source = context.work / "ort-10.cc"
    source.write_text("".join(file.read_text() for file in files) * 10)
    commands = [
        Command("rg -c", ["rg", "-c", "BuildKernelCreateInfo"], source),
        Command("ortreduce", [context.tool("ortreduce"), config], source),
        Command("ortkernels", [context.tool("ortkernels"), "--config", config], source),
    ]
    compare("ortreduce: those six files ten times over, as a filter", commands)
    compare_on_models(context, root if real else None)
