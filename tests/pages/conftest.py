import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from afterword.importers.detect import read_input
from afterword.meetings.arrival.intake import submit
from afterword.meetings.home import open_home
from afterword.meetings.settings import Settings
from tests.faults.launch import OPTIONS
from tests.support.homes import settled
from tests.support.service import PASSWORD, serving
from tests.support.standins import standin_worker

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--autoplay-policy=no-user-gesture-required",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]

expect.set_options(timeout=45_000)


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_FLAGS)


class Site:
    def __init__(self, service, browser, stack):
        self.service, self.home, self.url = service, service.home, service.url
        self._browser, self._stack = browser, stack
        self.faults = []

    def visitor(self, login=None, **options):
        """A tab in a browser of its own. A script's error or a breach of the CSP fails the test."""
        context = self._stack.enter_context(self._browser.new_context(base_url=self.url, **options))
        context.set_default_timeout(45_000)
        page = context.new_page()
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on(
            "console", lambda said: "Content Security Policy" in said.text and self.faults.append(said.text)
        )
        page.on("dialog", lambda dialog: dialog.accept())
        if login:
            page.request.post("/api/v1/session", data={"login": login, "password": PASSWORD})
        return page

    def processed(self, path):
        meeting_id = submit(self.home, read_input(path, path.parent), OPTIONS)
        assert settled(self.home, meeting_id).status == "complete"
        return meeting_id


@pytest.fixture
def more_settings():
    return {}


@pytest.fixture
def bare_site(browser, tmp_path, more_settings):
    home = open_home(Settings(home=tmp_path / "home", **more_settings))
    with serving(home) as service, standin_worker(home), ExitStack() as stack:
        site = Site(service, browser, stack)
        yield site
    assert site.faults == []


@pytest.fixture
def site(bare_site):
    bare_site.service.user("admin", admin=True)
    return bare_site
