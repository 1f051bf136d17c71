"""The application behind a capture. Predictions are held against closed_loop's own cache, run with the change."""

import functools
import json
import random

import closed_loop as loop
from closed_loop import BASE_BYTES, Prefix, hit_ratio
from sandbox import Sandbox
from test_monitor import capture

HISTORY_S, SECONDS, LIMIT = 25, 30, BASE_BYTES + 1_000_000
USES = {
    Prefix("page:", loop.cache_aside, 70, 2500, ttl=20): "cache-aside",
    Prefix("added:", loop.add_if_absent, 60, 1500, ttl=12): "cache-aside",
    Prefix("user:", loop.hash_fill, 60, 1500, ttl=20): "cache-aside",
    Prefix("many:", loop.batched, 15, 2500, ttl=20): "cache-aside",
    Prefix("slow:", loop.cache_aside, 60, 800, 1.1, ttl=10, wait=0.6): "cache-aside",
    Prefix("once:", loop.locked_fill, 60, 800, 1.0, ttl=12, wait=0.2): "cache-aside",
    Prefix("asked:", loop.ask_first, 50, 1200, ttl=15): "cache-aside",
    Prefix("feed:", loop.list_with_ttl, 50, 600, ttl=15): "cache-aside",
    Prefix("maybe:", loop.partly_unknown, 60, 1500, ttl=15): "cache-aside",
    Prefix("item:", loop.updated, 60, 1200, 1.0, ttl=20): "cache-aside",
    Prefix("session:", loop.sliding, 60, 800, 0.6, ttl=10): "sliding",
    Prefix("cart:", loop.sliding_getex, 60, 800, 0.6, ttl=10): "sliding",
    Prefix("state:", loop.read_and_write, 50, 600, 0.6, ttl=10): "written",
    Prefix("banned:", loop.lookup, 30, 2000): "never-stored",
    Prefix("rate:", loop.counter, 30, 300, ttl=5): "counter",
}
READ = [prefix.name for prefix in USES if prefix.use != loop.counter]


@functools.cache
def captured():
    return loop.live(USES, LIMIT, HISTORY_S, SECONDS)


def counted(seconds=SECONDS, **changes):
    return loop.live(USES, LIMIT, HISTORY_S, seconds, **changes)[1]


