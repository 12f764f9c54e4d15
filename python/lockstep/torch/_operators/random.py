"""Random numbers. Each element takes the next counter of its generator, so a seed gives the same on every device."""

from __future__ import annotations

import math

import torch
from torch import Generator, Tensor

from .expressions import CASTS, Operand, fill, write
from .registry import implements, require

_BITS = "(random(seed, first + index()) & 9223372036854775807)"
_UNIFORM = "uniform(seed, first + index())"
_NORMAL = "normal(seed, first + index())"
# From 63 bits, since the winner of a race among many is one of the smallest.
_EXPONENTIAL = f"-log1p(-min(real({_BITS} | 1) * 1.0842021724855044e-19, 0.99999994))"


def _draw(x: Tensor, text: str, generator: Generator | None, /, **operands: Operand) -> Tensor:
    seed, first = torch.ops.lockstep.draw(x, generator)
    return fill(x, text, seed=seed, first=first, **operands)


def _reals(x: Tensor) -> Tensor:
    require(x.is_floating_point() or x.is_complex(), f"this distribution has no values of {x.dtype}")
    return torch.view_as_real(x) if x.is_complex() else x


@implements("uniform_")
def uniform(x: Tensor, low: float = 0, high: float = 1, *, generator: Generator | None = None) -> Tensor:
    require(low <= high, f"uniform_ expects to return a [from, to) range, but found from={low} > to={high}")
    cast = CASTS.get(_reals(x).dtype, "real")
    text = f"drawn = {cast}(low + (high - low) * {_UNIFORM}); drawn < {cast}(high) ? drawn : low"
    _draw(_reals(x), text, generator, low=float(low), high=float(high))
    return x


@implements("normal_")
def normal(x: Tensor, centre: float = 0, spread: float = 1, *, generator: Generator | None = None) -> Tensor:
    require(spread >= 0, f"normal expects std >= 0.0, but found std {spread}")
    spread /= math.sqrt(2) if x.is_complex() else 1
    _draw(_reals(x), f"centre + spread * {_NORMAL}", generator, centre=float(centre), spread=spread)
    return x


@implements("normal.Tensor_float", "normal.float_Tensor", "normal.Tensor_Tensor")
def normal_like(centre: Tensor | float, spread: Tensor | float = 1.0, *, generator: Generator | None = None) -> Tensor:
    require(bool(torch.as_tensor(spread >= 0).all()), "normal expects all elements of std >= 0.0")
    model = torch.broadcast_tensors(*(x for x in (centre, spread) if isinstance(x, Tensor)))[0]
    return _draw(model.new_empty(model.shape), f"centre + spread * {_NORMAL}", generator, centre=centre, spread=spread)


@implements("log_normal_")
def log_normal(x: Tensor, centre: float = 1, spread: float = 2, *, generator: Generator | None = None) -> Tensor:
    require(spread > 0, f"log_normal_ expects std > 0.0, but found std={spread}")
    return _draw(_reals(x), f"exp(centre + spread * {_NORMAL})", generator, centre=float(centre), spread=float(spread))


@implements("exponential_")
def exponential(x: Tensor, rate: float = 1, *, generator: Generator | None = None) -> Tensor:
    require(rate > 0, f"exponential_ expects lambda > 0.0, but found lambda={rate}")
    return _draw(_reals(x), f"{_EXPONENTIAL} / rate", generator, rate=float(rate))


@implements("cauchy_")
def cauchy(x: Tensor, centre: float = 0, spread: float = 1, *, generator: Generator | None = None) -> Tensor:
    require(spread > 0, f"cauchy_ expects sigma > 0.0, but found sigma={spread}")
    text = f"centre + spread * tan(pi * ({_UNIFORM} - 0.5))"
    return _draw(_reals(x), text, generator, centre=float(centre), spread=float(spread))


@implements("geometric_")
def geometric(x: Tensor, chance: float, *, generator: Generator | None = None) -> Tensor:
    require(0 < chance < 1, f"geometric_ expects p to be in (0, 1), but got p={chance}")
    return _draw(x, f"floor({_EXPONENTIAL} / rate) + 1", generator, rate=-math.log1p(-chance))


