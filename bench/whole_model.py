"""Times a whole timm model with stock PyTorch and on Lockstep, in turns, and checks that their logits agree."""

import argparse
import copy
import os
import statistics
import time
from collections.abc import Callable
from functools import partial

import timm
import torch

import lockstep.torch


def infer(model: torch.nn.Module, images: torch.Tensor) -> None:
    with torch.no_grad():
        model.eval()(images)


def train(model: torch.nn.Module, images: torch.Tensor) -> None:
    model.zero_grad()
    model.train()(images).logsumexp(1).mean().backward()


def layers_of(model: torch.nn.Module, images: torch.Tensor) -> Callable[[], None]:
    """Runs only the convolution and linear layers, each on the input that it has in the model."""
    calls: list[tuple[torch.nn.Module, torch.Tensor]] = []
    hooks = [
        layer.register_forward_pre_hook(lambda layer, inputs: calls.append((layer, inputs[0])))
        for layer in model.modules()
        if isinstance(layer, torch.nn.Conv2d | torch.nn.Linear)
    ]
    infer(model, images)
    for hook in hooks:
        hook.remove()

    def run() -> None:
        with torch.no_grad():
            for layer, x in calls:
                layer(x)

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="resnet18", help="its weights are random, so nothing is downloaded")
    parser.add_argument("--batch", type=int, default=16, help="images in each step")
    parser.add_argument("--rounds", type=int, default=5, help="how often each side is timed")
    parser.add_argument("--tensors", default="cpu", help="PyTorch's device: cpu or cuda")
    parser.add_argument("--device", help="Lockstep's device for tensors of the CPU, such as ocl:1")
    parser.add_argument("--channels-last", action="store_true", help="with weights and images in NHWC")
    parser.add_argument("--half", action="store_true", help="with weights and images in f16")
    arguments = parser.parse_args()

    torch.set_num_threads(len(os.sched_getaffinity(0)))  # As many as PoCL takes.
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False  # Both sides compute in f32.
    layout = torch.channels_last if arguments.channels_last else torch.contiguous_format
    dtype, tolerance = (torch.float16, 2e-2) if arguments.half else (torch.float32, 1e-3)
    stock = timm.create_model(arguments.model).to(arguments.tensors, dtype, memory_format=layout).eval()
    ours = lockstep.torch.convert(copy.deepcopy(stock), device=arguments.device)
    images = torch.randn(arguments.batch, 3, 224, 224).to(arguments.tensors, dtype, memory_format=layout)
    with torch.no_grad():
        torch.testing.assert_close(ours(images), stock(images), rtol=tolerance, atol=tolerance)  # type: ignore[attr-defined, unused-ignore]

    print(f"{arguments.model}, batch {arguments.batch}, PyTorch {torch.__version__}, {torch.get_num_threads()} threads")
    steps: dict[str, Callable[[torch.nn.Module], Callable[[], None]]] = {
        "layers": lambda model: layers_of(model, images),
        "infer": lambda model: partial(infer, model, images),
        "train": lambda model: partial(train, model, images),
    }
    for name, step_of in steps.items():
        runs = step_of(stock), step_of(ours)
        times: tuple[list[float], list[float]] = [], []
        for _ in range(1 + arguments.rounds):
            for run, samples in zip(runs, times, strict=True):
                start = time.perf_counter()
                run()
                if images.is_cuda:
                    torch.cuda.synchronize()
                samples.append(1e3 * (time.perf_counter() - start))
        # The first round compiles.
        theirs, mine = (statistics.median(samples[1:]) for samples in times)
        print(f"{name}: PyTorch {theirs:.1f} ms, Lockstep {mine:.1f} ms, {theirs / mine:.2f} x its speed")


if __name__ == "__main__":
    main()
