"""Headless Chromium and Firefox, for pages on this disk. Both speak WebDriver BiDi, so Firefox needs no geckodriver."""

import base64
import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

import websocket
from selenium import webdriver

_CHROMIUM, _DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
_FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")

_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"),
]
#: Firefox adds its own preferences for automation, which turn off updates and telemetry.
_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    # The rest save processor time.
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.ipc.processCount": 1,
    "fission.autostart": False,
    "extensions.webextensions.remote": False,
    "browser.sessionhistory.max_total_viewers": 0,
    "javascript.options.ion": False,
    "places.history.enabled": False,
    "layout.frame_rate": 5,
}
#: A breach of the content security policy is not among the protocol's log entries.
_LOG_BREACHES = """() => addEventListener("securitypolicyviolation",
  (event) => console.error(`Content Security Policy: ${event.violatedDirective}`))"""

ENTER, LEFT, RIGHT = "\ue007", "\ue012", "\ue014"
SCREEN = (1280, 720)


class Browser:
    """One tab. Clicks and keys are the browser's own input events, as a user's are."""

    def __init__(self, socket, name):
        self._socket, self.name, self._numbers, self._events = socket, name, count(), []

    def start(self):
        self._tab = self.call("browsingContext.getTree")["contexts"][0]["context"]
        self.call("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"], contexts=[self._tab])
        self.call("script.addPreloadScript", functionDeclaration=_LOG_BREACHES)
        self.resize(*SCREEN)
        return self

    def call(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv())).get("id") != number:
            self._events.append(message)
        assert message["type"] == "success", message
        return message["result"]

    def run(self, script, *arguments):
        """Run the body of an asynchronous function, and return its result. Values go both ways as JSON."""
        call = f"(async function () {{{script}}})(...JSON.parse({json.dumps(json.dumps(arguments))}))"
        expression = f"{call}.then((result) => JSON.stringify(result ?? null))"
        outcome = self.call("script.evaluate", expression=expression, target={"context": self._tab}, awaitPromise=True)
        assert outcome["type"] == "success", outcome["exceptionDetails"]["text"]
        return json.loads(outcome["result"]["value"])

    def wait_for(self, condition):
        """Wait until an expression in JavaScript is true, for at most 30 seconds."""
        pause = "await new Promise((resume) => setTimeout(resume, 10))"
        loop = f"for (const end = Date.now() + 30000; !({condition}) && Date.now() < end; ) {pause}"
        assert self.run(f"{loop}; return Boolean({condition})"), condition

    def open(self, url):
        self.call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def reload(self):
        self.call("browsingContext.reload", context=self._tab, wait="complete")

    def resize(self, width, height):
        self.call("browsingContext.setViewport", context=self._tab, viewport={"width": width, "height": height})

    def click(self, selector):
        """Click the first element that matches, after scrolling to it if it is out of sight."""
        script = """
        const element = document.querySelector(arguments[0]);
        const centre = ([box] = element.getClientRects()) => [box.x + box.width / 2, box.y + box.height / 2];
        if (!element.contains(document.elementFromPoint(...centre()))) {
          // In Firefox, scrollIntoView takes a part of an SVG for the whole.
          for (let pane = element.parentElement; pane; pane = pane.parentElement) {
            const box = pane.parentElement ? pane.getBoundingClientRect() : { x: 0, y: 0 }, [x, y] = centre();
            pane.scrollBy(x - box.x - pane.clientWidth / 2, y - box.y - pane.clientHeight / 2);
          }
        }
        return centre().map(Math.round);
        """
        x, y = self.run(script, selector)
        presses = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])

    def type(self, keys):
        """Press each key on whatever has the focus."""
        self._perform("key", [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")])

    def screenshot(self, origin="viewport"):
        return base64.b64decode(
            self.call("browsingContext.captureScreenshot", context=self._tab, origin=origin)["data"]
        )

    def pdf(self):
        return base64.b64decode(self.call("browsingContext.print", context=self._tab)["data"])

    def complaints(self):
        """Return what the console got, and what was asked for besides the pages themselves, since the last call."""
        self.run("")  # its answer comes after the events that are on their way
        events, self._events = [event["params"] for event in self._events], []
        requests = [event["request"]["url"] for event in events if "request" in event and not event["navigation"]]
        # Firefox's own search field has a font in a data URL. One of a page's would be a breach of its policy.
        return [event["text"] for event in events if "text" in event] + [u for u in requests if u[:5] != "data:"]

    def _perform(self, device, actions):
        self.call(
            "input.performActions", context=self._tab, actions=[{"type": device, "id": device, "actions": actions}]
        )


def _connection(url):
    return closing(websocket.create_connection(url, 120, suppress_origin=True, http_no_proxy=["*"]))


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = _CHROMIUM, True
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in _FLAGS + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    with (
        webdriver.Chrome(options, webdriver.ChromeService(_DRIVER)) as driver,
        _connection(driver.capabilities["webSocketUrl"]) as socket,
    ):
        yield Browser(socket, f"Chromium {driver.capabilities['browserVersion']}").start()


@contextmanager
def firefox():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _PREFERENCES.items())
        Path(profile, "user.js").write_text("".join(lines))
        line = [_FIREFOX, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
        with Path(profile, "log").open("w") as log:
            process = subprocess.Popen(line, stdout=log, stderr=log, env=os.environ | {"HOME": profile})
        try:
            with _connection(f"{_announced_address(process, Path(profile, 'log'))}/session") as socket:
                browser = Browser(socket, "Firefox")
                browser.name += " " + browser.call("session.new", capabilities={})["capabilities"]["browserVersion"]
                yield browser.start()
        finally:
            process.terminate()
            process.wait()


def _announced_address(process, log):
    for _ in range(1200):
        if found := re.search(r"WebDriver BiDi listening on (ws://\S+)\n", log.read_text()):
            return found[1]
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
            break
    raise AssertionError(f"Firefox did not start: {log.read_text()}")


#: Each browser by name, or None if it is not on the PATH.
BROWSERS = {"chromium": _CHROMIUM and _DRIVER and chromium, "firefox": _FIREFOX and firefox}
