"""`make bench`: runs each bench_TOOL.py beside this file, or those that are named."""

import argparse
import importlib
from pathlib import Path

from harness import Context

# These come first, and each begins with its real inputs.
ON_REAL_INPUT = ["rcclsum", "mlirchains"]


def main() -> None:
    found = (path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    tools = [*ON_REAL_INPUT, *sorted(set(found) - set(ON_REAL_INPUT))]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of the release binaries")
    parser.add_argument("--references", type=Path, help="a folder that holds DOMAIN/reference.py")
    parser.add_argument("only", nargs="*", help=f"any of {', '.join(tools)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - set(tools):
        parser.error(f"no benchmark {', '.join(sorted(unknown))}; choose from {', '.join(tools)}")
    binaries = arguments.bin.resolve()
    work = binaries.parent / "bench"
    work.mkdir(exist_ok=True)
    context = Context(binaries, work, arguments.references and arguments.references.resolve())
    for tool in arguments.only or tools:
        importlib.import_module(f"bench_{tool}").run(context)


if __name__ == "__main__":
    main()
