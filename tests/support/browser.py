"""A pytest plugin: the system's Chromium, headless, which can reach loopback and nothing else."""

import shutil

import pytest

_NAMES = ("chromium", "chromium-browser")
_ARGUMENTS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-site-isolation-trials",  # or each sandboxed page and frame starts a process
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

    from netcopy.crawler.rendering.chromium import _UNWANTED_FEATURES

    # As in the crawler, where it halves the cost of a tab.
    unwanted = [*_UNWANTED_FEATURES.split(), "BackForwardCache", "IsolateSandboxedIframes"]
    arguments = [*_ARGUMENTS, f"--disable-features={','.join(unwanted)}"]
    program = next(filter(None, map(shutil.which, _NAMES)), None)
    if program is None:
        pytest.fail("Chromium is not on PATH; `scripts/setup --dev` installs it")
    with sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=program, args=arguments)
        yield running
        running.close()


@pytest.fixture
def tab(browser):
    """A Playwright page with cookies of its own."""
    with browser.new_context() as context:
        yield context.new_page()
