"""A folder on a real server, for tests of the commands and the browser."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from intake.servers import PASSWORD, USER, Relay, openssh, public_folder, vsftpd
from support import tool, write


@dataclass
class Served:
    home: Path  # where a login starts, with the server's keys
    folder: Path
    url: str  # of the folder, with no slash at its end
    options: list[str | Path]
    relay: Relay

    def put(self, files):
        write(self.folder, files)
        tool("chmod", "-R", "a+rX", self.folder)
        return self


@contextmanager
def served(scheme) -> Iterator[Served]:
    with ExitStack() as stack:
        home = stack.enter_context(public_folder())
        relay = Relay(stack, stack.enter_context((openssh if scheme == "sftp" else vsftpd)(home)))
        if scheme == "sftp":
            url = f"sftp://{USER}@127.0.0.1:{relay.port}{home}/out"
            options = ["--ssh-config", os.devnull, "--known-hosts", home / "known_hosts", "--ssh-key", home / "ed25519"]
        else:
            (home / "password").write_text(PASSWORD)
            url = f"ftp://ftp@127.0.0.1:{relay.port}/out"
            options = ["--allow-cleartext", "--password-file", home / "password"]
        yield Served(home, home / "out", url, options, relay).put({})
