"""The commands in the manual give what it shows."""

import os
import re
import subprocess

from support import BUILD, SOURCE


def test_two_monthly_deliveries():
    blocks = re.findall(r"```console\n(.*?)```", (SOURCE / "assets/docs/rows.md").read_text(), re.DOTALL)
    steps = re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)[1:]
    assert steps
    env = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    for command, shown in (step.split("\n", 1) for step in steps):
        done = subprocess.run(command, shell=True, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert done.stdout == shown and done.returncode < 2, command
