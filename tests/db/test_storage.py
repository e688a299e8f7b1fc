import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import create_engine, text
from sqlalchemy.exc import DBAPIError

from app.core.errors import RelayError
from app.db import Database, DatabaseUnavailable, database, engines, postgresql
from app.db.migrate import migrate
from app.db.schema import metadata

INDEXES = {
    "sqlite": "SELECT sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL",
    "postgresql": "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
}

pytestmark = pytest.mark.empty_database


def test_the_migrated_schema_is_the_declared_one(service):
    engine = create_engine(service.db.url)
    with engine.begin() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, metadata) == []
        # Alembic does not compare the conditions of partial indexes.
        migrated = sorted(connection.scalars(text(INDEXES[service.db.dialect])))
        metadata.drop_all(connection)
        metadata.create_all(connection)
        assert migrated == sorted(connection.scalars(text(INDEXES[service.db.dialect])))
    engine.dispose()


def test_several_processes_may_migrate_at_once(processes):
    starts = [processes.start("migrate") for _ in range(4)]
    assert [start.wait() for start in starts] == [0] * 4, processes.log


def test_a_database_from_a_newer_release_is_left_alone(service):
    with service.db.write() as tx:
        tx.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(RelayError, match="newer caserelay"):
        migrate(service.db)


def test_a_write_that_raises_leaves_nothing(service):
    with pytest.raises(ZeroDivisionError), service.db.write() as tx:
        tx.set_gate(paused=True)
        raise ZeroDivisionError
    with service.db.read() as tx:
        assert not tx.gate.paused


@pytest.mark.parametrize(
    "statement", ["SELEKT 1", "SELECT no_such_column FROM gate", "SELECT no_such_function()"]
)
def test_a_wrong_statement_is_not_taken_for_an_outage(service, statement):
    with pytest.raises(DBAPIError), service.db.write() as tx:
        tx.execute(text(statement))


def test_a_read_only_database_is_an_outage(service):
    read_only = (
        "PRAGMA query_only = ON" if service.db.dialect == "sqlite" else "SET transaction_read_only = on"
    )
    with pytest.raises(DatabaseUnavailable, match=r"read-?only"), service.db.write() as tx:
        tx.execute(text(read_only))
        tx.set_gate(paused=True)


def test_the_check_leaves_nothing(service):
    def checkpoints():
        with service.db.read() as tx:
            return tx.execute(text("SELECT name FROM checkpoints")).all()

    before = checkpoints()
    service.db.check_writable()
    assert checkpoints() == before


def test_a_write_that_found_the_disk_full_fails_the_check_for_a_while(service, monkeypatch):
    # A write that is too large for the room that is left, while a small one would fit.
    statements = {
        "sqlite": ("PRAGMA max_page_count = 1", "CREATE TABLE large AS SELECT zeroblob(1000000)"),
        "postgresql": ("DO $$ BEGIN RAISE disk_full; END $$",),
    }

    def fill_up():
        with pytest.raises(DatabaseUnavailable, match="full"), service.db.write() as tx:
            for statement in statements[service.db.dialect]:
                tx.execute(text(statement))

    fill_up()
    with pytest.raises(DatabaseUnavailable, match="full"):
        service.db.check_writable()
    monkeypatch.setattr(database, "FULL_FOR", 0)
    fill_up()
    service.db.check_writable()


def test_writers_on_separate_connections_take_turns(service):
    def count_up(_):
        with closing(Database(service.settings.database_url)) as db:
            for _ in range(50):
                with db.write() as tx:
                    tx.set_gate(refusals=tx.gate.refusals + 1)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(count_up, range(4)))
    with service.db.read() as tx:
        assert tx.gate.refusals == 200


def test_sqlite_is_private_and_durable(tmp_path):
    db = Database(f"sqlite:///{tmp_path / 'relay.db'}")
    migrate(db)
    with db.write() as tx:
        assert [tx.scalar(text(f"PRAGMA {name}")) for name in ("journal_mode", "synchronous")] == ["wal", 2]
        assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()} == {0o600}
    db.close()


def test_a_password_that_spills_into_the_host_is_not_printed():
    with pytest.raises(RelayError, match="%40") as refused:
        engines.parse_url("postgresql://user:p@ssword@host/db")
    assert "ssword@" not in str(refused.value)


def test_either_spelling_of_a_postgresql_url_uses_the_installed_driver():
    drivers = {engines.parse_url(f"{scheme}://host/db").drivername for scheme in ("postgres", "postgresql")}
    assert drivers == {"postgresql+psycopg"}


def test_postgresql_drops_a_plan_that_was_made_for_a_small_table(postgres, monkeypatch):
    def rows_scanned():
        with db.write() as tx:
            tx.execute(text("SET LOCAL enable_seqscan = on"))
            tx.execute(text("SELECT * FROM growing WHERE id = 1"))
            return tx.scalar(text("SELECT pg_stat_get_xact_tuples_returned('growing'::regclass)"))

    monkeypatch.setattr(postgresql, "PLAN_LIFE", 3600)
    with closing(Database(postgres.new_database())) as db:
        migrate(db)
        with db.write() as tx:
            tx.execute(text("CREATE TABLE growing (id int PRIMARY KEY) WITH (autovacuum_enabled = off)"))
            tx.execute(text("INSERT INTO growing VALUES (1); ANALYZE growing"))
        assert all(rows_scanned() for _ in range(10))
        with db.write() as tx:
            tx.execute(text("INSERT INTO growing SELECT generate_series(2, 20000)"))
        monkeypatch.setattr(postgresql, "PLAN_LIFE", 0)
        assert rows_scanned() < 20000

        with db.write() as tx:
            backend = tx.scalar(text("SELECT pg_backend_pid()"))
        with db.read() as tx:
            assert tx.scalar(text("SELECT pg_terminate_backend(:backend, 5000)"), backend=backend)
        assert rows_scanned() < 20000


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
@pytest.mark.parametrize("synced", [False, True], ids=["in a statement", "after a pipeline"])
def test_a_host_that_stalls_loses_the_gate(service, database_url, synced):
    with closing(psycopg.connect(database_url)) as stalled:
        stalled.execute("SELECT 'the transaction begins'")
        stalled.pgconn.enter_pipeline_mode()
        stalled.pgconn.send_query_params(b"SELECT 1 FROM gate FOR UPDATE", None)
        if synced:
            stalled.pgconn.pipeline_sync()
        stalled.pgconn.send_flush_request()
        stalled.pgconn.flush()
        assert stalled.pgconn.get_result().ntuples == 1
        with pytest.raises(DatabaseUnavailable), service.db.write():
            pass
        with service.db.write() as tx:
            assert tx.gate.id == 1
