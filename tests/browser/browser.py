"""Drives a headless browser through Selenium: Chromium, or Firefox if EVICTSIM_BROWSER says so.

    class Report(PageTest):
        def test_heading(self):
            self.browser.open(self.report("compare"), width=360, colours="dark")
            self.assertEqual(len(self.browser.texts("h1")), 1)

A PageTest fails if its pages log an error or ask the network for anything."""

from __future__ import annotations

import atexit
import base64
import functools
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, Literal

from selenium import webdriver
from selenium.webdriver.chrome.service import Service as ChromiumService
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.wait import WebDriverWait

Colours = Literal["light", "dark", "forced"]

PATIENCE_S = 60
# scripts/install-packages puts there what Debian does not package.
TOOLS = Path(__file__).resolve().parents[2] / "build/tools/bin"


def _program(name: str) -> str:
    found = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}{TOOLS}")
    if not found:
        raise RuntimeError(f"{name} is missing; run scripts/install-packages browser")
    return found


class Browser:
    """One tab. `driver` is Selenium's own, for whatever is not here."""

    driver: webdriver.Remote

    def __init__(self) -> None:
        self._problems: list[str] = []

    def _emulate(self, width: int, height: int, colours: Colours) -> None:
        raise NotImplementedError

    def _new_errors(self) -> list[str]:
        raise NotImplementedError

    @property
    def problems(self) -> list[str]:
        """Console errors, uncaught exceptions and network requests, until the list is cleared."""
        requests = self.evaluate("performance.getEntriesByType('resource').map(({name}) => name)")
        self.evaluate("performance.clearResourceTimings()")
        self._problems += [url for url in requests if not url.startswith(("file:", "data:", "blob:"))]
        self._problems += self._new_errors()
        return self._problems

    def open(
        self,
        page: Path,
        width: int = 1280,
        height: int = 800,
        colours: Colours = "light",
        fragment: str = "",
    ) -> None:
        self._problems = self.problems
        self.driver.get("about:blank")  # or a change of fragment alone would not load the page
        self._emulate(width, height, colours)
        self.driver.get(page.resolve().as_uri() + (f"#{fragment}" if fragment else ""))

    def evaluate(self, expression: str) -> Any:
        """Returns the expression's value; that of a promise, once it is settled."""
        return self.driver.execute_script(f"return ({expression})")

    def wait_for(self, expression: str) -> None:
        WebDriverWait(self.driver, PATIENCE_S, 0.05).until(
            lambda _: self.evaluate(expression), f"{expression} never became true"
        )

    def texts(self, selector: str) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return list(self.driver.execute_script(script, selector))

    def _pointer_at(self, selector: str, across: float) -> webdriver.ActionChains:
        element = self.driver.find_element(By.CSS_SELECTOR, selector)
        script = "arguments[0].scrollIntoView({block: 'center', inline: 'center'})"
        self.driver.execute_script(script, element)
        offset = int((across - 0.5) * element.rect["width"])
        return webdriver.ActionChains(self.driver, 0).move_to_element_with_offset(element, offset, 0)

    def point(self, selector: str, across: float = 0.5) -> None:
        """Moves the mouse to a share of the element's width."""
        self._pointer_at(selector, across).perform()

    def click(self, selector: str, across: float = 0.5) -> None:
        self._pointer_at(selector, across).click().perform()

    def press(self, *keys: str) -> None:
        """Presses characters, or keys by their names in the DOM, such as ArrowLeft."""
        names = {key: re.sub("(?<=.)([A-Z])", r"_\1", key).upper() for key in keys if len(key) > 1}
        strokes = [getattr(Keys, names[key]) if key in names else key for key in keys]
        webdriver.ActionChains(self.driver).send_keys(*strokes).perform()

    def screenshot(self, path: Path) -> None:
        """Saves what is in view as a PNG."""
        path.write_bytes(self.driver.get_screenshot_as_png())

    def print_to(self, path: Path) -> None:
        """Saves the page as a PDF on A4, without shrinking it to fit."""
        options = PrintOptions()
        options.page_width, options.page_height, options.shrink_to_fit = 21.0, 29.7, False
        path.write_bytes(base64.b64decode(self.driver.print_page(options)))

    def printed_pages(self) -> list[str]:
        """The text of each printed page, laid out as on the paper."""
        with tempfile.TemporaryDirectory() as folder:
            self.print_to(pdf := Path(folder, "page.pdf"))
            text = subprocess.check_output(["pdftotext", "-layout", str(pdf), "-"], text=True)
        return text.split("\f")[:-1]

    def close(self) -> None:
        self.driver.quit()


