"""The host time of small operators on the device "lockstep". lockstep-graph-overhead gives that of a bare launch."""

import statistics
import time
from collections.abc import Callable

import torch

import lockstep.torch  # noqa: F401

CALLS, ROUNDS = 50, 200  # Few enough calls that no driver's queue fills and makes the host wait.


def microseconds_of(call: Callable[[], object]) -> float:
    rounds = []
    for _ in range(ROUNDS):
        torch.accelerator.synchronize()
        began = time.perf_counter()
        for _ in range(CALLS):
            call()
        rounds.append((time.perf_counter() - began) / CALLS)
    return 1e6 * statistics.median(rounds)


def main() -> None:
    x, row = torch.ones(32, 32, device="lockstep"), torch.ones(32, device="lockstep")
    calls: dict[str, Callable[[], object]] = {
        "relu": x.relu,
        "x + x": lambda: x + x,
        "x * 2": lambda: x * 2,
        "sum": lambda: x.sum(1),
        "softmax": lambda: x.softmax(1),
        "mm": lambda: x.mm(x),
        "layer_norm": lambda: torch.layer_norm(x, [32], row, row),
        "dropout": lambda: torch.dropout(x, 0.5, True),
    }
    for name, call in calls.items():
        print(f"{microseconds_of(call):7.1f} us  {name}")


if __name__ == "__main__":
    main()
