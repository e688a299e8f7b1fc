"""The style sheet, the script and the icon. Their URLs hold a digest, so browsers may cache them for ever."""

from typing import Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse

from app.web.console.guard import OpenRoute
from app.web.console.rendering import STATIC

router = APIRouter(route_class=OpenRoute)


@router.get("/static/{name}")
async def asset(name: Literal["console.css", "console.js", "reports.css", "icon.svg"]) -> FileResponse:
    return FileResponse(STATIC / name, headers={"Cache-Control": "max-age=31536000, immutable"})