class Chromium(Browser):
    driver: webdriver.Chrome

    def __init__(self) -> None:
        super().__init__()
        options = webdriver.ChromeOptions()
        for flag in ("--headless", "--disable-gpu", "--hide-scrollbars"):
            options.add_argument(flag)
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost")
        if os.geteuid() == 0:  # Chromium will not start its sandbox as root.
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(
            service=ChromiumService(_program("chromedriver")), options=options
        )

    def _emulate(self, width: int, height: int, colours: Colours) -> None:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        features = [
            {"name": "prefers-color-scheme", "value": "light" if colours == "light" else "dark"},
            {"name": "forced-colors", "value": "active" if colours == "forced" else "none"},
        ]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def _new_errors(self) -> list[str]:
        return [entry["message"] for entry in self.driver.get_log("browser")]


class Firefox(Browser):
    driver: webdriver.Firefox

    def __init__(self) -> None:
        super().__init__()
        # Firefox has no log for WebDriver to read, but prints its errors.
        self._log = tempfile.NamedTemporaryFile("r", prefix="evictsim-firefox-", errors="replace")
        options = webdriver.FirefoxOptions()
        options.add_argument("-headless")
        options.set_preference("devtools.console.stdout.content", True)
        options.set_preference("network.dns.disabled", True)
        options.set_preference("ui.useOverlayScrollbars", 1)
        service = FirefoxService(
            _program("geckodriver"), service_args=["--allow-system-access"], log_path=self._log.name
        )
        self.driver = webdriver.Firefox(service=service, options=options)

    def _emulate(self, width: int, height: int, colours: Colours) -> None:
        # No window is as narrow as a phone, so this sizes the tab within it.
        self.driver.set_window_size(max(width, 600), height + 200)
        with self.driver.context(self.driver.CONTEXT_CHROME):
            self.driver.execute_script(
                """const [width, height, colours] = arguments;
                Object.assign(gBrowser.selectedBrowser.style, {
                    minWidth: width, maxWidth: width, minHeight: height, maxHeight: height});
                const set = Services.prefs.setIntPref;
                set("layout.css.prefers-color-scheme.content-override", colours == "light" ? 1 : 0);
                set("browser.display.document_color_use", colours == "forced" ? 2 : 1);""",
                f"{width}px",
                f"{height}px",
                colours,
            )
        self.wait_for(f"innerWidth == {width} && innerHeight == {height}")

    def _new_errors(self) -> list[str]:
        of_a_page = r"JavaScript error: (file|blob):|console\.error: \""
        return [line for line in self._log.readlines() if re.match(of_a_page, line)]

    def close(self) -> None:
        super().close()
        self._log.close()


BROWSERS: dict[str, type[Browser]] = {"chromium": Chromium, "firefox": Firefox}


@functools.cache
def _shared_browser() -> Browser:
    """One serves every test, since Firefox takes longer to start than most classes to run."""
    browser = BROWSERS[os.environ.get("EVICTSIM_BROWSER", "chromium")]()
    atexit.register(browser.close)
    return browser


class PageTest(unittest.TestCase):
    browser: Browser
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(tempfile.mkdtemp(prefix="evictsim-pages-"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.browser = _shared_browser()

    @classmethod
    def report(cls, *arguments: str) -> Path:
        """Runs $EVICTSIM with --out, and returns its page."""
        out = tempfile.mkdtemp(dir=cls.folder)
        command = [os.environ["EVICTSIM"], *arguments, "--out", out]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return Path(out, "report.html")

    def tearDown(self) -> None:
        problems = self.browser.problems
        found = problems.copy()
        problems.clear()
        self.assertEqual(found, [])
