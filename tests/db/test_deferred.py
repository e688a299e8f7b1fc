"""A statement that travels with the commit may fail there."""

import pytest
from sqlalchemy import exc, insert, select

from app.db.schema import users


@pytest.mark.parametrize(
    "bad_id", ["first", "a NUL: \0"], ids=["refused by the server", "refused by psycopg"]
)
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_failed_commit_leaves_nothing_to_the_next_write(service, bad_id):
    with pytest.raises(exc.DBAPIError), service.db.write() as tx:
        tx.send(insert(users), id="first")
        tx.send(insert(users), id=bad_id)
    for number in range(8):
        with service.db.write() as tx:
            tx.send(insert(users), id=str(number))
    with service.db.read() as tx:
        assert sorted(tx.execute(select(users.c.id)).scalars()) == list("01234567")
