import json
from datetime import UTC, datetime

import pytest

from app.core.redaction import Redactor
from app.workforce.replies import ReplyRules, read_reply

KEY = 'sk-9f/"8é+7d6c5b4a'
ENVOY = "upstream connect error or disconnect/reset before headers"
REDACT = Redactor(["our-credential"])


def reply(status, body, retry_after=None, seconds=0, **rules):
    text = body if isinstance(body, str) else json.dumps(body)
    return read_reply(status, text.encode(), retry_after, REDACT, ReplyRules(**rules), seconds=seconds)


@pytest.mark.parametrize(
    ("statuses", "body", "outcome"),
    [
        ((200, 201), {"success": True, "secretKey": "k"}, "success"),
        ((200,), '\ufeff{"success": true}', "success"),
        ((200,), {"success": "True"}, "success"),
        ((200,), {"Success": 1}, "success"),
        ((201, 202, 204), "\n", "success"),
        ((200,), {"success": False}, "error"),
        ((200,), {"SUCCESS": "false"}, "error"),
        ((200,), {"success": 0}, "error"),
        ((200,), "", "unknown"),
        ((200,), [True], "unknown"),
        ((200, 202), {"success": "perhaps"}, "unknown"),
        ((200, 303, 502, 504, 524), "<html>Done</html>", "unknown"),
        ((500, 503, 408, 409, 425, 429), {"success": True}, "error"),
        ((301, 307, 308, 401, 403, 404, 405, 407, 410), {}, "error"),
        ((400,), "<title>400 No required SSL certificate was sent</title>", "error"),
        ((400, 413, 422), {}, "rejected"),
    ],
)
def test_the_table_of_replies(statuses, body, outcome):
    assert {reply(status, body).outcome for status in statuses} == {outcome}


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (200, {"success": True, "secretKey": KEY}),
        (200, {"success": True, "secretKey": KEY, "message": f"your key is {KEY}"}),
        (200, {"padding": "x" * 2020, "echo": KEY, "success": True, "secretKey": KEY}),
        (500, {"success": False, "secretKey": KEY, "error": f"could not store {KEY}"}),
        (200, {"success": True, "data": {"secretKey": KEY}}),
        (200, json.dumps({"success": True, "secretKey": KEY})[:-2]),
        (200, json.dumps(json.dumps({"secretKey": "sk-9f7d6c5b4a"}))),
        (200, "<secretKey>sk-9f7d6c5b4a</secretKey>"),
        (200, '<secretKey type="string">sk-9f7d6c5b4a</secretKey>'),
        (200, "<pre>{&quot;secretKey&quot;: &quot;sk-9f7d6c5b4a&quot;}</pre>"),
        (200, {"success": True, "secretKey": {"value": KEY}, "version": 2}),
        (200, {"success": True, "secretKey": [KEY], "version": 2}),
        (200, {"success": True, "secret": KEY}),
        (200, {"ok": 1, "keys": [{"value": KEY}]}),
        (200, {"success": True, "sk-9f7d6c5b4a": "issued"}),
        (200, "<p>Your code is <b>sk-9f7d6c5b4a</b></p>"),
        (200, '"sk-9f7d6c5b4a"'),
        (401, {"error": "our-credential has expired"}),
    ],
)
def test_no_secret_survives_in_what_is_stored(status, body):
    read = reply(status, body)
    for secret in ("sk-9", "7d6c5b4a", "our-credential"):
        assert secret not in f"{read.response} {read.error}"


@pytest.mark.parametrize(
    ("field", "body", "key"),
    [
        ("secretKey", {"secret_key": KEY}, KEY),
        ("secret_key", {"SecretKey": KEY}, KEY),
        ("secretKey", {"secret_key": "other", "secretKey": KEY}, KEY),
        ("data.secretKey", {"Data": {"SECRET_KEY": KEY}}, KEY),
        ("keys.0", {"keys": [KEY]}, KEY),
        ("secretKey", {"secretKey": 12345}, "12345"),
        ("data.secretKey", {"data": KEY}, None),
        (None, {"secretKey": KEY}, None),
    ],
)
def test_the_key_is_found_however_it_is_spelt(field, body, key):
    assert reply(200, {"success": True, **body}, key_field=field).secret_key == key


def test_a_success_is_kept_only_if_its_key_is_not_found():
    body = {"success": True, "data": {"secretKey": KEY, "ids": [1, 2]}}
    read = reply(200, body)
    assert json.loads(read.unread) == body
    assert read.response == '{"success": true, "data": {"secretKey": "***", "ids": ["***"]}}'
    assert reply(200, body, key_field=None).unread is None
    assert reply(200, {"success": True, "secretKey": KEY}).unread is None


@pytest.mark.parametrize("body", ["", "OK", {"success": False}])
def test_by_status_any_2xx_is_a_success(body):
    assert reply(200, body, success="status").outcome == "success"
    assert reply(500, body, success="status").outcome == "error"


def test_only_the_listed_statuses_are_refusals():
    refusals = {status for status in range(100, 1000) if reply(status, "Sorry").outcome != "unknown"}
    assert refusals == {301, 307, 308, *range(400, 500), 500, 503}


