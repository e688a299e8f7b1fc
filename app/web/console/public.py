"""What anyone may load: the static files, and the API's reference. Neither needs another site."""

import json
from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from markupsafe import Markup, escape

from app.web.console.guard import OpenRoute
from app.web.console.page_context import CurrentPage
from app.web.console.rendering import STATIC

router = APIRouter(route_class=OpenRoute)


@router.get("/static/{name}")
async def asset(name: Literal["console.css", "console.js", "icon.svg"]) -> FileResponse:
    """Its URL holds a digest, so browsers may cache it for ever."""
    return FileResponse(STATIC / name, headers={"Cache-Control": "max-age=31536000, immutable"})


@router.get("/docs")
async def api_docs(ctx: CurrentPage) -> Response:
    return ctx.render("api_docs", api=ctx.request.app.openapi(), base=ctx.public_url, type_of=_type_of)


def _type_of(schema: dict[str, Any]) -> Markup:
    if "$ref" in schema:
        return Markup('<a href="#{0}">{0}</a>').format(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return Markup(" or ").join(map(_type_of, schema["anyOf"]))
    if "enum" in schema:
        return escape(" | ".join(map(json.dumps, schema["enum"])))
    if "items" in schema:
        return Markup("list of {}").format(_type_of(schema["items"]))
    if isinstance(schema.get("additionalProperties"), dict):
        return Markup("map of {}").format(_type_of(schema["additionalProperties"]))
    kind = schema.get("format") or schema.get("type", "any")
    return escape(" or ".join(kind) if isinstance(kind, list) else kind)
