"""Each kernel alone on one thread, beside OpenSSL's single stream."""

from __future__ import annotations

import os
import subprocess

import trees
from harness import PROGRAM, race, ratio_row

KERNELS = {
    "md5": ["scalar", "avx2", "avx512"],
    "sha1": ["sha", "avx2", "avx512"],
    "sha256": ["sha", "avx2", "avx512"],
    "sha512": ["avx2", "avx512"],
}


def runs_here(kernel: str) -> bool:
    return not subprocess.run(
        [PROGRAM, "--version"], env=os.environ | {"SUMSIGHT_KERNEL": kernel}, capture_output=True
    ).returncode


def main() -> None:
    for algorithm, kernels in KERNELS.items():
        manifest = f"{PROGRAM} manifest -j 1 -a {algorithm} ."
        commands = {name: f"SUMSIGHT_KERNEL={name}:always {manifest}" for name in ["none", *filter(runs_here, kernels)]}
        timings = race(commands, trees.large(), rounds=3)
        if len({timing.output.read_text() for timing in timings.values()}) != 1:
            raise SystemExit(f"the kernels give different digests: {algorithm}")
        alone = timings.pop("none")
        for name, timing in timings.items():
            ratio_row(f"128 x 16 MiB, {algorithm}, {name}", timing, {"OpenSSL": alone}, 1)
