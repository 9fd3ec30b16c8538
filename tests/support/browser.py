"""A pytest plugin: the system's Chromium, headless, which can reach loopback and nothing else."""

import shutil

import pytest

_NAMES = ("chromium", "chromium-browser")
_ARGUMENTS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    # The rules cover addresses as well as names.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*, EXCLUDE localhost",
)


@pytest.fixture(scope="session")
def browser():
    """A Playwright browser."""
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, _NAMES)), None)
    if program is None:
        pytest.fail("Chromium is not on PATH; `scripts/setup --dev` installs it")
    with sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=program, args=_ARGUMENTS)
        yield running
        running.close()


@pytest.fixture
def tab(browser):
    """A Playwright page with cookies of its own."""
    with browser.new_context() as context:
        yield context.new_page()
