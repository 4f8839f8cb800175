"""The portable and SHA kernels, built for aarch64 and run under qemu."""

import hashlib
import math
import random
import shutil
import struct

import pytest
from support import BUILD, SANITIZED, SOURCE, tool

pytestmark = pytest.mark.skipif(
    SANITIZED or not (shutil.which("aarch64-linux-gnu-gcc") and shutil.which("qemu-aarch64")),
    reason="needs gcc-aarch64-linux-gnu and qemu-user, and gains nothing from a sanitizer",
)

MD_START = [0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0]
ROOTS = [math.isqrt(prime << 128) % 2**64 for prime in (2, 3, 5, 7, 11, 13, 17, 19)]
# Name, lanes, a word for struct, byte order, and the first chaining value.
FAMILIES = [
    ("md5", 12, "I", "<", MD_START[:4]),
    ("sha1", 4, "I", ">", MD_START),
    ("sha256", 4, "I", ">", [root >> 32 for root in ROOTS]),
    ("sha512", 2, "Q", ">", ROOTS),
]
RUNS = [("portable", family, FAMILIES[family][1]) for family in range(4)]
RUNS += [("sha", family, lanes) for family in (1, 2) for lanes in (2, 3, 4)]


def test_the_kernels_on_arm():
    lanes_folder = SOURCE / "src/digest/lanes"
    sources = [SOURCE / "tests/tools/bare_kernel.c", lanes_folder / "portable.c", lanes_folder / "sha_arm.c"]
    tool("aarch64-linux-gnu-gcc", "-O2", "-static", "-D_GNU_SOURCE", "-I", SOURCE / "include", *sources, "-o", "arm")
    chance = random.Random(1)
    for kernel, family, lanes in RUNS:
        name, _, word, order, start = FAMILIES[family]
        size = struct.calcsize(word)
        block, row = 16 * size, 128 // size
        for blocks in (1, 2, 17):
            longest = blocks * block - 2 * size - 1
            messages = [chance.randbytes(max(0, longest - chance.randrange(block))) for _ in range(lanes)]
            padded = [
                (m + b"\x80").ljust(blocks * block - 8, b"\0") + struct.pack(order + "Q", 8 * len(m)) for m in messages
            ]
            chain = b"".join(struct.pack("<" + word, value) * row for value in start).ljust(1024, b"\0")
            words = [kernel, str(family), str(lanes), str(blocks)]
            out = tool("qemu-aarch64", "-cpu", "max", "arm", *words, input=chain + b"".join(padded))
            values = struct.unpack(f"<{8 * row}{word}", out)
            for lane, message in enumerate(messages):
                digest = struct.pack(order + word * len(start), *values[lane::row][: len(start)])
                assert digest == hashlib.new(name, message).digest()
    # The native kernel is held to b3sum elsewhere.
    chunks = chance.randbytes(4096)
    native = tool(BUILD / "tests/tools/bare_kernel", "blake3", input=chunks)
    assert len(native) == 192 and tool("qemu-aarch64", "arm", "blake3", input=chunks) == native
