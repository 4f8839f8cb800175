"""A relay on loopback that puts a server at a distance."""

from __future__ import annotations

import queue
import re
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from intake.servers import listening

PASSIVE = re.compile(rb"^(229 .*)\(\|\|\|(\d+)\|\)")
BLOCK = 1 << 18
WINDOW = 4 << 20  # the most that Linux, as it comes, has under way on one connection


class DistantRelay:
    """Delays each direction by half a round trip, and each new connection by a whole one.

    It loses nothing, and has neither a slow start nor a limit on its rate."""

    def __init__(self, stack: ExitStack, port: int, round_trip: float) -> None:
        self.round_trip = round_trip
        self.received: list[int] = []  # by each connection, other than FTP's for data
        self.admits: Callable[[int], bool] = lambda _: True  # is asked with each connection's number
        self.goes_on: Callable[[int], bool] = lambda _: True  # likewise, after each block from the server
        self.lock = threading.Lock()
        self.port = stack.enter_context(listening(lambda client: self.serve(client, port)))

    def serve(self, client: socket.socket, port: int) -> None:
        with self.lock:
            number = len(self.received)
            self.received.append(0)

        def count(size: int) -> bool:
            self.received[number] += size
            return self.goes_on(number)

        if self.admits(number):
            self.join(client, port, time.monotonic() + self.round_trip, count)

    def redirect(self, reply: re.Match[bytes]) -> bytes:
        listener = socket.create_server(("127.0.0.1", 0))
        listener.settimeout(30)

        def serve() -> None:
            with suppress(OSError), listener, listener.accept()[0] as client:
                self.join(client, int(reply[2]), time.monotonic(), lambda _: True)

        threading.Thread(target=serve, daemon=True).start()
        return b"%s(|||%d|)" % (reply[1], listener.getsockname()[1])

    def join(self, client: socket.socket, port: int, connected_at: float, count: Callable[[int], bool]) -> None:
        sleep_until(connected_at)
        upward = Direction(client, self.round_trip / 2, self.redirect)
        sleep_until(connected_at + self.round_trip / 2)
        with socket.create_connection(("127.0.0.1", port)) as server:
            sender = threading.Thread(target=upward.deliver, args=(server, lambda _: True), daemon=True)
            sender.start()
            Direction(server, self.round_trip / 2, self.redirect).deliver(client, count)
            for end in (client, server):
                with suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)
            sender.join()


def sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))


class Direction:
    """The bytes that are on their way from one end."""

    def __init__(self, source: socket.socket, delay: float, redirect: Callable[[re.Match[bytes]], bytes]) -> None:
        self.delay = delay
        self.blocks: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        self.acknowledgements: queue.SimpleQueue[tuple[float, int]] = queue.SimpleQueue()
        threading.Thread(target=self.collect, args=(source, redirect), daemon=True).start()

    def collect(self, source: socket.socket, redirect: Callable[[re.Match[bytes]], bytes]) -> None:
        under_way = 0
        with suppress(OSError):
            while data := source.recv(BLOCK):
                # A connect on loopback returns at once, so the reply that leads to one is charged for it.
                data, connects = PASSIVE.subn(redirect, data, 1) if data.startswith(b"229 ") else (data, 0)
                self.blocks.put((time.monotonic() + self.delay * (1 + 2 * connects), data))
                under_way += len(data)
                while under_way >= WINDOW:
                    due, size = self.acknowledgements.get()
                    sleep_until(due)
                    under_way -= size
        self.blocks.put((time.monotonic() + self.delay, b""))

    def deliver(self, target: socket.socket, count: Callable[[int], bool]) -> None:
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                due, data = self.blocks.get()
                sleep_until(due)
                target.sendall(data)
                self.acknowledgements.put((time.monotonic() + self.delay, len(data)))
                if not data or not count(len(data)):
                    break
            target.shutdown(socket.SHUT_WR)
        self.acknowledgements.put((0, 1 << 62))  # so that the collector is not left waiting
