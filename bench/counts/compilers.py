"""The compilers of GPUs that are not here."""

import json
import os
import re
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import ClassVar

import listings
import mesa_branches
from listings import Counts

ROOT = Path(__file__).resolve().parents[2]
ON_DRIVER = str(ROOT / "scripts/on-driver")
CLANG = os.environ.get("LOCKSTEP_CLANG", "clang-19")
Request = dict[str, object]


@dataclass
class Kernel:
    entry: str
    source: str
    defines: dict[str, str] = field(default_factory=dict)
    problem: str = ""
    large_register_file: bool = False

    def options(self) -> list[str]:
        return [f"-D{name}={value}" for name, value in self.defines.items()]


def run(command: Sequence[str], given: str = "") -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, input=given, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} ended with {done.returncode}:\n{(done.stdout + done.stderr)[-3000:]}")
    return done


def struct_copies(kernel: Kernel) -> int:
    """In the unoptimised code that Mesa starts from."""
    front_end = [CLANG, "-x", "cl", "-cl-std=CL1.2", "-D__OPENCL_VERSION__=120", "-target", "spir64", "-O0", "-w"]
    code = run([*front_end, "-S", "-emit-llvm", *kernel.options(), "-", "-o", "-"], kernel.source).stdout
    return code.count("call void @llvm.memcpy.p0.p0")


@dataclass
class Compiler(ABC):
    programs: Path  # The build's bin/.
    chip: str

    @abstractmethod
    def counts(self, kernels: Sequence[Kernel]) -> list[Counts]: ...

    def counts_with_loops(self, kernels: Sequence[Kernel]) -> list[Counts]:
        """The same, even where it takes a second compile to find the loops."""
        return self.counts(kernels)

    @abstractmethod
    def clblast_identities(self) -> list[list[str]]:
        """Each is a vendor and a name that CLBlast may have tuned for, or empty for the device's own."""

    def description(self) -> Request:
        return {}

    def on_driver(self, program: str, *words: str) -> list[str]:
        return [str(self.programs / program), *words]

    def kernels(self, requests: Sequence[Request]) -> list[Kernel]:
        lines = "".join(json.dumps(request | self.description()) + "\n" for request in requests)
        listed = run(self.on_driver("lockstep-kernels", "list"), lines).stdout
        return [Kernel(**json.loads(line)) for line in listed.splitlines()]

    def clblast_gemms(self) -> list[Kernel]:
        """The kernel that CLBlast runs on large matrices, without the others of its program."""
        other_kernel = re.compile(
            r"(?:#if RELAX[^#]*#else\s+)?__kernel[^{]*?void (?!Xgemm\()[^{]*\{.*?\n\}\n", re.DOTALL
        )
        sources = (run(self.on_driver("clblast_source", *name)).stdout for name in self.clblast_identities())
        return [Kernel("Xgemm", other_kernel.sub("", source), problem="CLBlast") for source in sources]


def described(name: str, architecture: str, units: int, group: int) -> Request:
    facts = {"name": name, "architecture": architecture, "compute_units": units, "max_group_size": group}
    return {"device": facts | {"local_memory": 65536}}


class Mesa(Compiler):
    """rusticl and radeonsi, on a stand-in for the kernel's driver that runs nothing."""

    TARGETS: ClassVar = {
        "polaris10": "gfx803",
        "vega10": "gfx900",
        "navi10": "gfx1010",
        "navi21": "gfx1030",
        "navi31": "gfx1100",
    }

    def on_driver(self, program: str, *words: str) -> list[str]:
        return [ON_DRIVER, f"mesa25:{self.chip}", "env", "LOCKSTEP_DEVICE=ocl:0", *super().on_driver(program, *words)]

    def builder(self, *settings: str) -> list[str]:
        return ["env", *settings, *self.on_driver("lockstep-kernels", "build")]

    @staticmethod
    def lines_of(kernels: Sequence[Kernel]) -> str:
        return "".join(json.dumps(asdict(kernel)) + "\n" for kernel in kernels)

    def dumps(self, kernels: Sequence[Kernel]) -> list[str]:
        settings = ["AMD_DEBUG=cs,asm", "radeonsi_debug_disassembly=true", "MESA_SHADER_CACHE_DISABLE=true"]
        return run(self.builder(*settings), self.lines_of(kernels)).stderr.split("\n== kernel\n")[1:]

    def counts(self, kernels: Sequence[Kernel]) -> list[Counts]:
        return [listings.from_mesa(dump) for dump in self.dumps(kernels)]

    def counts_with_loops(self, kernels: Sequence[Kernel]) -> list[Counts]:
        dumps = self.dumps(kernels)
        if any(map(mesa_branches.lacks_targets, dumps)):
            with tempfile.TemporaryDirectory() as cache:  # Mesa caches nothing while it prints.
                settings = ["MESA_SHADER_CACHE_DISABLE=false", "MESA_DISK_CACHE_MULTI_FILE=1"]
                command = self.builder(*settings, f"MESA_SHADER_CACHE_DIR={cache}")
                # An idle thread writes the cache, so the builder must live until it has.
                with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as builder:
                    print(self.lines_of(kernels), end="", file=builder.stdin, flush=True)
                    dumps = [mesa_branches.with_targets(dump, Path(cache)) for dump in dumps]
        return [listings.from_mesa(dump) for dump in dumps]

    def clblast_identities(self) -> list[list[str]]:
        return [[], ["AMD", self.TARGETS[self.chip]]]


