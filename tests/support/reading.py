"""Reads the console and the whole database of a `World`."""

from lxml import html
from sqlalchemy import select

from app.db import Database
from app.db.schema import metadata
from tests.support.relay import OPERATOR_TOKEN


def page_text(world, path, **params):
    if world.get("/").is_redirect:
        (csrf,) = html.fromstring(world.get("/login").text).xpath("//input[@name='csrf']/@value")
        world.post("/login", data={"csrf": csrf, "token": OPERATOR_TOKEN})
    page = html.fromstring(world.get(path, params=params).raise_for_status().text)
    return " ".join(" ".join(page.body.itertext()).split())


def everything_stored(world):
    db = Database(world.database_url)
    try:
        with db.read() as tx:
            return repr([tx.execute(select(table)).all() for table in metadata.sorted_tables])
    finally:
        db.close()