@implements("bernoulli_.float", "bernoulli_.Tensor")
def bernoulli(x: Tensor, chance: Tensor | float = 0.5, *, generator: Generator | None = None) -> Tensor:
    if isinstance(chance, Tensor):
        chance = chance.to(x.device)
    require(bool(torch.as_tensor((chance >= 0) & (chance <= 1)).all()), "bernoulli_ expects p to be in [0, 1]")
    return _draw(x, f"{_UNIFORM} < chance", generator, chance=chance)


@implements("bernoulli")
def bernoulli_like(chance: Tensor, *, generator: Generator | None = None) -> Tensor:
    return bernoulli(torch.empty_like(chance), chance, generator=generator)


def _whole_numbers(dtype: torch.dtype) -> range:
    """Those that the type holds with no gap."""
    if dtype.is_floating_point:
        most = round(2 / torch.finfo(dtype).eps)
        return range(-most, most + 1)
    return range(2) if dtype == torch.bool else range(torch.iinfo(dtype).min, torch.iinfo(dtype).max + 1)


@implements("random_.from")
def integers(x: Tensor, low: int, high: int | None, *, generator: Generator | None = None) -> Tensor:
    held = _whole_numbers(x.dtype)
    high = held.stop if high is None else high
    require(low < high, f"random_ expects 'from' to be less than 'to', but got from={low} >= to={high}")
    require(x.is_floating_point() or (low in held and high - 1 in held), f"[{low}, {high}) does not fit {x.dtype}")
    if high - low > 2**63:
        raise NotImplementedError("its range has more than 63 bits")
    span = (high - low) % 2**63
    return _draw(x, f"low + (span == 0 ? {_BITS} : fmod({_BITS}, span))", generator, low=low, span=span)


@implements("random_", "random_.to")
def integers_from_zero(x: Tensor, high: int | None = None, *, generator: Generator | None = None) -> Tensor:
    return integers(x, 0, high, generator=generator)


@implements("randperm.generator_out")
def permutation(n: int, *, generator: Generator | None, out: Tensor) -> Tensor:
    require(n == 0 or n - 1 in _whole_numbers(out.dtype), f"n is {n}, which is negative or too large for {out.dtype}")
    return out.resize_(n).copy_(_draw(out.new_empty(n, dtype=torch.int64), _BITS, generator).argsort())


@implements("multinomial")
def multinomial(weights: Tensor, count: int, replaces: bool = False, *, generator: Generator | None = None) -> Tensor:
    require(weights.dim() in {1, 2} and weights.is_floating_point(), "multinomial takes 1 or 2 dimensions of reals")
    require(count > 0 and (replaces or count <= weights.size(-1)), f"cannot draw {count} of {weights.size(-1)}")
    is_valid = weights.new_empty((*weights.shape[:-1], 1), dtype=torch.bool)
    write("all(x >= 0 && x < inf) && any(x > 0)", {"is_valid": is_valid}, [-1], x=weights)
    require(bool(is_valid.all()), "probability tensor contains `inf`, `nan` or an element < 0, or a row of zeros")

    dtype = torch.promote_types(weights.dtype, torch.float32)
    if count == 1 or not replaces:
        times = _draw(torch.empty_like(weights, dtype=dtype), f"log({_EXPONENTIAL}) - log(x)", generator, x=weights)
        return times.argmin(-1, keepdim=True) if count == 1 else times.topk(count, largest=False).indices
    # Sums in a tree may wobble, and a weight of 0 must span nothing.
    totals = weights.cumsum(-1, dtype=dtype).where(weights > 0, 0).cummax(-1).values
    points = totals.new_empty((*weights.shape[:-1], count))
    return torch.searchsorted(totals, _draw(points, f"(1 - {_UNIFORM}) * whole", generator, whole=totals[..., -1:]))


@implements("rrelu_with_noise")
def random_leaky_relu(
    x: Tensor,
    slopes: Tensor,
    low: float = 1 / 8,
    high: float = 1 / 3,
    is_training: bool = False,
    generator: Generator | None = None,
) -> Tensor:
    if not is_training:
        return torch.nn.functional.leaky_relu(x, (low + high) / 2)
    return x * _draw(slopes, f"x <= 0 ? low + (high - low) * {_UNIFORM} : 1", generator, x=x, low=low, high=high)
