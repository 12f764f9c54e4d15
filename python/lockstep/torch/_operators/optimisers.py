"""The steps of optimisers with `fused=True`, each as one expression."""

from __future__ import annotations

import functools

from torch import Tensor

from .expressions import write_each
from .registry import implements


def _update(
    text: str, state: dict[str, list[Tensor]], gradients: list[Tensor], **operands: list[Tensor] | Tensor | float | None
) -> None:
    """`text` gives each part of the state as `new_NAME`, from `g`. Nothing changes if the scaler found an infinity."""
    operands |= {name: x.view(()) for name, x in operands.items() if isinstance(x, Tensor)}
    if operands["grad_scale"] is None:
        start, operands = "g = gradient * sign;", operands | {"gradient": gradients}
    else:
        start, state = "new_gradient = gradient / grad_scale; g = new_gradient * sign;", state | {"gradient": gradients}
    keeps = "false" if operands["found_inf"] is None else "found_inf != 0"
    ends = [f"{name} = {keeps} ? {name} : new_{name}" for name in state]
    write_each(";".join([start + text, *ends]), state, **operands)


def _adam(
    is_decoupled: bool,
    parameters: list[Tensor],
    gradients: list[Tensor],
    means: list[Tensor],
    squares: list[Tensor],
    largest: list[Tensor],
    steps: list[Tensor],
    *,
    beta1: float,
    beta2: float,
    amsgrad: bool,
    maximize: bool,
    grad_scale: Tensor | None = None,
    found_inf: Tensor | None = None,
    **rates: Tensor | float,
) -> None:
    text = "w = p * (1 - lr * weight_decay); d = g;" if is_decoupled else "w = p; d = g + weight_decay * p;"
    text += f"""
        new_m = m + (d - m) * rest1; new_v = v * (1 - rest2) + d * d * rest2
        new_most = {"max(most, new_v)" if amsgrad else "new_v"}
        first = -expm1(step * log1p(-rest1)); second = -expm1(step * log1p(-rest2))
        new_p = w - lr / first * new_m / (sqrt(new_most / second) + eps)"""
    rates |= {"rest1": 1 - beta1, "rest2": 1 - beta2, "sign": -1.0 if maximize else 1.0}
    state = {"p": parameters, "m": means, "v": squares} | ({"most": largest} if amsgrad else {})
    steps = [step.view(()) if step.dim() > 0 else step for step in steps]
    _update(text, state, gradients, step=steps, grad_scale=grad_scale, found_inf=found_inf, **rates)


implements("_fused_adam_", "_fused_adam_.tensor_lr")(functools.partial(_adam, False))
implements("_fused_adamw_", "_fused_adamw_.tensor_lr")(functools.partial(_adam, True))


@implements("_fused_sgd_", "_fused_sgd_.tensor_lr")
def sgd(
    parameters: list[Tensor],
    gradients: list[Tensor],
    velocities: list[Tensor],
    *,
    nesterov: bool,
    maximize: bool,
    is_first_step: bool,
    grad_scale: Tensor | None = None,
    found_inf: Tensor | None = None,
    **rates: Tensor | float,
) -> None:
    text, direction = "d = g + weight_decay * p;", "d"
    if velocities:
        text += "new_v = d;" if is_first_step else "new_v = momentum * v + (1 - dampening) * d;"
        direction = "(d + momentum * new_v)" if nesterov else "new_v"
    text += f"new_p = p - lr * {direction}"
    rates |= {"sign": -1.0 if maximize else 1.0}
    state = {"p": parameters} | ({"v": velocities} if velocities else {})
    _update(text, state, gradients, grad_scale=grad_scale, found_inf=found_inf, **rates)
