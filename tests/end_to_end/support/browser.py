"""Headless Chromium, kept off the network."""

import os
import shutil

import pytest
from product import mpiwhy
from selenium import webdriver
from selenium.webdriver.chrome.service import Service


def open_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
             "disable-component-update", "disable-sync", "disable-dev-shm-usage", "hide-scrollbars",
             "host-resolver-rules=MAP * ~NOTFOUND"]
    if os.geteuid() == 0:
        flags.append("no-sandbox")
    for flag in flags:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


@pytest.fixture(scope="module")
def browser():
    driver = open_browser()
    yield driver
    driver.quit()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a command's page, and checks what must hold for every page."""
    def open_page(*command, width=1000, scripts=True, scheme="light", touch=False):
        page = tmp_path / "page.html"
        assert mpiwhy(*command, "-o", page, status=None).returncode < 2
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": touch, "maxTouchPoints": 2})
        browser.get("about:blank")
        browser.get(page.as_uri())
        assert browser.get_log("browser") == []
        assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        assert every(browser, "img, iframe, [src]") == []
        assert page.stat().st_size < 10e6
        return browser
    yield open_page
    assert browser.get_log("browser") == []


def every(page, selector, value="node.textContent"):
    script = f"return [...document.querySelectorAll(arguments[0])].map(node => {value})"
    return page.execute_script(script, selector)
