"""Times scaled_dot_product_attention on the device "lockstep" and with stock PyTorch, in turns."""

import argparse
from typing import NamedTuple

import torch
from sides import Side, differs, first_step, medians_in_turns, process_on
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel


class Shape(NamedTuple):
    batch: int
    heads: int
    queries: int
    keys: int
    size: int
    is_causal: bool = False


ON_A_GPU = [
    Shape(4, 32, 4096, 4096, 128),
    Shape(4, 32, 4096, 4096, 128, True),
    Shape(8, 12, 1024, 1024, 64, True),
    Shape(128, 12, 197, 197, 64),
    Shape(1, 32, 1, 16384, 128),
]
ON_A_CPU = [
    Shape(1, 4, 2048, 2048, 128),
    Shape(1, 12, 1024, 1024, 64, True),
    Shape(4, 12, 197, 197, 64),
    Shape(1, 8, 1024, 1024, 40),
    Shape(1, 32, 1, 2048, 64),
]
# By name, since an SDPBackend cannot be sent to another process.
PEERS = {
    "cpu": {"PyTorch": "FLASH_ATTENTION"},
    "cuda": {"cuDNN": "CUDNN_ATTENTION", "FlashAttention-2": "FLASH_ATTENTION"},
}


def prepare(shape: Shape, dtype: torch.dtype, backward: bool, backend: str | None) -> None:
    Side.settings.close()
    if backend is not None:
        Side.settings.enter_context(sdpa_kernel(getattr(SDPBackend, backend)))
    torch.manual_seed(0)
    q, k, v, dy = (
        torch.randn(shape.batch, shape.heads, length, shape.size).to(Side.device, dtype).requires_grad_(backward)
        for length in (shape.queries, shape.keys, shape.keys, shape.queries)
    )

    def attend() -> torch.Tensor:
        return functional.scaled_dot_product_attention(q, k, v, is_causal=shape.is_causal)

    y = attend()

    def step() -> torch.Tensor:
        result = torch.autograd.grad(y, (q, k, v), dy, retain_graph=True)[0] if backward else attend()
        return result[0, 0, -1]

    Side.step = step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", choices=["cpu", "cuda"], default="cpu", help="in f32 and in bf16 respectively")
    parser.add_argument("--rounds", type=int, default=7, help="how often each side is timed")
    parser.add_argument("--steps", type=int, default=5, help="in each round")
    options = parser.parse_args()

    dtype, tolerance = (torch.float32, 1e-4) if options.peer == "cpu" else (torch.bfloat16, 5e-2)
    peers = PEERS[options.peer]
    sides = [process_on(device) for device in ("lockstep", *[options.peer] * len(peers))]
    for shape in ON_A_CPU if options.peer == "cpu" else ON_A_GPU:
        for backward in (False, True) if shape.queries > 1 else (False,):
            for preparation in [
                side.submit(prepare, shape, dtype, backward, backend)
                for side, backend in zip(sides, (None, *peers.values()), strict=True)
            ]:
                preparation.result()
            found, *expected = (side.submit(first_step).result()[1] for side in sides)
            if any(differs(found, each, tolerance) for each in expected):
                raise SystemExit(f"{shape}: the results differ")
            ours, *theirs = medians_in_turns(sides, options.rounds, options.steps)
            ratios = ", ".join(f"{seconds / ours:.2f} x {name}" for name, seconds in zip(peers, theirs, strict=True))
            print(f"{shape} {'backward' if backward else 'forward'}: {1e3 * ours:.3f} ms, {ratios}", flush=True)


if __name__ == "__main__":
    main()
