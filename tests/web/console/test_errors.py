import pytest

from app.db import audit
from tests.support.marks import on_sqlite
from tests.web.console.conftest import text_of

ODD = ("%00", "9" * 30, "-1", "%ff%fe", "%C2%B2", "9999-12-31T23:59:59-23:59", "x" * 5000)
PARAMETERS = {
    "/": ["range"],
    "/callouts": ["q", "state", "writeback", "agent_id", "since", "until", "cursor"],
    "/callouts.csv": ["since"],
    "/bulk/resend": ["q", "agent_id"],
    "/events": ["case_id", "cursor"],
    "/chains": ["state", "cursor"],
    "/audit": ["cursor"],
}


def test_odd_input_gets_a_page(console, stranger):
    for odd in ODD:
        for path, names in PARAMETERS.items():
            for name in names:
                reply = console.get(f"{path}?{name}={odd}")
                assert reply.status_code == (200 if name == "q" else 422), (path, name, odd)
                assert text_of(reply)
        for folder in ("callouts", "chains", "bulk", "static"):
            assert "Not found" in text_of(console.get(f"/{folder}/{odd}"))
        assert "has been used or has expired" in text_of(stranger.get(f"/login?ticket={odd}&next={odd}"))


@on_sqlite
def test_a_bad_filter_is_named_and_stays_in_the_form(console):
    reply = console.get("/callouts?since=last+week")
    assert "Closed from: not a date or time" in text_of(reply)
    assert 'value="nobody"' in console.get("/callouts?agent_id=nobody").text


@on_sqlite
def test_what_is_missing_is_a_page_for_people_and_json_for_programs(console):
    assert "There is no callout 9." in text_of(console.get("/callouts/9"))
    for path, status in (("/nowhere", 404), ("/pause", 405)):
        assert console.get(path).status_code == status
        assert "no page at this address" in text_of(console.get(path))
    assert console.get("/api/v1/nowhere").json() == {"detail": "Not Found"}
    assert console.get("/nowhere", headers={"Accept": "*/*"}).json() == {"detail": "Not Found"}


@on_sqlite
def test_an_unexpected_error_gets_a_page_without_its_cause(console, monkeypatch):
    monkeypatch.setattr(audit, "entries", lambda *_, **__: 1 / 0)
    reply = console.get("/audit")
    assert (reply.status_code, "the service's log has the cause" in text_of(reply)) == (500, True)
    assert "division" not in reply.text


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_database_that_is_unavailable_gets_a_page_without_its_address(start_relay, open_console, postgres):
    console = open_console(start_relay(work=False))
    console.log_in()
    postgres.crash()
    try:
        reply = console.get("/")
    finally:
        postgres.start()
    assert reply.status_code == 503
    assert "The database is unavailable" in text_of(reply)
    assert str(postgres.port) not in text_of(reply)
    assert console.get("/").status_code == 200