class Bundle(Sandbox):
    def setUp(self):
        super().setUp()
        for name, content in captured()[0].items():
            self.write(f"prod/{name}", content)

    def predict(self, *options):
        return self.json_of("run", "--capture", "prod", "--expiry", "timer", "--rss", "no", "--classes", ",".join(READ), *options)

    def assert_predicts(self, counts, *options, points=1, prefix_points=3):
        run = self.predict(*options)["runs"][0]
        real = counts["keyspace_hits"] / (counts["keyspace_hits"] + counts["keyspace_misses"])
        self.assertAlmostEqual(run["summary"]["hit_ratio"], real, delta=points / 100)
        ratios = {figures["name"]: figures["hit_ratio"] for figures in run["classes"]}
        for name in READ:
            self.assertAlmostEqual(ratios[name], hit_ratio(counts, name), delta=prefix_points / 100, msg=name)
        return run

    def usages(self, *options):
        return {row["pattern"]: (row["usage"], row["basis"]) for row in self.predict(*options)["input"]["prefixes"]}

    def test_each_usage_is_told_with_or_without_a_snapshot(self):
        expected = {prefix.name + "*": (usage, "seen") for prefix, usage in USES.items()} | {"lock:once:*": ("written", "seen")}
        self.assertEqual(self.usages(), expected)
        (self.folder / "prod/dump.rdb").unlink()
        self.assertEqual(self.usages(), expected)

    def test_unchanged(self):
        self.assertGreater(captured()[1]["evicted_keys"], 2000)
        self.assert_predicts(captured()[1])

    def test_less_and_more_memory(self):
        for limit in BASE_BYTES + 400_000, 3 * LIMIT:
            with self.subTest(limit):
                self.assert_predicts(counted(later_limit=limit), "--maxmemory", limit)

    def test_changes_of_ttl_and_size(self):
        counts = counted(change={"user:": {"ttl": 2}, "cart:": {"ttl": 2}, "page:": {"size": 1500}})
        self.assertLess(hit_ratio(counts, "cart:"), hit_ratio(captured()[1], "cart:") - 0.1)
        self.assert_predicts(counts, "--change", "user:* ttl=0.1x", "--change", "cart:* ttl=0.2x", "--change", "page:* size=5x")

    def test_a_change_is_an_axis(self):
        runs = self.json_of("sweep", "--capture", "prod", "--threads", 1, "--vary", "page:* ttl=0.1x,1x")["runs"]
        alone = self.json_of("run", "--capture", "prod", "--change", "page:* ttl=0.1x")["runs"][0]
        self.assertEqual(runs[0]["summary"]["keyspace_hits"], alone["summary"]["keyspace_hits"])
        self.assertLess(runs[0]["summary"]["keyspace_hits"], runs[1]["summary"]["keyspace_hits"])

    def test_past_the_capture_new_keys_keep_coming(self):
        counts = counted(3 * SECONDS, later_limit=3 * LIMIT)
        run = self.assert_predicts(counts, "--maxmemory", "3x", "--duration", 3 * SECONDS, prefix_points=4)
        self.assertAlmostEqual(run["summary"]["keyspace_misses"], counts["keyspace_misses"], delta=0.03 * counts["keyspace_misses"])

    def test_without_a_snapshot_info_gives_the_start(self):
        (self.folder / "prod/dump.rdb").unlink()
        self.assert_predicts(captured()[1], points=2, prefix_points=4)
        start = self.predict("--duration", 0)["runs"][0]["summary"]
        told = captured()[0]["info-start.txt"]
        self.assertAlmostEqual(start["keys"], int(told.split("db0:keys=")[1].split(",")[0]), delta=30)
        self.assertAlmostEqual(start["used_memory"], LIMIT, delta=0.01 * LIMIT)

    def test_usage_corrects_a_row_and_its_replay(self):
        def page_hits(*options):
            return self.predict("--maxmemory", BASE_BYTES + 200_000, *options)["runs"][0]["classes"][0]["keyspace_hits"]

        for usage in "cache-aside", "sliding", "counter", "queue", "written", "read-only", "never-stored":
            self.assertEqual(self.usages("--usage", f"page:* {usage}")["page:*"], (usage, "given"))
        self.assertLess(page_hits("--usage", "page:* written"), 0.9 * page_hits())

    def test_wrong_prefixes_and_words_are_refused(self):
        for options, cause in ((["--change", "none:* ttl=2x"], "no key"), (["--change", "page:* ttl=30"], "multiple"),
                               (["--usage", "page:* cached"], "cache-aside"), (["--usage", "page:* written", "--replay", "as-is"], "inferred")):
            self.assert_refused(["run", "--capture", "prod", *options], cause, status=2)

    def test_no_value_reaches_the_results(self):
        for command in ["run", "--capture", "prod", "--classes", "auto"], ["analyze", "--snapshot", "prod/dump.rdb"]:
            done = self.call(*command, "--out", command[0])
            self.assertEqual(done.returncode, 0, done.stderr)
            outputs = [path.read_text() for path in (self.folder / command[0]).iterdir()]
            self.assertIn("page:", "".join(outputs))
            for text in done.stdout, done.stderr, *outputs:
                self.assertNotIn("v" * 12, text)


