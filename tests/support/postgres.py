"""Throwaway PostgreSQL servers and a PgBouncer, on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.waiting import free_port, until

# Neither PostgreSQL nor PgBouncer runs as root.
_USER = "nobody" if os.geteuid() == 0 else None


def find_programs():
    """The folder that holds initdb, or None."""
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


def find_pgbouncer():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def _new_folder():
    folder = Path(tempfile.mkdtemp(prefix="caserelay-pg-"))
    if _USER:
        shutil.chown(folder, _USER)
    return folder


class Postgres:
    def __init__(self, durable=True, standby_of=None, **settings):
        self._primary, self._settings = standby_of, settings
        self.port = free_port()
        self._programs, self._durable = find_programs(), durable
        self._numbers = itertools.count()

    def __enter__(self):
        self.folder = _new_folder()
        if self._primary:
            source = f"--dbname={self._primary.url('postgres')}"
            self._run("pg_basebackup", source, "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
        else:
            self._run(
                "initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale", "--no-sync"
            )
        self.start()
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "stop", "--mode=immediate", check=False)
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync={'on' if self._durable else 'off'}"
        options += "".join(f" -c {name}={value}" for name, value in self._settings.items())
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def crash(self):
        """Stop with no shutdown checkpoint, so that the next start must recover."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def promote(self):
        self._run("pg_ctl", "promote", "--wait")

    def rejoin_as_standby(self):
        (self.folder / "data" / "standby.signal").touch()
        self.start()

    def execute(self, statement, database="postgres"):
        """Run it as the superuser, and return the first value of its result."""
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchone()[0] if cursor.description else None

    def new_database(self, template="template1"):
        name = f"relay{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
        return self.url(name)

    def url(self, name):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def _run(self, program, *arguments, check=True):
        command = [self._programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=_USER, cwd=self.folder, check=check, stdout=subprocess.DEVNULL)


class PgBouncer:
    """In transaction mode. It hands out its server connections in turn, so that session state shows."""

    def __init__(self, server):
        self.port, self._server = free_port(), server

    def __enter__(self):
        self.folder = _new_folder()
        (self.folder / "users").write_text('"postgres" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self._server.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\nlogfile = log\npool_mode = transaction\n"
            "server_round_robin = 1\nserver_idle_timeout = 5\nserver_login_retry = 1\n"
        )
        command = [find_pgbouncer(), "--quiet", "pgbouncer.ini"]
        self._process = subprocess.Popen(command, user=_USER, cwd=self.folder)
        until(self._listens)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self.folder)

    def in_front_of(self, url):
        return url.replace(f":{self._server.port}/", f":{self.port}/")

    def _listens(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0
