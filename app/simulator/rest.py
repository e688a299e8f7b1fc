"""The org's HTTP side: outages, sessions, the API allowance and routing."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from aiohttp import web

from app.simulator.faults import ApiError, drop, hang, not_found, row_locked
from app.simulator.oauth import check_session, log_in
from app.simulator.org import Call, Org
from app.simulator.reads import Reads
from app.simulator.schema import Record, SObject
from app.simulator.switches import Fault
from app.simulator.writes import Writes

MAX_URI = 16_384

_ROOT = re.compile(r"/services/data/v(\d+)\.0(?=/)")
_MAINTENANCE = "<html><body><h1>We are down for maintenance.</h1></body></html>"


async def _suffer(fault: Fault, request: web.BaseRequest) -> web.Response:
    match fault:
        case "hang":
            await hang()
        case "drop":
            await drop(request)
        case "lock":
            raise row_locked()
        case "503":
            return web.Response(status=503, text=_MAINTENANCE, content_type="text/html")
    raise ValueError(f"{fault!r} is not a kind of outage")


def _json_object(content: bytes) -> Record | None:
    with suppress(ValueError):
        if isinstance(body := json.loads(content), dict):
            return body
    return None


def _ids(query: Mapping[str, str]) -> list[str]:
    return [each for each in query.get("ids", "").split(",") if each]


def _record_count(request: web.BaseRequest, body: Record | None) -> int:
    if request.method == "DELETE":
        return len(_ids(request.query)) or 1
    if body is None:
        return 0
    return len(body["records"]) if isinstance(body.get("records"), list) else 1


class RestApi:
    def __init__(self, org: Org) -> None:
        self._org = org
        self._reads = Reads(org)

    async def handle(self, request: web.BaseRequest) -> web.Response:
        org = self._org
        if (request.method, request.path) == ("POST", "/services/oauth2/token"):
            if org.outage and org.outage != "lock":
                return await _suffer(org.outage, request)
            return await log_in(org, request)
        try:
            response = await self._call(request)
        except ApiError as error:
            errors = [{"message": error.message, "errorCode": error.code, "fields": error.fields}]
            response = web.json_response(errors, status=error.status)
        response.headers["Sforce-Limit-Info"] = f"api-usage={org.api_used}/{org.api_limit}"
        return response

    async def _call(self, request: web.BaseRequest) -> web.Response:
        org, body = self._org, _json_object(await request.read())
        auto_assign = request.headers.get("Sforce-Auto-Assign")
        org.calls.append(
            Call(
                request.method,
                request.path,
                request.query.get("q"),
                _record_count(request, body),
                auto_assign,
            )
        )
        if len(request.raw_path) > MAX_URI:
            return web.Response(status=414, text="URI Too Long")
        if len(request.raw_path) + sum(len(name + value) for name, value in request.raw_headers) > MAX_URI:
            return web.Response(status=431, text="Request Header Fields Too Large")
        if fault := org.next_fault(writing=request.method != "GET"):
            return await _suffer(fault, request)
        root = self._admit(request)
        route = request.path.removeprefix(root).strip("/").split("/")
        if request.method == "GET":
            result = self._read(root, route, request.query.get("q", ""))
            org.calls[-1:] = [
                call._replace(records=len(result.get("records", ()))) for call in org.calls[-1:]
            ]
            return web.json_response(result)
        if request.method not in ("POST", "PATCH", "DELETE"):
            raise ApiError("METHOD_NOT_ALLOWED", f"HTTP Method '{request.method}' not allowed", status=405)
        writes = Writes(org, auto_assign=str(auto_assign).upper() != "FALSE")
        with org.store.lock:
            if request.method == "DELETE":
                return self._delete(writes, route, request.query)
            if body is None:
                raise ApiError("JSON_PARSER_ERROR", "Expected a JSON object")
            if request.method == "POST":
                return self._create(writes, route, body)
            return self._update(writes, route, body)

    def _admit(self, request: web.BaseRequest) -> str:
        """Check the version, the session and the API limit. Return the path up to the version."""
        if not (root := _ROOT.match(request.path)):
            raise not_found()
        if int(root[1]) <= 30:
            raise ApiError("UNSUPPORTED_API_VERSION", "This API version has been retired", status=410)
        check_session(self._org, request)
        if self._org.api_used >= self._org.api_limit:
            raise ApiError("REQUEST_LIMIT_EXCEEDED", "TotalRequests Limit exceeded.", status=403)
        self._org.api_used += 1
        return root[0]

    def _read(self, root: str, route: list[str], soql: str) -> Record:
        match route:
            case ["query" | "queryAll" as resource]:
                return self._reads.query(root, soql, include_deleted=resource == "queryAll")
            case ["query" | "queryAll", cursor]:
                return self._reads.more(root, cursor)
            case ["sobjects", name, "describe"]:
                return self._reads.describe(self._resource(name))
            case ["limits"]:
                limit, used = self._org.api_limit, self._org.api_used
                return {"DailyApiRequests": {"Max": limit, "Remaining": limit - used}}
        raise not_found()

    def _create(self, writes: Writes, route: list[str], body: Record) -> web.Response:
        match route:
            case ["composite", "sobjects"]:
                return web.json_response(writes.create(body))
            case ["sobjects", name]:
                return web.json_response(writes.create_one(self._resource(name), body), status=201)
        raise not_found()

    def _delete(self, writes: Writes, route: list[str], query: Mapping[str, str]) -> web.Response:
        match route:
            case ["composite", "sobjects"]:
                all_or_none = query.get("allOrNone", "").lower() == "true"
                return web.json_response(writes.delete(_ids(query), all_or_none=all_or_none))
            case ["sobjects", name, record_id]:
                writes.delete_one(self._resource(name), record_id)
                return web.Response(status=204)
        raise not_found()

    def _update(self, writes: Writes, route: list[str], body: Record) -> web.Response:
        match route:
            case ["composite", "sobjects"]:
                return web.json_response(writes.update(body))
            case ["composite", "sobjects", name, key_field]:
                return web.json_response(writes.upsert(self._org.visible(name), key_field, body))
            case ["sobjects", name, record_id]:
                writes.update_one(self._resource(name), record_id, body)
                return web.Response(status=204)
            case ["sobjects", name, key_field, key]:
                result = writes.upsert_one(self._resource(name), key_field, key, body)
                return web.json_response(result, status=201 if result["created"] else 200)
        raise not_found()

    def _resource(self, name: str) -> SObject:
        """Under sobjects/, a hidden object gives 404 instead of INVALID_TYPE."""
        try:
            return self._org.visible(name)
        except ApiError:
            raise not_found() from None
