import json
from datetime import UTC, datetime

import pytest

from app.core.redaction import Redactor
from app.workforce.replies import ReplyRules, read_reply

KEY = 'sk-9f/"8é+7d6c5b4a'
REDACT = Redactor(["our-credential"])


def reply(status, body, retry_after=None, **rules):
    text = body if isinstance(body, str) else json.dumps(body)
    return read_reply(status, text.encode(), retry_after, REDACT, ReplyRules(**rules))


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
        ((301, 307, 401, 403, 404, 405, 407, 410), {}, "error"),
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


def test_json_may_be_in_utf_16():
    body = json.dumps({"success": True, "secretKey": KEY}).encode("utf-16")
    assert read_reply(200, body, None, REDACT, ReplyRules()).secret_key == KEY


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("86400", 3600), ("Wed, 04 Mar 2026 09:01:00 GMT", 60), ("soon", 0), ("nan", 0), (None, 0)],
)
def test_retry_after(header, seconds):
    assert reply(429, {}, header).wait(datetime(2026, 3, 4, 9, tzinfo=UTC)) == seconds
