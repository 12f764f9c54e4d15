"""PyTorch traces a graph for the overlaps that its first inputs have, and does not trace again for new ones."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection, Sequence
from typing import Any

from torch import Tensor, fx
from torch._C import _storage_address  # type: ignore[attr-defined, unused-ignore]
from torch._C._dynamo.guards import compute_overlapping_tensors
from torch._functorch._aot_autograd.descriptors import SyntheticBaseAOTInput, ViewBaseAOTInput


class NewOverlap(Exception):
    """Raised before a graph has done anything."""


def _sharing_storages(arguments: Sequence[object]) -> list[dict[int, Tensor]]:
    """The tensors of each storage that has several, by position."""
    storages = [_storage_address(argument) for argument in arguments if isinstance(argument, Tensor)]
    if len(set(storages)) == len(storages):
        return []
    groups: dict[int, dict[int, Tensor]] = {}
    for index, argument in enumerate(arguments):
        if isinstance(argument, Tensor) and argument.numel() > 0:
            groups.setdefault(_storage_address(argument), {})[index] = argument
    return [group for group in groups.values() if len(group) > 1]


def _places(arguments: Sequence[object]) -> object:
    return [
        [(index, x.storage_offset(), x.shape, x.stride()) for index, x in group.items()]
        for group in _sharing_storages(arguments)
    ]


def require_apart(arguments: Sequence[object], changed: Collection[int]) -> None:
    """Inputs that overlapped during tracing come as one, so a changed input that overlaps another is a new case."""
    for group in _sharing_storages(arguments):
        members = list(group.items())
        overlapping = [members[place] for place in compute_overlapping_tensors(list(group.values()), symbolic=False)]
        for index, tensor in overlapping:
            if index in changed and any(
                other_index != index and compute_overlapping_tensors([tensor, other], symbolic=False)
                for other_index, other in overlapping
            ):
                raise NewOverlap


def merges_inputs(graph: fx.Graph) -> bool:
    """Whether it takes overlapping inputs as one, and finds them where they lay during tracing."""
    origins = [node.meta.get("desc") for node in graph.find_nodes(op="placeholder")]
    return any(isinstance(origin, SyntheticBaseAOTInput | ViewBaseAOTInput) for origin in origins)


def guarded(
    compiled: Callable[..., Any], eager: Callable[..., Any], merged_inputs: Sequence[object] | None
) -> Callable[..., Any]:
    """Runs a call as it was written if its inputs overlap in a way that the compiled graph does not know."""
    traced = None if merged_inputs is None else _places(merged_inputs)

    def run(*arguments: Any) -> Any:
        if traced is None or _places(arguments) == traced:
            try:
                return compiled(*arguments)
            except NewOverlap:
                pass
        warnings.warn(
            "A compiled graph changes inputs that overlap otherwise than when it was compiled, so this call is eager",
            stacklevel=1,
        )
        return eager(*arguments)

    return run
