"""Keeps the strides of results as they were traced, since the trace has dropped copies and made views by them."""

from __future__ import annotations

import operator
from typing import Any

import torch
from torch import Tensor, fx
from torch._prims_common import compute_elementwise_output_logical_to_physical_perm, suggest_memory_format
from torch._subclasses.fake_impls import op_implementations_dict

aten = torch.ops.aten


def trace_convolutions_as_the_device_runs_them() -> None:
    """PyTorch takes it that a device it does not know never keeps channels last."""
    for op, first_factor in (aten.convolution.default, 0), (aten.convolution_backward.default, 1):
        op_implementations_dict[op] = _in_the_layout_of_its_factors(op_implementations_dict[op], first_factor)


def trace_attention_gradients_without_running_them() -> None:
    """PyTorch 2.11 would run the operator on zeros to learn its results' shapes."""

    def trace(mode: Any, _op: Any, _gradient: Tensor, *arguments: Any, **_named: Any) -> Any:
        if arguments[0].device.type != "lockstep":
            return NotImplemented
        with mode:
            return *map(torch.empty_like, arguments[:3]), None

    op_implementations_dict[aten._scaled_dot_product_fused_attention_overrideable_backward.default] = trace


def _in_the_layout_of_its_factors(usual: Any, first_factor: int) -> Any:
    def trace(mode: Any, op: Any, *arguments: Any, **named: Any) -> Any:
        results = usual(mode, op, *arguments, **named)
        x, w = arguments[first_factor : first_factor + 2]
        if x.device.type != "lockstep":
            return results
        layout = suggest_memory_format(x if suggest_memory_format(x) != torch.contiguous_format else w)

        def laid_out(y: Tensor | None) -> Tensor | None:
            return y if y is None or y.dim() == 1 else torch.empty_like(y, memory_format=layout)

        with mode:
            return laid_out(results) if isinstance(results, Tensor) else tuple(map(laid_out, results))

    return trace


def is_alias(node: fx.Node) -> bool:
    if node.target is operator.getitem:
        return any(map(is_alias, node.all_input_nodes))
    schema = getattr(node.target, "_schema", None)
    return schema is not None and any(result.alias_info is not None for result in schema.returns)


def traced_order(node: fx.Node) -> list[int] | None:
    """The axes of a new tensor from the slowest to the fastest, if the device has a say in that."""
    traced = node.meta.get("val")
    if not isinstance(traced, Tensor) or traced.dim() < 2 or is_alias(node) or "_strided" in str(node.target):
        return None
    return compute_elementwise_output_logical_to_physical_perm(traced)[0]


def in_order(tensor: Tensor, order: list[int]) -> Tensor:
    permuted = tensor.permute(order)
    if permuted.is_contiguous():
        return tensor
    return permuted.contiguous().permute([order.index(axis) for axis in range(len(order))])
