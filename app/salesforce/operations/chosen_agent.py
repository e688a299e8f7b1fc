"""The one place where the agent that an operator names for a callout is resolved and checked."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from sqlalchemy import select

from app.core.errors import RelayError
from app.db import Database, schema
from app.operations import agents
from app.salesforce.client.cases import Cases
from app.salesforce.sync import users
from app.settings import Settings


def chosen_agent(
    db: Database, settings: Settings, connect: Callable[[], AbstractContextManager[Cases]], typed: str
) -> str:
    """The id for an id, a name or an e-mail address. The org is asked only about an id that is new to us."""
    with db.read() as tx:
        types = agents.agent_types(tx)
        agent_id = agents.find_agent(tx, typed, types)
        user_type = tx.scalar(select(schema.users.c.type).where(schema.users.c.id == agent_id))
    if user_type is None and settings.salesforce_url:
        with connect() as cases:
            (user,) = users.fetch(cases.org, [agent_id])
        if (user_type := user.type) is None:
            raise RelayError(
                f"the org shows no user with the id {agent_id}; "
                "check the id, and that the integration user has View All Users"
            )
        with db.write() as tx:
            users.save(tx, [user])
    if user_type and types is not None and user_type.casefold() not in types:
        raise RelayError(
            f"user {agent_id} is not an agent: the type {user_type} is not in CASERELAY_AGENT_USER_TYPES"
        )
    return agent_id
