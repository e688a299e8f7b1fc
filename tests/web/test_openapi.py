"""Requests generated from our own OpenAPI spec get the answers that it describes, and never a 500."""

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from schemathesis.specs.openapi import checks

from tests.support.events import closed
from tests.support.relay import INGEST_TOKEN, OPERATOR_TOKEN

CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode), ids=lambda mode: mode.value)
def test_every_operation(relay, mode):
    relay.push(closed(1), closed(2, by=None))
    schema = schemathesis.openapi.from_url(f"{relay.url}/openapi.json")
    operations = [found.ok() for found in schema.get_all_operations()]
    assert len(operations) > 20

    for operation in operations:
        if mode is mode.NEGATIVE and not (operation.query or operation.path_parameters or operation.body):
            continue
        token = INGEST_TOKEN if operation.path.startswith("/salesforce") else OPERATOR_TOKEN

        @settings(max_examples=6, phases=[Phase.generate])
        @given(case=operation.as_strategy(generation_mode=mode))
        def check(token, case):
            case.call_and_validate(headers={"Authorization": f"Bearer {token}"}, checks=CHECKS)

        check(token=token)
