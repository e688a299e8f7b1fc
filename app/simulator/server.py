"""Serves the org and the workforce API on loopback, from a thread of their own."""

import asyncio
import ssl
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from datetime import UTC
from email.utils import format_datetime
from typing import TYPE_CHECKING, Self

from aiohttp import web

from app.simulator.certificates import Certificates
from app.simulator.controls import CONTROL_PATH, Controls
from app.simulator.gateway import TOKEN_PATH, Gateway
from app.simulator.org import DEFAULT_ORG_ID, Clock, Org
from app.simulator.outbox import Outbox
from app.simulator.rest import MAX_URI, RestApi
from app.simulator.schema import DEFAULT_PREFIX
from app.simulator.workforce import Workforce

if TYPE_CHECKING:
    from simple_salesforce.api import Salesforce

HOST = "127.0.0.1"

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]


@asynccontextmanager
async def serving(handler: Handler, port: int, tls: ssl.SSLContext | None = None) -> AsyncIterator[str]:
    # Raise aiohttp's limit, so that RestApi can answer a long URI with 414 as Salesforce does.
    server = web.Server(handler, handler_cancellation=True, access_log=None, max_line_size=64 * MAX_URI)
    runner = web.ServerRunner(server, shutdown_timeout=0.05)
    await runner.setup()
    try:
        await web.TCPSite(runner, HOST, port, backlog=1024, ssl_context=tls).start()
        yield f"{'https' if tls else 'http'}://{HOST}:{runner.addresses[0][1]}"
    finally:
        for connection in server.connections:
            if connection.transport:
                connection.transport.abort()
        await runner.cleanup()


def _dated(handler: Handler, org: Org) -> Handler:
    """aiohttp would take the Date header from the host's clock."""

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        response = await handler(request)
        response.headers["Date"] = format_datetime(org.clock().astimezone(UTC), usegmt=True)
        return response

    return handle


class Simulator:
    """A context manager. A port of 0 means any free one; `clock` gives an aware datetime.

    With `certificates`, the workforce API and its token endpoint use TLS and demand a client certificate.
    """

    def __init__(
        self,
        seed: int = 0,
        clock: Clock | None = None,
        org_port: int = 0,
        workforce_port: int = 0,
        org_id: str = DEFAULT_ORG_ID,
        prefix: str = DEFAULT_PREFIX,
        certificates: Certificates | None = None,
    ) -> None:
        self.org = Org(seed, clock, org_id, prefix)
        self.workforce = Workforce(seed, self.org.clock)
        self.gateway = Gateway(self.workforce, self.org.clock)
        self._certificates = certificates
        self.outbox = Outbox(self.org, seed)
        self.org.on_closed = self.outbox.queue
        self._controls = Controls(self.org, self.outbox, self.workforce)
        self._org_port, self._workforce_port = org_port, workforce_port
        self._started: Future[Callable[[], object]] = Future()  # Its result stops the server.
        self._thread = threading.Thread(target=self._run, name="simulator", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        if error := self._started.exception():
            self._finish()
            raise error
        return self

    def __exit__(self, *exception: object) -> None:
        self._started.result()()
        self._finish()

    def settings(self) -> dict[str, str]:
        """The service's settings for this simulator. The names lack the leading CASERELAY_."""
        settings = {
            "SALESFORCE_ORG_ID": self.org.id,
            "SALESFORCE_URL": self.org.url,
            "SALESFORCE_CLIENT_ID": self.org.client_id,
            "SALESFORCE_CLIENT_SECRET": self.org.client_secret,
            "WORKFORCE_URL": self.workforce.url,
        }
        if self.org.prefix != DEFAULT_PREFIX:
            settings["SALESFORCE_PREFIX"] = self.org.prefix or "none"
        if self.gateway.token_seconds is not None:
            settings["WORKFORCE_TOKEN_URL"] = self.gateway.token_url
            settings["WORKFORCE_CLIENT_ID"] = self.gateway.client_id
            settings["WORKFORCE_CLIENT_SECRET"] = self.gateway.client_secret
        if self._certificates:
            settings["WORKFORCE_CERT_FILE"] = str(self._certificates.client)
            settings["WORKFORCE_PRIVATE_KEY_FILE"] = str(self._certificates.client_key)
        return settings

    def salesforce(self) -> "Salesforce":
        """A simple-salesforce client that is logged in to the org, as `ctx.salesforce` is in a plugin."""
        # Imported here, since it is slow to load and `caserelay simulate close` has no use for it.
        from app.simulator.client import log_in

        return log_in(self.org)

    async def _handle_workforce(self, request: web.BaseRequest) -> web.StreamResponse:
        is_control = request.path.startswith(CONTROL_PATH)
        return await (self._controls if is_control else self.gateway).handle(request)

    def _finish(self) -> None:
        self._thread.join()
        self.org.store.close()

    def _run(self) -> None:
        try:
            asyncio.run(self._serve())
        except Exception as error:
            if self._started.done():
                raise
            self._started.set_exception(error)

    async def _serve(self) -> None:
        loop, stopping = asyncio.get_running_loop(), asyncio.Event()
        tls = self._certificates.server_context() if self._certificates else None
        async with (
            serving(_dated(RestApi(self.org).handle, self.org), self._org_port) as org_url,
            serving(self._handle_workforce, self._workforce_port, tls) as workforce_url,
            asyncio.TaskGroup() as tasks,
        ):
            self.org.url, self.workforce.url = org_url, f"{workforce_url}/closed-cases"
            self.gateway.token_url = f"{workforce_url}{TOKEN_PATH}"
            sending = tasks.create_task(self.outbox.run())
            self._started.set_result(lambda: loop.is_closed() or loop.call_soon_threadsafe(stopping.set))
            await stopping.wait()
            sending.cancel()
