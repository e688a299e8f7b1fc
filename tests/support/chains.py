from pathlib import Path

from tests.support.waiting import until


def start(service, *chains):
    with service.transaction() as tx:
        for chain in chains:
            chain.execute(tx)


def chains(client, state, count=1, **patience):
    """Wait for that many in that state, and return them with their links, oldest first."""
    until(lambda: len(client.api("chains", state=state)["items"]) == count, **patience)
    return [client.api(f"chains/{c['id']}") for c in reversed(client.api("chains", state=state)["items"])]


def traced(name="trace"):
    """The lines that plugins have written to that file."""
    return Path(name).read_text().splitlines() if Path(name).exists() else []
