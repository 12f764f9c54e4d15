"""Compiles the default kernels of some networks for GPUs that are not here, and prints and checks their counts."""

import argparse
import os
import random
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product
from pathlib import Path

from compilers import ROOT, Compiler, Hip, Kernel, Mesa, Ocloc, Request, Rocm, struct_copies
from listings import Counts

COMPILERS: dict[str, tuple[type[Compiler], list[str]]] = {
    "mesa": (Mesa, list(Mesa.TARGETS)),
    "rocm": (Rocm, list(Rocm.UNITS)),
    "hip": (Hip, list(Rocm.UNITS)),
    "ocloc": (Ocloc, list(Ocloc.CARDS)),
}
LEAST_WAVES, LEAST_SHARE = 2, 0.8
# These chips are here for the matrix family's kernels alone.
MATRIX_ONLY = ("gfx90a", "gfx942", "gfx1201", "pvc")
# The least share of matrix instructions in a large GEMM's main loop, which is where both factors are transposed.
MATRIX_CHIPS = {
    "gfx908": 0.36,
    "gfx90a": 0.36,
    "gfx942": 0.28,
    "gfx1100": 0.22,
    "gfx1201": 0.27,
    "acm-g10": 0.075,
    "pvc": 0.075,
}
KERNELS_IN_PROCESS = 8
# Elsewhere `fma` is one instruction, and what looks like the routine converts a 64-bit integer.
CHIPS_WITH_SOFTWARE_FMA = ("polaris10", "vega10", "navi10")

# No compiler can keep this array in registers, and Mesa does its fma in software before RDNA2.
PLANTED = """
KERNEL(64) planted(GLOBAL float* data, uint count) {
    float held[999];
    for (uint i = 0; i < count; i++) held[i] = data[i * local_id()];
    data[local_id()] = fma(held[(uint)data[1]], held[local_id()], data[local_id()]);
}"""


def workload(name: str) -> str:
    return str(ROOT / f"workloads/{name}.txt")


def requests_for(compiler: Compiler, files: list[str]) -> list[Request]:
    types = ["f32", "f16", "i8", *(["f64"] if isinstance(compiler, Rocm) else [])]
    lists = files or [workload(name) for name in ("resnet50", "mobilenet_v2", "transformers")]
    requests: list[Request] = [{"file": file, "type": kind} for file in lists for kind in types]
    if compiler.chip in MATRIX_CHIPS:  # Also where they are not the default.
        for solver, kind, layout in product(("mma.gemm", "mma.conv"), ("f16", "i8"), ("NCHW", "NHWC")):
            requests += [{"file": file, "type": kind, "layout": layout, "solver": solver} for file in lists]
        requests += [{"file": file, "solver": "mma.attention"} for file in files or [workload("attention")]]
    if not files:
        requests += [{"file": workload(name)} for name in ("operations", "attention")]
    if not files and compiler.chip == "polaris10":
        requests.append({"file": workload("resnet50"), "batch": "1"})
    return requests


def row(name: str, counts: Counts, remark: str) -> str:
    shares = "".join(f"{share:>10.1%}" if share else f"{'-':>10}" for share in (counts.main_loop, counts.best_loop))
    fma = "software" if counts.software_fma else "-"
    return f"{name:<22}{counts.scratch:>8}{counts.registers:>10}{counts.waves or '-':>6}{fma:>9}{shares}  {remark}"


def check_detection(compiler: Compiler, model: Kernel) -> Iterator[str]:
    prelude = model.source[: model.source.index("KERNEL(THREADS) tiled_contract")]
    [counts] = compiler.counts([Kernel("planted", prelude + PLANTED, model.defines)])
    if counts.scratch == 0 or (compiler.chip in CHIPS_WITH_SOFTWARE_FMA and not counts.software_fma):
        yield f"a planted fault is not seen: {counts}"


def check_large_gemm(compiler: Compiler) -> Iterator[str]:
    if compiler.chip in MATRIX_ONLY:
        return
    request: Request = {"file": workload("gemm_4096"), "solver": "tiled.gemm"}
    gemms = [k for k in compiler.kernels([request]) if k.entry == "tiled_contract"]
    yield from check_detection(compiler, gemms[0])
    peers = compiler.counts_with_loops(compiler.clblast_gemms())
    for counts in peers:
        print(row("CLBlast's Xgemm", counts, ""))
    for kernel, counts in zip(gemms, compiler.counts_with_loops(gemms), strict=True):
        print(row(kernel.entry, counts, kernel.problem))
        if counts.scratch:
            yield f"the large GEMM has scratch: {kernel.problem}"
        if not isinstance(compiler, Mesa):
            continue
        share = counts.main_loop or 0
        if (counts.waves or 0) < LEAST_WAVES:
            yield f"the large GEMM fits {counts.waves} wave on a SIMD: {kernel.problem}"
        if share < LEAST_SHARE or any(share <= (peer.best_loop or 1) for peer in peers):
            yield f"the large GEMM's main loop is {share:.1%} multiply-adds: {kernel.problem}"


