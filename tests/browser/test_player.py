"""The LRU demonstration's player shows the steps that the simulator recorded."""

import json

from browser import PageTest


class Player(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.page = cls.report("demo", "lru")
        results = json.loads(cls.page.with_name("results.json").read_text())
        cls.steps = {row["samples"]: row["steps"] for row in results["figures"]["steps"]}

    def setUp(self):
        self.browser.open(self.page)

    def number(self):
        return int(self.browser.texts("#player-count")[0].split()[1])

    def order(self, side):
        return self.browser.evaluate(
            f"[...document.querySelectorAll('{side} .keys .key')]"
            ".map((key) => [9 * key.style.getPropertyValue('--row')"
            " + Number(key.style.getPropertyValue('--column')), key.textContent])"
            ".sort((a, b) => a[0] - b[0]).map((pair) => pair[1]).join('')"
        )

    def assert_shows(self, number, samples=5):
        self.assertEqual(self.number(), number)
        for side, run in (("#player-sampled", samples), ("#player-exact", 0)):
            step = self.steps[run][number - 1]
            self.assertEqual(self.order(side), step["cache"])
            self.assertEqual(self.browser.texts(f"{side} .keys .victim"), [step["victim"]])
            self.assertEqual(set(self.browser.texts(f"{side} .keys .sampled")), set(step["sampled"]))
        pool = "".join(self.browser.texts("#player-pool .key"))
        self.assertEqual(pool, self.steps[samples][number - 1]["pool"])

    def test_arrow_keys_walk_every_step_and_stop_at_the_ends(self):
        self.browser.press("ArrowLeft")
        for number in range(1, len(self.steps[0]) + 1):
            self.assert_shows(number)
            self.browser.press("ArrowRight")
        self.browser.press("ArrowLeft")
        self.assert_shows(len(self.steps[0]) - 1)

    def test_buttons_step_and_choose_the_sample_count(self):
        for name in ("next", "next", "next", "back"):
            self.browser.click(f"#player-{name}")
        self.assert_shows(3)
        self.browser.click("#player-samples [value='1']")
        self.assert_shows(3, samples=1)
        self.assertEqual(self.browser.texts("#player [aria-pressed=true]"), ["1"])

    def test_the_slider_scrubs_and_an_arrow_then_moves_one_step(self):
        self.browser.click("#player-scrub", across=0.99)
        self.assert_shows(len(self.steps[0]))
        self.browser.press("ArrowLeft")
        self.assert_shows(len(self.steps[0]) - 1)

    def test_play_advances_by_itself_until_paused(self):
        self.browser.click("#player-play")
        self.assertEqual(self.browser.texts("#player-play"), ["Pause"])
        self.browser.wait_for("document.getElementById('player-scrub').value >= 2")
        self.browser.click("#player-play")
        paused_at = self.number()
        self.browser.evaluate("new Promise((done) => setTimeout(done, 2000))")
        self.assert_shows(paused_at)
        self.assertEqual(self.browser.texts("#player-play"), ["Play"])

    def test_the_player_fits_a_projector(self):
        for width, height in ((1024, 768), (1280, 720), (1920, 1080)):
            self.browser.open(self.page, width, height)
            tall = self.browser.evaluate("document.getElementById('player').offsetHeight")
            self.assertLess(tall, height)

    def test_each_page_fits_a_phone_and_has_its_charts(self):
        for page in (self.page, self.report("demo", "lfu"), self.report("demo", "expiry")):
            self.browser.open(page, 360, 740)
            self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 360)
            self.assertGreaterEqual(len(self.browser.texts("figure .narrow > svg")), 4)
