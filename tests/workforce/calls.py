"""Calls the client of the workforce API without the rest of the service, on the service's event loop."""

from contextlib import asynccontextmanager

import uvloop

from app.core.redaction import Redactor
from app.workforce import client
from tests.support.events import AGENT_A, case_id
from tests.support.relay import as_settings, environment

FIELDS = {"id": case_id(1), "agentid": AGENT_A}


def configured(sim, **overrides):
    settings = as_settings(environment(sim, "sqlite:///unused", **overrides))
    return settings, Redactor(settings.secrets())


@asynccontextmanager
async def connected(sim, **overrides):
    workforce = client.WorkforceClient(
        *configured(sim, **overrides), clock=lambda: sim.org.clock().timestamp()
    )
    try:
        yield workforce
    finally:
        await workforce.close()


def post(sim, fields=FIELDS, **overrides):
    async def run():
        async with connected(sim, **overrides) as workforce:
            return await workforce.post(fields, "key")

    return uvloop.run(run())


def check(sim, **overrides):
    uvloop.run(client.check(*configured(sim, **overrides)))
