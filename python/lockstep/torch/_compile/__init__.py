"""The backend "lockstep" of torch.compile, which finds it through the package's entry point."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, fx
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import default_partition
from torch._guards import TracingContext

from . import aliasing, layouts, rewrites
from .program import Program

layouts.trace_convolutions_as_the_device_runs_them()
layouts.trace_attention_gradients_without_running_them()


def backend(
    module: fx.GraphModule, inputs: Sequence[Any], options: Mapping[str, object] | None = None, mode: str | None = None
) -> Any:
    """Inductor's modes are hints about its own work, and change nothing."""
    settings = dict(options or {})
    prints = bool(settings.pop("print_calls", False))
    if settings:
        raise ValueError(f"Lockstep's backend has no option {next(iter(settings))!r}; it has 'print_calls'")
    tensors = [x for x in inputs if isinstance(x, Tensor)]
    if tensors and all(x.device.type != "lockstep" for x in tensors):
        warnings.warn(
            'No input of a compiled graph is on the device "lockstep", so it runs as it would without torch.compile',
            stacklevel=1,
        )

    merges_inputs = False

    def forward(graph: fx.GraphModule, examples: Sequence[Any], *, trains: bool) -> Callable[[list[Any]], Any]:
        nonlocal merges_inputs
        merges_inputs = aliasing.merges_inputs(graph.graph)
        facts = TracingContext.get().fw_metadata
        weights = facts.static_input_indices if facts and not trains else ()
        changed = {index for index, info in enumerate(facts.input_info if facts else ()) if info.mutates_data}
        return _compiled(graph, examples, weights=weights, changed=changed, prints=prints)

    compiler = aot_autograd(
        fw_compiler=functools.partial(forward, trains=True),
        bw_compiler=functools.partial(_compiled, weights=(), changed=(), prints=prints),
        inference_compiler=functools.partial(forward, trains=False),
        partition_fn=_partition,
        keep_inference_input_mutations=True,
    )
    compiled = compiler(module, list(inputs))
    return aliasing.guarded(compiled, module, inputs if merges_inputs else None)


def _partition(joint: fx.GraphModule, *arguments: Any, **named: Any) -> tuple[fx.GraphModule, fx.GraphModule]:
    rewrites.save_no_running_statistics(joint.graph)
    return default_partition(joint, *arguments, **named)


def _compiled(
    module: fx.GraphModule,
    _examples: Sequence[Any],
    *,
    weights: Collection[int],
    changed: Collection[int],
    prints: bool,
) -> Callable[[list[Any]], Any]:
    rewrites.repeat_draws(module.graph)
    rewrites.clear_empty_tensors(module.graph)
    rewrites.share_key_heads(module.graph)
    rewrites.rotate_pointwise(module.graph)
    rewrites.update_in_place(module.graph)
    rewrites.update_running_statistics(module.graph)
    program = Program(module, weights, prints)

    def run(arguments: list[Any]) -> Any:
        if changed:
            aliasing.require_apart(arguments, changed)
        with torch._C._DisableAutocast():
            return program.run(arguments)

    run._boxed_call = True  # type: ignore[attr-defined]  # It takes a list, which it empties.
    return run
