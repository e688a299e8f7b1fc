"""`python -m benchmarks.delay PORT TARGET MILLISECONDS` forwards a loopback port, with a round-trip time.

It uses threads, since an event loop rounds each delay up to a whole millisecond.
"""

import socket
import sys
import threading
import time
from contextlib import suppress
from queue import SimpleQueue


def forward(source: socket.socket, destination: socket.socket, delay: float) -> None:
    in_transit: SimpleQueue[tuple[float, bytes]] = SimpleQueue()

    def receive() -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                in_transit.put((time.monotonic() + delay, data))
        in_transit.put((0, b""))

    def deliver() -> None:
        with suppress(OSError):
            for due, data in iter(in_transit.get, (0, b"")):
                time.sleep(max(0, due - time.monotonic()))
                destination.sendall(data)
            destination.shutdown(socket.SHUT_WR)

    destination.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for part in (receive, deliver):
        threading.Thread(target=part, daemon=True).start()


def main(port: int, target: int, round_trip_ms: float) -> None:
    with socket.create_server(("127.0.0.1", port)) as server:
        print("listening", flush=True)
        while True:
            client, _ = server.accept()
            database = socket.create_connection(("127.0.0.1", target))
            forward(client, database, round_trip_ms / 2000)
            forward(database, client, round_trip_ms / 2000)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
