"""What goes over the wire: bodies, proxies and odd replies."""

import asyncio
import gzip
import tracemalloc
import zlib

import pytest
from aiohttp import web

from app.core.errors import RelayError
from app.simulator import Reply
from tests.support.waiting import free_port
from tests.workforce.calls import FIELDS, connected, post

SUCCESS = b'{"success": true, "secretKey": "key"}'


def exchange(sim, port, fields=FIELDS, **settings):
    """Post while another server listens on `port`. Return the reply, and what that server was sent."""
    seen = []

    async def answer(request):
        seen.append((request.raw_path, dict(await request.post())))
        # As a server in Latin-1 says it.
        request.transport.write(
            b'HTTP/1.1 200 R\xe9ussi\r\nContent-Length: 27\r\n\r\n{"success": true, "m": "\xe9"}'
        )
        request.transport.close()
        return web.Response()

    async def run():
        runner = web.ServerRunner(web.Server(answer))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        try:
            async with connected(sim, **settings) as workforce:
                return await workforce.post(fields, "key")
        finally:
            await runner.cleanup()

    return asyncio.run(run()), seen


AWKWARD = FIELDS | {
    "subject": 'Zoë said "a&b=c" \\ 100%\n😀\r\n',
    "notes": '\r\n--caserelay-form-boundary\r\nContent-Disposition: form-data; name="id"\r\n\r\nother',
    "empty": "",
}


@pytest.mark.parametrize("encoding", ["multipart", "urlencoded", "json"])
def test_any_text_arrives_and_a_repeat_has_the_same_bytes(sim, encoding):
    for _ in range(2):
        post(sim, AWKWARD | {"cut": "a\ud83d"}, workforce_encoding=encoding)
    first, second = sim.workforce.accepted
    assert (first.fields, first.body) == (AWKWARD | {"cut": "a?"}, second.body)


def test_another_server_reads_the_form_and_its_latin_1_reply_is_a_success(sim):
    port = free_port()
    reply, seen = exchange(sim, port, AWKWARD, workforce_url=f"http://127.0.0.1:{port}/")
    assert (reply.outcome, seen) == ("success", [("/", AWKWARD)])


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "ALL_PROXY"])
def test_the_environments_proxy_is_used_unless_excepted(sim, monkeypatch, variable):
    port = free_port()
    monkeypatch.setenv(variable, f"127.0.0.1:{port}")
    _, seen = exchange(sim, port)
    assert ([path for path, _ in seen], sim.workforce.requests) == ([sim.workforce.url], [])

    monkeypatch.setenv("NO_PROXY", "10.0.0.0/8, .example.com,127.0.0.1")
    _, seen = exchange(sim, port)
    assert (seen, len(sim.workforce.requests)) == ([], 1)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks4"])
def test_a_socks_proxy_is_refused(sim, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://user:password@127.0.0.1:{free_port()}")
    with pytest.raises(RelayError, match="SOCKS") as refusal:
        post(sim)
    assert "password" not in str(refusal.value)


def test_a_socks_proxy_for_other_hosts_does_no_harm(sim, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{free_port()}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert post(sim).outcome == "success"


@pytest.mark.parametrize(
    ("coding", "body"),
    [
        ("deflate", zlib.compress(SUCCESS)),
        ("deflate", zlib.compress(SUCCESS, wbits=-15)),
        ("deflate, GZIP", gzip.compress(zlib.compress(SUCCESS), mtime=0)),
        ("gzip", SUCCESS),
        ("identity", SUCCESS),
    ],
)
def test_a_compressed_reply_is_read(sim, coding, body):
    sim.workforce.script(Reply(200, body, {"Content-Encoding": coding}))
    assert post(sim).secret_key == "key"


def test_a_compression_bomb_allocates_little(sim):
    once = gzip.compress(bytes(30_000_000))
    sim.workforce.script(
        Reply(500, once, {"Content-Encoding": "gzip"}),
        Reply(500, gzip.compress(once), {"Content-Encoding": "gzip, gzip"}),
    )
    tracemalloc.start()
    try:
        assert [post(sim).status_code for _ in range(2)] == [500, 500]
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_a_long_header_does_not_spoil_a_success(sim):
    sim.workforce.script(Reply(headers={"Content-Security-Policy": "x" * 20_000}))
    assert post(sim).outcome == "success"


def test_credentials_in_the_address_are_sent(sim):
    post(sim, workforce_url=sim.workforce.url.replace("//", "//user:p%40ss@"))
    assert sim.workforce.requests[0].headers["Authorization"] == "Basic dXNlcjpwQHNz"
