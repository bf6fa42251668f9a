"""A running `kb serve`, and a browser to look at it with."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import httpx2
import pytest

from tests.helpers import KB

TOKEN = "a-token-for-tests"
AUTHORISED = {"Authorization": f"Bearer {TOKEN}"}
HOSTILE = "</script><img src=x onerror=\"window.ran=1\"> & 'é' \\ ]]> `茶` #1; %%{a}%%"


@contextmanager
def serving(db, *options, token=None):
    """A client of the service, which listens on a free loopback port."""
    environment = {name: value for name, value in os.environ.items() if name != "KB_TOKEN"}
    command = [KB, "serve", "--db", str(db), "--port", "0", "--json", *options]
    environment |= {"KB_TOKEN": token} if token else {}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            with httpx2.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield client
        finally:
            process.terminate()


def program(name):
    if not (path := shutil.which(name)):
        pytest.skip(f"{name} is not on PATH. See scripts/install-browsers.sh.")
    return path


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@contextmanager
def page_within(browser, prefix, size=(1440, 900)):
    """A page that fails the test if a script fails or anything outside `prefix` is asked for."""
    page, faults = browser.new_page(viewport={"width": size[0], "height": size[1]}), []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    page.route(re.compile(f"^(?!{re.escape(prefix)})"), refuse)
    page.on("pageerror", faults.append)
    page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    yield page
    page.close()
    assert not faults
