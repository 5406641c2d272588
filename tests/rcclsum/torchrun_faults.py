"""Makes rank 2 of 4 fail under the real torchrun, and checks rcclsum's verdict. See `make torchrun-test`."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

CULPRIT = 2
# The verdict's code for each fault, from the log alone or with the ranks' flight-recorder dumps.
FAULTS = {
    "none": "-",
    "exception": "application-error",
    "segfault": "killed-by-signal",
    "abort": "killed-by-signal",
    "kill": "killed-by-signal",
    "hang": "rank-behind",
    "mismatch": "call-mismatch",
}
SIGNALS = {"segfault": signal.SIGSEGV, "abort": signal.SIGABRT, "kill": signal.SIGKILL}


def work(fault, folder):
    import torch
    import torch.distributed as dist

    dist.init_process_group("gloo", timeout=timedelta(seconds=20))
    rank, tensor = dist.get_rank(), torch.ones(1024)

    def dump():
        Path(folder, f"trace_{rank}").write_bytes(torch._C._distributed_c10d._dump_fr_trace())

    try:
        for step in range(8):
            if rank != CULPRIT or step != 5 or fault == "none":
                dist.all_reduce(tensor)
            elif fault == "exception":
                raise ValueError("a bad batch")
            elif fault == "mismatch":
                dist.broadcast(tensor, 0)
            elif fault == "hang":
                dump()
                time.sleep(600)
            else:
                os.kill(os.getpid(), SIGNALS[fault])
    finally:
        if fault in ("none", "hang", "mismatch"):
            dump()
            # torchrun ends the others when the first has failed.
            time.sleep(2)
    dist.destroy_process_group()


def check(rcclsum):
    wrong = 0
    for fault, code in FAULTS.items():
        with tempfile.TemporaryDirectory() as folder, Path(folder, "job.log").open("w") as log:
            torchrun = [
                sys.executable,
                "-m",
                "torch.distributed.run",
                "--nproc-per-node=4",
                "--master-addr=127.0.0.1",
            ]
            environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
            subprocess.run(
                [*torchrun, __file__, fault, folder], stdout=log, stderr=log, env=environment, check=False
            )
            row = subprocess.run(
                [rcclsum, "-t", "verdict", folder], capture_output=True, text=True, check=True
            ).stdout
        cells = row.split("\t")
        is_right = (cells[3], cells[5], row.count("\n")) == (
            code,
            "-" if fault == "none" else str(CULPRIT),
            1,
        )
        print("right" if is_right else "WRONG", fault, row, end="")
        wrong += not is_right
    sys.exit(wrong > 0)


if __name__ == "__main__":
    if "LOCAL_RANK" in os.environ:
        work(*sys.argv[1:])
    else:
        check(sys.argv[1])
