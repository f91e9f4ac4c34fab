"""Somebody between two hosts, who keeps all that passes and may meddle with it."""

import contextlib
import socket
import threading
from collections.abc import Callable

# What goes on in place of one TLS record.
Meddling = Callable[[bytes], bytes]
TO_MUSCLE, TO_BRAIN = "to the muscle", "to the brain"
APPLICATION_DATA, HANDSHAKE = 23, 22


class Relay:
    def __init__(self, target: str) -> None:
        self.target = target
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.seen = {TO_MUSCLE: bytearray(), TO_BRAIN: bytearray()}
        self.last_record: dict[str, bytes] = {}
        self.meddling: dict[str, Meddling] = {}
        self.connections = 0
        # While it is clear nothing passes, and neither end is told.
        self.flowing = threading.Event()
        self.flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def holds(self, text: str) -> bool:
        """A WebSocket's client masks its frames, which hides nothing, so that is seen through."""
        needle = unmasked(text.encode())
        return any(needle in unmasked(bytes(seen)) for seen in self.seen.values())

    def close(self) -> None:
        self.flowing.set()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                caller, _ = self.listener.accept()
                threading.Thread(target=self._join, args=[caller], daemon=True).start()

    def _join(self, caller: socket.socket) -> None:
        host, port = self.target.split(":")
        with (
            caller,
            contextlib.suppress(OSError),
            socket.create_connection((host, int(port))) as far,
        ):
            self.connections += 1
            back = threading.Thread(target=self._carry, args=[far, caller, TO_BRAIN])
            back.start()
            self._carry(caller, far, TO_MUSCLE)
            back.join()

    def _carry(self, source: socket.socket, sink: socket.socket, way: str) -> None:
        with contextlib.suppress(OSError):
            is_tls = source.recv(1, socket.MSG_PEEK) == bytes([HANDSHAKE])
            while piece := next_record(source) if is_tls else source.recv(1 << 16):
                self.flowing.wait()
                self.seen[way] += piece
                if is_tls and piece[0] == APPLICATION_DATA:
                    self.last_record[way] = piece
                    piece = self.meddling.pop(way, bytes)(piece)
                sink.sendall(piece)
        self.flowing.wait()
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


def next_record(source: socket.socket) -> bytes:
    head = source.recv(5, socket.MSG_WAITALL)
    return head and head + source.recv(int.from_bytes(head[3:]), socket.MSG_WAITALL)


def unmasked(data: bytes) -> bytes:
    """Each byte against the fourth after it, which cancels any mask of four bytes."""
    return bytes(one ^ later for one, later in zip(data, data[4:], strict=False))
