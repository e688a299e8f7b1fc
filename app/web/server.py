"""Runs a process's parts (web, worker, alerts) on one event loop, and stops them in order."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from pathlib import Path

import uvicorn

from app.core.errors import RelayError
from app.db import DatabaseUnavailable
from app.logs import log
from app.monitoring import health_file
from app.queue import registry
from app.service import Service
from app.web.application import create_app


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the caller of `run`, which has the worker to stop as well."""
        yield


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise RelayError(f"cannot listen on {host}:{port}: {error.strerror or error}") from None


async def run(
    service: Service,
    stop: asyncio.Event,
    *,
    listener: socket.socket | None,
    work: bool,
    health_path: Path | None = None,
) -> None:
    """Run until `stop` is set; then let open requests and running jobs finish."""
    async with AsyncExitStack() as stack:
        alerts = None
        if service.settings.alert_urls:
            # Apprise takes a third of a second to import.
            from app.monitoring.alerts import Alerts

            alerts = Alerts(service.db, service.settings)
        worker = await stack.enter_async_context(service.worker()) if work else None

        await asyncio.to_thread(service.start)
        if worker:
            # Its settings are then in force before the first event is taken in.
            await worker.poll()

        # The stack unwinds in reverse: each part is told to stop, and then the group waits for all.
        parts = await stack.enter_async_context(asyncio.TaskGroup())
        if alerts:
            stack.callback(parts.create_task(alerts.watch()).cancel)
        if worker:
            parts.create_task(worker.run())
            stack.callback(worker.stop)
        if worker and health_path:
            keeping = health_file.keep(health_path, partial(_is_checked_in, service, worker.id))
            stack.callback(parts.create_task(keeping).cancel)
        if listener:
            server = _Server(
                uvicorn.Config(
                    create_app(service),
                    log_config=None,
                    access_log=False,
                    server_header=False,
                    lifespan="off",
                    ws="none",
                    # Longer than a proxy's usual 60 s, so that we never close a connection as it reuses it.
                    timeout_keep_alive=75,
                    timeout_graceful_shutdown=20,
                )
            )
            host, port = listener.getsockname()[:2]
            parts.create_task(server.serve([listener]))
            stack.callback(setattr, server, "should_exit", True)
            log.info("web.started", host=host, port=port)
        await stop.wait()


def _is_checked_in(service: Service, worker_id: str) -> bool:
    try:
        with service.db.read() as tx:
            return worker_id in registry.alive(tx)
    except DatabaseUnavailable:
        return False
    except Exception:
        # A fault in the probe must not stop the worker.
        log.exception("worker.probe_failed")
        return False
