"""Reads what compilers say of a kernel."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

MULTIPLY_ADD = re.compile(r"v_(dual_|pk_)?(fma|fmac|mad|mac)_f(32|64)|v_(mfma|wmma)_|v_(dual_)?dot[24]")


@dataclass(frozen=True)
class Counts:
    scratch: int  # Bytes, for a wave under Mesa and else as the compiler gives them.
    registers: int
    waves: int | None = None  # On a SIMD.
    software_fma: bool = False
    # The multiply-adds among the instructions of the loop that has the most of them, with the loops inside it counted
    # once; and their largest share in any loop.
    main_loop: float | None = None
    best_loop: float | None = None


def number_after(label: str, text: str) -> int:
    found = re.search(re.escape(label) + r"\s*(\d+)", text)
    if not found:
        raise ValueError(f"the compiler does not report '{label}': {text[:2000]}")
    return int(found[1])


def loops_of(assembly: str) -> Iterator[list[str]]:
    """The mnemonics from each label to the last branch back to it. A dual-issue pair is two instructions."""
    mnemonics: list[str] = []
    starts: dict[str, int] = {}
    ends: dict[str, int] = {}
    for line in assembly.splitlines():
        if label := re.match(r"\s*(\.?L?BB\w+):", line):
            starts[label[1]] = len(mnemonics)
        elif instruction := re.match(r"\s+([a-z]+_\w+)\s*([\w.]*)", line):
            mnemonics += re.findall(r"v_dual_\w+", line) or [instruction[1]]
            if "branch" in instruction[1] and instruction[2] in starts:
                ends[instruction[2]] = len(mnemonics)
    return (mnemonics[starts[label] : end] for label, end in ends.items())


def amd_counts(assembly: str, scratch: int, registers: int, waves: int) -> Counts:
    loops = [(sum(bool(MULTIPLY_ADD.match(name)) for name in loop), len(loop)) for loop in loops_of(assembly)]
    most, length = max(loops, default=(0, 0))
    # The routine sorts out NaNs, and counts leading zeros to normalise its sum.
    software_fma = "v_cmp_o_f32" in assembly and re.search(r"v_(ffbh|clz)_", assembly) is not None
    if most == 0:
        return Counts(scratch, registers, waves, software_fma)
    return Counts(scratch, registers, waves, software_fma, most / length, max(count / size for count, size in loops))


def from_mesa(dump: str) -> Counts:
    """Of radeonsi's AMD_DEBUG=cs,asm. Some releases compile a second variant, and the worse one counts."""
    variants = [
        amd_counts(text, *(number_after(label, text) for label in ("Scratch:", "\nVGPRS:", "Max Waves:")))
        for text in dump.split("Shader main disassembly:")[1:]
        if "s_endpgm" in text
    ]
    if not variants:
        raise ValueError(f"Mesa printed no disassembly: {dump[:2000]}")
    return max(variants, key=lambda counts: (counts.scratch, counts.registers))


def from_clang(program: str, entry: str) -> Counts:
    [assembly] = (part for part in program.split("; -- Begin function ") if part.startswith(f"{entry}\n"))
    return amd_counts(assembly, *(number_after(f"; {x}:", assembly) for x in ("ScratchSize", "NumVgprs", "Occupancy")))


def from_zebin(binary: bytes, register_words: int) -> Counts:
    """Of its section .ze_info, which is text. The registers are those that a work-item may have."""
    text = binary.decode("latin-1")
    scratch = re.findall(r"type:\s+(?:scratch|global)\s+usage:\s+\w+\s+size:\s+(\d+)", text)
    return Counts(
        sum(map(int, scratch)), number_after("grf_count:", text) * register_words // number_after("simd_size:", text)
    )


def dpas_share(assembly: str) -> float | None:
    """Of the loop in Intel's assembly that has the most of those matrix instructions."""
    mnemonics: list[str] = []
    starts: dict[str, int] = {}
    loops = [(0, 1)]
    for line in assembly.splitlines():
        code = re.sub(r"//.*|\([^)]*\)", "", line).split()
        if code and code[0].endswith(":"):
            starts[code[0][:-1]] = len(mnemonics)
        elif code:
            mnemonics.append(code[0])
            bodies = (mnemonics[starts[word] :] for word in code[1:] if word in starts)
            loops += [(sum(name.startswith("dpas") for name in body), len(body)) for body in bodies]
    most, length = max(loops)
    return most / length or None
