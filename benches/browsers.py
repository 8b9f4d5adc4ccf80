"""Headless browsers, and a server of static files for them."""

import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.remote.webdriver import WebDriver

PHONE = {"width": 375, "height": 700, "pixelRatio": 2, "touch": True}


def start(kind: str, *flags: str) -> WebDriver:
    """`kind` is chromium, firefox, or phone for Chromium at a phone's size and with touch."""
    os.environ["SE_OFFLINE"] = os.environ["SE_AVOID_STATS"] = "true"
    driver: WebDriver
    if kind == "firefox":
        firefox = webdriver.FirefoxOptions()
        firefox.binary_location = shutil.which("firefox-esr") or ""
        firefox.add_argument("-headless")
        driver = webdriver.Firefox(firefox, webdriver.FirefoxService(shutil.which("geckodriver")))
    else:
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or ""
        for flag in ("--headless", "--disable-background-networking", *flags):
            options.add_argument(flag)
        # Its sandbox refuses to run as root.
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        if kind == "phone":
            options.add_experimental_option("mobileEmulation", {"deviceMetrics": PHONE})
        driver = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
    driver.set_window_size(1360, 900)
    return driver


@contextmanager
def serving(folders: Mapping[str, Path]) -> Iterator[str]:
    """Each folder under its name, with no special headers. Gives the address."""

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path: str) -> str:
            name, _, rest = path.lstrip("/").partition("/")
            self.directory = str(folders.get(name, os.devnull))
            return super().translate_path(f"/{rest}")

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
