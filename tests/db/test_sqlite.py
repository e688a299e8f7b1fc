"""Who may create the file, and what happens when it is gone or cannot grow."""

import resource
import signal
import socket
from contextlib import closing

import pytest

from app.db import Database, DatabaseUnavailable
from app.db.migrate import migrate
from app.db.sqlite import wal_reset_warning
from app.settings import StorageSettings
from tests.support.relay import environment
from tests.support.waiting import until

pytestmark = pytest.mark.empty_database


@pytest.fixture
def database_url():
    return "sqlite:///caserelay.db"


def assert_unavailable(db, cause):
    for opening in (db.read, db.write):
        with pytest.raises(DatabaseUnavailable, match=cause), opening():
            pass
    with pytest.raises(DatabaseUnavailable, match=cause):
        db.check_writable()


def test_no_read_write_or_command_creates_the_file(database_url, folder, caserelay, sim):
    with closing(Database(database_url)) as db:
        assert_unavailable(db, f"{folder}/caserelay.db does not exist")
    for command in (["status"], ["pause"], ["doctor"], ["backup", "copy.db"], ["salesforce-package"]):
        caserelay(environment(sim, database_url), *command)
    assert list(folder.glob("*.db*")) == []


def test_nothing_is_committed_to_a_file_that_was_deleted_or_replaced(service, folder):
    service.db.check_writable()
    for file in folder.glob("caserelay.db*"):
        file.unlink()
    assert_unavailable(service.db, "does not exist")
    assert list(folder.glob("*.db*")) == []
    with closing(Database(service.settings.database_url)) as other:
        migrate(other)
    assert_unavailable(service.db, "was replaced")


def test_a_file_that_cannot_be_written_fails_the_check_until_it_can(service):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        with pytest.raises(DatabaseUnavailable, match="disk"):
            service.db.check_writable()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    service.db.check_writable()


def test_a_serve_that_cannot_start_creates_no_file(database_url, folder, caserelay, sim):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        ran = caserelay(environment(sim, database_url), "serve", "--port", busy.getsockname()[1])
    assert (ran.code, "cannot listen" in ran.err) == (2, True)
    for slip in ({"plugins": "no_such_module"}, {"alert_urls": "nowhere"}):
        assert caserelay(environment(sim, database_url, **slip), "serve", "--port", 0).code == 2
    assert list(folder.glob("*.db*")) == []


def test_a_worker_waits_for_the_file_and_names_it(processes, folder, caserelay):
    worker = processes.start("worker")
    until(lambda: f"{folder}/caserelay.db does not exist" in processes.log, timeout=60)
    assert list(folder.glob("*.db*")) == []
    assert caserelay(processes.values, "migrate").code == 0
    until(lambda: "worker.started" in processes.log)
    worker.send_signal(signal.SIGTERM)
    assert (worker.wait(), processes.log.count("database.waiting")) == (0, 1)


def test_init_names_the_same_file_from_any_folder(processes, folder):
    processes.folder = folder / 'it\'s "${HOME}" #1? 100%41 é\\n'
    processes.folder.mkdir()
    assert processes.run("init").returncode == 0
    with closing(Database(StorageSettings.load(_env_file=processes.folder / ".env").database_url)) as db:
        migrate(db)
        db.check_writable()
    assert list(folder.rglob("*.db")) == [processes.folder / "caserelay.db"]


def test_the_versions_with_the_wal_reset_bug():
    affected = [(3, 40, 1), (3, 44, 5), (3, 45, 0), (3, 49, 9), (3, 50, 6), (3, 51, 0), (3, 51, 2)]
    fixed = [(3, 44, 6), (3, 50, 7), (3, 51, 3), (3, 53, 0)]
    assert [version for version in affected + fixed if wal_reset_warning(version)] == affected
