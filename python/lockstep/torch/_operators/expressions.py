"""The library's expressions and scans, on PyTorch's tensors."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

Number = int | float
Operand = Tensor | Number | None

CASTS = {torch.float16: "f16", torch.bfloat16: "bf16", torch.float32: "f32", torch.float64: "f64"}


def write(expression: str, outputs: dict[str, Tensor], axes: Sequence[int] = (), /, **operands: Operand) -> None:
    """Operands that are None are left out."""
    tensors = {name: x for name, x in operands.items() if isinstance(x, Tensor)}
    numbers = {name: x for name, x in operands.items() if x is not None and name not in tensors}
    names = [*tensors, *outputs, *numbers]
    torch.ops.lockstep.map(expression, names, [*tensors.values()], [*outputs.values()], [*numbers.values()], axes)


def write_each(expression: str, outputs: dict[str, list[Tensor]], /, **operands: list[Tensor] | Operand) -> None:
    """`write` for the first tensors of all lists, then for the second, and so on, in few launches."""
    sets = len(next(iter(outputs.values())))
    lists = {name: [x] * sets if isinstance(x, Tensor) else x for name, x in operands.items()}
    tensors = {name: x for name, x in lists.items() if isinstance(x, list)}
    numbers = {name: x for name, x in operands.items() if x is not None and name not in tensors}
    read, written = ([x for each in zip(*side.values(), strict=True) for x in each] for side in (tensors, outputs))
    if sets > 0:
        torch.ops.lockstep.map_each(
            expression, [*tensors, *outputs, *numbers], read, written, [*numbers.values()], sets
        )


def fill(out: Tensor, expression: str, /, **operands: Operand) -> Tensor:
    write(expression, {"out": out}, **operands)
    return out


def like(model: Tensor, expression: str, dtype: torch.dtype | None = None, /, **operands: Operand) -> Tensor:
    return fill(torch.empty_like(model, dtype=dtype), expression, **operands)


def sum_type(tensor: Tensor) -> torch.dtype:
    return torch.float32 if tensor.dtype in {torch.float16, torch.bfloat16} else tensor.dtype


def running(combine: str, x: Tensor, dim: int) -> Tensor:
    y = torch.empty_like(x)
    torch.ops.lockstep.scan(y, dim, x, combine)
    return y


def axis_of(tensor: Tensor, dim: int) -> int:
    rank = max(tensor.dim(), 1)
    if not -rank <= dim < rank:
        raise IndexError(f"Dimension out of range (expected to be in range of [{-rank}, {rank - 1}], but got {dim})")
    return dim % rank


def with_an_axis(tensor: Tensor) -> Tensor:
    return tensor if tensor.dim() > 0 else tensor.view(1)
