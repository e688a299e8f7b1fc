"""A database that holds one org's closures refuses another org."""

import sqlite3
from contextlib import closing

import pytest

from app.core.errors import RelayError
from app.db import Database, checkpoints
from app.db.migrate import is_current
from app.service import Service
from tests.db.test_upgrade import old, only  # noqa: F401
from tests.support.events import ORG, closed
from tests.support.marks import on_sqlite
from tests.support.relay import as_settings, environment

OTHER_ORG = "00Dxx0000001gPFEAY"

pytestmark = pytest.mark.empty_database


def start(values, **overrides):
    with Service(as_settings(values | overrides)) as service:
        service.migrate()
        service.start()


@on_sqlite
def test_another_org_is_refused_before_anything_changes(start_relay, processes, caserelay):
    def dump():
        with closing(sqlite3.connect("caserelay.db")) as connection:
            return list(connection.iterdump())

    relay = start_relay(work=False)
    relay.push(closed(1))
    relay.stop()
    before, wrong = dump(), {"salesforce_org_id": OTHER_ORG, "start_at": "2100-01-01"}
    worker = processes.run("worker", **wrong)
    refusals = [(worker.returncode, worker.stderr)]
    for command in (["pause"], ["restore"], ["cancel", 1], ["tokens", "create", "x"], ["status"]):
        ran = caserelay(relay.values | wrong, *command)
        refusals.append((ran.code, ran.err))
    with pytest.raises(RelayError, match=ORG):
        start(relay.values | wrong)
    with Service(as_settings(relay.values | wrong)) as script, pytest.raises(RelayError, match=ORG):
        script.transaction()

    ((code, line),) = set(refusals)
    assert (code, line.count("\n"), ORG in line, OTHER_ORG in line) == (2, 1, True, True)
    assert dump() == before
    assert caserelay(relay.values | {"salesforce_org_id": ORG[:15]}, "pause").code == 0


def test_a_database_without_closures_may_change_its_org(start_relay):
    mistyped = start_relay(work=False, salesforce_org_id=OTHER_ORG)
    with mistyped.service.db.write() as tx:
        checkpoints.put(tx, checkpoints.Name.STATUSES, {"only in the other org": True})
    mistyped.stop()

    relay = start_relay(work=False)
    assert relay.api("audit")["items"][0]["detail"] == f"SALESFORCE_ORG_ID: from {OTHER_ORG} to {ORG}"
    with relay.service.db.read() as tx:
        assert checkpoints.get(tx, checkpoints.Name.STATUSES) is None
    relay.push(closed(1))
    with pytest.raises(RelayError, match=ORG):
        start(mistyped.values)


@only("0.1.0")
@pytest.mark.usefixtures("old")
def test_migrate_leaves_another_orgs_database_of_0_1_0_as_it_is(database_url, caserelay):
    ran = caserelay({"database_url": database_url, "salesforce_org_id": OTHER_ORG}, "migrate")
    assert (ran.code, "another org" in ran.err) == (2, True)
    with closing(Database(database_url)) as db, db.backend.reader.connect() as connection:
        assert connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == "0001"


@only("0.1.0")
@pytest.mark.usefixtures("old")
def test_the_keys_of_0_1_0_tell_its_org(sim, database_url, caserelay):
    values = environment(sim, database_url)
    with Service(as_settings(values | {"salesforce_org_id": OTHER_ORG})) as wrong:
        with pytest.raises(RelayError, match="another org"):
            wrong.migrate()
        assert not is_current(wrong.db)
        unnamed = caserelay({"database_url": database_url}, "migrate")
        assert (unnamed.code, "set CASERELAY_SALESFORCE_ORG_ID" in unnamed.err) == (2, True)
    start(values)
    with pytest.raises(RelayError, match=f"closures of org {values['salesforce_org_id']}"):
        start(values, salesforce_org_id=OTHER_ORG)


@only("0.1.0")
@pytest.mark.usefixtures("old")
def test_a_key_is_recognised_after_its_time_was_corrected(sim, database_url):
    with closing(Database(database_url)) as db, db.backend.migrating() as connection:
        earlier = "closed_at - 300000000" if db.file else "closed_at - interval '5 minutes'"
        connection.exec_driver_sql(f"UPDATE callouts SET closed_at = {earlier}")
    values = environment(sim, database_url)
    with pytest.raises(RelayError, match="another org"):
        start(values, salesforce_org_id=OTHER_ORG)
    start(values)
