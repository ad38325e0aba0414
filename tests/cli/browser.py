"""Debian's Chromium, driven through the DevTools protocol over a pair of pipes."""

import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

PAGES = Path(os.environ.get("TAUT_PAGES", "")).resolve()
needs_pages = pytest.mark.skipif(
    "TAUT_PAGES" not in os.environ, reason="make test-playground builds the pages for these"
)

# Chromium reads commands from descriptor 3 and answers on 4, each message ending in a zero byte.
WITH_PIPES = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh"]
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # containers run as root, where the sandbox refuses to start
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_SECONDS = 120
# The browser's own handling of a key goes by these, and not by its name.
SPECIAL_KEYS = {
    "Tab": {"windowsVirtualKeyCode": 9},
    "Enter": {"windowsVirtualKeyCode": 13, "text": "\r"},
    " ": {"windowsVirtualKeyCode": 32, "text": " "},
    "ArrowUp": {"windowsVirtualKeyCode": 38},
    "ArrowDown": {"windowsVirtualKeyCode": 40},
}


class Browser:
    """One tab. Use it in a `with` block."""

    def __enter__(self):
        program = shutil.which("chromium")
        assert program, "these tests need Chromium: make setup installs it"
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.process = subprocess.Popen(
            [*WITH_PIPES, program, *FLAGS, f"--user-data-dir={self.profile.name}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.unread = b""
        self.last_id = 0
        self.events = []
        self.session = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.call(f"{domain}.enable")
        return self

    def __exit__(self, *_):
        self.process.communicate(timeout=PATIENCE_SECONDS)  # closing its pipe ends it
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0], "no answer"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **parameters):
        """Send one of the protocol's commands and return its result."""
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in message, message["error"]
        return message["result"]

    def heard(self, method):
        """The parameters of each such event since the page was opened."""
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, width=1200, height=900):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self.receive()

    def evaluate(self, expression):
        """The value of some JavaScript, or of the promise that it gives."""
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def requests(self):
        urls = [sent["request"]["url"] for sent in self.heard("Network.requestWillBeSent")]
        return [url for url in urls if not url.startswith(("data:", "blob:"))]

    def complaints(self):
        """Uncaught exceptions, and whatever reached the console."""
        kinds = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")
        return [complaint for kind in kinds for complaint in self.heard(kind)]

    def screenshot(self):
        """The whole page, as PNG."""
        page = self.call("Page.getLayoutMetrics")["cssContentSize"] | {"scale": 1}
        picture = self.call("Page.captureScreenshot", captureBeyondViewport=True, clip=page)
        return base64.b64decode(picture["data"])


class Page:
    """An open page, and what a person can see and do in it."""

    def __init__(self, browser, path, width):
        self.browser = browser
        browser.open(path, width, 900)

    def wait_for(self, condition):
        self.browser.evaluate(f"""new Promise((resolve, reject) => {{
            const look = () => ({condition}) ? resolve() : setTimeout(look, 10);
            setTimeout(reject, 60000);
            look();
        }})""")

    def each(self, selector, expression):
        return self.browser.evaluate(
            f"[...document.querySelectorAll({selector!r})].map(e => {expression})"
        )

    def text(self, selector):
        return self.each(selector, "e.textContent")[0]

    def centres(self, selector):
        boxes = self.each(selector, "e.getBoundingClientRect().toJSON()")
        return [{"x": b["x"] + b["width"] / 2, "y": b["y"] + b["height"] / 2} for b in boxes]

    def drag(self, start, right=0, down=0, modifiers=0):
        end = {"x": start["x"] + right, "y": start["y"] + down}
        steps = [("Pressed", start), *[("Moved", end)] * (end != start), ("Released", end)]
        for kind, place in steps:
            how = {"button": "left", "clickCount": 1, "modifiers": modifiers}
            self.browser.call("Input.dispatchMouseEvent", type=f"mouse{kind}", **place, **how)

    def click(self, selector, text=None):
        index = self.each(selector, "e.textContent").index(text) if text else 0
        self.browser.evaluate(
            f"document.querySelectorAll({selector!r})[{index}]"
            ".scrollIntoView({block: 'nearest', behavior: 'instant'})"
        )
        self.drag(self.centres(selector)[index])

    def touch(self, *places):
        for index, place in enumerate(places):
            kind = "touchMove" if index else "touchStart"
            self.browser.call("Input.dispatchTouchEvent", type=kind, touchPoints=[place])
        self.browser.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def press(self, *keys, modifiers=0):
        for key in keys:
            how = {"key": key, "modifiers": modifiers} | SPECIAL_KEYS.get(key, {})
            for kind in ["keyDown", "keyUp"]:
                self.browser.call("Input.dispatchKeyEvent", type=kind, **how)

    def choose_file(self, path):
        field = self.browser.call("Runtime.evaluate", expression="file")["result"]["objectId"]
        self.browser.call("DOM.setFileInputFiles", objectId=field, files=[str(path)])
