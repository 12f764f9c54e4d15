"""NumPy's rules for a matrix product, lowered to one strided GEMM."""

from __future__ import annotations

import itertools
import math

import numpy as np

from . import _core
from ._call import Call, Result
from ._core import Transpose
from ._layout import Dims, Layout, View, check_bias, common_type, product_type


def matmul(
    call: Call[Result], a: View, b: View, bias: View | None = None, names: tuple[str, str] = ("a", "b")
) -> Result:
    """`bias` has a value for each column of the product. `names` are the caller's for a and b."""
    a_name, b_name = names
    type_ = common_type({a_name: a.layout, b_name: b.layout})
    a_shape, b_shape = a.layout.shape, b.layout.shape
    if not a_shape or not b_shape:
        raise ValueError("matmul takes arrays with at least one axis, not scalars")
    if len(a_shape) == 1:
        a = a.reshaped((1, *a_shape), (0, *a.layout.strides))
    if len(b_shape) == 1:
        b = b.reshaped((*b_shape, 1), (*b.layout.strides, 0))
    (m, k), (depth, n) = a.layout.shape[-2:], b.layout.shape[-2:]
    if k != depth:
        raise ValueError(
            f"cannot multiply {a_shape} by {b_shape}: {a_name} has {k} columns and {b_name} has {depth} rows"
        )
    check_bias(None if bias is None else bias.layout, type_, n)
    batch = np.broadcast_shapes(a_shape[:-2], b_shape[:-2])
    rows, columns = a_shape[-2:-1], b_shape[-1:] if len(b_shape) > 1 else ()
    result, c = call.output(Layout.packed(product_type(type_), batch + rows + columns))
    if c.layout.span == 0:
        return result

    # Batches that share one b are the rows of one tall product.
    if batch and math.prod(b_shape[:-2]) == 1:
        step = _merged_stride(a.layout.shape[:-1], a.layout.strides[:-1])
        if step is not None:
            batch, m = (), math.prod(batch) * m
            a = a.reshaped((m, k), (step, a.layout.strides[-1]))
            b = b.reshaped((k, n), b.layout.strides[-2:])

    gemm = _core.Gemm()
    gemm.type, gemm.order = type_, _core.Order.row_major
    gemm.m, gemm.n, gemm.k, gemm.batch = m, n, k, math.prod(batch)
    a, gemm.trans_a, gemm.lda, gemm.stride_a = _matrices(call, a, batch)
    b, gemm.trans_b, gemm.ldb, gemm.stride_b = _matrices(call, b, batch)
    buffers = [a.buffer, b.buffer, c.buffer]
    if bias is not None:
        gemm.bias = _core.Bias.per_column
        buffers.append(call.packed(bias).buffer)
    call.handle.run(gemm, buffers)
    return result


def _merged_stride(shape: Dims, strides: Dims) -> int | None:
    """The stride with which the axes can be walked as one, if there is one."""
    axes = [(size, stride) for size, stride in zip(shape, strides, strict=True) if size != 1]
    if any(outer != size * stride for (_, outer), (size, stride) in itertools.pairwise(axes)):
        return None
    return axes[-1][1] if axes else 0


def _matrices(call: Call[Result], view: View, batch: Dims) -> tuple[View, Transpose, int, int]:
    """Describes a factor as BLAS does, after packing it on the device if BLAS has no words for its strides."""
    shape, strides = view.layout.shape, view.layout.strides
    steps = tuple(0 if size == 1 else stride for size, stride in zip(shape[:-2], strides[:-2], strict=True))
    steps = (0,) * (len(batch) - len(steps)) + steps
    step = _merged_stride(batch, steps)
    if step is None:
        return _matrices(call, call.packed(view.reshaped(batch + shape[-2:], steps + strides[-2:])), batch)
    for transpose, line, element in (Transpose.no, -2, -1), (Transpose.yes, -1, -2):
        length = max(shape[element], 1)
        leading = strides[line] if shape[line] > 1 else length
        if (length == 1 or strides[element] == 1) and leading >= length:
            return view, transpose, leading, step
    return _matrices(call, call.packed(view), batch)
