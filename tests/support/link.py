"""A TCP proxy on loopback that stands for a network: it delays, counts round trips, and can be cut."""

import asyncio
import threading
import time
from contextlib import suppress


class Link:
    """`with Link(port, round_trip=0.002) as link` forwards `link.port` to `port`.

    Setting `target` sends later connections to another port, as a host name that moves does. The event loop
    rounds each delay up to a millisecond, so measure the round trip before you quote it.
    """

    def __init__(self, target, round_trip=0.0):
        self.target, self.round_trip = target, round_trip
        # How often a client has spoken first, or again after an answer.
        self.round_trips = 0
        self._whole, self._closing = asyncio.Event(), asyncio.Event()
        self._whole.set()

    def __enter__(self):
        listening = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(listening),), daemon=True)
        self._thread.start()
        listening.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def cut(self):
        """Pass nothing on, not even a close. Neither end is told."""
        self._loop.call_soon_threadsafe(self._whole.clear)

    def mend(self):
        """What was sent meanwhile arrives late, as TCP would deliver it."""
        self._loop.call_soon_threadsafe(self._whole.set)

    async def _serve(self, listening):
        self._loop = asyncio.get_running_loop()
        server = await asyncio.start_server(self._connect, "127.0.0.1", 0)
        self.port = server.sockets[0].getsockname()[1]
        listening.set()
        await self._closing.wait()
        server.close()

    async def _connect(self, from_client, to_client):
        last_speaker = None

        async def receive(source, in_transit):
            nonlocal last_speaker
            with suppress(OSError):
                while data := await source.read(1 << 16):
                    if source is from_client and last_speaker is not from_client:
                        self.round_trips += 1
                    last_speaker = source
                    in_transit.put_nowait((time.monotonic() + self.round_trip / 2, data))
            in_transit.put_nowait((0, b""))

        async def deliver(in_transit, destination):
            while True:
                due, data = await in_transit.get()
                await asyncio.sleep(due - time.monotonic())
                await self._whole.wait()
                if not data:
                    destination.close()
                    return
                if not destination.is_closing():
                    destination.write(data)

        ends = [to_client]
        try:
            with suppress(OSError, asyncio.CancelledError):
                await self._whole.wait()
                from_server, to_server = await asyncio.open_connection("127.0.0.1", self.target)
                ends.append(to_server)
                up, down = asyncio.Queue(), asyncio.Queue()
                await asyncio.gather(
                    receive(from_client, up),
                    deliver(up, to_server),
                    receive(from_server, down),
                    deliver(down, to_client),
                )
        finally:
            for end in ends:
                end.close()
