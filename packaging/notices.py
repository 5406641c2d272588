"""Prints the licence notices of the crates that are linked into the binaries for a target."""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

NOTICE_NAMES = ("LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE")
# Zstandard is under BSD or GPL, as we choose. We take BSD.
UNUSED_ALTERNATIVES = ("zstd/COPYING",)


def cargo(*arguments: str) -> str:
    command = [*shlex.split(os.environ.get("CARGO", "cargo")), *arguments, "--locked"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def linked_crates(target: str) -> dict[str, tuple[str, Path]]:
    """Each crate's name and version, with its licence expression and its folder."""
    tree = cargo("tree", "--target", target, "--edges", "normal,no-proc-macro", "--prefix", "none")
    linked = {" ".join(line.split()[:2]) for line in tree.splitlines()[1:]}
    metadata = json.loads(cargo("metadata", "--format-version", "1", "--filter-platform", target))
    known = {
        f"{crate['name']} v{crate['version']}": (crate["license"], Path(crate["manifest_path"]).parent)
        for crate in metadata["packages"]
    }
    return {name: known[name] for name in sorted(linked)}


def notice_files(folder: Path) -> list[Path]:
    """Those in subfolders too, where bundled C code and Unicode's tables have their own."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path.name.upper().startswith(NOTICE_NAMES)
        and path.suffix != ".rs"
        and path.relative_to(folder).as_posix() not in UNUSED_ALTERNATIVES
    ]


def main(target: str) -> None:
    holders: defaultdict[str, list[str]] = defaultdict(list)
    print("The binaries contain these crates. Their notices follow, each distinct text once.\n")
    for name, (expression, folder) in linked_crates(target).items():
        print(f"  {name}: {expression}")
        files = notice_files(folder)
        if not files:
            sys.exit(f"{name} has no licence file in {folder}, so its notice cannot be passed on")
        for path in files:
            holders[path.read_text(encoding="utf-8").strip()].append(f"{name}: {path.relative_to(folder)}")
    for text, sources in holders.items():
        print("", "=" * 80, *sources, "=" * 80, text, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
