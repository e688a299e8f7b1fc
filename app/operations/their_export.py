"""Reads the workforce system's export: the Case in each row and, where it has them, the agent."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from app.core.errors import RelayError
from app.core.ids import USER, as_id
from app.core.words import counted, listed
from app.db import Database, Tx, among
from app.db.schema import callouts, users
from app.operations.agents import USER_ID
from app.operations.case_files import Column, called, choose, entries, read_columns
from app.operations.search import look_up

# A month at full load, with room for a title, a footer and subtotals.
MAX_ROWS = 2_010_000

# A hyphen or a dot may be inside an address, and quotes or brackets around it.
_AROUND_ADDRESS = re.compile(r"[\s<>()\[\],;:|\"]+")


class Agent(NamedTuple):
    """Whom a row credits."""

    text: str  # empty if the row does not say
    ids: frozenset[str] = frozenset()  # none for an unknown user, and several for a shared address

    def may_be(self, agent_id: str | None) -> bool:
        return not self.text or agent_id is None or agent_id in self.ids


UNNAMED = Agent("")


@dataclass
class Export:
    column: str
    agent_columns: list[str]
    rows: int = 0
    # The agent of each row, by Case id. Tuples are shared, since nearly every Case has one row.
    cases: dict[str, tuple[Agent] | list[Agent]] = field(default_factory=dict)
    # The rows whose cell names no Case that we have, such as an unknown number.
    unknown: list[tuple[str, Agent]] = field(default_factory=list)

    def summary(self) -> str:
        read = f"Read {counted(self.rows, 'row')}, with Cases in column {self.column}"
        if self.agent_columns:
            return f"{read} and agents in {listed(self.agent_columns)}."
        return f"{read}. No column has agents' ids or known e-mail addresses, so agents are not compared."


def read_export(db: Database, path: Path, name: str | None, agent_name: str | None) -> Export:
    """`name` and `agent_name` choose the columns, which are otherwise found by their contents."""
    find = partial(look_up, db)
    columns = read_columns(path, find, MAX_ROWS)
    of_cases = choose(columns, name)
    beside = [each for each in columns if each.sheet is of_cases.sheet and each is not of_cases]
    with db.read() as tx:
        agent_in = _agent_reader(tx)
        of_agents = _agent_columns(tx, of_cases, beside, agent_name, agent_in)

    export = Export(str(of_cases), list(map(str, of_agents)))
    alone: dict[Agent, tuple[Agent]] = {}
    for entry in entries(of_cases, find):
        if not entry.is_listed:
            continue
        export.rows += 1
        agent = _first_known([agent_in(column.cell(entry.row)) for column in of_agents])
        if not entry.case_ids:
            export.unknown.append((entry.text, agent))
        elif (earlier := export.cases.get(case_id := min(entry.case_ids))) is None:
            export.cases[case_id] = alone.setdefault(agent, (agent,))
        elif isinstance(earlier, list):
            earlier.append(agent)
        else:
            export.cases[case_id] = [*earlier, agent]
    return export


def _first_known(agents: list[Agent]) -> Agent:
    return max(
        agents, key=lambda agent: (len(agent.ids) == 1, bool(agent.ids), bool(agent.text)), default=UNNAMED
    )


def _agent_reader(tx: Tx) -> Callable[[str], Agent]:
    by_address: dict[str, set[str]] = defaultdict(set)
    for user_id, address in tx.execute(select(users.c.id, users.c.email).where(users.c.email.is_not(None))):
        by_address[address.casefold()].add(user_id)

    @lru_cache(maxsize=100_000)
    def agent_in(cell: str) -> Agent:
        ids = set(filter(None, (as_id(text, USER) for text in USER_ID.findall(cell))))
        words = _AROUND_ADDRESS.split(cell.casefold())
        return Agent(cell, frozenset(ids or (user for word in words for user in by_address.get(word, ()))))

    return agent_in


def _agent_columns(
    tx: Tx, of_cases: Column, beside: list[Column], name: str | None, agent_in: Callable[[str], Agent]
) -> list[Column]:
    """The column that agrees most with our callouts, and those that say the same, as addresses beside ids."""
    named = {
        column: {at: ids for at, cell in column.sample.items() if (ids := agent_in(cell).ids)}
        for column in (beside if name is None else called(name, beside))
    }
    found = [column for column, ids in named.items() if ids]
    if not found and name is not None and of_cases.cases:
        raise RelayError(f"column {name!r} has no user's id, and no e-mail address of a user that we know")
    if len(found) < 2:
        return found
    credited: dict[str, set[str]] = defaultdict(set)
    sampled = among(callouts.c.case_id, set().union(*of_cases.cases.values()))
    for case_id, agent_id in tx.execute(select(callouts.c.case_id, callouts.c.agent_id).where(sampled)):
        credited[case_id].add(agent_id)
    ours = {at: credited[min(case_ids)] for at, case_ids in of_cases.cases.items()}
    best = max(
        found, key=lambda each: sum(bool(ids & ours.get(at, set())) for at, ids in named[each].items())
    )
    return [best, *(each for each in found if each is not best and _agree(named[each], named[best]))]


def _agree(one: Mapping[int, frozenset[str]], other: Mapping[int, frozenset[str]]) -> bool:
    return all(one[at] & other[at] for at in one.keys() & other.keys())
