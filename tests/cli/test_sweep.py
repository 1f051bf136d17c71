"""sweep and merge: axes, repeats, shards, interruptions, memory and --sample-rate."""

import json
import os
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from sandbox import EXAMPLES, Sandbox

SMALL = ["--requests", "5k", "--maxmemory-policy", "allkeys-lru"]
GRID = ["sweep", *SMALL, "--vary", "maxmemory=10%,30%", "--vary", "hz=1,10", "--repeats", 2]
IS_SANITIZED = b"san_init" in Path(os.environ["EVICTSIM"]).read_bytes()
on_linux = unittest.skipUnless(sys.platform == "linux", "reads /proc")


def column(results, part, name):
    return [run[part][name] for run in results["runs"]]


class Axes(Sandbox):
    def test_lists_and_ranges(self):
        for axis, values in [
            ("hz=50,1,10", [50, 1, 10]),
            ("maxmemory_samples=1..4", [1, 2, 3, 4]),
            ("hz=10..45:10", [10, 20, 30, 40]),
            ("hz=30..10:10", [30, 20, 10]),
            ("hz=1..4:x1.3", [1, 2, 3, 4]),
            ("lfu-decay-time=0,1..100:x10", [0, 1, 10, 100]),
            ("ttl-scale=0.1..0.4:0.1", [0.1, 0.2, 0.3, 0.4]),
            ("ttl-scale=2..0.5:x2", [2, 1, 0.5]),
            ("maxmemory=1mb..4mb:x2", [2**20, 2**21, 2**22]),
            ("ttl=30s..90s:30s,1h", [30, 60, 90, 3600]),
            ("server=redis-6.2,valkey-9.1", ["redis-6.2", "valkey-9.1"]),
        ]:
            with self.subTest(axis):
                results = self.json_of("sweep", "--requests", 100, "--vary", axis)
                self.assertEqual(column(results, "config", results["axes"][0]), values)

    def test_each_run_is_the_single_run(self):
        results = self.json_of("sweep", *SMALL, "--maxmemory", "1200kb", "--vary", "skew=0.5,1.1",
                               "--vary", "server=redis-5.0,redis-8.8")
        singles = [self.json_of("run", *SMALL, "--maxmemory", "1200kb", "--skew", skew,
                                "--server", server, "--rss", "no")["runs"][0]
                   for skew in (0.5, 1.1) for server in ("redis-5.0", "redis-8.8")]
        self.assertEqual(results["runs"], singles)

    def test_ttl_scale_applies_to_a_trace(self):
        self.write("t.csv", "time,op,key,value_size,ttl\n0,set,a,10,10\n4,get,a,,\n8,get,a,,\n"
                            "16,get,a,,\n")
        results = self.json_of("sweep", "--trace", "t.csv", "--vary", "ttl-scale=0.25..2:x2")
        self.assertEqual(column(results, "summary", "keyspace_hits"), [0, 1, 2, 3])

    def test_a_percentage_groups_runs_of_different_sizes(self):
        words = ["sweep", *SMALL, "--vary", "keys=1k,4k"]
        results = self.json_of(*words, "--vary", "maxmemory=10%,30%")
        self.assertEqual(len(set(column(results, "config", "maxmemory"))), 4)
        self.assertEqual(column(results, "config", "maxmemory-share"), ["10%", "30%"] * 2)
        table = self.call(*words, "--vary", "maxmemory=10%,30%").stdout
        self.assertRegex(table, r"(?m)^(keys +10% +30%|maxmemory +1,000 +4,000) *$")
        for shown in table, self.call(*words, "--maxmemory", "10%").stdout:
            self.assertNotRegex(shown, r"maxmemory [\d.]+ .iB")
        self.assertIn("maxmemory 1 MiB", self.call(*words, "--maxmemory", "1mb").stdout)

    def test_refusals_come_before_any_run(self):
        endless = ["sweep", "--requests", "1000000M", "--maxmemory", "1mb", "--json", "r.json"]
        for words, cause in [
            ([], "say what to vary"),
            (["--vary", "hz"], "NAME=VALUES"),
            (["--vary", "hz="], "no values"),
            (["--vary", "maxmemory-polcy=fifo"], "maxmemory-policy"),
            (["--vary", "hz=10,501"], "500"),
            (["--vary", "hz=10,5..15:5"], "given twice"),
            (["--vary", "hz=1", "--vary", "hz=2"], "varied twice"),
            (["--vary", "keys=1,000"], "commas separate values"),
            (["--vary", "maxmemory=1mb..2mb"], "needs a step"),
            (["--vary", "maxmemory=1mb..50%:1mb"], "mixes sizes and percentages"),
            (["--vary", "hz=1..9:0"], "the step is 0"),
            (["--vary", "lfu-log-factor=0..8:x2"], "list it apart"),
            (["--vary", "max-keys=1..1000M"], "100,000"),
            (["--vary", "hz=1..500", "--repeats", 201], "100,000"),
            (["--vary", "seed=1,2", "--repeats", 2], "one or the other"),
            (["--vary", "hz=1,2", "--shard", "0/2"], "I from 1 to N"),
        ]:
            with self.subTest(words):
                self.assert_refused([*endless, *words], cause, status=2)
                self.assertEqual(os.listdir(self.folder), [])


