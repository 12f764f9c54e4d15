"""Runs a graph of ATen's operators as fused graphs of the library, and what those cannot hold between them."""

from __future__ import annotations

import operator
import sys
import threading
from collections import OrderedDict
from collections.abc import Collection, Iterator
from typing import Any

import torch
from torch import Tensor, fx
from torch._ops import OperatorBase
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from . import layouts, rewrites

Values = dict[fx.Node, Any]

# Each holds its constants, such as weights with a batch norm folded in.
_MOST_SHAPES = 8
_ATTENTION_GRADIENT, _DROPOUT = torch.ops.aten._scaled_dot_product_fused_attention_overrideable_backward.default, 12


class NotCaptured(Exception):
    def __init__(self, node: fx.Node, reason: str) -> None:
        self.node, self.reason = node, reason


def _evaluate(node: fx.Node, values: Values) -> Any:
    arguments, named = fx.node.map_arg((node.args, node.kwargs), values.__getitem__)
    target: Any = node.target
    result = target(*arguments, **named)
    return result if node.meta["order"] is None else layouts.in_order(result, node.meta["order"])


def _is_ours(value: object) -> bool:
    return isinstance(value, Tensor) and value.device.type == "lockstep"


def _require_capturable(node: fx.Node, values: Values) -> None:
    """The device itself refuses an operator that needs the host."""
    if node.target is operator.getitem:
        return
    if node.target in {rewrites.run_and_save, rewrites.run_again}:
        raise RuntimeError("it needs the generator's state")
    if isinstance(node.target, OperatorBase) and getattr(node.target, "namespace", None) not in {"aten", "prims"}:
        raise RuntimeError("it is not an operator of ATen")
    if node.target is _ATTENTION_GRADIENT and not node.args[_DROPOUT]:
        return  # It does not read its seed, which is on the CPU.
    given = [x for x in tree_leaves([values[each] for each in node.all_input_nodes]) if isinstance(x, Tensor)]
    made = [x for x in tree_leaves(node.meta.get("val")) if isinstance(x, Tensor)]
    if not all(map(_is_ours, given)) or (made and not any(map(_is_ours, made))):
        raise RuntimeError("it has a tensor on another device")


class Eager:
    def __init__(self, node: fx.Node) -> None:
        self.nodes = [node]

    def run(self, values: Values) -> None:
        values[self.nodes[0]] = _evaluate(self.nodes[0], values)


