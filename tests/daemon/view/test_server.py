import asyncio
import os
import signal
import socket
import subprocess
from functools import partial
from http.client import HTTPConnection

import aiohttp
import pytest
from live_support import eventually, running

from csid.daemon import subscribe
from csid.daemon.bus.pipeline import publish_status
from csid.daemon.bus.publisher import Bus, Run
from csid.daemon.view.server import PAGE_TOPICS, serving
from support import CSID, require, run_csid

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture
def url(tmp_path):
    with serving(partial(subscribe, *PAGE_TOPICS, endpoint=f"ipc://{tmp_path}/bus")) as url:
        yield url


def status_of(url, path, headers, connection=None):
    link = HTTPConnection(url.split("/")[2])
    link.sock = connection
    try:
        link.request("GET", path, headers=headers)
        with link.getresponse() as response:
            return response.status
    finally:
        link.close()


@pytest.mark.parametrize(("path", "allowed"), [("/", 200), ("/main.js", 200), ("/bus", 101)])
def test_foreign_hosts_and_origins_are_refused(url, path, allowed):
    def status(**headers):
        return status_of(url, path, headers | (UPGRADE if path == "/bus" else {}))

    assert url.startswith("http://127.0.0.1:")
    assert status() == status(Origin=url.rstrip("/")) == allowed
    assert status(Host="localhost:9", Origin="http://localhost:9") == allowed  # an ssh tunnel
    for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:80"):
        assert status(Host=host) == status(Host=host, Origin=f"http://{host}") == 403
    for origin in ("http://example.test", "null", "http://127.0.0.1:9"):
        assert status(Origin=origin) == 403


def test_another_user_of_the_machine_is_refused(url):
    require(os.geteuid() == 0, "needs root, to connect as another user")
    os.seteuid(65534)
    try:
        connection = socket.socket()
    finally:
        os.seteuid(0)
    connection.connect(("127.0.0.1", int(url.split(":")[2].rstrip("/"))))

    assert status_of(url, "/", {}, connection) == 403


def test_pictures_are_wanted_only_while_a_page_is_open(url, tmp_path):
    def wanted():
        bus.wait(0.02)
        publish_status(bus, run, {})
        return bus.wants("picture")

    async def visit():
        async with aiohttp.ClientSession() as session, session.ws_connect(f"{url}bus") as page:
            assert (await page.receive_json())["topic"] == "view.hello"
            eventually(wanted)

    with Bus([f"ipc://{tmp_path}/bus"]) as bus:
        run = Run()
        assert not wanted()
        asyncio.run(visit())
        eventually(lambda: not wanted())


def test_the_command_serves_until_it_is_interrupted_and_names_a_port_in_use(tmp_path):
    command = ("view", "--no-open", "--connect", f"ipc://{tmp_path}/bus", "--port")
    with running(CSID, *command, 0, stdout=subprocess.PIPE, text=True) as view:
        url = view.stdout.readline().strip()
        second = run_csid(*command, url.split(":")[2].rstrip("/"))
        assert status_of(url, "/", {}) == 200
        view.send_signal(signal.SIGINT)

        assert view.wait() == 0
    assert (second.returncode, second.stderr.count("\n")) == (1, 1)
    assert "in use" in second.stderr


def test_a_missing_key_stops_the_command_before_it_serves(tmp_path):
    keys = ("--server-key", tmp_path / "daemon.key", "--client-key", tmp_path / "me.key_secret")

    result = run_csid("view", "--no-open", "--port", 0, "--connect", f"ipc://{tmp_path}/bus", *keys)

    assert (result.returncode, result.stdout) == (2, "")
    assert "daemon.key: there is no such file" in result.stderr
