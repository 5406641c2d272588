"""Stands in for ONNX Runtime's tools/ci_build/reduce_op_kernels.py, and runs `ortreduce` instead.

ORTREDUCE names the binary if it is not on PATH. ORTREDUCE_FLAGS adds flags, such as --repair.
ORT_ROOT names the source tree if this file is not in it.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path


def reduce_ops(
    config_path: "str | os.PathLike[str]",
    build_dir: "str | os.PathLike[str]",
    enable_type_reduction: bool,
    use_cuda: bool,
    is_extended_minimal_build_or_higher: bool,
) -> None:
    """Writes build_dir/op_reduction.generated. Raises RuntimeError if that fails."""
    flags = {
        "--enable_type_reduction": enable_type_reduction,
        "--use_cuda": use_cuda,
        "--is_extended_minimal_build_or_higher": is_extended_minimal_build_or_higher,
    }
    arguments = [os.path.abspath(config_path), "--cmake_build_dir", os.path.abspath(build_dir)]
    status = _run([*arguments, *(flag for flag, is_set in flags.items() if is_set)])
    if status != 0:
        raise RuntimeError(f"ortreduce ended with status {status}; its message is above")


def _run(arguments: "list[str]") -> int:
    binary = os.environ.get("ORTREDUCE") or "ortreduce"
    command = [binary, *_root_option(), *shlex.split(os.environ.get("ORTREDUCE_FLAGS", "")), *arguments]
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, check=False).returncode
    except OSError as error:
        raise RuntimeError(f"cannot run {binary}: {error}; put it on PATH or set ORTREDUCE") from error


def _root_option() -> "list[str]":
    """The tree that holds this file or build.py. Failing those, ortreduce looks around itself."""
    for script in (__file__, sys.argv[0]):
        # Not resolved, since this file may be linked into the tree.
        for folder in Path(os.path.abspath(script)).parents:
            if (folder / "onnxruntime/core/providers").is_dir():
                return ["--ort-root", str(folder)]
    return ["--ort-root", os.environ["ORT_ROOT"]] if os.environ.get("ORT_ROOT") else []


if __name__ == "__main__":
    sys.exit(_run(sys.argv[1:]))
