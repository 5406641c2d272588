"""`make ort-test`: our verdicts against the tree's wheel, and our configs against the tree's own script."""

import argparse
import contextlib
import importlib
import io
import itertools
import logging
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import onnx
import onnx.parser
import onnxruntime

MOST_WRONG = 5


def tool(given: argparse.Namespace, name: str, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    ran = subprocess.run([given.bin / name, *arguments], capture_output=True, text=True)
    assert ran.returncode in (0, 1, 2), ran.stderr
    return ran


def ops_of(graph: onnx.GraphProto) -> Iterator[str]:
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from ops_of(attribute.g)


def ops_run_by_wheel(model: Path, work: Path) -> set[str] | None:
    """None if the wheel does not load it."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.optimized_model_filepath = str(work / "loaded.onnx")
    try:
        onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception:
        return None
    return set(ops_of(onnx.load(work / "loaded.onnx", load_external_data=False).graph)) - {"Constant"}


def op_lines(config: str) -> list[str]:
    return [line for line in config.splitlines() if line and not line.startswith("#")]


def node_tests() -> list[Path]:
    return sorted((Path(onnx.__file__).parent / "backend/test/data/node").rglob("*.onnx"))


def contrib_functions(work: Path) -> list[Path]:
    """The runtime's own functions, for which ONNX has no tests, with types that their kernels may lack."""
    calls = ["com.microsoft.Gelu(x)", "com.microsoft.QuickGelu(x)", "com.microsoft.FastGelu(x)"]
    calls += ["com.microsoft.FastGelu(x, b)", "LayerNormalization(x, s)", "LayerNormalization(x, s, s)"]
    calls += ["LayerNormalization<axis=1>(x, s)"]
    models = []
    for call, kind, opset in itertools.product(calls, ["float", "float16", "double"], [12, 14, 16]):
        result = "float" if call.startswith("Layer") else kind
        text = f"""<ir_version: 8, opset_import: ["": {opset}, "com.microsoft": 1]>
            g ({kind}[2,4] x, {kind}[4] b, float[4] s) => ({result}[2,4] y) {{ y = {call} }}"""
        models.append(work / f"{call.replace(' ', '')}_{kind}_{opset}.onnx")
        onnx.save(onnx.parser.parse_model(text), models[-1])
    return models


def check_verdicts(given: argparse.Namespace, models: list[Path], work: Path) -> bool:
    """Each model is checked against the config that we make for it."""
    assert models, "no models; if this onnx package has no node tests, give --models"
    config, root = work / "own.config", ["--ort-root", given.root]
    wrong: dict[str, list[str]] = {"false passes": [], "false alarms": [], "configs that lack an op": []}
    for model in models:
        name = model.parent.name if model.name == "model.onnx" else model.name
        config.write_text(tool(given, "ortreduce", "--merge", model, *root).stdout)
        ran = tool(given, "ortkernels", *root, "-c", config, "--need", model, "-t", "missing", "--check")
        ops = ops_run_by_wheel(model, work)
        listed = {op for line in op_lines(config.read_text()) for op in line.split(";")[2].split(",")}
        if (ran.returncode == 0) != (ops is not None):
            wrong["false passes" if ops is None else "false alarms"].append(name)
        elif ops and not ops <= listed:
            wrong["configs that lack an op"].append(f"{name} ({', '.join(sorted(ops - listed))})")
    print(f"{len(models)} models against onnxruntime {onnxruntime.__version__}:")
    for kind, names in wrong.items():
        print(f"  {len(names)} {kind}", *names)
    return max(map(len, wrong.values())) <= MOST_WRONG and not wrong["configs that lack an op"]


def pairs(lines: list[str]) -> set[tuple[str, str]]:
    return {(line.rpartition(";")[0], op) for line in lines for op in line.rpartition(";")[2].split(",")}


def why_upstream_differs(model: Path, ours: list[str], theirs: list[str]) -> str | None:
    if model.suffix == ".ort":
        ops = {op for line in set(ours) - set(theirs) for op in line.split(";")[2].split(",")}
        saved = model.read_bytes()
        return "saved optimisations" if any(f":{op}:".encode() in saved for op in ops) else None
    loaded = onnx.load(model, load_external_data=False)
    imported = {own.domain or "ai.onnx" for own in loaded.opset_import}
    if loaded.functions:
        return "local functions"
    has_other = any((node.domain or "ai.onnx") not in imported for node in loaded.graph.node)
    return "domains that are not imported" if has_other and pairs(theirs) <= pairs(ours) else None


def check_configs(given: argparse.Namespace, work: Path) -> bool:
    sys.path.insert(0, str(given.root / "tools/python"))
    from_onnx = importlib.import_module("create_reduced_build_config").create_config_from_onnx_models
    from_ort = importlib.import_module("util.ort_format_model").create_config_from_models
    logging.disable()
    folder, config = given.root / "onnxruntime/test/testdata", work / "theirs.config"
    runs = [(model, False) for model in sorted(folder.rglob("*.onnx"))]
    runs += [(model, types) for model in sorted(folder.rglob("*.ort")) for types in (False, True)]
    counts: Counter[str] = Counter()
    for model, types in runs:
        ran = tool(given, "ortreduce", "--merge", model, *["--enable_type_reduction"] * types)
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                from_onnx([model], config) if model.suffix == ".onnx" else from_ort([model], config, types)
        except Exception:
            counts["refused by both" if ran.returncode else "refused only by upstream"] += 1
            continue
        ours, theirs = op_lines(ran.stdout), op_lines(config.read_text())
        why = "equal" if ours == theirs else why_upstream_differs(model, ours, theirs)
        if ran.returncode:
            why = "refused by us and by the wheel" if ops_run_by_wheel(model, work) is None else None
        counts[why or "UNEXPLAINED"] += 1
        if not why:
            print(f"{model} differs:", ours, theirs, ran.stderr, sep="\n  ")
    print(f"{len(runs)} configs against the tree's script:", dict(counts.most_common()))
    return counts["equal"] > 0 and not counts["UNEXPLAINED"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("--bin", type=Path, required=True)
    parser.add_argument("--models", type=Path, help="a folder of models in place of ONNX's node tests")
    given = parser.parse_args()
    sys.dont_write_bytecode = True
    onnxruntime.set_default_logger_severity(4)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        models = sorted(given.models.rglob("*.onnx")) if given.models else node_tests()
        passed = [check_configs(given, work)]
        passed += [check_verdicts(given, own, work) for own in (models, contrib_functions(work))]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
