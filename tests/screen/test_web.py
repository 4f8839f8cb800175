"""Browsing a web server that has no index pages."""

import pytest
from intake.servers import listening
from intake.web_servers import WebServer
from support import gnu_list
from terminal import Terminal

FILES = {"a.csv": "1", "b.csv": "2"}


@pytest.fixture
def web():
    server = WebServer({"SHA256SUMS": gnu_list(FILES), **FILES}, has_index=False)
    with listening(server.serve) as port:
        server.url = f"http://127.0.0.1:{port}"
        yield server


def test_a_list_is_a_folder_that_is_never_called_whole(web):
    with Terminal(f"{web.url}/SHA256SUMS", size=(120, 24)) as term:
        term.says("a.csv", "not downloaded").says("b.csv", "not downloaded")
        assert set(web.asked("GET")) == {"SHA256SUMS"}
        term.press("F").shows("No damage in the 2 files read. Not checked: any other file.")
        assert term.quit() == 0


def test_a_data_file_is_shown_by_itself(web):
    with Terminal(f"{web.url}/a.csv", size=(120, 24)) as term:
        term.says("a.csv", "not downloaded").press("f").says("a.csv", "match")
        term.press("v").shows("403 Forbidden").lists("a.csv")
        web.has_index = True
        term.press("v").says("b.csv", "not downloaded")
