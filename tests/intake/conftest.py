import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from intake.feeds import Feed
from intake.servers import PASSWORD, USER, Relay, openssh, public_folder, vsftpd


@pytest.fixture(autouse=True)
def no_outside_secrets(monkeypatch):
    for name in ("SSH_AUTH_SOCK", "SUMSIGHT_PASSWORD"):
        monkeypatch.delenv(name, raising=False)
    mask = os.umask(0o022)
    yield
    os.umask(mask)


@pytest.fixture
def feed(tmp_path):
    return Feed(tmp_path)


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture(scope="session")
def ssh_server():
    with public_folder() as folder, openssh(folder) as port:
        yield folder, port


@pytest.fixture
def sftp(tmp_path, stack, ssh_server):
    """A feed whose options name no way to log in. `keys` is the folder with the keys."""
    keys, port = ssh_server
    vendor = Path(tempfile.mkdtemp(dir=keys))
    vendor.chmod(0o755)
    relay = Relay(stack, port)
    options = ["--ssh-config", "/dev/null", "--known-hosts", keys / "known_hosts"]
    made = Feed(tmp_path, vendor, f"sftp://{USER}@127.0.0.1:{relay.port}{vendor}", options)
    made.keys, made.relay = keys, relay
    return made


@pytest.fixture
def ftp(tmp_path, stack, monkeypatch):
    folder = stack.enter_context(public_folder())
    relay = Relay(stack, stack.enter_context(vsftpd(folder)))
    monkeypatch.setenv("SUMSIGHT_PASSWORD", PASSWORD)
    made = Feed(tmp_path, folder / "out", f"ftp://ftp@127.0.0.1:{relay.port}/out", ["--allow-cleartext"])
    made.relay = relay
    return made


@pytest.fixture(params=["sftp", "ftp"])
def remote(request):
    """A feed from each kind of server, ready to log in."""
    made = request.getfixturevalue(request.param)
    if request.param == "sftp":
        made.options += ["--ssh-key", made.keys / "ed25519"]
    return made
