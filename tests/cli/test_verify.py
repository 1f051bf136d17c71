"""verify with no server: saved recordings, refusals and the fidelity study."""

import json
import os
import shutil
import subprocess

from sandbox import EXAMPLES, Sandbox
from schema import validate

ROOT = EXAMPLES.parent
FIXTURES = ROOT / "tests/fixtures/recordings"
LRU, STALE = FIXTURES / "lru-redis-7.0.json", FIXTURES / "stale-redis-7.0.json"
SCHEMA = json.loads((ROOT / "docs/results.schema.json").read_text())


class Recordings(Sandbox):
    def altered(self, change, path=LRU):
        recording = json.loads(path.read_text())
        change(recording)
        return self.write("altered.json", json.dumps(recording))

    def disagreements(self, *words):
        done = self.call("verify", "--recording", *words, "--json", "-")
        figures = json.loads(done.stdout)["verification"]["figures"]
        apart = [figure["metric"] for figure in figures if not figure["agrees"]]
        self.assertEqual(done.returncode, 3 if apart else 0, done.stderr)
        return apart

    def test_every_saved_recording_agrees(self):
        for path in LRU, STALE, *ROOT.glob("results/fidelity/*.json"):
            with self.subTest(path.name):
                self.assertEqual(self.disagreements(path), [])

    def test_a_time_that_was_saved_a_hair_short_is_the_time_meant(self):
        whole = self.json_of("verify", "--recording", STALE)["runs"]
        for exact, short in ("10s", "9.999999999999999s"), ("2s", "1.999999999999999s"):
            with self.subTest(short):
                path = self.altered(lambda r: r["options"].__setitem__(r["options"].index(exact), short), STALE)
                self.assertEqual(self.json_of("verify", "--recording", path)["runs"], whole)

    def test_a_wrong_model_disagrees(self):
        self.assertIn("hit_ratio", self.disagreements(LRU, "--maxmemory-policy", "allkeys-random"))
        self.assertIn("keys", self.disagreements(LRU, "--server", "redis-8.8"))
        self.assertIn("mean_stale_keys", self.disagreements(STALE, "--server", "redis-5.0"))

    def test_a_figure_disagrees_just_beyond_its_tolerance(self):
        figures = self.json_of("verify", "--recording", LRU)["verification"]["figures"]
        simulated = next(row["simulated"] for row in figures if row["metric"] == "evicted_keys")
        for share, apart in (0.98, []), (0.96, ["evicted_keys"]), (1.04, ["evicted_keys"]):
            path = self.altered(lambda r: r["series"][-1].update(evicted_keys=share * simulated))
            self.assertEqual(self.disagreements(path), apart)

    def test_both_sides_are_shown_and_saved(self):
        shown = self.call("verify", "--recording", STALE, "--out", "out").stdout
        self.assertRegex(shown, r"Figure +Real +Simulated +Gap +Allowed +Agrees")
        self.assertRegex(shown, r"--cost-delete\s+\d")
        self.assertEqual(validate(json.loads((self.folder / "out/results.json").read_text()), SCHEMA), [])
        for word in ">real<", ">simulated<":
            self.assertIn(word, (self.folder / "out/verify-stale-keys.svg").read_text())

    def test_a_late_replay_gets_no_verdict(self):
        done = self.call("verify", "--recording", self.altered(lambda r: r.update(max_lag_s=2)), "--out", "out")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r"No verdict: the replay fell 2[.0]* s behind schedule")
        self.assertNotRegex(done.stdout, r"agrees|  yes\n")
        results = json.loads((self.folder / "out/results.json").read_text())
        self.assertIsNone(results["verification"]["agrees"])
        self.assertEqual(validate(results, SCHEMA), [])

    def test_a_recording_of_something_else_is_refused(self):
        for words, cause in ((["--workload", "uniform"], "not this input's"),
                             (["--seed", 2], "not this input's"), (["--interval", 3], "other times")):
            with self.subTest(words):
                self.assert_refused(["verify", "--recording", LRU, *words], cause)

    def test_a_damaged_recording_is_refused(self):
        for change, cause in ((lambda r: r.update(schema=2), "a later evictsim"),
                              (lambda r: r.pop("kind"), "expected a recording"),
                              (lambda r: r.pop("options"), "missing or damaged"),
                              (lambda r: r["options"].append("--nothing"), "unknown option"),
                              (lambda r: r["series"][1].pop("keys"), "point 2"),
                              (lambda r: r["series"].pop(), "ends before")):
            with self.subTest(cause):
                self.assert_refused(["verify", "--recording", self.altered(change)], cause)
        cut = self.write("cut.json", LRU.read_text()[:500])
        self.assert_refused(["verify", "--recording", cut], "cut.json", "expected a recording")

    def test_a_recording_goes_with_no_server(self):
        self.assert_refused(["verify", "--recording", LRU, "--record", "r.json"], "neither", status=2)

    def test_what_no_server_can_do_is_refused_before_one_starts(self):
        for words, cause in ((["--expiry", "timer"], "cannot be given expiry"),
                             (["--replica-lag", "1s"], "cannot be given replica"),
                             (["--at", "1s:restart"], "cannot replay 'restart'")):
            with self.subTest(words):
                self.assert_refused(["verify", "--duration", "2s", "--server-binary", "./absent",
                                     *words], cause, status=2)


class Study(Sandbox):
    def report(self):
        done = subprocess.run([ROOT / "scripts/fidelity", "--program", os.environ["EVICTSIM"],
                               "--folder", self.folder, "report"], capture_output=True, text=True)
        return done.returncode, (self.folder / "README.md").read_text()

    def test_it_is_rebuilt_from_recordings_and_hides_no_disagreement(self):
        shutil.copytree(FIXTURES, self.folder, dirs_exist_ok=True)
        recording = json.loads(LRU.read_text())
        last = recording["series"][-1]
        status, page = self.report()
        self.assertEqual(status, 0)
        self.assertRegex(page, r"\n(\d+) of \1 figures agree, in 2 recordings")
        self.assertIn(f"`evicted_keys` | {last['evicted_keys']:,} |", page)
        self.assertEqual({path.name for path in self.folder.glob("*.svg")}, {"lru.svg", "stale.svg"})
        last["evicted_keys"] *= 2
        self.write(LRU.name, json.dumps(recording))
        status, page = self.report()
        self.assertEqual((status, page.count("**no**")), (3, 1))
