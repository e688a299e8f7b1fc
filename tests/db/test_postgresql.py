"""PostgreSQL as people run it: tuned, replicated, pooled, far away, and with a role of its own."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psycopg
import pytest
from sqlalchemy import text

from app.db import Database, DatabaseRefused, DatabaseUnavailable, postgresql, postgresql_session
from app.db.migrate import migrate
from tests.support.events import closed
from tests.support.link import Link
from tests.support.postgres import PgBouncer, Postgres, find_pgbouncer
from tests.support.relay import Client, environment
from tests.support.waiting import free_port, until

# PgBouncer itself sets the encoding for each client.
SESSION_STATE = """
    SELECT (SELECT count(*) FROM pg_settings WHERE source = 'session' AND name <> 'client_encoding')
    + (SELECT count(*) FROM pg_prepared_statements)
    + (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')"""

pytestmark = pytest.mark.empty_database


@pytest.fixture
def stack():
    with ExitStack() as entered:
        yield entered


@pytest.fixture
def migrated(stack):
    def open_database(url):
        db = stack.enter_context(closing(Database(url)))
        migrate(db)
        return db

    return open_database


@pytest.fixture(scope="module")
def bouncer(postgres):
    if not find_pgbouncer():
        (pytest.fail if os.environ.get("REQUIRE_POSTGRESQL") else pytest.skip)("PgBouncer is not installed")
    with PgBouncer(postgres) as running:
        yield running


@pytest.fixture
def database_url(request, postgres):
    url = postgres.new_database()
    return request.getfixturevalue("bouncer").in_front_of(url) if hasattr(request, "param") else url


def name_of(url):
    return url.rpartition("/")[2]


def setting(opening, name):
    with opening() as tx:
        return tx.scalar(text("SELECT current_setting(:name)"), name=name)


def set_limit(db, limit):
    with db.write() as tx:
        tx.set_gate(refusals=limit)


def limit(db):
    with db.read() as tx:
        return tx.gate.refusals


@pytest.mark.usefixtures("postgres")
def test_a_crash_loses_no_commit_of_a_server_that_would_confirm_early(stack, migrated):
    server = stack.enter_context(Postgres(durable=False, synchronous_commit="off", wal_writer_delay="10s"))
    db = migrated(server.new_database())
    for number in range(1, 21):
        set_limit(db, number)
    server.crash()
    server.start()
    assert limit(db) == 20


def test_the_servers_defaults_weaken_nothing_and_are_not_weakened(
    postgres, database_url, migrated, monkeypatch
):
    monkeypatch.setattr(postgresql, "PLAN_LIFE", 0)
    alter = f"ALTER DATABASE {name_of(database_url)} SET"
    postgres.execute(f"{alter} default_transaction_isolation = serializable")
    postgres.execute(f"{alter} timezone = 'Pacific/Chatham'")
    db = migrated(database_url)
    for theirs, ours in (("off", "on"), ("remote_write", "remote_write"), ("remote_apply", "remote_apply")):
        postgres.execute(f"{alter} synchronous_commit = {theirs}")
        db.close()
        assert setting(db.write, "synchronous_commit") == ours
    assert setting(db.write, "transaction_isolation") == "read committed"
    with db.write() as tx:
        tx.set_gate(resumed_at=tx.now)
    with db.read() as later:
        assert later.gate.resumed_at.isoformat() == tx.now.isoformat()
        assert tx.now.isoformat().endswith("+00:00")


@pytest.mark.usefixtures("postgres")
def test_reads_and_writes_follow_a_failover_and_the_way_back(stack, migrated):
    first = stack.enter_context(Postgres(durable=False))
    url = first.new_database()
    migrated(url).close()
    second = stack.enter_context(Postgres(durable=False, standby_of=first))
    name = stack.enter_context(Link(first.port))
    hosts = f"postgresql://postgres@/{name_of(url)}?host=127.0.0.1:{first.port}&host=127.0.0.1:{second.port}"
    by_name = url.replace(str(first.port), str(name.port))
    # Those that only read must find out by themselves.
    writers, readers = ([migrated(hosts), migrated(by_name)] for _ in range(2))

    def all_agree_on(server, number):
        for offset, writer in enumerate(writers):
            set_limit(writer, number + offset)
            assert server.execute("SELECT refusals FROM gate", name_of(url)) == number + offset
            assert [limit(reader) for reader in readers] == [number + offset] * 2

    all_agree_on(first, 10)

    # The old primary is only fenced, so its connections stay open.
    first.execute("ALTER SYSTEM SET default_transaction_read_only = on")
    first.execute("SELECT pg_reload_conf()")
    until(lambda: first.execute("SHOW transaction_read_only") == "on")
    for db in writers:
        assert limit(db) == 11
        with pytest.raises(DatabaseUnavailable, match="read-only"):
            set_limit(db, 0)
        with pytest.raises(DatabaseUnavailable, match="read-only"):
            db.check_writable()
    second.promote()
    name.target = second.port
    all_agree_on(second, 20)

    # The name points at a standby for a while, and no host takes writes.
    first.crash()
    second.crash()
    second.rejoin_as_standby()
    for db in writers + readers:
        with pytest.raises(DatabaseUnavailable, match="standby") as away:
            limit(db)
        assert not isinstance(away.value, DatabaseRefused)
    (first.folder / "data" / "postgresql.auto.conf").write_text("")
    first.start()
    name.target = first.port
    all_agree_on(first, 30)


@pytest.mark.parametrize("database_url", ["pooled"], indirect=True)
def test_behind_pgbouncer_closures_are_delivered_and_no_state_is_left(database_url, stack, start_relay, sim):
    # Open transactions make the pooler start several server connections.
    others = [stack.enter_context(psycopg.connect(database_url, prepare_threshold=None)) for _ in range(3)]
    assert len({other.execute("SELECT pg_backend_pid()").fetchone() for other in others}) == 3
    for other in others:
        other.rollback()

    relay = start_relay()
    for number in range(20):
        relay.push(closed(number))
    relay.wait_for("delivered", 20)
    db = relay.service.db
    db.check_writable()
    assert [setting(db.read, "jit"), setting(db.write, "jit")] == ["off", "off"]
    assert [setting(db.write, name) for name in ("enable_seqscan", "lock_timeout")] == ["off", "6s"]
    with db.read() as tx:
        awkward = "'; SELECT 1 -- \\' %s é"
        assert tx.scalar(text("SELECT CAST(:value AS text)"), value=awkward) == awkward
    relay.stop()
    assert len(sim.workforce.requests) == 20
    assert [other.execute(SESSION_STATE).fetchone()[0] for other in others] == [0, 0, 0]


@pytest.mark.parametrize("database_url", ["pooled"], indirect=True)
def test_what_a_dump_leaves_behind_in_the_pooler_is_named(database_url, migrated):
    with psycopg.connect(database_url, autocommit=True) as like_pg_dump:
        like_pg_dump.execute("SELECT pg_catalog.set_config('search_path', '', false)")
    with pytest.raises(DatabaseUnavailable, match="restart the pooler"):
        migrated(database_url)


@pytest.mark.parametrize("pooled", [False, True])
def test_opening_a_read_or_a_write_costs_one_round_trip(
    request, postgres, database_url, stack, migrated, pooled, monkeypatch
):
    monkeypatch.setattr(postgresql, "PLAN_LIFE", 0)
    link = stack.enter_context(Link(request.getfixturevalue("bouncer").port if pooled else postgres.port))
    db = migrated(database_url.replace(str(postgres.port), str(link.port)))
    for opening, to_end in ((db.read, 0), (db.write, 1)):
        setting(opening, "jit")
        before = link.round_trips
        assert setting(opening, "jit") == "off"
        assert link.round_trips - before == 1 + 1 + to_end


def test_a_cut_link_is_an_outage_and_not_a_hang(postgres, database_url, stack, migrated, monkeypatch):
    link = stack.enter_context(Link(postgres.port))
    db = migrated(database_url.replace(str(postgres.port), str(link.port)) + "?connect_timeout=2")
    set_limit(db, 1)
    with monkeypatch.context() as hurried:
        hurried.setattr(postgresql_session, "PROMPT_ANSWER", 0.1)
        link.cut()
        with pytest.raises(DatabaseUnavailable, match="timeout"):
            set_limit(db, 2)
    link.mend()
    assert limit(db) == 1
    set_limit(db, 3)


@pytest.mark.parametrize(
    ("is_migrated", "may_use_schema", "command"),
    [(False, True, "migrate"), (True, True, "status"), (True, False, "status")],
)
def test_a_role_without_rights_is_told_the_grant_that_mends_it(
    postgres, database_url, migrated, caserelay, sim, is_migrated, may_use_schema, command
):
    name = name_of(database_url)
    postgres.execute(f'CREATE ROLE "{name}-app" LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC', name)
    if is_migrated:
        migrated(database_url)
    if not may_use_schema:
        postgres.execute("REVOKE USAGE ON SCHEMA public FROM PUBLIC", name)
    values = environment(sim, database_url.replace("postgres@", f"{name}-app@"))
    ran = caserelay(values, command)
    assert (ran.code, ran.err.count("\n")) == (2, 1)
    postgres.execute(ran.err[ran.err.index("GRANT") :], name)
    assert [caserelay(values, each).code for each in ("migrate", "pause")] == [0, 0]


def test_a_wrong_password_role_or_database_is_not_waited_for(postgres, database_url, stack, processes):
    rules = postgres.folder / "data" / "pg_hba.conf"
    rules.write_text(f"host all guarded 127.0.0.1/32 scram-sha-256\n{rules.read_text()}")
    postgres.execute("CREATE ROLE guarded LOGIN PASSWORD 'right'; SELECT pg_reload_conf()")
    logins = [database_url.replace("postgres@", login) for login in ("nobody@", "guarded:wrong@", "guarded@")]
    for url in (*logins, f"{database_url}x", f"{database_url}?sslmode=sure"):
        with pytest.raises(DatabaseRefused):
            migrate(stack.enter_context(closing(Database(url))))
    ran = processes.run("worker", database_url=logins[1])
    assert (ran.returncode, ran.stderr.count("\n"), "password" in ran.stderr) == (2, 1, True)


def test_serve_and_worker_wait_for_the_database_and_commands_do_not(
    postgres, database_url, stack, processes, caserelay
):
    link = stack.enter_context(Link(free_port()))
    processes.values["database_url"] = database_url.replace(str(postgres.port), str(link.port))
    assert [caserelay(processes.values, command).code for command in ("migrate", "status")] == [2, 2]

    port = free_port()
    worker, _serve = processes.start("worker"), processes.start("serve", "--port", port)
    until(lambda: processes.log.count("database.waiting") == 2, timeout=60)
    worker.send_signal(signal.SIGTERM)
    assert worker.wait() == 0
    link.target = postgres.port
    with Client(port) as client:
        until(client.is_ready)
    assert processes.log.count("database.waiting") == 2


@pytest.mark.parametrize("is_pooled", [False, True])
def test_any_date_style_works(postgres, database_url, start_relay, caserelay, request, is_pooled):
    name = name_of(database_url)
    postgres.execute(f"ALTER DATABASE {name} SET DateStyle = 'SQL, DMY'")
    url = request.getfixturevalue("bouncer").in_front_of(database_url) if is_pooled else database_url
    relay = start_relay(database_url=url)
    relay.push(*map(closed, range(1, 21)))
    relay.wait_for("delivered", 20)
    assert [caserelay(relay.values, command).code for command in ("status", "doctor")] == [0, 0]


def new_owner(postgres, database_url, options):
    name = name_of(database_url)
    postgres.execute(f"CREATE ROLE {name}_owner LOGIN {options}")
    postgres.execute(f"ALTER DATABASE {name} OWNER TO {name}_owner")
    return f"{name}_owner"


def test_a_rotated_password_is_read_from_its_file(postgres, database_url, processes, tmp_path):
    role, file = new_owner(postgres, database_url, "PASSWORD 'first'"), tmp_path / "url"
    rules = postgres.folder / "data" / "pg_hba.conf"
    rules.write_text(f"host all {role} 127.0.0.1/32 scram-sha-256\n{rules.read_text()}")
    postgres.execute("SELECT pg_reload_conf()")
    file.write_text(database_url.replace("postgres@", f"{role}:first@"))
    del processes.values["database_url"]
    port = free_port()
    processes.start("serve", "--port", port, database_url_file=file)
    with Client(port) as client:
        until(client.is_ready, timeout=60)
        postgres.execute(f"ALTER ROLE {role} PASSWORD 'second'")
        postgres.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '{role}'")
        until(lambda: not client.is_ready())
        file.write_text(database_url.replace("postgres@", f"{role}:second@") + "\n")
        until(client.is_ready)
        client.push(closed(1))
        client.wait_for("delivered")


def test_a_role_with_three_connections_is_enough_and_a_full_one_is_named(
    postgres, database_url, start_relay, sim, stack
):
    role = new_owner(postgres, database_url, "CONNECTION LIMIT 3")
    url = database_url.replace("postgres@", f"{role}@")
    relay = start_relay(database_url=url, org=True, agent_user_types="any")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: (relay.push(closed(number)), relay.api("stats")), range(1, 41)))
    relay.wait_for("delivered", 40)

    # The readers take the writer's place while it is away.
    db = relay.service.db
    db.backend.writer.pool.dispose()
    relay.push(closed(41))
    relay.wait_for("delivered", 41)
    postgres.execute(f"ALTER ROLE {role} CONNECTION LIMIT 0")
    with pytest.raises(DatabaseUnavailable, match=r"too many connections.*needs 3 connections"):
        stack.enter_context(closing(Database(url))).check_writable()


def test_at_the_limit_on_connections_a_waiting_reader_is_not_overtaken(postgres, database_url, migrated):
    role = new_owner(postgres, database_url, "")
    db, served = migrated(database_url.replace("postgres@", f"{role}@")), []

    def read(name):
        with db.read():
            served.append(name)

    with ThreadPoolExecutor(1) as pool:
        db.backend.reader.pool.dispose()
        with db.read():
            postgres.execute(f"ALTER ROLE {role} CONNECTION LIMIT 0")
            pool.submit(read, "waiting")
            until(lambda: (postgres.folder / "log").read_text().count(f'connections for role "{role}"') > 1)
        read("later")
    assert served == ["waiting", "later"]