class Captured:
    """What some nodes do to inputs of one signature."""

    def __init__(self, segment: Segment, values: Values) -> None:
        leaves, structure = tree_flatten([values[node] for node in segment.inputs])
        tensors = [x for x in leaves if _is_ours(x)]
        weights = {id(values[node]) for node in segment.inputs if node in segment.weights}
        made = tree_leaves([node.meta.get("val") for node in segment.nodes])
        device = next((x.device for x in [*tensors, *made] if _is_ours(x)), torch.device("lockstep"))
        self.replay = torch.classes.lockstep.Replay()
        try:
            stand_ins = iter(
                self.replay.begin(device, tensors, [id(x) in weights for x in tensors], segment.reads_storages)
            )
            given = tree_unflatten([next(stand_ins) if _is_ours(x) else x for x in leaves], structure)
            own = dict(zip(segment.inputs, given, strict=True))
            for node in segment.nodes:
                try:
                    _require_capturable(node, own)
                    own[node] = _evaluate(node, own)
                except Exception as error:  # If it is not the capture's fault, it is raised again when the node runs.
                    raise NotCaptured(node, str(error).partition("\n")[0]) from None
            results, self.structure = tree_flatten([own[node] for node in segment.outputs])
            self.replay.end([x for x in results if _is_ours(x)])
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:  # Of the graph as a whole, whose halves are tried next.
            raise NotCaptured(segment.nodes[len(segment.nodes) // 2], str(error)) from None
        finally:
            self.replay.abandon()
        self.is_flat = self.structure.num_nodes == len(results) + 1
        self.places = [place for place, x in enumerate(results) if _is_ours(x)]
        self.constants = [None if _is_ours(x) else x for x in results]

    def run(self, tensors: list[Tensor]) -> Any:
        results = self.constants.copy()
        for place, tensor in zip(self.places, self.replay.run(tensors), strict=True):
            results[place] = tensor
        return results if self.is_flat else tree_unflatten(results, self.structure)


class Segment:
    """Nodes that are captured together."""

    def __init__(self, nodes: list[fx.Node], weights: Collection[fx.Node], prints: bool) -> None:
        self.nodes, self.weights, self.prints = nodes, weights, prints
        own = set(nodes)
        self.inputs = list({given: None for node in nodes for given in node.all_input_nodes if given not in own})
        self.outputs = [node for node in nodes if not own.issuperset(node.users)]
        self.reads_storages = any(
            name in str(node.target) for node in nodes for name in ("as_strided", "storage_offset")
        )
        self.captures: OrderedDict[object, Captured] = OrderedDict()

    def run(self, values: Values) -> None:
        given = [values[node] for node in self.inputs]
        tensors, others = [x for x in given if isinstance(x, Tensor)], []
        if len(tensors) < len(given):
            given = tree_leaves(given) if any(isinstance(x, list | tuple) for x in given) else given
            tensors = [x for x in given if isinstance(x, Tensor)]
            others = [repr(x) for x in given if not isinstance(x, Tensor)]  # It tells 1 from 1.0, and 0.0 from -0.0.
        key = (torch.classes.lockstep.Replay.signature_of(tensors, self.reads_storages), *others)
        captured = self.captures.pop(key, None)
        if captured is None:
            captured = Captured(self, values)
            self._print(captured)
        self.captures[key] = captured
        if len(self.captures) > _MOST_SHAPES:
            self.captures.popitem(last=False)
        values.update(zip(self.outputs, captured.run(tensors), strict=True))

    def _print(self, captured: Captured) -> None:
        for on_weights, title in (True, "when a weight has changed"), (False, "at each step"):
            if self.prints and (commands := captured.replay.commands(on_weights)):
                print(
                    f"# {len(self.nodes)} operators make {len(commands)} calls {title}",
                    *commands,
                    sep="\n",
                    file=sys.stderr,
                )


class Program:
    def __init__(self, module: fx.GraphModule, weights: Collection[int], prints: bool) -> None:
        graph = module.graph
        self.inputs: list[fx.Node] = graph.find_nodes(op="placeholder")
        self.attributes = {
            node: operator.attrgetter(str(node.target))(module) for node in graph.find_nodes(op="get_attr")
        }
        self.weights = {*(self.inputs[position] for position in weights), *self.attributes}
        self.output, self.prints, self.lock = graph.output_node(), prints, threading.Lock()
        self.calls = [node for node in graph.nodes if node.op == "call_function"]
        for node in self.calls:
            node.meta["order"] = layouts.traced_order(node)
        self.eager: set[fx.Node] = set()
        self.parts: list[Eager | Segment] = []
        self._divide()

    def run(self, arguments: list[Any]) -> Any:
        values: Values = self.attributes | dict(zip(self.inputs, arguments, strict=True))
        arguments.clear()
        with self.lock:
            done = 0
            while done < len(self.parts):
                try:
                    self.parts[done].run(values)
                except NotCaptured as obstacle:
                    if self.prints:
                        print(f"# {obstacle.node.target} runs by itself: {obstacle.reason}", file=sys.stderr)
                    self.eager.add(obstacle.node)
                    self._divide()
                    continue
                for node in self.last_read_by[done]:
                    del values[node]
                done += 1
        return fx.node.map_arg(self.output.args[0], values.__getitem__)

    def _divide(self) -> None:
        """The parts that have run stay as they are."""
        earlier = {(part.nodes[0], part.nodes[-1]): part for part in self.parts if self.eager.isdisjoint(part.nodes)}
        self.parts = [
            Eager(nodes[0])
            if nodes[0] in self.eager
            else earlier.get((nodes[0], nodes[-1])) or Segment(nodes, self.weights, self.prints)
            for nodes in self._runs()
        ]
        last = {
            given: number
            for number, part in enumerate(self.parts)
            for node in part.nodes
            for given in node.all_input_nodes
        }
        self.last_read_by: list[list[fx.Node]] = [[] for _ in self.parts]
        for node, number in last.items():
            if self.output not in node.users and node not in self.parts[number].nodes:
                self.last_read_by[number].append(node)

    def _runs(self) -> Iterator[list[fx.Node]]:
        """Each eager node by itself, and the others between those together."""
        run: list[fx.Node] = []
        for node in self.calls:
            if node.target is operator.getitem and node.args[0] not in run:
                self.eager.add(node)  # The item may be on any device.
            if node not in self.eager:
                run.append(node)
                continue
            if run:
                yield run
            yield [node]
            run = []
        if run:
            yield run
