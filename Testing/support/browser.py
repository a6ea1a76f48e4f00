"""Reports in headless Chromium. A test module imports both fixtures, `chromium` and `visit`."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

SOFTWARE_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=SOFTWARE_WEBGL)


@pytest.fixture
def visit(chromium):
    """Opens a report and waits for its figures. An error or a request then fails the test."""
    context = chromium.new_context(viewport={"width": 1280, "height": 860}, offline=True)
    context.set_default_timeout(120_000)
    faults = []

    def open_report(path):
        page, address = context.new_page(), path.absolute().as_uri()
        own = (address, "data:", "blob:")
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(address)
        assert not faults
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    context.close()
    assert not faults
