"""Drives headless Chromium through its DevTools pipe, with the standard library alone.

    class Player(PageTest):
        def test_steps(self):
            self.browser.open(self.report("demo", "lru"))
            self.browser.press("ArrowRight")
            self.assertEqual(self.browser.texts("#step"), ["2"])

A PageTest fails if its pages log an error or ask the network for anything."""

from __future__ import annotations

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

PATIENCE_S = 60
NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = (
    "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run "
    "--disable-background-networking --disable-component-update --disable-sync --hide-scrollbars"
).split()
KEY_CODES = {"Enter": 13, " ": 32, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39}


def _start(profile: str, commands: int, replies: int) -> subprocess.Popen[bytes]:
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if not program:
        raise RuntimeError(f"none of {', '.join(NAMES)} is on PATH")
    # Chromium will not start its sandbox as root.
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []

    def place_pipes() -> None:
        spares = [fcntl.fcntl(pipe, fcntl.F_DUPFD_CLOEXEC, 5) for pipe in (commands, replies)]
        for number, spare in enumerate(spares, 3):  # where Chromium looks for them
            os.dup2(spare, number)

    return subprocess.Popen(
        [program, *FLAGS, *as_root, f"--user-data-dir={profile}", "about:blank"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=place_pipes,
        close_fds=False,
    )


class Browser:
    """One tab. `problems` gathers console errors, uncaught exceptions and network requests."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        self._profile = tempfile.mkdtemp(prefix="evictsim-browser-")
        their_commands, self._commands = os.pipe()
        self._replies, their_replies = os.pipe()
        self._process = _start(self._profile, their_commands, their_replies)
        os.close(their_commands)
        os.close(their_replies)
        self._unread = b""
        self._last_id = 0
        self._loaded = False
        self._session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        os.close(self._commands)  # Chromium leaves when its pipe closes
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        os.close(self._replies)
        shutil.rmtree(self._profile, ignore_errors=True)

    def _receive(self) -> dict[str, Any]:
        while b"\0" not in self._unread:
            ready = select.select([self._replies], [], [], PATIENCE_S)[0]
            more = os.read(self._replies, 1 << 20) if ready else b""
            if not more:
                raise RuntimeError("Chromium has stopped answering")
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message: dict[str, Any] = json.loads(text)
        self._note(message.get("method", ""), message.get("params", {}))
        return message

    def _note(self, event: str, details: dict[str, Any]) -> None:
        self._loaded |= event == "Page.loadEventFired"
        if (
            event == "Runtime.exceptionThrown"
            or (event == "Runtime.consoleAPICalled" and details["type"] in ("error", "assert"))
            or (event == "Log.entryAdded" and details["entry"]["level"] == "error")
            or (
                event == "Network.requestWillBeSent"
                and not details["request"]["url"].startswith(("file:", "data:"))
            )
        ):
            self.problems.append(f"{event}: {json.dumps(details):.600}")

    def call(self, method: str, **params: Any) -> dict[str, Any]:
        """Sends any DevTools command, and returns its result."""
        self._last_id += 1
        command = {"id": self._last_id, "method": method, "params": params, **self._session}
        os.write(self._commands, json.dumps(command).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._last_id:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return dict(reply["result"])

    def open(self, page: Path, width: int = 1280, height: int = 800) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self._loaded = False
        self.call("Page.navigate", url=page.resolve().as_uri())
        while not self._loaded:
            self._receive()

    def evaluate(self, expression: str) -> Any:
        reply = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{expression}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def wait_for(self, expression: str) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not self.evaluate(expression):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{expression} never became true")
            time.sleep(0.05)

    def texts(self, selector: str) -> list[str]:
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return list(self.evaluate(f"{found}.map((element) => element.textContent)"))

    def click(self, selector: str, across: float = 0.5) -> None:
        """Clicks with the mouse, at a share of the element's width."""
        box = self.evaluate(
            f"{{ const element = document.querySelector({json.dumps(selector)});"
            "element.scrollIntoView({block: 'center', inline: 'center'});"
            "element.getBoundingClientRect().toJSON() }"
        )
        x, y = box["x"] + across * box["width"], box["y"] + box["height"] / 2
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def press(self, key: str) -> None:
        """Presses a letter or a key of KEY_CODES."""
        code = KEY_CODES.get(key) or ord(key.upper())
        text = "\r" if key == "Enter" else key if len(key) == 1 else ""
        stroke = {"key": key, "windowsVirtualKeyCode": code}
        self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **stroke)
        self.call("Input.dispatchKeyEvent", type="keyUp", **stroke)

    def screenshot(self, path: Path) -> None:
        """Saves what is in view as a PNG."""
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


class PageTest(unittest.TestCase):
    browser: Browser
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(tempfile.mkdtemp(prefix="evictsim-pages-"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    @classmethod
    def report(cls, *arguments: str) -> Path:
        """Runs $EVICTSIM with --out, and returns its page."""
        out = tempfile.mkdtemp(dir=cls.folder)
        command = [os.environ["EVICTSIM"], *arguments, "--out", out]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return Path(out, "report.html")

    def tearDown(self) -> None:
        self.browser.evaluate("0")  # takes in any events that are still on their way
        problems, self.browser.problems = self.browser.problems, []
        self.assertEqual(problems, [])
