"""Times whole models on the device "lockstep" and with stock eager PyTorch, in turns. Their weights are random."""

import argparse
import itertools
import json
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import timm
import torch
import transformers
from sides import Side, differs, first_step, medians_in_turns, process_on

# Each with its batch.
ON_A_GPU = ["resnet50:256", "mobilenetv2_100:128", "vit_base_patch16_224:128", "gpt2:8"]
ON_A_CPU = ["resnet18:16", "vit_tiny_patch16_224:16", "distilgpt2:2"]
# Whether each runs on Lockstep, and its backend of torch.compile.
SIDES = {"stock": (False, None), "inductor": (False, "inductor"), "eager": (True, None), "compiled": (True, "lockstep")}


def build(name: str, batch: int, dtype: torch.dtype, tokens: int) -> tuple[Any, Callable[[], Any]]:
    """A model, and what gives its logits."""
    torch.manual_seed(0)
    model: Any
    if name.endswith("gpt2"):
        config = transformers.GPT2Config(n_layer=6 if name == "distilgpt2" else 12, use_cache=False)
        model = transformers.AutoModelForCausalLM.from_config(config).to(Side.device, dtype)
        text = torch.randint(config.vocab_size, (batch, tokens)).to(Side.device)
        return model, lambda: model(text).logits
    model = timm.create_model(name).to(Side.device, dtype, memory_format=torch.channels_last)
    images = torch.randn(batch, 3, 224, 224).to(Side.device, dtype, memory_format=torch.channels_last)
    return model, lambda: model(images)


def prepare(name: str, batch: int, dtype: torch.dtype, tokens: int, trains: bool, backend: str | None) -> None:
    model, logits = build(name, batch, dtype, tokens)
    if backend:
        model.compile(backend=backend)
    model.train(trains)
    optimiser = torch.optim.AdamW(model.parameters(), 1e-5)

    def step() -> torch.Tensor:
        optimiser.zero_grad()
        with torch.set_grad_enabled(trains):
            rows: torch.Tensor = logits().flatten(0, -2)
        if trains:
            labels = torch.arange(len(rows), device=Side.device) % rows.size(1)
            torch.autograd.backward(torch.nn.functional.cross_entropy(rows, labels))
            optimiser.step()
        return rows.detach()[0]

    Side.step = step


def peak_memory() -> int:
    """The most that tensors take in a step."""
    if Side.device.type == "cpu":
        return 0
    torch.accelerator.reset_peak_memory_stats()
    Side.step().cpu()
    return torch.accelerator.max_memory_allocated()


class Comparison:
    """One model and one kind of work on every side. It starts to compile in the background."""

    def __init__(self, model: str, work: str, options: argparse.Namespace) -> None:
        self.model, self.work, self.names = model, work, ["stock", *options.sides]
        name, batch = model.split(":")
        dtype, self.tolerance = (torch.float32, 1e-4) if options.peer == "cpu" else (torch.bfloat16, 5e-2)
        tokens = options.tokens or (128 if options.peer == "cpu" else 1024)
        self.sides = [process_on("lockstep" if SIDES[side][0] else options.peer) for side in self.names]
        self.preparations = [
            process.submit(prepare, name, int(batch), dtype, tokens, work == "training", SIDES[side][1])
            for side, process in zip(self.names, self.sides, strict=True)
        ]
        self.first_steps = [process.submit(first_step) for process in self.sides]

    def verify(self) -> None:
        for preparation in self.preparations:
            preparation.result()
        expected, *others = (step.result()[1] for step in self.first_steps)
        for side, found in zip(self.names[1:], others, strict=True):
            if self.work == "inference" and differs(found, expected, self.tolerance):  # In training, dropout differs.
                raise SystemExit(f"{self.model}: the logits of {side} differ from stock PyTorch's")

    def measure(self, rounds: int, steps: int) -> dict[str, Any]:
        times = medians_in_turns(self.sides, rounds, steps)
        peaks = [process.submit(peak_memory).result() for process in self.sides]
        for side, seconds, peak, first in zip(self.names, times, peaks, self.first_steps, strict=True):
            memory = f" in {peak / peaks[0]:.2f} x its memory" if peaks[0] else ""
            print(
                f"{self.model} {self.work}, {side}: {1e3 * seconds:.2f} ms, {times[0] / seconds:.2f} x stock's",
                f"speed{memory}; the first step took {first.result()[0]:.1f} s",
                flush=True,
            )
        for process in self.sides:
            process.shutdown(wait=False)
        seconds_by_side = dict(zip(self.names, times, strict=True))
        return {"model": self.model.partition(":")[0], "work": self.work, "seconds": seconds_by_side}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="NAME:BATCH, of timm's models, gpt2 or distilgpt2")
    parser.add_argument("--peer", choices=["cpu", "cuda"], default="cpu", help="in f32 and in bf16 respectively")
    parser.add_argument("--sides", nargs="+", default=["eager", "compiled"], choices=list(SIDES)[1:])
    parser.add_argument("--only", choices=["inference", "training"])
    parser.add_argument("--tokens", type=int, help="of each text: 128 beside the CPU, and 1024 beside CUDA")
    parser.add_argument("--jobs", type=int, default=1, help="comparisons that compile at once, before any is timed")
    parser.add_argument("--rounds", type=int, default=5, help="how often each side is timed")
    parser.add_argument("--steps", type=int, default=3, help="in each round")
    parser.add_argument("--json", type=Path, help="where the times go")
    options = parser.parse_args()

    works = [options.only] if options.only else ["inference", "training"]
    waiting = itertools.product(options.models or (ON_A_CPU if options.peer == "cpu" else ON_A_GPU), works)
    results = []
    while comparisons := [Comparison(*each, options) for each in itertools.islice(waiting, options.jobs)]:
        for comparison in comparisons:
            comparison.verify()
        results += [comparison.measure(options.rounds, options.steps) for comparison in comparisons]
    for work, side in itertools.product(works, options.sides):
        ratios = [each["seconds"]["stock"] / each["seconds"][side] for each in results if each["work"] == work]
        print(f"{work}, {side}: the geometric mean is {statistics.geometric_mean(ratios):.2f} x {torch.__version__}")
    if options.json:
        options.json.write_text(json.dumps(results))


if __name__ == "__main__":
    main()
