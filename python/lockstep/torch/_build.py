"""Compiles the device's C++ against the user's PyTorch, once for each release of either."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
import torch.version

from .. import _core

_PACKAGE = Path(__file__).parent.parent
_SOURCES = _PACKAGE / "torch" / "src"
# Each job parses PyTorch's headers again, and takes over 1 GB.
_MOST_JOBS = 4


def library() -> Path:
    """The path of the shared library, which is built first if the cache lacks it."""
    if not (cache := _core.cache_folder()):
        raise ImportError("Lockstep cannot keep its PyTorch device: there is no home folder. Set LOCKSTEP_CACHE_DIR.")
    path = Path(cache) / "torch" / f"{torch.__version__}-{_digest()}.so"
    if not path.exists():
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = path.with_suffix(".lock").open("w")
        except OSError as error:
            raise ImportError(f"Lockstep cannot keep its PyTorch device: {error}. Set LOCKSTEP_CACHE_DIR.") from error
        with lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # It ends with the process, however that ends.
            if not path.exists():
                _build(path)
    return path


def _digest() -> str:
    digest = hashlib.sha256(f"{torch.version.git_version} {torch.__config__.show()}".encode())
    for file in [Path(__file__), *sorted(_SOURCES.iterdir()), *sorted((_PACKAGE / "include" / "lockstep").iterdir())]:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def _compiler() -> list[str]:
    command = shlex.split(os.environ.get("CXX") or "c++")
    if shutil.which(command[0]) is None:
        raise ImportError(
            f"Lockstep's PyTorch device is compiled at its first import, but there is no compiler {command[0]!r}. "
            "Install g++ 12 or later (`apt install g++`), or name a C++20 compiler in CXX."
        )
    return command


def _run(command: list[str], source: str = "") -> None:
    result = subprocess.run(command, input=source, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode != 0:
        raise ImportError(f"Lockstep's PyTorch device does not build: {shlex.join(command)}\n{result.stderr[-4000:]}")


def _build(path: Path) -> None:
    from torch.utils import cpp_extension  # It is slow to import.

    compiler = _compiler()
    print(f"lockstep: compiling its device for PyTorch {torch.__version__}, once, into {path.parent}", file=sys.stderr)
    flags = ["-std=c++20", "-O1", "-DNDEBUG", "-fPIC", "-fvisibility=hidden", f"-I{_SOURCES}"]
    flags += [f"-I{_PACKAGE / 'include'}", *(f"-isystem{folder}" for folder in cpp_extension.include_paths())]
    sources = sorted(_SOURCES.glob("*.cpp"))
    jobs = min(len(os.sched_getaffinity(0)), _MOST_JOBS)

    with tempfile.TemporaryDirectory(dir=path.parent) as folder, ThreadPoolExecutor(jobs) as pool:

        def compile_share(job: int) -> str:
            output = f"{folder}/{job}.o"
            includes = "".join(f'#include "{source.name}"\n' for source in sources[job::jobs])
            _run([*compiler, *flags, "-xc++", "-", "-c", "-o", output], includes)
            return output

        objects = list(pool.map(compile_share, range(jobs)))
        # It needs no run path, since the process has loaded all these before it.
        libraries = [*(f"-L{folder}" for folder in cpp_extension.library_paths()), "-lc10", "-ltorch_cpu"]
        libraries += map(str, (_PACKAGE / "lib").glob("liblockstep.so.*"))
        _run([*compiler, "-shared", *objects, *libraries, "-o", f"{folder}/whole.so"])
        os.replace(f"{folder}/whole.so", path)
