"""PyTorch traces a graph for the overlaps that its first inputs have, and does not trace again for new ones."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from torch import Tensor
from torch._C import _storage_address  # type: ignore[attr-defined, unused-ignore]
from torch._C._dynamo.guards import compute_overlapping_tensors


def refuse_overlaps(arguments: Sequence[object], changed: Collection[int]) -> None:
    """Inputs that overlapped during tracing come as one, so a changed input that overlaps another is a new case."""
    storages = [_storage_address(argument) for argument in arguments if isinstance(argument, Tensor)]
    if len(set(storages)) == len(storages):
        return
    sharing: dict[int, list[tuple[int, Tensor]]] = {}
    for index, argument in enumerate(arguments):
        if isinstance(argument, Tensor) and argument.numel() > 0:
            sharing.setdefault(_storage_address(argument), []).append((index, argument))
    for group in sharing.values():
        if len(group) == 1:
            continue
        places = compute_overlapping_tensors([tensor for _, tensor in group], symbolic=False)
        overlapping = [group[place] for place in places]
        for index, tensor in overlapping:
            if index in changed and any(
                other_index != index and compute_overlapping_tensors([tensor, other], symbolic=False)
                for other_index, other in overlapping
            ):
                raise RuntimeError(
                    "A compiled graph changes an input that overlaps another, but was compiled for inputs that do "
                    "not overlap. Pass a clone, or call torch.compiler.reset() to compile it for these."
                )
