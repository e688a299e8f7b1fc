from datetime import UTC, datetime
from pathlib import Path

import pytest
from pydantic import SecretStr

from app.core.errors import RelayError
from app.core.ids import as_id
from app.db import Database
from app.plugins.supervisor import check_plugins
from app.settings import Settings, StorageSettings

REQUIRED = {
    "INGEST_TOKEN": "ingest-0123456789abcdef",
    "OPERATOR_TOKEN": "operator-0123456789abcdef",
    "SALESFORCE_ORG_ID": "00DQy000000012W",
    "WORKFORCE_URL": "https://workforce.example/closures",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    def from_file(**values):
        lines = "".join(f"CASERELAY_{name}={value}\r\n" for name, value in (REQUIRED | values).items())
        (tmp_path / ".env").write_text(lines, encoding="utf-8-sig")
        return Settings.load()

    monkeypatch.chdir(tmp_path)
    return from_file


def test_values_are_read_as_people_type_them(load):
    settings = load(
        RETRY_DELAYS="0.5, 2,",
        START_AT="2026-03-01T10:00+01:00",
        WORKFORCE_ENCODING="JSON",
        SALESFORCE_API_VERSION="v67",
        IGNORED_AGENTS="005Qy000000000B",
        WORKFORCE_RATE_LIMIT="",
    )
    assert settings.salesforce_org_id == "00DQy000000012WMAQ"
    assert settings.retry_delays == (0.5, 2)
    assert settings.start_at == datetime(2026, 3, 1, 9, tzinfo=UTC)
    assert (settings.workforce_encoding, settings.salesforce_api_version) == ("json", "67.0")
    assert settings.ignored_agents == ("005Qy000000000BIAQ",)
    assert settings.workforce_rate_limit is None


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ('Closed, "Won, at last"', ("Closed", "Won, at last")),
        ('["Closed","Won, at last"]', ("Closed", "Won, at last")),
        ("['Closed', \"Won, at last\"]", ("Closed", "Won, at last")),
        ('"Closed, won"', ("Closed, won",)),
        (' "Closed, won"  # by sales', ("Closed, won",)),
        ('"Closed, won",Merged', ("Closed, won", "Merged")),
        ('"Closed, won", "Lost, #2", Merged # by sales', ("Closed, won", "Lost, #2", "Merged")),
        ("'\"Closed, won\",Merged'", ("Closed, won", "Merged")),
        ('"Closed,\u00a0won"', ("Closed,\u00a0won",)),
        ('"Merged,Spam"', ("Merged", "Spam")),
        ("'Merged, Spam'", ("Merged", "Spam")),
        ("\"['Merged', 'Spam']\"", ("Merged", "Spam")),
    ],
)
def test_a_list_may_have_quotes_and_brackets(load, typed, meant):
    settings = load(CLOSED_STATUSES=typed, IGNORED_STATUSES=typed)
    assert settings.closed_statuses == settings.ignored_statuses == meant


def test_quotes_around_items_that_cannot_have_a_comma_hold_a_list(load):
    settings = load(RETRY_DELAYS='"1, 2"', PLUGINS='"a","b"', INGEST_TOKEN=f'"{"a" * 16}, {"b" * 16}"')
    assert (settings.retry_delays, settings.plugins, len(settings.ingest_token)) == ((1, 2), ("a", "b"), 2)


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_a_secret_stays_as_typed(load, quote):
    secret = "a${HOME}b${x:-y}$c#d"
    assert load(SALESFORCE_CLIENT_SECRET=quote + secret + quote).salesforce_client_secret == SecretStr(secret)


def test_soql_and_json_need_no_quoting(load):
    org = {
        "SALESFORCE_URL": "https://a.example",
        "SALESFORCE_CLIENT_ID": "a",
        "SALESFORCE_CLIENT_SECRET": "b",
    }
    soql, fields = r"Origin IN ('Web', 'O\'Hare')", '{"case": "Id", "agent": "Agent.Id"}'
    settings = load(**org, CASE_FILTER=soql, WORKFORCE_FIELDS=fields)
    assert (settings.case_filter, list(settings.workforce_fields)) == (soql, ["case", "agent"])
    assert load(**org, CASE_FILTER="\"Subject != 'No #1'\"").case_filter == "Subject != 'No #1'"
    with pytest.raises(RelayError, match=r"CASE_FILTER.*one line"):
        load(**org, CASE_FILTER="Origin = 'Web'\nAND Type = 'Problem'")


def test_any_setting_may_be_in_a_file(load, folder, monkeypatch):
    for name, text in {
        "url": "sqlite:///a.db\r\n",
        "limit": "50\n",
        "path": "key.pem",
        "key.pem": "-",
    }.items():
        (folder / name).write_text(text, encoding="utf-8-sig")
    monkeypatch.setenv("CASERELAY_DATABASE_URL_FILE", "url")
    settings = load(
        DATABASE_URL="sqlite:///outranked.db",
        MAX_RUNNING_JOBS="",
        MAX_RUNNING_JOBS_FILE="limit",
        SALESFORCE_PRIVATE_KEY_FILE="key.pem",
        WORKFORCE_CERT_FILE_FILE="path",
    )
    assert settings.database_url == StorageSettings.load().database_url == "sqlite:///a.db"
    assert settings.salesforce_private_key_file == settings.workforce_cert_file == Path("key.pem")
    assert (settings.start_at, settings.case_filter) == (None, None)


