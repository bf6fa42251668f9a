"""Firefox, driven over WebDriver BiDi. Playwright's client needs commands that the ESR lacks."""

import json
import re
import subprocess
import time
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.serving import program

_SECONDS = 120
_ENTER = "\ue007"


@contextmanager
def firefox(folder):
    """A tab of a headless Firefox that keeps its profile and its log in `folder`."""
    log = folder / "firefox.log"
    command = [program("firefox-esr"), "--headless", "--no-remote", "--profile", folder]
    command += ["--remote-debugging-port", "0"]
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            address = _until(lambda: re.search(r"ws://\S+(?=\n)", log.read_text()), "Firefox")[0]
            with connect(f"{address}/session", proxy=None, open_timeout=_SECONDS) as connection:
                yield Tab(connection)
        finally:
            process.terminate()


def _until(find, what):
    deadline = time.monotonic() + _SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, f"{what} did not appear."
        time.sleep(0.1)
    return found


class Tab:
    """Each action waits for its element. `errors` has those that the page's scripts raised."""

    def __init__(self, connection):
        self.errors = []
        self._connection = connection
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def open(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def text(self, selector):
        self._element(selector)
        return self._evaluate(f"document.querySelector({json.dumps(selector)}).textContent")[
            "value"
        ]

    def click(self, selector):
        origin = {"type": "element", "element": {"sharedId": self._element(selector)}}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [move, *presses])

    def type(self, selector, text):
        self.click(selector)
        keys = text.replace("\n", _ENTER)
        self._perform("key", [{"type": t, "value": k} for k in keys for t in ("keyDown", "keyUp")])

    def _element(self, selector):
        query = f"document.querySelector({json.dumps(selector)})"
        return _until(lambda: self._evaluate(query).get("sharedId"), selector)

    def _evaluate(self, expression):
        options = {"target": {"context": self._context}, "awaitPromise": False}
        return self._call("script.evaluate", expression=expression, **options)["result"]

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._call("input.performActions", context=self._context, actions=[source])

    def _call(self, method, **params):
        self._connection.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (message := json.loads(self._connection.recv(_SECONDS)))["type"] == "event":
            if message["params"]["type"] == "javascript" and message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]
