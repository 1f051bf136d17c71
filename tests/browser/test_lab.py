"""The lab's benches, driven as a student would."""

import re

from browser import PageTest
from lab_page import Lab
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

BENCHES = ("lru", "lfu", "expiry", "race")


class LabTest(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.lab = Lab(cls.browser)

    def text(self, selector):
        return " ".join(self.browser.texts(selector))

    def step(self):
        return int(self.text("#position").split()[1].replace(",", ""))

    def figures(self, metric):
        cells = self.browser.texts(f"[data-metric={metric}] td")
        return [float(re.sub("[,%]", "", cell)) for cell in cells]

    def click(self, selector, across=0.5):
        self.browser.click(selector, across)
        self.lab.settle()

    def press(self, *keys):
        self.browser.press(*keys)
        self.lab.settle()

    def set(self, name, value, settle=True):
        control = self.browser.driver.find_element(By.ID, name)
        if control.tag_name == "select":
            Select(control).select_by_value(value)
        else:
            control.send_keys(Keys.CONTROL, "a")
            control.send_keys(str(value))
        if settle:
            self.lab.settle()

    def saved_address(self, part):
        self.browser.wait_for(f"location.hash.includes('{part}')")
        return self.browser.evaluate("location.hash.slice(1)")


class EveryBench(LabTest):
    def test_the_page_is_small(self):
        self.assertLess(self.lab.program.with_name("lab.html").stat().st_size, 1_500_000)

    def test_steps_play_and_links(self):
        self.lab.open("")
        for bench in BENCHES:
            with self.subTest(bench):
                self.browser.click(f"nav [href='#{bench}']")
                self.saved_address(f"#{bench}&")
                self.lab.settle()
                start, first = self.step(), self.browser.evaluate("stage.innerHTML")
                self.click("#forward")
                self.assertEqual(self.step(), start + 1)
                self.assertNotEqual(self.browser.evaluate("stage.innerHTML"), first)
                self.click("#back")
                self.assertEqual(self.browser.evaluate("stage.innerHTML"), first)

                self.browser.click("#play")
                self.browser.wait_for(f"window.shown.step > {start}")
                self.click("#play")
                paused = self.step(), self.text("#sentence"), self.text("#commands")
                self.lab.open(self.saved_address(f"step={paused[0]}&"))
                self.assertEqual((self.step(), self.text("#sentence"), self.text("#commands")), paused)

    def test_a_link_followed_just_as_the_address_is_saved_is_not_lost(self):
        self.lab.open("lru&step=5")
        self.browser.evaluate("""new Promise((done) => {
            addEventListener("hashchange", () => done(), {once: true});
            document.querySelector("nav [href='#expiry']").click();
            saveAddress();
        })""")
        self.lab.settle()
        self.assertEqual(self.lab.shown(".name"), "expiry")
        self.saved_address("#expiry&")

    def test_the_keyboard_does_it_all(self):
        self.lab.open("lru&step=5")
        self.press("ArrowRight", "ArrowRight", "ArrowLeft")
        self.assertEqual(self.step(), 6)
        self.press("Home", "ArrowLeft")
        self.assertEqual(self.step(), 1)
        for label in ("Pause", "Play"):
            self.press(" ")
            self.assertEqual(self.text("#play"), label)
        self.press("End", *["Tab"] * 12, "ArrowUp")
        self.assertEqual(self.step(), 2000)
        self.assertIn("--maxmemory-samples 6", self.text("#commands"))

    def test_each_fits_a_phone_and_a_projector(self):
        size = "(({scrollWidth, scrollHeight}) => [scrollWidth, scrollHeight])(document.documentElement)"
        for width, height, colours in ((360, 640, "dark"), (1280, 720, "light")):
            self.lab.open("", width, height, colours)
            for bench, values in [*((bench, {}) for bench in BENCHES), ("expiry", {"traffic": "mass"})]:
                with self.subTest(bench=bench, width=width, **values):
                    self.lab.go(bench, values)
                    wide, tall = self.browser.evaluate(size)
                    self.assertEqual(wide, width)
                    self.assertTrue(width == 360 or tall == height, tall)
                    self.assertLessEqual(self.browser.evaluate("play.getBoundingClientRect().bottom"), height)

    def test_no_suggestion_or_end_or_extreme_draws_nonsense(self):
        self.lab.open("")
        addresses = []
        for bench in BENCHES:
            self.lab.go(bench, {})
            addresses += self.browser.evaluate("[...suggestions.querySelectorAll('a')].map((a) => a.hash)")
            addresses += [f"#{bench}&step=-4", f"#{bench}&step=1e9&traffic=constructor&seed=x&speed=3"]
        addresses += ["#lru&maxmemory-samples=1e12&rate=1000", "#lfu&lfu-log-factor=0&lfu-decay-time=0",
                      "#expiry&hz=1&rules=lazy", "#expiry&traffic=mass&rules=timer&step=630",
                      "#race&workload=write-once", "#race&workload=ttl-cut&step=3"]
        for address in addresses:
            with self.subTest(address):
                bench, *pairs = address[1:].split("&")
                self.lab.go(bench, dict(pair.split("=") for pair in pairs))
                self.assertTrue(self.text("#sentence").endswith("."))
                self.assertNotRegex(self.browser.evaluate("bench.innerHTML"), "NaN|undefined|Infinity|null")


class Lru(LabTest):
    def test_the_sentence_and_the_marks_agree_and_each_cache_has_its_own_victim(self):
        self.lab.open("lru&step=100")
        evictions = 0
        for _ in range(15):
            self.press("ArrowRight")
            sentence, keys = self.text("#sentence"), self.browser.texts("#redis-keys .key")
            if victim := re.search(r"evicts key (\d+)", sentence):
                evictions += 1
                self.assertEqual(self.text("#redis-keys .victim"), victim[1])
                self.assertEqual(self.text("#pool .victim .key"), victim[1])
                if older := re.search(r"(no|\d+) keys? here", sentence):
                    self.assertEqual(keys.index(victim[1]), int(older[1].replace("no", "0")))
            exact = self.browser.texts("#exact-keys .key")
            self.assertIn(self.text("#exact-keys .victim"), ("", exact[0]))
            self.assertEqual(set(self.browser.texts("#exact-keys .alone")), set(exact) - set(keys))
        self.assertGreater(evictions, 2)

    def test_the_samples_the_pool_and_the_traffic_are_live(self):
        self.lab.open("lru&traffic=loop&step=31")
        self.assertEqual(len(self.browser.texts("#redis-keys .sampled")), 5)
        self.set("maxmemory-samples", 20)
        self.assertGreater(len(self.browser.texts("#redis-keys .sampled")), 12)
        self.click("#eviction-pool-size")
        self.assertEqual(self.browser.texts("#pool, #redis-keys .pooled:not(.victim)"), [])
        self.assertEqual(self.figures("hit_ratio")[1], 0)
        self.set("traffic", "zipf")
        self.assertGreater(self.figures("hit_ratio")[1], 40)

    def test_the_sample_and_the_victim_stand_out_in_forced_colours(self):
        self.lab.open("lru&traffic=loop&step=31", colours="forced")
        fills = [
            self.browser.evaluate(f"getComputedStyle(document.querySelector('{tile} .key')).backgroundColor")
            for tile in (".sampled:not(.victim)", "li.victim", ".ages li:not([class])")
        ]
        self.assertEqual(len(set(fills)), 3)


class Lfu(LabTest):
    def counters(self):
        return {key["name"]: key["counter"] for key in self.lab.shown(".frame.sides[0].keys")}

    def test_the_log_factor_slows_the_counters(self):
        self.lab.open("lfu")
        self.assertLess(max(self.counters().values()), 30)
        self.set("lfu-log-factor", 0)
        self.assertEqual(max(self.counters().values()), 255)

    def test_without_decay_the_old_hot_set_stays(self):
        self.lab.open("lfu&traffic=shift&step=40000")
        forgetful = self.figures("hit_ratio")[0]
        self.assertLess(self.counters().get("key:0", 0), 10)
        self.set("lfu-decay-time", 0)
        self.assertGreater(self.counters()["key:0"], 25)
        self.assertLess(self.figures("hit_ratio")[0], forgetful)

    def test_a_scan_takes_over_lru_and_not_lfu(self):
        self.lab.open("lfu")
        self.set("traffic", "scan")
        lfu, lru = (sum(key["name"].startswith("report") for key in side["keys"])
                    for side in self.lab.shown(".frame.sides"))
        self.assertLess(lfu + 10, lru)


class Expiry(LabTest):
    def test_the_cursor_leaves_no_stale_key_behind_it_and_the_columns_add_up(self):
        self.lab.open("expiry")
        redis, textbook = self.lab.shown(".frame.sides")
        self.assertEqual(len(self.browser.texts(".cursor")), 1)
        for side in (redis, textbook):
            for layer, metric in (("lazy", "expired_lazy"), ("slow", "expired_slow")):
                self.assertEqual(sum(side["columns"][layer]), side["metrics"][metric] - side["before"][metric])
            self.assertEqual(sum(side["columns"]["stale"]), side["metrics"]["stale_keys"])
        behind = redis["cursor"]["bucket"] * 64 // redis["buckets"] - 1
        self.assertGreater(redis["columns"]["slow"][behind], redis["columns"]["stale"][behind])

    def test_effort_and_hz_are_live_and_keep_the_moment(self):
        self.lab.open("expiry")
        stale = self.figures("stale_keys")
        self.assertLess(stale[0], stale[1])
        self.set("active-expire-effort", 10)
        self.assertLess(self.figures("stale_keys")[0], stale[0])
        self.set("hz", 100)
        self.assertIn("20.000 s", self.text("#position"))
        self.assertIn("of 4.3 ms", self.text("#stage"))

    def test_only_a_time_out_starts_fast_in_redis(self):
        self.lab.open("expiry")
        self.set("rules", "eager")
        self.assertEqual([count > 0 for count in self.figures("expired_fast")], [False, True])
        self.set("traffic", "mass")
        self.assertRegex(self.text("#sentence"), r"runs out of its 25 ms.* \d+ FAST cycles")


class Race(LabTest):
    def test_the_sentence_names_the_leader_and_the_cause(self):
        self.lab.open("race&step=150")
        self.assertRegex(self.text("#sentence"), "A hit .* because B .* refused to store")
        self.set("b.maxmemory-policy", "allkeys-lru")
        self.assertIn("are level", self.text("#sentence"))
        self.assertEqual(len(self.browser.texts("path.line")), 6)

    def test_an_incident_brings_its_settings(self):
        self.lab.open("race&step=1")
        self.set("workload", "small-db")
        self.assertIn("--maxmemory-policy allkeys-random --maxmemory 2mb", self.text("#commands"))
        self.assertEqual(self.browser.evaluate("document.getElementById('b.maxmemory').value"), "2mb")

    def test_a_bad_setting_is_named_as_text_and_can_be_put_right(self):
        self.lab.open("race&step=1")
        for line, words in (("hzz 5", "did you mean 'hz'"), ("hz <b>x", "<b>x"), ("seed 2", "seed"),
                            ("maxmemory 20%", "such as 4mb")):
            self.set("b.conf", line)
            self.assertRegex(self.text("#sentence"), f"^B cannot run: .*{words}")
            self.assertEqual(self.browser.texts("#sentence b, #commands code"), [])
        self.set("b.conf", "hz 5")
        self.assertIn("--hz 5", self.text("#commands"))

    def test_an_endless_run_holds_up_neither_the_page_nor_the_next_run(self):
        self.lab.open("race&workload=ttl-cut&step=1")
        self.set("a.conf", "hz 500", settle=False)
        self.browser.click("#scrub", across=0.99)
        self.assertEqual(self.browser.evaluate("bench.ariaBusy"), "true")
        self.set("workload", "small-db")
        self.assertIn("--workload small-db", self.text("#commands"))
