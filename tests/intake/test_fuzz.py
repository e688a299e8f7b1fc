"""Whatever arrives is either refused with a cause, or recorded."""

import json
from collections import Counter
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from app.db.schema import events
from app.intake import Refused, read_json, read_outbound
from app.trigger.handler import handle
from tests.support.events import ORG

SAMPLES = sorted((Path(__file__).parents[1] / "samples").glob("0*"))
MESSAGES = [path.read_bytes() for path in SAMPLES if path.suffix == ".xml"]
DOCUMENTS = [path.read_text() for path in SAMPLES if path.suffix == ".json"]

AWKWARD = st.sampled_from(
    ["\x00", "\ud800", "9999-12-31T23:59:59-23:00", "0001-01-01T00:00:00Z", "²" * 12, 10**30]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | AWKWARD,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["string", "Id", "new"]), inner)
    ),
    max_leaves=5,
)


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@st.composite
def damaged_json(draw):
    document = json.loads(draw(st.sampled_from(DOCUMENTS)))
    for parent, key in draw(st.lists(st.sampled_from(list(places(document))), min_size=1, max_size=3)):
        parent[key] = draw(VALUES)
    return read_json, json.dumps(document).encode()


@st.composite
def damaged_xml(draw):
    body = draw(st.sampled_from(MESSAGES))
    at = draw(st.sampled_from([i + 1 for i, byte in enumerate(body) if byte == ord(">")]))
    patch = st.binary(max_size=8) | st.sampled_from(
        [b"<!-- -->", b"<?x?>", b"<x/>", b"&x;", b"<![CDATA[<]]>", b"9"]
    )
    return read_outbound, body[:at] + draw(patch) + body[at + draw(st.sampled_from([0, 0, 1, 5, 24])) :]


def test_no_body_breaks_intake(service):
    outcomes = Counter()

    @settings(max_examples=250)
    @given(damaged_json() | damaged_xml())
    def check(case):
        read, body = case
        try:
            changes = read(body, ORG)
        except Refused as refusal:
            assert str(refusal)
            outcomes[read, "refused"] += 1
            return
        before = count_events(service)
        assert len(handle(service.db, service.settings, changes)) == len(changes)
        assert count_events(service) - before >= len(changes)
        outcomes[read, "recorded"] += bool(changes)

    check()
    # Otherwise a reader that refused everything, or nothing, would pass.
    assert min(outcomes[read, "recorded"] for read in (read_json, read_outbound)) > 20
    assert min(outcomes[read, "refused"] for read in (read_json, read_outbound)) > 0


def count_events(service):
    with service.db.read() as tx:
        return tx.scalar(select(func.count()).select_from(events))
