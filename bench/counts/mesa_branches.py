"""Mesa's LLVM back end lists its branches without their targets. Its shader cache has the code, and so has them."""

import re
import struct
import subprocess
import time
from pathlib import Path

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
MOST_SECONDS = 300
BLANK_BRANCH = re.compile(r'(\s+s_c?branch\w*) ""')


def cached_binaries(folder: Path) -> list[bytes]:
    entries = (path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".tmp")
    packed = (entry[entry.index(ZSTD_MAGIC) :] for entry in entries if ZSTD_MAGIC in entry)
    unpacked = (
        subprocess.run(["zstd", "-dc"], input=entry, capture_output=True, check=False).stdout for entry in packed
    )
    return [binary for binary in unpacked if b"\x7fELF" in binary]


def awaited_code(pattern: bytes, cache: Path) -> re.Match[bytes]:
    for _ in range(MOST_SECONDS):
        for binary in cached_binaries(cache):
            if found := re.search(pattern, binary, re.DOTALL):
                return found
        time.sleep(1)
    raise TimeoutError("Mesa's shader cache got no code like its listing")


def encoding_of(line: str) -> bytes:
    words = re.search(r"; ((?:[0-9A-F]{8} ?)+)$", line)
    return b"".join(struct.pack("<I", int(word, 16)) for word in words[1].split()) if words else b""


def lacks_targets(listing: str) -> bool:
    return BLANK_BRANCH.search(listing) is not None


def with_targets(dump: str, cache: Path) -> str:
    """The same dump with each label named by its address, and each branch naming one. It may list several shaders."""
    listings = re.split(r"(?=SHADER KEY)", dump)
    return "\n".join(shader_with_targets(one, cache) if lacks_targets(one) else one for one in listings)


def shader_with_targets(listing: str, cache: Path) -> str:
    lines = [(line, encoding_of(line)) for line in listing.splitlines()]
    # A branch's first two bytes are its distance in words. Alignment may put no-ops before a label.
    nops = b"(?:" + re.escape(struct.pack("<I", 0xBF800000)) + b")*"
    pattern = b"".join(
        b"(..)" + re.escape(code[2:])
        if BLANK_BRANCH.match(line)
        else nops + b"()"
        if line.startswith("BB")
        else re.escape(code)
        for line, code in lines
    )
    found = awaited_code(pattern, cache)

    result, group = [], 0
    for line, _ in lines:
        if line.startswith("BB"):
            group += 1
            result.append(f"BB{found.start(group)}:")
        elif branch := BLANK_BRANCH.match(line):
            group += 1
            (distance,) = struct.unpack("<h", found[group])
            result.append(f"{branch[1]} BB{found.start(group) + 4 + 4 * distance}")
        else:
            result.append(line)
    return "\n".join(result)
