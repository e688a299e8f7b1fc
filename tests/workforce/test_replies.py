import json
from datetime import UTC, datetime

import pytest

from app.core.redaction import Redactor
from app.workforce.replies import read_reply

KEY = 'sk-9f/"8é+7d6c5b4a'
REDACT = Redactor(["our-credential"])


def reply(status, body, retry_after=None):
    return read_reply(
        status, (body if isinstance(body, str) else json.dumps(body)).encode(), retry_after, REDACT
    )


@pytest.mark.parametrize(
    ("statuses", "body", "outcome"),
    [
        ((200, 201), {"success": True, "secretKey": "k"}, "success"),
        ((200,), {"success": True}, "success"),
        ((200,), '\ufeff{"success": true}', "success"),
        ((200,), {"success": False}, "error"),
        ((200,), {"success": "true"}, "error"),
        ((200, 204), "", "error"),
        ((200,), [True], "error"),
        ((500, 502, 503, 504, 408, 425, 429), {"success": True}, "error"),
        ((301, 307, 401, 403, 404, 405, 407), {}, "error"),
        ((400, 409, 410, 413, 422), {}, "rejected"),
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
        (401, {"error": "our-credential has expired"}),
    ],
)
def test_no_secret_survives_in_what_is_stored(status, body):
    read = reply(status, body)
    for secret in ("sk-9", "7d6c5b4a", "our-credential"):
        assert secret not in f"{read.response} {read.error}"


def test_json_may_be_in_utf_16():
    body = json.dumps({"success": True, "secretKey": KEY}).encode("utf-16")
    assert read_reply(200, body, None, REDACT).secret_key == KEY


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("86400", 3600), ("Wed, 04 Mar 2026 09:01:00 GMT", 60), ("soon", 0), ("nan", 0), (None, 0)],
)
def test_retry_after(header, seconds):
    assert reply(429, {}, header).wait(datetime(2026, 3, 4, 9, tzinfo=UTC)) == seconds
