"""rcclsum on full flight-recorder dumps of a hung job, beside torchfrtrace if that is on PATH."""

import pickle
import shutil
from functools import partial
from pathlib import Path

from harness import Command, Context, compare, target

ENTRIES = 2000
STUCK_RANK = 5
FRAMES = [{"name": "step", "filename": f"/home/u/layer{depth}.py", "line": 40 + depth} for depth in range(20)]


def entry(number: int, is_done: bool) -> dict[str, object]:
    elements = 1024 << number % 7
    return {
        "frames": list(FRAMES),
        "record_id": number,
        "pg_id": 0,
        "process_group": ("0", "default_pg"),
        "collective_seq_id": number + 1,
        "p2p_seq_id": 0,
        "op_id": number + 1,
        "profiling_name": "nccl:all_reduce",
        "time_created_ns": 1_790_000_000_000_000_000 + number * 10**7,
        "input_sizes": [[elements]],
        "input_dtypes": ["BFloat16"],
        "output_sizes": [[elements]],
        "output_dtypes": ["BFloat16"],
        "state": "completed" if is_done else "scheduled",
        "time_discovered_started_ns": None,
        "time_discovered_completed_ns": None,
        "retired": is_done,
        "timeout_ms": 600_000,
        "is_p2p": False,
        "thread_id": "1",
        "thread_name": "python",
    }


def dump(ranks: int, queued: int) -> bytes:
    done = ENTRIES - 1
    status = {"last_enqueued_collective": queued, "last_started_collective": -1}
    recording = {
        "version": "2.10",
        "pg_config": {"0": {"name": "0", "desc": "default_pg", "ranks": str(list(range(ranks)))}},
        "pg_status": {"0": {**status, "last_completed_collective": done}},
        "entries": [entry(number, number < done) for number in range(queued)],
    }
    return pickle.dumps(recording, protocol=2)


def write_dumps(folder: Path, ranks: int) -> None:
    """The waiting ranks' dumps are links to one file, which saves gigabytes of disk."""
    folder.mkdir()
    (folder / "trace_0").write_bytes(dump(ranks, ENTRIES))
    (folder / f"trace_{STUCK_RANK}").write_bytes(dump(ranks, ENTRIES - 1))
    for rank in set(range(1, ranks)) - {STUCK_RANK}:
        (folder / f"trace_{rank}").hardlink_to(folder / "trace_0")


def run(context: Context) -> None:
    for ranks in (16, 10_000):
        folder = context.generated(f"dumps-{ranks}", partial(write_dumps, ranks=ranks))
        commands = [Command("rcclsum", [context.tool("rcclsum"), folder], rounds=3 if ranks == 16 else 1)]
        if ranks == 16 and (peer := shutil.which("torchfrtrace")):
            commands.append(Command("torchfrtrace", [peer, "--prefix", "trace_", folder], rounds=3))
        cost = compare(f"rcclsum: {ranks} dumps of {ENTRIES} entries", commands)["rcclsum"]
    target("wall seconds", cost.wall, at_most=30)
    target("peak MiB", cost.peak_mib, at_most=1024)
