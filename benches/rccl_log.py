"""A seeded, healthy RCCL 2.27 log of any size, in which every rank makes the same calls."""

import random
from collections.abc import Iterator
from pathlib import Path

MIXES = ("dense", "chatty", "sparse")
GPUS_PER_HOST = 8
OPS = ("AllReduce", "AllGather", "ReduceScatter", "Broadcast")
ELEMENT_BYTES = {7: 4, 9: 2}


def head(rank: int) -> str:
    host, gpu = divmod(rank, GPUS_PER_HOST)
    return f"node{host:04}:{4100 + gpu}:{4100 + gpu} [{gpu}] NCCL INFO "


def pointer(rank: int) -> str:
    return hex(0x55D0C0000000 + rank * 8000)


def bus(rank: int) -> str:
    return f"{rank % GPUS_PER_HOST + 1:x}1000"


def init_records(rank: int, ranks: int) -> Iterator[str]:
    gpu, peer = rank % GPUS_PER_HOST, (rank + 1) % ranks
    comm = (
        f"ncclCommInitRank comm {pointer(rank)} rank {rank} nranks {ranks} cudaDev {gpu} nvmlDev {gpu} "
        f"busId {bus(rank)} commId 0x5eed5eed5eed5eed"
    )
    via = "via P2P/IPC" if peer // GPUS_PER_HOST == rank // GPUS_PER_HOST else "[send] via NET/IB/0/GDRDMA"
    for message in (
        "ROCr version 1.18",
        "NCCL_CROSS_NIC set by environment to 1.",
        "Using network IB",
        f"{comm} - Init START",
        "Pattern 4, crossNic 0, nChannels 4, bw 24.000000/24.000000, type XGMI/PXB, sameChannels 1",
        f"Channel 00/0 : {rank}[{bus(rank)}] -> {peer}[{bus(peer)}] {via} "
        f"comm {pointer(rank)} nRanks {ranks}",
        f"{comm} - Init COMPLETE",
    ):
        yield f"{head(rank)}{message}\n"


def step_records(step: int, mix: str, ranks: int, shown: range) -> Iterator[str]:
    """`chatty` adds RCCL's three records per call, and `sparse` 99 lines of the application."""
    draw = random.Random(step)
    op, count, datatype = draw.choice(OPS), 8 ** draw.randrange(9), draw.choice(list(ELEMENT_BYTES))
    size = count * ELEMENT_BYTES[datatype]
    for rank in shown:
        start, buffer = head(rank), hex(0x7F0000000000 + draw.getrandbits(26) * 512)
        yield (
            f"{start}{op}: opCount {step:x} sendbuff {buffer} recvbuff {buffer} acc (nil) count {count} "
            f"datatype {datatype} op 0 root 0 comm {pointer(rank)} [nranks={ranks}] "
            f"stream 0x55aa{rank:06x} task 0 globalrank {rank}\n"
        )
        if rank == 0:
            protocol = "LL" if size < 1 << 16 else "SIMPLE"
            yield f"{start}{op}: {size} Bytes -> Algo RING proto {protocol} channel{{Lo..Hi}}={{0..3}}\n"
        if mix == "chatty":
            threshold = f"threadThreshold:16 nBytes:{size} nc:4\n"
            yield f"{start}pre-adjustment {threshold}{start}minNChannels:-2\n"
            yield f"{start}post-adjustment based on {threshold}"
        elif mix == "sparse":
            figures = "loss 2.718281 | lr 3.0e-04 | 41523.7 tokens/s | grad norm 0.577 | mem 61.2 GiB"
            yield f"step {step} | {figures}\n" * 99


def write_log(path: Path, mix: str, megabytes: int, ranks: int = 64) -> None:
    with path.open("w") as log:
        written = sum(log.write("".join(init_records(rank, ranks))) for rank in range(ranks))
        step = 0
        while written < megabytes * 10**6:
            written += log.write("".join(step_records(step, mix, ranks, range(ranks))))
            step += 1