@pytest.mark.parametrize(("content", "cause"), [(b"\xef\xbb\xbf\n", "empty"), (b"\xff\xfe5\x00", "UTF-8")])
def test_a_file_without_a_value_is_refused(load, folder, content, cause):
    (folder / "value").write_bytes(content)
    with pytest.raises(RelayError, match=f"CASERELAY_START_AT_FILE: .*{cause}"):
        load(START_AT_FILE="value")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("DB_URL", "DATABASE_URL"),
        ("DATABASE_URL_FLIE", "DATABASE_URL_FILE"),
        ("PLUGIN", "PLUGINS"),
        ("SALESFORCE_PRIVATE_KEY", "SALESFORCE_PRIVATE_KEY_FILE"),
    ],
)
def test_an_unknown_name_stops_even_a_migration(caserelay, folder, typed, meant):
    ran = caserelay({typed: "x"}, "migrate")
    assert ran.err == f"caserelay: CASERELAY_{typed} is not a setting; did you mean CASERELAY_{meant}?\n"
    assert (ran.code, list(folder.iterdir())) == (2, [])


def test_kubernetes_names_are_let_be_in_the_environment_and_refused_in_the_file(load, monkeypatch):
    for name in ("PORT", "PORT_80_TCP_ADDR", "SERVICE_HOST", "DB_PORT", "WEB_SERVICE_PORT_HTTP"):
        monkeypatch.setenv(f"CASERELAY_{name}", "x")
    assert load(PLUGIN_MODE="x").plugin_variables == {"CASERELAY_PLUGIN_MODE": "x"}
    with pytest.raises(RelayError, match="CASERELAY_PORT is not a setting"):
        load(PORT="9000")


def test_a_plugin_gets_its_variables_from_env_file(load, folder):
    (folder / "needs_mode.py").write_text(
        "import os\nopen('mode', 'w').write(os.environ['CASERELAY_PLUGIN_MODE'])"
    )
    check_plugins(load(PLUGINS="needs_mode", PLUGIN_MODE="a${b}"))
    assert (folder / "mode").read_text() == "a${b}"


def test_a_database_option_that_postgresql_lacks_is_named():
    assert Database("postgresql://127.0.0.1/relay?sslmode=require").dialect == "postgresql"
    with pytest.raises(RelayError, match=r"CASERELAY_DATABASE_URL.*schema"):
        Database("postgresql://127.0.0.1/relay?schema=public")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("INGEST_TOKEN", ""),
        ("INGEST_TOKEN", "ingest-0123456789abcdef,hunter2"),
        ("OPERATOR_TOKEN", REQUIRED["INGEST_TOKEN"]),
        ("SALESFORCE_ORG_ID", "005Qy000000000B"),
        ("WORKFORCE_URL", "ftp://hunter2@example.com"),
        ("WORKFORCE_HEADERS", "Authorization: hunter2"),
        ("WORKFORCE_HEADERS", '{"X-Key": "hunter2\\r\\nHost: elsewhere"}'),
        ("WORKFORCE_TIMEOUT", "nan"),
        ("DATABASE_URL", "mysql://user:hunter2@host/db"),
        ("MAX_RUNNING_JOBS", "0"),
        ("RETRY_DELAYS", "5,soon"),
        ("START_AT", "03/04/2026"),
        ("START_AT", '"2026-03-04'),
        ("STARTAT", "2026-03-04"),
        ("CLOSED_STATUSES", '"Closed","hunter2'),
        ("CLOSED_STATUSES", "Closed,\n  hunter2"),
        ("DATABASE_URL_FILE", "postgresql://user:hunter2@host/db"),
        ("WORKFORCE_URL_FILE", ".env"),
        ("PASSWORD", "hunter2"),
        ("WORKFORCE_HEADERS", '"{"X-Key": "hunter2"}"'),
        ("AGENT_USER_TYPES", "Standrad"),
        ("CASE_FILTER", "Origin = 'Web'"),
        ("CASE_FILTER", "Origin = 'hunter2') OR (Id != null"),
        ("SALESFORCE_PREFIX", "acme__"),
        ("AGENT_FIELD", "Id FROM User"),
        ("SALESFORCE_URL", "http://acme.my.salesforce.com"),
        ("SALESFORCE_URL", "https://acme.my.salesforce.com"),
        ("SALESFORCE_PRIVATE_KEY_FILE", "absent.pem"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line_without_its_value(load, name, value):
    with pytest.raises(RelayError, match=f"CASERELAY_{name}") as refused:
        load(**{name: value})
    assert "\n" not in str(refused.value)
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize(
    ("typed", "canonical"),
    [
        ("500xx000000AbCd", "500xx000000AbCdAAK"),
        (" 500xx000000AbCdAAK\n", "500xx000000AbCdAAK"),
        ("500XX000000ABCDAAK", "500xx000000AbCdAAK"),
        ("500xx000000abcdaak", "500xx000000AbCdAAK"),
        ("500xx000000AbCdAAA", None),
        ("500xx000000AbCdA", None),
        ("500xx000000AbC'", None),
    ],
)
def test_ids_take_their_18_character_form(typed, canonical):
    assert as_id(typed) == canonical