def test_a_fault_that_may_be_the_cases_is_not_blamed_on_the_api():
    failures = {status: reply(status, {"success": False}) for status in (200, *range(300, 600))}
    assert [status for status, read in failures.items() if not read.api_at_fault] == [200, 409, 500]
    assert not reply(200, {"status": "BUSY"}, success="status=OK").api_at_fault


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        (ENVOY, "unknown"),
        (f"{ENVOY}. reset reason: connection termination", "unknown"),
        (f"{ENVOY}. retried and the latest reset reason: remote reset", "unknown"),
        (f"{ENVOY}. reset reason: local reset", "unknown"),
        (f"{ENVOY}. reset reason: protocol error", "unknown"),
        ({"error": "read tcp: connection reset by peer"}, "unknown"),
        (f"{ENVOY}. reset reason: connection failure", "error"),
        (f"{ENVOY}. retried and the latest reset reason: remote connection failure", "error"),
        (
            f"{ENVOY}. reset reason: remote connection failure, transport failure reason: "
            "TLS error: Connection reset by peer",
            "error",
        ),
        (f"{ENVOY}. reset reason: connection timeout", "error"),
        (f"{ENVOY}. reset reason: overflow", "error"),
        (f"{ENVOY}. reset reason: remote refused stream reset", "error"),
        ("no healthy upstream", "error"),
        ("Your quota will be reset in a minute", "error"),
    ],
)
def test_a_503_is_unknown_if_it_is_slow_or_an_open_connection_was_reset(body, outcome):
    assert reply(503, body, seconds=5).outcome == outcome
    assert reply(503, body, seconds=5.1).outcome == "unknown"


@pytest.mark.parametrize(
    ("setting", "bodies", "outcome"),
    [
        ("status=OK", [{"status": "OK"}, {"Status": " ok"}, {"status": "OK", "success": False}], "success"),
        ("status=OK", [{"status": "BUSY", "success": True}, {"status": ""}, {"status": 0}], "error"),
        ("status=OK", ["", "OK", {"success": True}, {"status": None}, {"status": {"a": "OK"}}], "unknown"),
        ("Status=OK", [{"status": 200, "Status": "OK"}], "success"),
        ("result.code=0", [{"result": {"code": code}} for code in (0, 0.0, "0")], "success"),
        ("result.code=0", [{"result": {"code": code}} for code in (1, False, "", 10)], "error"),
        ("result.code=0", [{"code": 0}, {"result": 0}], "unknown"),
        ("0.ok=True", [[{"ok": ok}] for ok in (True, "true", 1)], "success"),
        ("0.ok=True", [[{"ok": ok}] for ok in (False, 0, "no")], "error"),
        ("error=false", [{"error": False}], "success"),
        ("error=false", [{"error": True}, {"error": "Busy"}], "error"),
    ],
)
def test_a_field_and_its_value_decide_a_2xx(setting, bodies, outcome):
    assert {reply(status, body, success=setting).outcome for status in (200, 201) for body in bodies} == {
        outcome
    }
    assert {reply(500, body, success=setting).outcome for body in bodies} == {"error"}


def test_another_value_is_named_and_no_key_is_shown():
    read = reply(200, {"status": "STORED", "token": KEY}, success="status=OK")
    assert 'status is "STORED", and CASERELAY_WORKFORCE_SUCCESS expects "OK"' in read.error
    echoed = reply(200, {"status": f"Issued {KEY}"}, success="status=OK")
    assert "7d6c5b4a" not in f"{read} {echoed}"


@pytest.mark.parametrize(
    ("body", "suggested"),
    [
        ({"status": "OK", "token": KEY}, "status=OK"),
        ({"code": 0, "Result": "Accepted"}, "Result=Accepted"),
        ({"result": {"code": 0, "key": KEY}}, "result.code=0"),
        ({"ok": True}, "ok=true"),
        ("", "status"),
    ],
)
def test_a_reply_that_is_not_understood_suggests_a_setting_that_fits(body, suggested):
    assert reply(200, body).error.endswith(f"set CASERELAY_WORKFORCE_SUCCESS={suggested}")
    assert reply(200, body, success=suggested).outcome == "success"


@pytest.mark.parametrize(
    "body",
    [
        {"status": "BUSY"},
        {"status": "BUSY", "code": 0, "ok": True},
        {"code": 0, "data": {"state": "BUSY"}},
        {"status": 0},
        {"ok": False},
        {"status": KEY},
        {"abcdefgh": {"status": "OK"}},
    ],
)
def test_nothing_is_suggested_from_a_reply_that_may_be_a_failure_or_a_key(body):
    assert reply(200, body).error == (
        'HTTP 200: the reply has no "success" that is true or false. '
        "Name the field and the value that mean success, as in CASERELAY_WORKFORCE_SUCCESS=status=OK"
    )


def test_json_may_be_in_utf_16():
    body = json.dumps({"success": True, "secretKey": KEY}).encode("utf-16")
    assert read_reply(200, body, None, REDACT, ReplyRules()).secret_key == KEY


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("86400", 3600), ("Wed, 04 Mar 2026 09:01:00 GMT", 60), ("soon", 0), ("nan", 0), (None, 0)],
)
def test_retry_after(header, seconds):
    assert reply(429, {}, header).wait(datetime(2026, 3, 4, 9, tzinfo=UTC)) == seconds
