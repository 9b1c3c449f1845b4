"""A TCP proxy on loopback that delays every byte, in both directions."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue


def spawn(target: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=target, args=arguments, daemon=True).start()


def deliver(waiting: SimpleQueue[tuple[float, bytes]], to: socket.socket) -> None:
    with suppress(OSError):
        while (item := waiting.get())[1]:
            time.sleep(max(item[0] - time.monotonic(), 0))
            to.sendall(item[1])
        to.shutdown(socket.SHUT_WR)


def carry(source: socket.socket, to: socket.socket, seconds: float) -> None:
    waiting: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
    to.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    spawn(deliver, waiting, to)
    with suppress(OSError):
        while data := source.recv(1 << 20):
            waiting.put((time.monotonic() + seconds, data))
    waiting.put((0, b""))


def serve(listener: socket.socket, port: int, seconds: float) -> None:
    with suppress(OSError):
        while True:
            near = listener.accept()[0]
            far = socket.create_connection(("127.0.0.1", port))
            spawn(carry, near, far, seconds)
            spawn(carry, far, near, seconds)


@contextmanager
def behind_proxy(seconds: float) -> Iterator[tuple[str, ...]]:
    """The flags of a node that others reach only through it."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        spawn(serve, listener, port, seconds)
        front = listener.getsockname()[1]
        yield ("--listen", f"127.0.0.1:{port}", "--advertise", f"127.0.0.1:{front}")
