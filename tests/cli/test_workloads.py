"""Workload files and built-ins, through the command line."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from schema import validate

ROOT = Path(__file__).resolve().parents[2]
BUILTINS = sorted((ROOT / "workloads/builtin").glob("*.json"))
FIXTURE = ROOT / "tests/fixtures/workload-schema-1.json"
SCHEMA = json.loads((ROOT / "docs/workload.schema.json").read_text())
MANUAL = (ROOT / "docs/workloads.md").read_text()


def evictsim(*arguments):
    command = [os.environ["EVICTSIM"], *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


class Workloads(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def runs(self, *arguments):
        done = evictsim(*arguments, "--json", "-")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)["runs"]

    def save(self, text, encoding="utf-8"):
        path = self.folder / "workload.json"
        path.write_bytes(text.encode(encoding))
        return path

    def test_every_builtin_conforms_runs_and_is_documented(self):
        manuals = MANUAL + (ROOT / "docs/incidents.md").read_text()
        for path in BUILTINS:
            with self.subTest(path.stem):
                self.assertEqual(validate(json.loads(path.read_text()), SCHEMA), [])
                (run,) = self.runs("run", "--workload", path.stem, "--requests", 2000)
                if any("type" in spec for spec in json.loads(path.read_text())["classes"]):
                    self.assertGreaterEqual(run["summary"]["requests"], 2000)
                else:
                    self.assertEqual(run["summary"]["requests"], 2000)
                self.assertTrue(re.search(f"(`|--workload ){path.stem}[` \\n]", manuals))

    def test_schema_1_is_still_read(self):
        workload = json.loads(FIXTURE.read_text())
        self.assertEqual(validate(workload, SCHEMA), [])
        used = {field for spec in workload["classes"] for field in spec}
        self.assertLess(used, set(SCHEMA["$defs"]["class"]["properties"]))
        (run,) = self.runs("run", "--workload", FIXTURE, "--hz", 50)
        self.assertEqual(run["summary"]["time"], 20)
        self.assertEqual((run["config"]["maxmemory"], run["config"]["hz"]), (2 << 20, 50))
        self.assertIn(10, [event["time"] for event in run["events"] if event["kind"] == "setting"])
        self.assertEqual(run["classes"][0]["created_keys"], 2000)

    def test_the_manuals_example_runs(self):
        example = re.search(r"```json\n(.*?)```", MANUAL, re.S)[1]
        self.assertEqual(validate(json.loads(example), SCHEMA), [])
        (run,) = self.runs("run", "--workload", self.save(example), "--duration", 10)
        self.assertEqual([spec["name"] for spec in run["classes"]], ["page", "calls"])

    def test_a_windows_file_gives_the_same_run(self):
        path = self.save(FIXTURE.read_text().replace("\n", "\r\n"), "utf-8-sig")
        clean = self.runs("run", "--workload", FIXTURE)
        self.assertEqual(self.runs("run", "--workload", path), clean)

    def test_written_out_as_a_trace_it_gives_the_same_result(self):
        trace = self.folder / "mixed.csv"
        workload = ["--workload", "mixed", "--requests", "30k"]
        self.assertEqual(evictsim("generate", *workload, "-o", trace).returncode, 0)
        limit = ["--maxmemory", "3mb", "--maxmemory-policy", "exact-lru", "--expiry", "timer"]
        (direct,), (replayed,) = (
            self.runs("run", *source, *limit) for source in (workload, ["--trace", trace])
        )
        self.assertGreater(direct["summary"]["evicted_keys"], 0)
        for metric in ("keyspace_hits", "evicted_keys", "expired_keys", "used_memory"):
            self.assertEqual(direct["summary"][metric], replayed["summary"][metric], metric)

    def test_its_times_are_cut_at_the_nanosecond_so_that_recordings_of_it_still_fit(self):
        def trace(period):
            bursts = {"name": "k", "keys": 50, "rate": 300, "arrivals": "bursts", "period": period, "burst": 0.1}
            path = self.save(json.dumps({"schema": 1, "duration": 3, "classes": [bursts]}))
            return evictsim("generate", "--workload", path, "-o", "-").stdout

        self.assertTrue(trace(2 / 3) == trace("666666666ns") != trace("666666667ns"))

    def test_duration_alone_decides_the_length(self):
        (run,) = self.runs("run", "--workload", "zipf", "--keys", 10, "--duration", "101s")
        self.assertEqual((run["summary"]["requests"], run["summary"]["keys"]), (1_010_000, 10))

    def test_a_wrong_file_exits_1_and_the_schema_agrees(self):
        for fields, message in (
            ({"popularty": "loop"}, "unknown field 'popularty'; did you mean 'popularity'?"),
            ({"ttl": "5 weeks"}, 'class 1 (a): ttl: found "5 weeks"; expected a time'),
            ({"db": 256}, "db: found 256; expected a whole number from 0 to 255"),
            ({"keys": True}, "keys: found true"),
            ({"ttl": "\x1b[2J"}, 'found "?[2J"'),
        ):
            with self.subTest(message):
                workload = {"schema": 1, "classes": [{"name": "a", **fields}]}
                done = evictsim("run", "--workload", self.save(json.dumps(workload)))
                self.assertEqual((done.returncode, done.stdout), (1, ""))
                self.assertIn("workload.json: ", done.stderr)
                self.assertIn(message, done.stderr)
                self.assertNotEqual(validate(workload, SCHEMA), [])

    def test_a_file_that_is_no_workload_is_refused(self):
        for text, encoding, message in (
            ("{}", "utf-16", "UTF-16"),
            (" " * 2**21, "utf8", "1 MiB"),
            ("[" * 5000, "utf8", "deeper than the limit of 1000"),
            ('["\\"' + "[" * 5000 + '" 1]', "utf8", "expected JSON"),
        ):
            done = evictsim("run", "--workload", self.save(text, encoding))
            self.assertEqual(done.returncode, 1)
            self.assertIn(message, done.stderr)

    def test_a_wrong_name_or_parameter_exits_2(self):
        for arguments, message in (
            (["zpif"], "did you mean 'zipf'?"),
            (["loop", "--skew", 1], "--skew does not apply"),
            (["write-once", "--keys", 10], "--keys does not apply"),
        ):
            done = evictsim("run", "--workload", *arguments)
            self.assertEqual(done.returncode, 2)
            self.assertIn(message, done.stderr)


if __name__ == "__main__":
    unittest.main()
