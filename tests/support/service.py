"""The web app on a loopback port, in a thread, and clients for it."""

import shutil
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2

from afterword.domain.scopes import Scope
from afterword.meetings.home import Home
from afterword.meetings.people import accounts, tokens
from afterword.web.server import listen, make_server
from tests.support.homes import eventually

PASSWORD = "a few plain words"


@dataclass
class Service:
    home: Home
    url: str
    app: object
    _stack: ExitStack

    def client(self, secret=None):
        """Paths are taken from /api/v1. With no secret, a stranger."""
        headers = {"Authorization": f"Bearer {secret}"} if secret else {}
        return self._stack.enter_context(client_for(f"{self.url}/api/v1", headers))

    def token(self, user=None, scope=Scope.FULL, name="tests"):
        """With no user, the server's own."""
        return tokens.create_token(self.home, name, scope, user_id=user.id if user else None)

    def user(self, login, *, admin=False):
        return accounts.create_user(self.home, login, PASSWORD, admin=admin)

    def browser(self, login=None):
        """Paths are taken from the root. It keeps cookies, and says that it is on our own pages."""
        browser = self._stack.enter_context(client_for(self.url, {"Origin": self.url}))
        if login:
            browser.post("/api/v1/session", json={"login": login, "password": PASSWORD}).raise_for_status()
        return browser


def zipped(path, folder):
    """A file as it is, and a folder as a zip in `folder`."""
    if path.is_file():
        return path
    return Path(shutil.make_archive(folder / path.name, "zip", path.parent, path.name))


def client_for(url, headers):
    # Loading certificates, which plain HTTP does not need, is most of a client's cost.
    return httpx2.Client(base_url=url, headers=headers, timeout=60, verify=False, trust_env=False)


@contextmanager
def serving(home):
    server = make_server(home)
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            eventually(lambda: server.started)
            with ExitStack() as stack:
                yield Service(home, url, server.config.app, stack)
        finally:
            server.should_exit = True
            thread.join()
