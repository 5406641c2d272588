"""`make ort-test`: both tools on a real ONNX Runtime tree, against recorded results and its own script."""

import argparse
import csv
import hashlib
import importlib
import itertools
import json
import logging
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FLAGS = ["enable_type_reduction", "use_cuda", "is_extended_minimal_build_or_higher"]
TYPES = ["float", "double", "bool", "std::string", "MLFloat16", "int8_t", "uint8_t", "int32_t", "int64_t"]
GENERATED = "op_reduction.generated"

Row = dict[str, str]


def rows_of(text: str) -> list[Row]:
    return list(csv.DictReader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def digests(build: Path) -> Row:
    root = build / GENERATED
    return {str(path.relative_to(root)): digest(path) for path in root.rglob("*") if path.is_file()}


def reduce(given: argparse.Namespace, config: Path, build: Path, flags: list[str]) -> Row | None:
    command = [given.bin / "ortreduce", config, "--cmake_build_dir", build, "--ort-root", given.root, *flags]
    ran = subprocess.run(command, capture_output=True)
    assert ran.returncode in (0, 1, 2), ran.stderr
    return digests(build) if ran.returncode == 0 else None


def version_of(root: Path, corpus: Path) -> str | None:
    trees = rows_of((corpus / "TREES.tsv").read_text())
    for version, files in itertools.groupby(trees, lambda row: row["version"]):
        if all(digest(root / row["file"]) == row["sha256"] for row in files):
            return version
    return None


def check_recorded_runs(given: argparse.Namespace, version: str, work: Path) -> None:
    runs: dict[tuple[str, str], Row] = {}
    for row in rows_of((given.corpus / "EXPECTED.tsv").read_text()):
        if row["version"] == version:
            runs.setdefault((row["config"], row["flags"]), {})[row["file"]] = row["sha256"]
    assert runs
    for (config, flags), want in runs.items():
        got = reduce(given, given.corpus / config, work / "ours", [] if flags == "-" else flags.split())
        assert got == want, f"{config} {flags} differs"
    print(f"{version}: {len(runs)} recorded runs match")


def check_listing(listing: list[Row], recorded: Path) -> None:
    want = rows_of(recorded.read_text())
    assert len(listing) == len(want), f"{len(listing)} rows, not {len(want)}"
    for ours, row in zip(listing, want, strict=True):
        ours = {**ours, "file": Path(ours["file"]).name, "domain": ours["domain_constant"]}
        assert {name: ours[name] for name in row} == {name: row[name] or "-" for name in row}, (ours, row)
    print(f"the listing equals {recorded.name}: {len(want)} rows")


def random_types(dice: random.Random, op: str) -> str:
    def some() -> list[str]:
        return dice.sample([*TYPES, "string", "Int4x2"], dice.randrange(4))

    if op == "OneHot":
        triples = [[dice.choice(["int64_t", "float"]) for _ in range(3)] for _ in range(3)]
        return json.dumps({"custom": [*triples, ["int64_t", "std::string", "int64_t"]][: dice.randrange(5)]})
    types = {"inputs": {"1": some(), "0": some(), "10": some()}, "outputs": {"0": some()}}
    if dice.random() < 0.02:
        del types[dice.choice(list(types))]
    return json.dumps(types)


def random_config(dice: random.Random, listing: list[Row]) -> str:
    """Mostly sound, with repeated ops, shared opsets and now and then a slip of the hand."""
    mode = dice.choice(["plain", "global", "per-op", "per-op"])
    pool = dice.sample(listing, 40) + [row for row in listing if row["op"] == "OneHot"][:2]
    lines = ["# random", ""]
    if mode == "global" or dice.random() < 0.03:
        lines.append("!globally_allowed_types;" + ", ".join(dice.sample(TYPES, dice.randint(1, 5))))
    if dice.random() < 0.2:
        lines.append("!no_ops_specified_means_all_ops_are_required")
    for _ in range(dice.choice([0, 3, 8, 20])):
        first = dice.choice(pool)
        opsets = [first["start"], *(str(dice.randint(1, 24)) for _ in range(dice.randrange(3)))]
        same = [row["op"] for row in pool if row["domain"] == first["domain"]]
        ops = [first["op"], *dice.choices(same, k=dice.randrange(8))]
        ops = [op + random_types(dice, op) if mode == "per-op" and dice.random() < 0.7 else op for op in ops]
        line = f"{first['domain']};{','.join(opsets)};{dice.choice([',', ', ', ' ,', ',,']).join(ops)}"
        if dice.random() < 0.1:
            at = dice.randrange(len(line))
            line = line[:at] + dice.choice([*"{};,_+# \t\xa0é", ""]) + line[at + dice.randrange(2) :]
        lines.append(line)
    dice.shuffle(lines)
    return dice.choice(["\n", "\r\n", "\r"]).join(lines)


def check_random_configs(given: argparse.Namespace, listing: list[Row], work: Path) -> None:
    sys.path.insert(0, str(given.root / "tools/ci_build"))
    is_displaced = (given.root / "tools/ci_build/reduce_op_kernels_upstream.py").exists()
    script = importlib.import_module("reduce_op_kernels_upstream" if is_displaced else "reduce_op_kernels")
    logging.disable()

    def upstream(config: Path, flags: dict[str, bool]) -> Row | None:
        shutil.rmtree(work / "theirs", ignore_errors=True)
        try:
            script.reduce_ops(config_path=str(config), build_dir=str(work / "theirs"), **flags)
        except Exception:
            return None
        return digests(work / "theirs")

    config, merged, refused = work / "random.config", work / "merged.config", 0
    for seed in range(given.rounds):
        dice = random.Random(seed)
        config.write_bytes(random_config(dice, listing).encode())
        flags = {flag: dice.random() < (0.8 if flag == FLAGS[0] else 0.4) for flag in FLAGS}
        options = [f"--{flag}" for flag in FLAGS if flags[flag]]
        want = upstream(config, flags)
        assert reduce(given, config, work / "ours", options) == want, (seed, options, config.read_text())
        refused += want is None
        merge = [given.bin / "ortreduce", "--merge", config, "-o", merged]
        if seed % 10 == 0 and want and subprocess.run(merge, capture_output=True).returncode == 0:
            theirs = upstream(merged, flags)
            assert theirs and theirs == reduce(given, merged, work / "ours", options), (seed, "merged")
    assert refused < given.rounds * 0.6, "the tree's script refuses too much to be an oracle"
    print(f"{given.rounds} random configs agree with the tree's script; both refuse {refused}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("--bin", type=Path, required=True)
    parser.add_argument("--corpus", type=Path, help="the folder of EXPECTED.tsv")
    parser.add_argument("--rounds", type=int, default=300, help="random configs; these need flatbuffers")
    given = parser.parse_args()
    sys.dont_write_bytecode = True
    command = [given.bin / "ortkernels", "--ort-root", given.root, "-H"]
    listing = rows_of(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout)
    with tempfile.TemporaryDirectory() as work:
        if given.corpus:
            version = version_of(given.root, given.corpus) or sys.exit("the corpus does not know this tree")
            check_recorded_runs(given, version, Path(work))
            if (recorded := given.corpus / f"registrations-{version}.tsv").exists():
                check_listing(listing, recorded)
        if given.rounds:
            check_random_configs(given, listing, Path(work))


if __name__ == "__main__":
    main()
