"""Changes to a graph of ATen's operators before it is captured."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, fx
from torch._prims.rng_prims import run_and_save_rng_state, run_with_rng_state
from torch.fx.experimental.symbolic_shapes import statically_known_true, sym_eq
from torch.utils._pytree import tree_leaves

from .. import _module
from .layouts import is_alias

aten = torch.ops.aten

_EMPTY = {aten.empty, aten.empty_like, aten.empty_strided, aten.new_empty, aten.new_empty_strided}
_IN_PLACE = {
    aten.index_copy.default: aten.index_copy_.default,
    aten.index_put.default: aten.index_put_.default,
    aten.index_add.default: aten.index_add_.default,
    aten.scatter.src: aten.scatter_.src,
}


def clear_empty_tensors(graph: fx.Graph) -> None:
    """Tracing fills one in pieces by copying the whole, and a graph refuses to read what nothing wrote."""
    for node in graph.nodes:
        if getattr(node.target, "overloadpacket", None) in _EMPTY:
            with graph.inserting_after(node):
                cleared = graph.call_function(aten.zero_.default, (node,))
            cleared.meta = node.meta
            node.replace_all_uses_with(cleared)
            cleared.args = (node,)


def repeat_draws(graph: fx.Graph) -> None:
    """A checkpoint draws its numbers again for the backward pass, by operators that know only PyTorch's devices."""
    for given, ours in (run_and_save_rng_state, run_and_save), (run_with_rng_state, run_again):
        for node in graph.find_nodes(op="call_function", target=given):
            values = tree_leaves([each.meta.get("val") for each in node.all_input_nodes])
            devices = [node.kwargs.get("device"), *(x.device for x in values if isinstance(x, Tensor))]
            if any(isinstance(device, torch.device) and device.type == "lockstep" for device in devices):
                node.target = ours


def run_and_save(op: Callable[..., Any], *arguments: Any, **named: Any) -> tuple[Tensor, Any]:
    return _module.get_rng_state(), op(*arguments, **named)


def run_again(state: Tensor, op: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    with torch.random.fork_rng([_module.current_device()], device_type="lockstep"):
        _module.set_rng_state(state)
        return op(*arguments, **named)


def share_key_heads(graph: fx.Graph) -> None:
    """Models copy each head of the keys and values for the queries that share it, which attention does not need."""
    for node in graph.find_nodes(
        op="call_function", target=aten._scaled_dot_product_fused_attention_overrideable.default
    ):
        keys, values = map(_before_repeating_heads, node.args[1:3])
        if keys and values and statically_known_true(keys.meta["val"].size(1) == values.meta["val"].size(1)):
            node.args = (node.args[0], keys, values, *node.args[3:])


def _before_repeating_heads(node: Any) -> fx.Node | None:
    """Of `x[:, :, None].expand(batch, heads, copies, length, size).reshape(batch, -1, length, size)`, the x."""
    repeated = node.meta["val"]
    for targets in {aten._unsafe_view.default, aten.view.default}, {aten.clone.default}, {aten.expand.default}:
        if node.target not in targets:
            return None
        node = node.args[0]
    if node.target is not aten.unsqueeze.default or node.args[1] != 2:
        return None
    source: fx.Node = node.args[0]
    shape = source.meta["val"].shape
    is_alike = len(shape) == 4 and all(statically_known_true(shape[axis] == repeated.size(axis)) for axis in (0, 2, 3))
    return source if is_alike else None


def rotate_pointwise(graph: fx.Graph) -> None:
    """A rotary embedding joins two halves, one of them negated. As a choice between them it can be fused."""
    for node in graph.find_nodes(op="call_function", target=aten.cat.default):
        parts: Any = node.args[0]
        if len(parts) != 2 or parts[0].target is not aten.neg.default or node.args[1:] != (-1,):
            continue
        first, second = (part.meta["val"] for part in parts)
        if first.dtype == second.dtype and first.dim() < 6 and statically_known_true(sym_eq(first.shape, second.shape)):
            node.target, node.args = _negated_and_joined, (parts[0].args[0], parts[1])


def _negated_and_joined(first: Tensor, second: Tensor) -> Tensor:
    is_first = torch.arange(2, device=first.device)[:, None] == 0
    both = first.unsqueeze(-2).expand(*first.shape[:-1], 2, -1)
    return torch.where(is_first, -both, second.unsqueeze(-2)).flatten(-2)


def update_in_place(graph: fx.Graph) -> None:
    """Tracing turns an update of a few rows of an input, such as a cache, into two copies of the whole."""
    for copy in graph.find_nodes(op="call_function", target=aten.copy_.default):
        given, updated = copy.args[:2]
        if not isinstance(given, fx.Node) or not isinstance(updated, fx.Node) or updated.target not in _IN_PLACE:
            continue
        is_private = given.op == "placeholder" and given.users.keys() == {updated, copy}
        is_first_only = updated.args[0] is given and given not in tree_leaves(updated.args[1:])
        if is_private and is_first_only and not _reaches_output(updated):
            updated.target = _IN_PLACE[updated.target]
            copy.replace_all_uses_with(updated)
            graph.erase_node(copy)


def save_no_running_statistics(joint: fx.Graph) -> None:
    """In training, a batch norm's gradient is given its running statistics, and does not read them."""
    for node in joint.find_nodes(op="call_function", target=aten.native_batch_norm_backward.default):
        if node.args[7] is True:
            node.args = (*node.args[:3], None, None, *node.args[5:])


def update_running_statistics(graph: fx.Graph) -> None:
    """Tracing has a batch norm update copies of them, which are then copied back."""
    for norm in graph.find_nodes(op="call_function", target=aten._native_batch_norm_legit_functional.default):
        ways = [_way_back(norm, user) for user in norm.users if user.args[1] in (3, 4)]
        if len(ways) != 2 or not all(ways):
            continue
        for way in ways:
            way[-1].replace_all_uses_with(way[-1].all_input_nodes[0])
            for node in reversed(way):
                graph.erase_node(node)
        norm.target, norm.meta["val"] = aten._native_batch_norm_legit.default, norm.meta["val"][:3]


def _way_back(norm: fx.Node, statistic: Any) -> list[fx.Node]:
    """The nodes that take a new statistic to the input that it was made of. None if anything else reads either."""
    given: Any = norm.args[statistic.args[1]]
    way: list[fx.Node] = [statistic]
    for target in aten._to_copy.default, aten.copy_.default:  # In 16 bits it is traced as an f32.
        if [user.target for user in way[-1].users] == [target]:
            way += way[-1].users
    is_private = given.op == "placeholder" and given.users.keys() == {norm, way[-1]} and norm.args.count(given) == 1
    return way if is_private and way[-1].target is aten.copy_.default and way[-1].args[0] is given else []


def _reaches_output(node: fx.Node) -> bool:
    """As itself or as a view, which a later update of the input would then change."""
    views = [
        user
        for user in node.users
        if user.op == "call_function" and user.target is not aten.copy_.default and is_alias(user)
    ]
    return any(user.op == "output" for user in node.users) or any(map(_reaches_output, views))
