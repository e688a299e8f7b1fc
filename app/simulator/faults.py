"""API errors and network faults."""

import asyncio
from typing import NoReturn

from aiohttp import web


class ApiError(Exception):
    """A Salesforce error, for a whole call or for one record in it."""

    def __init__(self, code: str, message: str, *fields: str, status: int = 400) -> None:
        super().__init__(f"{code}: {message}")
        self.code, self.message, self.fields, self.status = code, message, list(fields), status


def not_found() -> ApiError:
    return ApiError("NOT_FOUND", "The requested resource does not exist", status=404)


def row_locked() -> ApiError:
    return ApiError("UNABLE_TO_LOCK_ROW", "unable to obtain exclusive access to this record")


async def hang() -> NoReturn:
    """Never answer. The server cancels the handler when its client goes away."""
    while True:
        await asyncio.sleep(3600)


async def drop(request: web.BaseRequest) -> NoReturn:
    if request.transport:
        request.transport.abort()
    await hang()