def check_matrix_gemm(compiler: Compiler) -> Iterator[str]:
    if compiler.chip not in MATRIX_CHIPS:
        return
    types = ("f16", "bf16", "i8", "f32")
    requests: list[Request] = [{"file": workload("gemm_4096"), "type": kind, "solver": "mma.gemm"} for kind in types]
    gemms = [k for k in compiler.kernels(requests) if k.entry == "mma_contract"]
    if not gemms:
        yield "no GEMM runs on its matrix units"
    for kernel, counts in zip(gemms, compiler.counts_with_loops(gemms), strict=True):
        print(row(kernel.entry, counts, kernel.problem))
        if counts.scratch:
            yield f"the large GEMM has scratch: {kernel.problem}"
        if (counts.main_loop or 0) < MATRIX_CHIPS[compiler.chip]:
            yield f"the large GEMM's main loop is {counts.main_loop or 0:.1%} matrix instructions: {kernel.problem}"


def check_kernels(compiler: Compiler, kernels: list[Kernel]) -> Iterator[str]:
    batches = [kernels[i : i + KERNELS_IN_PROCESS] for i in range(0, len(kernels), KERNELS_IN_PROCESS)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for batch, all_counts in zip(batches, pool.map(compiler.counts, batches), strict=True):
            for kernel, found in zip(batch, all_counts, strict=True):
                counts = replace(found, software_fma=found.software_fma and compiler.chip in CHIPS_WITH_SOFTWARE_FMA)
                print(row(kernel.entry, counts, kernel.problem), flush=True)
                if counts.scratch or counts.software_fma:
                    yield f"{kernel.entry} has {'scratch' if counts.scratch else 'a software fma'}: {kernel.problem}"
                if compiler.chip == "polaris10" and struct_copies(kernel):
                    yield f"{kernel.entry} copies a struct, which Mesa 25.0 may lose: {kernel.problem}"


def one_of_each(kernels: list[Kernel], seed: str, count: int) -> list[Kernel]:
    """A seeded sample, spread over the entry points."""
    shuffled = random.Random(seed).sample(kernels, len(kernels))
    turns = {id(k): sum(other.entry == k.entry for other in shuffled[:i]) for i, k in enumerate(shuffled)}
    return sorted(shuffled, key=lambda kernel: turns[id(kernel)])[:count]


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/static-counts", description=__doc__)
    parser.add_argument(
        "targets", nargs="*", metavar="COMPILER[:CHIP]", help=f"of {', '.join(COMPILERS)}; by default all but hip"
    )
    parser.add_argument("--file", action="append", default=[], help="a list of problems, in place of the networks'")
    parser.add_argument("--sample", type=int, metavar="N", help="only N kernels for each chip, beside the large GEMM")
    parser.add_argument("--quick", action="store_true", help="a sample of 8, on one chip of each compiler and back end")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a build with -DLOCKSTEP_BENCH=ON")
    options = parser.parse_args()
    quick_targets = ["mesa:polaris10", "mesa:navi31", "rocm:gfx1100", "hip:gfx900", "ocloc:tgllp"]
    sample = options.sample or (8 if options.quick else None)

    misses, total = [], 0
    for target in options.targets or (quick_targets if options.quick else ["mesa", "rocm", "ocloc"]):
        name, _, chip = target.partition(":")
        if name not in COMPILERS or (chip and chip not in COMPILERS[name][1]):
            parser.error(f"there is no {target}: " + "; ".join(f"{n}:{','.join(c[1])}" for n, c in COMPILERS.items()))
        kind, chips = COMPILERS[name]
        for compiler in (kind(options.build.resolve() / "bin", one) for one in ([chip] if chip else chips)):
            title = f"{name}:{compiler.chip}"
            kernels = compiler.kernels(requests_for(compiler, options.file))
            if compiler.chip in MATRIX_ONLY:
                kernels = [kernel for kernel in kernels if kernel.entry.startswith("mma_")]
            if sample:
                kernels = one_of_each(kernels, title, sample)
            total += len(kernels)
            print(f"\n{title:<22} scratch registers waves      fma main loop best loop  the first problem that gets it")
            found = (*check_large_gemm(compiler), *check_matrix_gemm(compiler), *check_kernels(compiler, kernels))
            misses += [f"{title}: {miss}" for miss in found]
    print("", *misses, f"{total} kernels, {len(misses)} misses", sep="\n")
    return 1 if misses or total == 0 else 0


if __name__ == "__main__":
    sys.exit(main())
