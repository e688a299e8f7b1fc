"""The agent that an operator names for a callout. With an org, it must be one of the org's users."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from app.core.errors import RelayError
from app.db import Database
from app.operations import agents
from app.salesforce.client.cases import Cases
from app.salesforce.sync import users
from app.settings import Settings


def chosen_agent(
    db: Database, settings: Settings, connect: Callable[[], AbstractContextManager[Cases]], typed: str
) -> str:
    """The id for an id, a name or an e-mail address. The org is asked only about an id that is new to us."""
    with db.read() as tx:
        agent_id = agents.find_agent(tx, typed)
        if not settings.salesforce_url or agents.names_of(tx, [agent_id]):
            return agent_id
    with connect() as cases:
        (user,) = users.fetch(cases.org, [agent_id])
    if user.type is None:
        raise RelayError(
            f"the org shows no user with the id {agent_id}; "
            "check the id, and that the integration user has View All Users"
        )
    with db.write() as tx:
        users.save(tx, [user])
    return agent_id
