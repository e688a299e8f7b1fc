import pytest

from tests.support.alerts import alert_receiver


@pytest.fixture
def receiver():
    with alert_receiver() as server:
        yield server
