import email
import email.policy
import json
import socket
import threading

import pytest
from aiosmtpd.controller import Controller

from netcopy.watches import manage
from netcopy.watches.manage import Wish
from tests.cli.conftest import cli  # noqa: F401
from tests.support.web import Reply, new_network


class Webhook:
    def __init__(self, serve):
        self.status, self.messages, self.told = 200, [], threading.Event()
        self.site = serve({"/hook/s3cretpath": self._take})
        self.url = f"json://{self.site.name}/hook/s3cretpath"

    def _take(self, hit):
        if self.status == 200:
            self.messages.append(json.loads(hit.body))
            self.told.set()
        return Reply("", self.status)

    @property
    def titles(self):
        return [message["title"] for message in self.messages]

    @property
    def text(self):
        return "\n".join(message["message"] for message in self.messages)


@pytest.fixture
def hook(serve):
    return Webhook(serve)


@pytest.fixture
def mailbox():
    class Mailbox(list):
        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    box, address = Mailbox(), f"{new_network()}.1"
    with socket.create_server((address, 0)) as free:
        port = free.getsockname()[1]
    server = Controller(box, address, port, server_hostname="mail.test")
    server.start()
    box.url = f"mailto://{address}:{port}?from=netcopy@example.org&to=reader@example.org"
    yield box
    server.stop()


@pytest.fixture
def watch(home, hook):
    def add(url=None, **wish):
        return manage.add(
            home.conn, home.settings, Wish(url, **{"notify": [hook.url]} | wish)
        ).watch

    return add


@pytest.fixture
def revisit(home):
    def run():
        home.recrawl()
        home.notify()

    return run