class Script(Sandbox):
    def replay(self, script, *options):
        results = self.json_of("run", "--trace", self.write("log", capture(script)), *options)
        return results["runs"][0]["summary"], {row["pattern"]: row["usage"] for row in results["input"].get("prefixes", [])}

    def test_a_queue_is_replayed_as_it_is(self):
        summary, usages = self.replay("; ".join(["LPUSH jobs:1 a; wait 1; RPOP jobs:1"] * 9))
        self.assertEqual((usages, summary["keys"]), ({"jobs:*": "queue"}, 0))

    def test_commands_keep_their_options(self):
        summary, _ = self.replay("XADD s:1 MAXLEN '~' 9 '*' a b; ZADD z:1 NX 1.5 a")
        self.assertEqual(summary["keys"], 2)

    def test_writes_that_ignore_reads_are_no_fills_however_many_there_are(self):
        rng = random.Random(1)
        for write, others in ("v", []), ("v EX 2", []), ("v", ["DEL k:{}"]):
            commands = ["GET k:{}"] * 7 + ["SET k:{} " + write] * 2 + others
            script = "; ".join(rng.choice(commands).format(int(2000 ** rng.random())) for _ in range(30_000))
            with self.subTest(write=write, others=others):
                summary, usages = self.replay(script)
                self.assertEqual((usages, summary["requests"]), ({"k:*": "written"}, 30_000))

    def test_a_hot_key_that_is_read_again_at_once_still_has_fills(self):
        script = "; ".join([*["GET k:1; wait 0.05"] * 3, "GET k:1; wait 0.02; SET k:1 v EX 1", *["GET k:1; wait 0.05"] * 18] * 30)
        self.assertEqual(self.replay(script)[1], {"k:*": "cache-aside"})

    def test_every_write_of_a_stampede_is_a_fill(self):
        script = "; ".join([*["GET k:1; wait 0.01"] * 10, *["GET k:1; wait 0.005; SET k:1 v EX 2; wait 0.004"] * 10, *["GET k:1; wait 0.01"] * 181] * 12)
        row, = self.json_of("run", "--trace", self.write("log", capture(script)))["input"]["prefixes"]
        self.assertEqual((row["usage"], row["fills"]), ("cache-aside", 120))

    def test_info_tells_keys_that_are_only_read_from_keys_that_are_missing(self):
        script = "; ".join(f"GET flag:{i}" for i in range(50))
        for hits, usage in (900, "read-only"), (0, "never-stored"):
            info = f"redis_version:7.0.15\nkeyspace_hits:{hits}\nkeyspace_misses:{900 - hits}\n# Keyspace\ndb0:keys=50,expires=0\n"
            summary, usages = self.replay(script, "--config", self.write("info", info))
            self.assertEqual((usages, summary["hit_ratio"]), ({"flag:*": usage}, hits / 900))

    def test_a_counter_gets_its_ttl_whenever_it_is_created(self):
        script = "; ".join(["INCR n:1; EXPIRE n:1 10; wait 2", *["INCR n:1; wait 2"] * 4])
        summary, usages = self.replay(script, "--change", "n:* ttl=0.3x")
        self.assertEqual((usages, summary["expired_keys"], summary["expires"]), ({"n:*": "counter"}, 2, 1))

    def test_a_miss_in_a_pipeline_gets_one_fill(self):
        look = "LRANGE l:1 0 -1; TTL l:1"
        script = "; ".join([look, f"RPUSH l:1 {'x' * 900}; EXPIRE l:1 100", *[f"wait 2; {look}"] * 9, "wait 0.1; PING"])
        once, again = (self.replay(script, "--change", f"l:* ttl={factor}x")[0] for factor in (1, 0.01))
        self.assertEqual((again["created_keys"], again["dataset_bytes"]), (10, once["dataset_bytes"]))

    def test_refill_gives_a_csv_trace_the_same_fills(self):
        uses = [prefix for prefix in USES if prefix.name in ("added:", "user:", "banned:")]
        log = self.write("log", loop.live(uses, 0, 10, 10)[0]["monitor.log"])
        self.assertEqual(self.call("generate", "--trace", log, "-o", "trace.csv").returncode, 0)
        limit = ["--replay", "refill", "--base-memory", 0, "--maxmemory", "100kb", "--maxmemory-policy", "allkeys-lru",
                 "--start-time", loop.START_S]
        first, second = (self.json_of("run", "--trace", trace, *limit) for trace in (log, "trace.csv"))
        self.assertEqual(second["input"]["prefixes"], first["input"]["prefixes"])
        self.assertEqual(second["runs"][0]["summary"], first["runs"][0]["summary"])

    def test_refill_assumes_fills_where_none_are_shown(self):
        rows = "time,op,key,size,ttl\n0,set,k:a,5000,2\n1,set,k:b,10,2\n30,get,k:a,,\n31,get,k:a,,\n"
        summary = self.json_of("run", "--trace", self.write("t.csv", rows), "--replay", "refill")["runs"][0]["summary"]
        self.assertEqual([summary[name] for name in ("keyspace_hits", "keyspace_misses", "expires")], [1, 1, 1])
        self.assertGreater(summary["dataset_bytes"], 5000)

    def test_a_command_that_the_server_lacks_is_named(self):
        trace = ["run", "--trace", self.write("log", capture("HSET h a 1; HEXPIRE h 9 FIELDS 1 a; GETDEL k")), "--server"]
        self.assertIn("uses HEXPIRE, GETDEL, which redis-5.0 lacks", self.call(*trace, "redis-5.0").stderr)
        self.assertIn("uses HEXPIRE, which redis-7.0 lacks", self.call(*trace, "redis-7.0").stderr)
        self.assertNotIn("lacks", self.call(*trace, "redis-7.4").stderr)

    def test_patterns_of_sort_that_are_not_followed_are_counted(self):
        done = self.call("run", "--trace", self.write("log", capture("RPUSH l 1 ann bob; SORT l BY nosort GET name:*")), "--json", "-")
        self.assertEqual(json.loads(done.stdout)["runs"][0]["summary"]["sort_reads_left_out"], 2)
        self.assertIn("2 reads by SORT's", done.stderr)
