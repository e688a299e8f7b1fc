import re
import time
from datetime import UTC, datetime

import pytest
import requests
from simple_salesforce import Salesforce
from simple_salesforce.exceptions import SalesforceError

from app.simulator import Simulator


class Clock:
    now = datetime(2026, 3, 4, 9, 15, 27, tzinfo=UTC)

    def __call__(self):
        return self.now


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def sim(clock):
    with Simulator(clock=clock) as sim:
        yield sim


@pytest.fixture
def org(sim):
    return sim.org


class Loopback(requests.Session):
    """simple-salesforce builds only https addresses."""

    def __init__(self, url):
        super().__init__()
        self.url, self.trust_env = url, False

    def request(self, method, url, **options):
        return super().request(method, re.sub(r"^https://[^/]+", self.url, url), **{"timeout": 20, **options})


@pytest.fixture
def session(org):
    with Loopback(org.url) as session:
        yield session


@pytest.fixture
def sf(org, session):
    return Salesforce(
        consumer_key=org.client_id, consumer_secret=org.client_secret, domain="acme.my", session=session
    )


def ids_of(sf, soql, **options):
    return [record["Id"] for record in sf.query_all_iter(soql, **options)]


def refusal(call, *arguments, **options):
    with pytest.raises(SalesforceError) as raised:
        call(*arguments, **options)
    return raised.value.status, raised.value.content[0]["errorCode"]


def write(sf, path, sobject, records, **body):
    body["records"] = [{"attributes": {"type": sobject}, **record} for record in records]
    return sf.restful(f"composite/sobjects{path}", method="PATCH", json=body)


def write_keys(sf, keys, **body):
    results = write(
        sf, "", "Case", [{"id": each, "Secret_Key__c": key} for each, key in keys.items()], **body
    )
    return [result["success"] or result["errors"][0]["statusCode"] for result in results]
