"""The process's handles: one for each device, and one for each of the foreign queues and streams last used."""

from __future__ import annotations

import functools
import os
import threading

from . import _core
from ._core import Handle, Platform

_by_device: dict[str, Handle] = {}
_lock = threading.Lock()
_first_user: int | None = None


def check_process() -> None:
    """Drivers do not survive a fork: the child would wait for ever on threads that it does not have."""
    global _first_user
    _first_user = _first_user or os.getpid()
    if _first_user != os.getpid():
        raise RuntimeError("this process was forked from one that had used Lockstep: use the 'spawn' start method")


def on_device(device: str | None) -> Handle:
    if not isinstance(device, str | None):
        raise TypeError(f"a device is an id such as 'ocl:0', not {device!r}")
    check_process()
    name = device or ""
    with _lock:
        if name not in _by_device:
            handle = _core.handle_for(name)
            _by_device[name] = _by_device.setdefault(handle.device.id, handle)
        return _by_device[name]


on_queue = functools.lru_cache(maxsize=8)(_core.handle_on_queue)


@functools.lru_cache(maxsize=64)
def on_stream(stream: int, platform: Platform, ordinal: int) -> Handle:
    return _core.handle_on_stream(stream, _core.hip_number_of(platform, ordinal))


def is_hip(handle: Handle) -> bool:
    return handle.device.id.startswith("hip:")


def shares_host_memory(handle: Handle) -> bool:
    return not is_hip(handle) and _core.shares_host_memory(handle)
