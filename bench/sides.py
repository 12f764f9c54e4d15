"""The processes that the benchmarks of PyTorch time in turns.

Each side has one of its own, since PyTorch runs backward passes on only one kind of accelerator in a process.
"""

import importlib
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

import torch


class Side:
    """The state of one process."""

    device = torch.device("cpu")
    settings = ExitStack()
    step: Callable[[], torch.Tensor]


def start(device: str) -> None:
    if device == "lockstep":
        os.environ["LOCKSTEP_TORCH_FALLBACK"] = "error"
        importlib.import_module("lockstep.torch")
    Side.device = torch.device(device)
    torch.set_num_threads(len(os.sched_getaffinity(0)))  # As many as PoCL takes.
    torch.backends.cudnn.benchmark = True


def process_on(device: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), start, (device,))


def first_step() -> tuple[float, list[float]]:
    """Its seconds, and some results."""
    began = time.perf_counter()
    results = Side.step().tolist()
    return time.perf_counter() - began, results


def timed_steps(count: int) -> float:
    """The seconds of each."""
    began = time.perf_counter()
    for _ in range(count - 1):
        Side.step()
    Side.step().cpu()
    return (time.perf_counter() - began) / count


def medians_in_turns(sides: Sequence[ProcessPoolExecutor], rounds: int, steps: int) -> list[float]:
    times = [[side.submit(timed_steps, steps).result() for side in sides] for _ in range(rounds)]
    return [statistics.median(of_side) for of_side in zip(*times, strict=True)]


def differs(found: list[float], expected: list[float], tolerance: float) -> bool:
    return not torch.dist(torch.tensor(found), torch.tensor(expected)) < tolerance * torch.tensor(expected).norm()
