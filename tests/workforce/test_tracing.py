import aiohttp
import pytest
from opentelemetry import context

from tests.workforce.calls import post


@pytest.mark.parametrize(("query", "expected"), [("", None), ("?code=a-credential", True)])
def test_a_url_with_a_query_string_is_called_with_tracing_suppressed(sim, monkeypatch, query, expected):
    suppressed, request = [], aiohttp.ClientSession._request

    async def instrumented(*arguments, **options):
        suppressed.append(context.get_value("suppress_instrumentation"))
        return await request(*arguments, **options)

    monkeypatch.setattr(aiohttp.ClientSession, "_request", instrumented)
    post(sim, workforce_url=sim.settings()["WORKFORCE_URL"] + query)
    assert suppressed == [expected]
