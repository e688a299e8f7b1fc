from datetime import UTC, datetime

import pytest

from app.core.errors import RelayError
from app.core.ids import as_id
from app.db import Database
from app.settings import Settings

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
    "typed", ['Closed, "Won, at last"', '["Closed","Won, at last"]', "['Closed', \"Won, at last\"]"]
)
def test_a_list_may_have_quotes_and_brackets(load, typed):
    assert load(CLOSED_STATUSES=typed).closed_statuses == ("Closed", "Won, at last")


def test_names_that_belong_to_others_are_let_be(load):
    assert load(PORT="tcp://127.0.0.1:80", SERVICE_HOST="127.0.0.1", PLUGIN_MODE="x").plugins == ()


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
        ("CLOSED_STATUSES", '"Closed","hunter2"'),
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