class Rocm(Compiler):
    """clang, as ROCm's OpenCL and hiprtc call it."""

    UNITS: ClassVar = {
        "gfx803": 36,
        "gfx900": 64,
        "gfx908": 120,
        "gfx90a": 104,
        "gfx942": 304,
        "gfx1030": 40,
        "gfx1100": 48,
        "gfx1201": 32,
    }

    def description(self) -> Request:
        return described(self.chip, self.chip, self.UNITS[self.chip], 256)

    def dialect(self) -> list[str]:
        builtins = str(Path(__file__).with_name("rocm_builtins.h"))
        target = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={self.chip}"]
        return ["-x", "cl", "-cl-std=CL1.2", "-D__OPENCL_VERSION__=120", *target, "-include", builtins]

    def counts(self, kernels: Sequence[Kernel]) -> list[Counts]:
        clang = [CLANG, *self.dialect(), "-nogpulib", "-O3", "-w", "-S"]
        return [
            listings.from_clang(run([*clang, *k.options(), "-", "-o", "-"], k.source).stdout, k.entry) for k in kernels
        ]

    def clblast_identities(self) -> list[list[str]]:
        return [["AMD", self.chip]]


class Hip(Rocm):
    def dialect(self) -> list[str]:
        flushing = ["-fgpu-flush-denormals-to-zero"] if self.chip == "gfx803" else []
        target = [f"--offload-arch={self.chip}", "--cuda-device-only", "-nogpuinc", "-std=c++17", "-ffp-contract=off"]
        words = [f"-D__{word}__=__attribute__(({word}))" for word in ("global", "device", "shared")]
        return ["-x", "hip", *target, *flushing, *words]

    def clblast_identities(self) -> list[list[str]]:
        return []


class Ocloc(Compiler):
    CARDS: ClassVar = {
        "tgllp": ("Intel(R) Iris(R) Xe Graphics", 96),
        "acm-g10": ("Intel(R) Arc(TM) A770 Graphics", 512),
        "pvc": ("Intel(R) Data Center GPU Max 1100", 448),
    }

    def description(self) -> Request:
        name, units = self.CARDS[self.chip]
        return described(name, "", units, 512)

    def counts(self, kernels: Sequence[Kernel]) -> list[Counts]:
        return [self.counts_of(kernel) for kernel in kernels]

    def counts_with_loops(self, kernels: Sequence[Kernel]) -> list[Counts]:
        return [self.counts_of(kernel, with_loops=kernel.entry.startswith("mma_")) for kernel in kernels]

    def counts_of(self, kernel: Kernel, with_loops: bool = False) -> Counts:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "kernel.cl")
            source.write_text(kernel.source)
            registers = ["-cl-intel-256-GRF-per-thread"] if kernel.large_register_file else []
            options = " ".join(["-cl-std=CL1.2", "-w", *registers, *kernel.options()])
            command = ["ocloc", "compile", "-file", str(source), "-device", self.chip, "-options", options]
            dumping = ["IGC_ShaderDumpEnable=1", f"IGC_DumpToCustomDir={folder}/dump/"] if with_loops else []
            run([ON_DRIVER, "ocloc", "env", *dumping, *command, "--format", "zebin", "-out_dir", folder])
            counts = listings.from_zebin(next(Path(folder).glob("*.bin")).read_bytes(), 16 if self.chip == "pvc" else 8)
            if not with_loops:
                return counts
            last_try = max(Path(folder).glob("dump/*.asm"), key=lambda dump: dump.stat().st_mtime_ns)
            return replace(counts, main_loop=listings.dpas_share(last_try.read_text()))

    def clblast_identities(self) -> list[list[str]]:
        return [["Intel", self.CARDS[self.chip][0]]]
