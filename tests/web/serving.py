"""The real server on a thread of the test's process, and a client for it."""

import re
import threading
from urllib.parse import urlencode

import lxml.html
import requests

from netcopy.access import logins
from netcopy.parse import urls
from netcopy.web import listen_socket
from netcopy.web.app import create_app
from netcopy.web.server import make_server
from tests.cli.processes import read_until
from tests.support.page_store import PageStore

AS_BROWSER = {"Accept": "text/html"}


class Web:
    def __init__(self, home, **settings):
        self.home, before = home, dict(home.environ)
        home.configure(**settings)
        self.app = create_app(home.settings)
        home.environ = before
        listener = listen_socket.listen(home.settings.web, 0)
        self.origin = listen_socket.base_url(listener)
        self._server = make_server(self.app)
        threading.Thread(target=self._server.run, args=([listener],)).start()

    def client(self, role=None):
        """With cookies of its own; signed in if a role is named."""
        client = Client(self.origin)
        if role:
            assert client.post("/login", secret=self.secret(role)).status_code == 303
        return client

    def get(self, path, headers=None, **parameters):
        return self.client().get(path, headers, **parameters)

    def page(self, path, status=200, **parameters):
        return self.client().page(path, status, **parameters)

    def secret(self, role="operator"):
        return logins.get_secret(self.home.conn, logins.Role[role])

    def close(self):
        """Does not wait, since uvicorn sleeps for a fifth of a second on its way out."""
        self._server.should_exit = True


class Client:
    def __init__(self, origin):
        self.origin = origin
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Connection"] = "close"

    def get(self, path, headers=None, **parameters):
        """Follows no redirect."""
        url = self.origin + path + (f"?{urlencode(parameters)}" if parameters else "")
        return self.session.get(url, headers=headers, allow_redirects=False, timeout=60)

    def post(self, path, headers=None, **form):
        url = self.origin + path
        return self.session.post(url, form, headers=headers, allow_redirects=False, timeout=60)

    def send(self, path, **form):
        """A form, with the token that our pages put in it."""
        token = self.page("/").xpath("string(//input[@name='token']/@value)")
        return self.post(path, token=token, **form)

    def press(self, path, label):
        """Sends a page's form as its button would, and gives the page that follows."""
        (button,) = self.page(path).xpath("//main//button[. = $label]", label=label)
        form = next(button.iterancestors("form"))
        fields = dict(form.form_values()) | {button.get("name", "_"): button.get("value")}
        return self.page(self.post(form.action, **fields).headers["Location"])

    def page(self, path, status=200, **parameters):
        """Follows redirects, and parses."""
        response = self.session.get(self.origin + path, params=parameters, headers=AS_BROWSER)
        assert response.status_code == status, response.text
        return lxml.html.document_fromstring(response.text)


def client_for(process):
    """A client for the address that a command prints."""
    return Client(re.search(r"Search at (\S+)/", read_until(process, "Search at"))[1])


def texts(page, xpath):
    return [" ".join(element.text_content().split()) for element in page.xpath(xpath)]


def main_text(page):
    return texts(page, "//main")[0]


def store_versions(home, url, *bodies, kind="text/html"):
    """Versions of one page, a moment apart. Returns the last one's file."""
    page_store = PageStore(home)
    ids = [page_store.put(url, body, kind=kind) for body in bodies]
    home.conn.execute("UPDATE page SET key = %s WHERE url = %s", (urls.key(url), url))
    return page_store.file_of(ids[-1])
