"""Reads the workforce system's export: the Case in each row and, where it has them, the agent."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from app.core.errors import RelayError
from app.core.ids import USER, as_id
from app.db import Database, Tx, among
from app.db.schema import callouts, users
from app.operations.agents import USER_ID, agent_types
from app.operations.case_files import Entry, every_row
from app.operations.columns import Column, WhichColumn, called, choose, is_total, read_columns
from app.operations.search import look_up

# A month at full load, with room for a title, a footer and subtotals.
MAX_ROWS = 2_010_000
NEEDS_ROWS = (
    "The export needs one row for each closure, with its Case's id or number; totals cannot be compared"
)

# A hyphen or a dot may be inside an address, and quotes or brackets around it.
_AROUND_ADDRESS = re.compile(r"[\s<>()\[\],;:|\"]+")
# Such as INC0012345, which is no title.
_LIKE_A_REFERENCE = re.compile(r"(?=\D*\d)\S{1,45}")


class AgentCell(NamedTuple):
    """Whom a row credits."""

    text: str  # empty if the row does not say
    ids: frozenset[str] = frozenset()  # none if it names nobody, and several for a shared name or address

    def may_be(self, agent_id: str | None) -> bool:
        return agent_id in self.ids or not self.ids or agent_id is None


UNNAMED = AgentCell("")


class TheirRow(NamedTuple):
    number: int  # as a spreadsheet numbers it
    agent: AgentCell


@dataclass
class Export:
    column: str
    agent_columns: list[str]
    # The rows that are compared, which are those of the next two fields.
    rows: int = 0
    # By Case id. Nearly every Case has one row, and a list for each would double the memory.
    cases: dict[str, TheirRow | list[TheirRow]] = field(default_factory=dict)
    # The rows whose cell names no known Case, such as a number from another system.
    unknown: list[tuple[str, TheirRow]] = field(default_factory=list)
    agents_not_compared: int = 0
    # The numbers of the other rows: those that have data but no Case, and the titles, headers and totals.
    without_case: list[int] = field(default_factory=list)
    headings: list[int] = field(default_factory=list)

    def rows_of(self, case_id: str) -> Sequence[TheirRow]:
        rows = self.cases.get(case_id, [])
        return rows if isinstance(rows, list) else [rows]

    def add(self, entry: Entry, agent: AgentCell) -> None:
        row = TheirRow(entry.number, agent)
        self.rows += 1
        self.agents_not_compared += len(agent.ids) != 1
        if not entry.case_ids:
            self.unknown.append((entry.text, row))
        elif (earlier := self.cases.setdefault(case_id := min(entry.case_ids), row)) is not row:
            if isinstance(earlier, list):
                earlier.append(row)
            else:
                self.cases[case_id] = [earlier, row]


def read_export(
    db: Database,
    path: Path,
    name: str | None,
    agent_name: str | None,
    progress: Callable[[int, int], None] | None = None,
) -> Export:
    """`name` and `agent_name` choose the columns, which are otherwise found by their contents."""
    find = partial(look_up, db)
    columns = read_columns(path, find, MAX_ROWS)
    try:
        of_cases = choose(columns, name, is_strict=True)
    except WhichColumn as doubt:
        raise (
            doubt
            if doubt.has_candidates
            else WhichColumn(f"{doubt.cause}. {NEEDS_ROWS}", doubt.columns, False)
        ) from None
    beside = [each for each in columns if each.sheet is of_cases.sheet and each is not of_cases]
    with db.read() as tx:
        agent_in = _agent_reader(tx)
        of_agents = _agent_columns(tx, of_cases, beside, agent_name, agent_in)

    export = Export(str(of_cases), list(map(str, of_agents)))
    for count, entry in enumerate(every_row(of_cases, find)):
        if progress and count % 20_000 == 0:
            progress(count, of_cases.sheet.length)
        agents = [agent_in(column.cell(entry.row)) for column in of_agents]
        agent = agents[0] if len(agents) == 1 else _first_known(agents)
        if entry.is_listed:
            export.add(entry, agent)
        elif not _has_data(entry, agent, of_cases, 1 + len(beside)):
            export.headings.append(entry.number)
        elif _LIKE_A_REFERENCE.fullmatch(entry.text):
            export.add(entry, agent)
        else:
            export.without_case.append(entry.number)
    if not export.rows:
        raise RelayError(f"column {of_cases} names no Case. {NEEDS_ROWS}")
    return export


def _has_data(entry: Entry, agent: AgentCell, column: Column, width: int) -> bool:
    """Whether a row that names no known Case is one of the export's rows, and not a title or a total."""
    filled = [cell for cell in entry.row if cell.strip()]
    if (
        entry.number <= column.header_row
        or (column.header and entry.text == column.header)
        or any(map(is_total, filled))
    ):
        return False
    if width == 1:
        return bool(_LIKE_A_REFERENCE.fullmatch(entry.text))
    is_like_a_row = bool(_LIKE_A_REFERENCE.fullmatch(entry.text)) or len(filled) >= width - 1
    return bool(agent.ids) or (len(filled) > 1 and is_like_a_row)


def _first_known(agents: list[AgentCell]) -> AgentCell:
    return max(
        agents, key=lambda agent: (len(agent.ids) == 1, bool(agent.ids), bool(agent.text)), default=UNNAMED
    )


def _name(text: str) -> frozenset[str]:
    """In any order, since some systems write "Silva, Ana"."""
    return frozenset(re.findall(r"\w+", text.casefold()))


def _agent_reader(tx: Tx) -> Callable[[str], AgentCell]:
    types = agent_types(tx)
    by_address: dict[str, set[str]] = defaultdict(set)
    by_name: dict[frozenset[str], set[str]] = defaultdict(set)
    agents = set()
    for user in tx.execute(select(users)):
        by_address[(user.email or "").casefold()].add(user.id)
        by_name[_name(user.name or "")].add(user.id)
        if types is None or (user.type or "").casefold() in types:
            agents.add(user.id)

    @lru_cache(maxsize=100_000)
    def agent_in(cell: str) -> AgentCell:
        ids = set(filter(None, (as_id(text, USER) for text in USER_ID.findall(cell))))
        words = filter(None, _AROUND_ADDRESS.split(cell.casefold()))
        named = {user for word in words for user in by_address.get(word, ())}
        named = named or (by_name.get(name, set()) if (name := _name(cell)) else set())
        # An agent's portal user often has the same name and address.
        return AgentCell(cell, frozenset(ids or named & agents or named))

    return agent_in


def _agent_columns(
    tx: Tx, of_cases: Column, beside: list[Column], name: str | None, agent_in: Callable[[str], AgentCell]
) -> list[Column]:
    """The column that agrees most with the callouts, and those that say the same, as names beside ids."""
    named = {
        column: {at: ids for at, cell in column.sample.items() if (ids := agent_in(cell).ids)}
        for column in (beside if name is None else called(name, beside))
    }
    found = [column for column, ids in named.items() if ids]
    if not found and name is not None:
        raise RelayError(f"column {name!r} has no user's id, and no known user's name or e-mail address")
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
