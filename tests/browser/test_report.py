"""report.html in a real browser."""

import json

from browser import PageTest

TABLE = "[id='ranking'] ~ .table:has(thead)"


class Report(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.page = cls.report("compare", "--workload", "mixed", "--requests", "50k")
        cls.runs = json.loads(cls.page.with_name("results.json").read_text())["runs"]

    def policies(self):
        cells = self.browser.texts(f"{TABLE} td:first-child")[: len(self.runs)]
        return [cell.split()[0] for cell in cells]

    def shown(self, metric):
        values = {run["config"]["maxmemory-policy"]: run["summary"][metric] for run in self.runs}
        return [values[policy] for policy in self.policies()]

    def click_heading(self, text):
        column = self.browser.texts(f"{TABLE} th").index(text) + 1
        self.browser.click(f"{TABLE} th:nth-child({column}) button")

    def test_a_click_sorts_by_value_and_another_turns_the_order_round(self):
        self.browser.open(self.page)
        self.assertEqual(self.shown("hit_ratio"), sorted(self.shown("hit_ratio"), reverse=True))
        rising = sorted(self.shown("evicted_keys"))
        self.assertNotEqual(self.shown("evicted_keys"), rising[::-1])
        self.click_heading("Evicted")
        self.assertEqual(self.shown("evicted_keys"), rising[::-1])
        self.click_heading("Evicted")
        self.assertEqual(self.shown("evicted_keys"), rising)
        self.assertEqual(self.browser.texts("[aria-sort=ascending]"), ["Evicted"])

    def test_words_sort_by_the_alphabet_and_the_keyboard_works_too(self):
        self.browser.open(self.page)
        self.click_heading("Policy")
        self.assertEqual(self.policies(), sorted(self.policies()))
        self.browser.press("Enter")
        self.assertEqual(self.policies(), sorted(self.policies(), reverse=True))

    def test_charts_fit_and_stay_legible_on_a_phone_and_a_projector(self):
        for width, least_text_px in ((360, 10), (1920, 18)):
            with self.subTest(width=width):
                self.browser.open(self.page, width)
                self.assertEqual(self.browser.evaluate("document.body.scrollWidth"), width)
                sizes = self.browser.evaluate(
                    "[...document.querySelectorAll('svg text')].filter((t) => t.getBBox().width)"
                    ".map((t) => parseFloat(getComputedStyle(t).fontSize) * t.getScreenCTM().a)"
                )
                self.assertGreaterEqual(min(sizes), least_text_px)

    def test_markup_in_a_name_is_shown_as_it_is(self):
        name = "<b>a&amp;b.csv"
        (self.folder / name).write_text("time,op,key\n0,get,a\n1,get,b\n2,get,a\n")
        self.browser.open(self.report("run", "--trace", str(self.folder / name)))
        self.assertIn(name, self.browser.texts("h1")[0])
        self.assertEqual(self.browser.texts("b"), [])

    def test_the_driver_notices_an_error(self):
        page = self.folder / "broken.html"
        page.write_text("<script>console.error('one'); two()</script>")
        self.browser.open(page)
        self.assertEqual(len(self.browser.problems), 2)
        self.browser.problems.clear()
