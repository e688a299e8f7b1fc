"""Liveness, readiness and metrics."""

from typing import Literal

from fastapi import APIRouter, Depends, Response
from fastapi.responses import PlainTextResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel

from app.monitoring import health
from app.monitoring.metrics import Metrics
from app.web.auth import CurrentService, MetricsRoute
from app.web.problems import documented

router = APIRouter(tags=["service"])
metrics_router = APIRouter(
    tags=["service"], route_class=MetricsRoute, dependencies=[Depends(HTTPBearer(auto_error=False))]
)


class Ok(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def liveness() -> Ok:
    """The process answers. The database is not checked, because a restart would not fix it."""
    return Ok()


@router.get("/readyz", responses=documented(503))
def readiness(service: CurrentService) -> Ok:
    """The database takes writes. An outage of the workforce API or of Salesforce does not stop intake."""
    service.db.check_writable()
    return Ok()


@metrics_router.get("/metrics", response_class=PlainTextResponse, responses={401: {}, 503: {}})
def metrics(service: CurrentService) -> Response:
    current = health.check(service.db, service.settings)
    with service.db.read() as tx:
        return Response(generate_latest(Metrics(tx, current)), media_type=CONTENT_TYPE_PLAIN_0_0_4)