class Repeats(Sandbox):
    def test_they_vary_the_seed_and_the_minutes_phase(self):
        words = ["sweep", *SMALL, "--vary", "hz=1,10", "--repeats", 4, "--seed", 7]
        results = self.json_of(*words)
        self.assertEqual(column(results, "config", "seed"), [7, 8, 9, 10] * 2)
        starts = column(results, "config", "start-time")
        self.assertEqual(starts[:4], starts[4:])
        self.assertEqual({start % 60 // 15 for start in starts}, {0, 2, 3})
        self.assertEqual(len(set(starts)), 4)
        fixed = self.json_of(*words, "--start-time", 1700000000)
        self.assertEqual(set(column(fixed, "config", "start-time")), {1700000000})

    def test_only_a_clear_lead_is_named(self):
        words = ["sweep", *SMALL, "--repeats", 5, "--vary"]
        close = " ".join(self.call(*words, "maxmemory-samples=9,10").stdout.split())
        clear = " ".join(self.call(*words, "maxmemory=10%,50%").stdout.split())
        self.assertIn("too close to call", close)
        self.assertIn("gives the highest", clear)
        self.assertIn("±", clear)


class Shards(Sandbox):
    def shard(self, part, *words, grid=GRID):
        name = f"{len(os.listdir(self.folder))}.json"
        done = self.call(*grid, *words, "--shard", part, "--json", name)
        self.assertEqual(done.returncode, 0, done.stderr)
        return name

    def test_merged_shards_are_the_whole_sweeps_bytes(self):
        whole = self.call(*GRID, "--json", "-").stdout
        for count in (1, 3, 10):
            names = [self.shard(f"{i}/{count}") for i in range(count, 0, -1)]
            self.assertTrue(self.call("merge", *names, "--json", "-").stdout == whole, count)

    def test_merge_refuses_what_does_not_add_up(self):
        first, second = self.shard("1/2"), self.shard("2/2")
        self.call("run", *SMALL, "--json", "run.json")
        self.write("cut.json", (self.folder / second).read_bytes()[:3000])
        for names, cause in [
            ([second], "1 of 2 shards is missing: 1"),
            ([first, second, first], "repeated"),
            ([first, self.shard("2/3")], "shard 2/3"),
            ([first, self.shard("2/2", "--seed", 2)], "another sweep"),
            ([first, self.shard("2/2", "--at", "1s:maxmemory-samples=3")], "another sweep"),
            ([first, "run.json"], "no part of a sweep"),
            ([first, "cut.json"], "cut.json"),
        ]:
            with self.subTest(cause):
                self.assert_refused(["merge", *names], cause)

    def test_a_trace_is_known_by_its_content(self):
        def shard_of(name, keys, part):
            return self.shard(part, grid=["sweep", "--trace", self.write(name, keys), "--vary",
                                          "hz=1,2"])
        first = shard_of("a.txt", "1\n2\n1\n", "1/2")
        self.json_of("merge", first, shard_of("b.txt", "1\n2\n1\n", "2/2"))
        self.assert_refused(["merge", first, shard_of("a.txt", "1\n2\n2\n", "2/2")], "another sweep")

    def test_so_is_a_capture_from_a_pipe(self):
        def piped(*words):
            return subprocess.run(
                [os.environ["EVICTSIM"], "sweep", "--trace", "-", "--maxmemory", "30%", "--vary",
                 "maxmemory-policy=allkeys-lru,allkeys-lfu", *words], cwd=self.folder, check=True,
                input=(EXAMPLES / "monitor.log").read_text(), capture_output=True, text=True).stdout
        for i in 1, 2:
            piped("--shard", f"{i}/2", "--json", f"{i}.json")
        whole = piped("--json", "-")
        self.assertTrue(json.loads(whole)["finding"]["further_seeds"])
        self.assertTrue(self.call("merge", "1.json", "2.json", "--json", "-").stdout == whole)


@on_linux
class Interruptions(Sandbox):
    # Runs go in order of their input, so the short ones are over when the long input is written.
    SWEEP = ["sweep", "--workload", "zipf", "--maxmemory-policy", "allkeys-lru", "--threads", "1",
             "--vary", "maxmemory=1mb,2mb,3mb", "--vary", "requests=100,1M", "--interval", "1h"]

    def interrupt(self, number, *words):
        with subprocess.Popen([os.environ["EVICTSIM"], *self.SWEEP, *words], cwd=self.folder,
                              stderr=subprocess.PIPE, text=True,
                              preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as sweep:
            while int(Path(f"/proc/{sweep.pid}/io").read_text().split()[3]) < 10**6:
                self.assertIsNone(sweep.poll())
                time.sleep(0.001)
            sweep.send_signal(number)
            said = sweep.stderr.read()
        self.assertEqual(sweep.returncode, 1, said)
        self.assertIn("--resume", said)

    def test_resuming_gives_the_whole_sweeps_bytes(self):
        self.interrupt(signal.SIGINT, "--json", "r.json")
        kept = json.loads((self.folder / "r.json").read_text())
        self.assertFalse(kept["complete"])
        self.assertIn(len(kept["runs"]), (3, 4, 5))
        self.assert_refused(["merge", "r.json"], "interrupted")
        self.assert_refused([*self.SWEEP, "--hz", 5, "--json", "r.json", "--resume"], "other options")
        self.assertIn(f"has {len(kept['runs'])} of 6 runs",
                      self.call(*self.SWEEP, "--json", "r.json", "--resume").stderr)
        self.assertEqual((self.folder / "r.json").read_text(),
                         self.call(*self.SWEEP, "--json", "-").stdout)

    def test_earlier_results_stay_until_the_sweep_is_finished(self):
        self.write("r.json", "earlier")
        self.interrupt(signal.SIGTERM, "--json", "r.json")
        self.assertEqual((self.folder / "r.json").read_text(), "earlier")
        self.assertIn("r.json.partial has", self.call(*self.SWEEP, "--json=r.json", "--resume").stderr)
        self.assertEqual(os.listdir(self.folder), ["r.json"])

    def test_runs_are_kept_without_an_output_option(self):
        self.interrupt(signal.SIGINT)
        self.assertIn(" of 6 runs", self.call(*self.SWEEP, "--resume").stderr)
        self.assertEqual(os.listdir(self.folder), [])


@on_linux
@unittest.skipIf(IS_SANITIZED, "a sanitizer keeps freed memory")
class Memory(Sandbox):
    def peak_mib(self, *words):
        with subprocess.Popen([os.environ["EVICTSIM"], "sweep", *words, "--threads", "2", "--json",
                               "r.json"], cwd=self.folder, stdout=subprocess.DEVNULL) as sweep:
            _, sweep.returncode, usage = os.wait4(sweep.pid, 0)
        self.assertEqual(sweep.returncode, 0)
        return usage.ru_maxrss / 1024

    def test_56_runs_of_a_3_mb_trace(self):
        self.call("generate", "--requests", "100k", "-o", "t.csv")
        self.assertGreater((self.folder / "t.csv").stat().st_size, 3e6)
        self.assertLess(self.peak_mib("--trace", "t.csv", "--maxmemory-policy", "allkeys-lru",
                                      "--vary", "maxmemory=10%..80%:10%", "--vary", "hz=1..7"), 200)

    def test_thousands_of_inputs(self):
        self.assertLess(self.peak_mib("--workload", "zipf", "--requests", "20", "--vary",
                                      "keys=1..3000"), 200)


class SampleRate(Sandbox):
    def full_and_sampled(self, *words):
        results = self.json_of("sweep", "--workload", "zipf", "--keys", "300k", "--requests", "600k",
                               *words, "--vary", "sample-rate=1,0.1")
        return [run["summary"] for run in results["runs"]]

    def assert_near(self, full, sampled, names, share):
        for name in names:
            self.assertAlmostEqual(sampled[name], full[name], delta=share * full[name], msg=name)

    def test_memory_and_hot_keys_come_out_at_full_scale(self):
        """The baseline is a fifth of this memory, and the hottest key has 19% of the reads."""
        full, sampled = self.full_and_sampled("--skew", 1.2, "--maxmemory", "4mb",
                                              "--maxmemory-policy", "allkeys-lru")
        self.assertAlmostEqual(sampled["hit_ratio"], full["hit_ratio"], delta=0.01)
        self.assertEqual(sampled["keyspace_hits"] + sampled["keyspace_misses"], 600000)
        self.assert_near(full, sampled, ["used_memory", "keys", "evicted_keys"], 0.1)

    def test_hot_keys_that_miss_are_counted(self):
        classes = [{"name": "page", "keys": "100k", "rate": 8000, "operations": {"fetch": 9, "del": 1}},
                   {"name": "absent", "keys": 5, "rate": 2000, "operations": "get"}]
        workload = self.write("w.json", json.dumps({"schema": 1, "classes": classes}))
        runs = self.json_of("sweep", "--workload", workload, "--requests", "200k", "--maxmemory", 0,
                            "--vary", "sample-rate=1,0.05", "--repeats", 3)["runs"]
        for full, sampled in zip(runs[:3], runs[3:]):
            self.assertEqual(sampled["classes"][1]["keyspace_hits"], 0)
            self.assertAlmostEqual(sampled["summary"]["hit_ratio"], full["summary"]["hit_ratio"],
                                   delta=0.005)

    def test_a_few_large_values_are_not_left_to_chance(self):
        classes = [{"name": "small", "keys": "200k", "skew": 0.8, "rate": 10000},
                   {"name": "large", "keys": 12, "popularity": "uniform", "rate": 20, "value_size": "2mb"}]
        workload = self.write("w.json", json.dumps({"schema": 1, "classes": classes}))
        runs = self.json_of("sweep", "--workload", workload, "--requests", "300k", "--maxmemory", "32mb",
                            "--maxmemory-policy", "allkeys-lru", "--vary", "sample-rate=1,0.1", "--repeats", 3)["runs"]
        for full, sampled in zip(runs[:3], runs[3:]):
            self.assertAlmostEqual(sampled["summary"]["hit_ratio"], full["summary"]["hit_ratio"], delta=0.02)
            self.assert_near(full["classes"][1], sampled["classes"][1], ["keys", "dataset_bytes"], 0.2)

    def test_a_short_ttl_leaves_as_much_memory(self):
        runs = self.json_of("sweep", "--workload", "write-once", "--rate", "100000", "--ttl", "1s", "--requests", "1M",
                            "--maxmemory", 0, "--vary", "sample-rate=1,0.01", "--repeats", 1)["runs"]
        self.assert_near(runs[0]["summary"], runs[1]["summary"], ["used_memory_peak", "slow_time_share"], 0.1)

    def test_slow_traffic_expires_as_late_and_skips_its_idle_ticks(self):
        """Tick by tick, each sample would take hours."""
        for server in "redis-7.0", "redis-8.8":
            runs = self.json_of("sweep", "--workload", "write-once", "--rate", 0.001, "--ttl", "100d",
                                "--requests", "40k", "--maxmemory", 0, "--hz", 100, "--server", server,
                                "--vary", "sample-rate=1,0.2", "--repeats", 1)["runs"]
            self.assert_near(runs[0]["summary"], runs[1]["summary"], ["expiry_lag_p50", "expiry_lag_p99"], 0.1)
            self.assert_near(runs[0]["summary"], runs[1]["summary"], ["slow_time_share", "slow_cycles"], 0.02)

    def test_what_cannot_be_sampled_is_refused(self):
        for rate in 1e-6, 0.1:
            self.assert_refused(["run", *SMALL, "--sample-rate", rate], "too few keys")
        line = '1767258000.0 [0 10.0.0.7:1] {}\n'.format
        strings = "".join(line(f'"SET" "k{i}" "{"v" * 20}"') for i in range(20000))
        for command, reason in (('"RENAME" "k{0}" "r{0}"', "join keys"), ('"SADD" "all" "{0:0>900}"', "in one value")):
            self.write("m.log", strings + "".join(line(command.format(i)) for i in range(2000)))
            self.assert_refused(["run", "--trace", "m.log", "--replay", "as-is", "--sample-rate", 0.1], reason)

    def test_the_cycle_leaves_as_many_stale_keys(self):
        full, sampled = self.full_and_sampled("--ttl", 20, "--rate", 2000)
        self.assert_near(full, sampled, ["expired_slow", "mean_stale_keys"], 0.2)
