"""DLPack for the memory of HIP devices. That of the host goes through NumPy."""

from __future__ import annotations

from typing import Any

from . import _core, _handles
from ._core import DataType, Handle, Platform
from ._layout import Layout, View

CPU, CUDA, OPENCL, ROCM = 1, 2, 4, 10

_CODES = {
    DataType.f32: (2, 32),
    DataType.f64: (2, 64),
    DataType.f16: (2, 16),
    DataType.bf16: (4, 16),
    DataType.i8: (0, 8),
    DataType.i32: (0, 32),
    DataType.cf32: (5, 64),
    DataType.cf64: (5, 128),
}
_TYPES = {code: type_ for type_, code in _CODES.items()}


def device_of(handle: Handle) -> tuple[int, int]:
    if not _handles.is_hip(handle):
        return OPENCL, int(handle.device.id.split(":")[1])
    platform, ordinal = _core.native_device_of(handle)
    return CUDA if platform is Platform.nvidia else ROCM, ordinal


def hip_device_of(value: Any) -> str | None:
    """The id of the GPU that a foreign array lies on, if it lies on one."""
    kind, ordinal = value.__dlpack_device__() if hasattr(value, "__dlpack_device__") else (CPU, 0)
    if kind not in (CUDA, ROCM):
        return None
    _handles.check_process()
    return f"hip:{_core.hip_number_of(Platform.nvidia if kind == CUDA else Platform.amd, ordinal)}"


def borrow(handle: Handle, value: Any) -> tuple[View, object]:
    """A view of the array, and what keeps its memory alive."""
    if tuple(value.__dlpack_device__()) != device_of(handle):
        raise ValueError(f"the array is on DLPack device {value.__dlpack_device__()}, which is not {handle.device.id}")
    owner = _core.Borrowed(value.__dlpack__(stream=_core.stream_of(handle)))
    address, code, bits, shape, strides = owner.describe()
    if (code, bits) not in _TYPES:
        raise TypeError(f"Lockstep has no type for DLPack's code {code} with {bits} bits")
    if min(strides, default=0) < 0:
        raise ValueError("an array on a GPU must have no negative stride")
    layout = Layout(_TYPES[code, bits], tuple(shape), tuple(strides))
    return View(_core.wrap_hip(handle, address, layout.span) if layout.span else _core.Buffer(), layout), owner


def capsule_of(handle: Handle, view: View, owner: object) -> object:
    layout = view.layout
    return _core.hip_capsule(view.buffer, owner, layout.shape, layout.strides, *_CODES[layout.type], *device_of(handle))
