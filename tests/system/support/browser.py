"""Drives a real Chromium through its DevTools protocol, over a pipe, with real mouse and key events."""

import base64
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time

from support import Missing

KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36,
             "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
CONTROL = 2
SECONDS_TO_WAIT = 120


class Browser:
    def __init__(self):
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        if not program:
            raise Missing("Chromium is not installed: scripts/install-consumers")
        self.home = tempfile.TemporaryDirectory(prefix="jitstack-chromium-", ignore_cleanup_errors=True)
        # Chromium takes commands on descriptor 3 and answers on 4. Its sandbox does not start as root.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "-", program, "--headless",
                   "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking",
                   "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe",
                   f"--user-data-dir={self.home.name}"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                                        start_new_session=True)
        self.last_id, self.unread, self.events = 0, b"", []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process, self.home:
            os.killpg(self.process.pid, signal.SIGKILL)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], SECONDS_TO_WAIT)[0], "Chromium does not answer"
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, session=None, **params):
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params} | ({"sessionId": session} if session else {})
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.last_id:
            self.events.append(message)
        assert "error" not in message, f"{method}: {message['error']}"
        return message["result"]


class Page:
    """A tab with no network. Leaving its `with` checks that it logged no error and asked for nothing but files."""

    def __init__(self, browser, width=1280, height=800, scheme="light"):
        self.browser = browser
        self.target = browser.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = browser.call("Target.attachToTarget", targetId=self.target, flatten=True)["sessionId"]
        for domain in ("Runtime", "Log", "Network", "Page"):
            self.call(f"{domain}.enable")
        self.call("Network.setBlockedURLs", urls=["http://*", "https://*"])
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.resize(width, height)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.browser.call("Target.closeTarget", targetId=self.target)
        if not failure:
            assert not self.errors() and all(url.startswith(("file:", "data:")) for url in self.requests()), self.errors()

    def call(self, method, **params):
        return self.browser.call(method, self.session, **params)

    def events(self, method):
        return [e["params"] for e in self.browser.events if e.get("sessionId") == self.session and e["method"] == method]

    def requests(self):
        return [event["request"]["url"] for event in self.events("Network.requestWillBeSent")]

    def errors(self):
        logged = [event["entry"] for event in self.events("Log.entryAdded")] + self.events("Runtime.consoleAPICalled")
        serious = [entry for entry in logged if entry.get("level", entry.get("type")) in ("error", "assert")]
        return serious + self.events("Runtime.exceptionThrown")

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer["exceptionDetails"]
        return answer["result"].get("value")

    def wait_for(self, expression):
        deadline = time.monotonic() + SECONDS_TO_WAIT
        while not (value := self.evaluate(expression)):
            assert time.monotonic() < deadline and not self.errors(), f"waited in vain for {expression}: {self.errors()}"
            time.sleep(0.02)
        return value

    def open(self, path, fragment="", ready="document.body?.dataset.ready"):
        self.call("Page.navigate", url=path.as_uri() + fragment)
        self.wait_for(f"location.protocol === 'file:' && Boolean({ready})")
        return self

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((node) => node.textContent)")

    def text(self, selector):
        return self.texts(selector)[0]

    def box(self, selector):
        box = self.evaluate(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")
        assert box["width"] and box["height"], f"{selector} is not shown"
        return box

    def point(self, selector, across=0.5, down=None):
        """A place in an element: a fraction of its width, and pixels from its top, or else half way down."""
        box = self.box(selector)
        return {"x": box["x"] + across * box["width"], "y": box["y"] + (box["height"] / 2 if down is None else down)}

    def hover(self, *place):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **self.point(*place))

    def drag(self, start, end, modifiers=0):
        for kind, at in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, modifiers=modifiers, **at)

    def click(self, *place, modifiers=0):
        at = self.point(*place)
        self.drag(at, at, modifiers)

    def press(self, *keys):
        for key in keys:
            known = {"windowsVirtualKeyCode": KEY_CODES[key]} if key in KEY_CODES else {"text": key}
            known |= {"text": "\r"} if key == "Enter" else {}  # without which it presses no button
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **known)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def choose(self, selector, value):
        self.evaluate(f"Object.assign(document.querySelector({json.dumps(selector)}), {{value: {json.dumps(value)}}})"
                      ".dispatchEvent(new Event('change'))")

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
