"""Threads change nothing but the time taken. CI also runs this file under ThreadSanitizer."""

import os
import subprocess

from sandbox import Sandbox

POLICIES = "maxmemory-policy=allkeys-lru,volatile-lfu,allkeys-random,s3fifo,belady"


class Threads(Sandbox):
    def results(self, *words, feed=None):
        done = subprocess.run([os.environ["EVICTSIM"], *words, "--json", "-"], cwd=self.folder,
                              input=feed, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assert_same_at_any_count(self, *words, feed=None):
        alone = self.results(*words, "--threads", "1", feed=feed)
        for threads in ("2", "7"):
            self.assertTrue(alone == self.results(*words, "--threads", threads, feed=feed), threads)
        return alone

    def trace(self, requests=8000):
        self.assertEqual(self.call("generate", "--requests", requests, "-o", "t.csv").returncode, 0)
        return (self.folder / "t.csv").read_bytes()

    def test_a_comparison(self):
        self.assert_same_at_any_count("compare", "--requests", "8k", "--repeats", "2")

    def test_a_sweep_over_several_inputs(self):
        self.assert_same_at_any_count("sweep", "--requests", "5k", "--repeats", "2", "--vary",
                                      POLICIES, "--vary", "keys=2k,5k", "--maxmemory", "30%")

    def test_a_sample_of_the_keys(self):
        self.assert_same_at_any_count("sweep", "--workload", "zipf", "--requests", "50k", "--vary", POLICIES,
                                      "--sample-rate", "0.5")

    def test_curves(self):
        self.assert_same_at_any_count("mrc", "--workload", "zipf", "--requests", "5k", "--by",
                                      "keys", "--repeats", "3")

    def test_tuning_on_a_pipe(self):
        self.assert_same_at_any_count("tune", "--trace", "-", "--goal", "hit_ratio>=0.3",
                                      feed=self.trace(3000))

    def test_a_pipe_serves_every_run_as_a_file_does(self):
        sweep = ["sweep", "--vary", POLICIES, "--vary", "maxmemory=20%,50%"]
        piped = self.assert_same_at_any_count(*sweep, "--trace", "-", feed=self.trace())
        read = self.assert_same_at_any_count(*sweep, "--trace", "t.csv")
        self.assertTrue(piped[piped.index(b'"runs"'):] == read[read.index(b'"runs"'):])

    def test_a_broken_trace_is_reported_once(self):
        self.write("broken.csv", self.trace() + b"not,a,row\n")
        done = self.call("sweep", "--trace", "broken.csv", "--vary", "hz=1..12", "--threads", 7)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertEqual(done.stderr.count("broken.csv"), 1, done.stderr)
