"""Servers' versions, timed events, persistence, replicas and lazy freeing, from the command line."""

import json

from sandbox import Sandbox
from test_monitor import capture

CACHE = "--workload zipf --keys 20k --rate 2000 --duration 30s".split()
LRU = [*CACHE, "--maxmemory", "2mb", "--maxmemory-policy", "allkeys-lru"]


def at(run, time):
    return next(point for point in run["series"] if point["time"] >= time)


class Runs(Sandbox):
    def simulate(self, *words):
        return self.json_of("run", *words)["runs"][0]

    def with_stale_keys(self, *words, reads=()):
        """1,000 keys that are stale from 1 s on, and 500 that last. `reads` is (time, key) pairs."""
        rows = [f"0,set,k{key},100,{1 if key < 1000 else ''}" for key in range(1500)]
        rows += [f"{time},get,k{key},," for time, key in reads]
        trace = self.write("trace.csv", "\n".join(["time,op,key,size,ttl", *rows, ""]))
        return self.simulate("--trace", trace, "--expiry", "lazy", "--duration", "20s", *words)

    def assert_summary(self, run, **expected):
        self.assertEqual({name: run["summary"][name] for name in expected}, expected)


class Versions(Runs):
    def test_a_policy_that_the_server_lacks_is_named(self):
        for policy in "allkeys-lrm", "volatile-lrm":
            for server in "redis-7.4", "valkey-9.1":
                for words in (["run", "--maxmemory-policy", policy],
                              ["run", "--at", f"1s:maxmemory-policy={policy}"],
                              ["compare", "--policies", f"allkeys-lru,{policy}"]):
                    with self.subTest(server=server, words=words):
                        done = self.call(*words, *CACHE, "--duration", "2s", "--server", server)
                        self.assertIn(f"{server} has no {policy}", done.stderr)
            done = self.call("run", *LRU, "--maxmemory-policy", policy, "--server", "redis-8.8")
            self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn("has no allkeys-ttl, which is in no server",
                      self.call("run", *LRU, "--at", "1s:maxmemory_policy=allkeys-ttl").stderr)

    def test_a_patch_number_picks_its_row(self):
        for given, row in ("redis-7.0.15", "redis-7.0"), ("redis-7.0.4", "redis-7.0.11"):
            self.assertEqual(self.simulate("--requests", 1, "--server", given)["config"]["server"], row)
        self.assert_refused(["run", "--server", "redis-4.0"], "redis-4.0", status=2)

    def test_a_sweep_shows_what_upgrading_buys(self):
        old, usual, new = (run["summary"] for run in self.json_of(
            "sweep", "--workload", "write-once", "--duration", "1m",
            "--vary", "server=redis-5.0,redis-7.0,redis-8.8")["runs"])
        self.assertGreater(old["mean_stale_keys"], 1.5 * usual["mean_stale_keys"])
        self.assertLess(new["dataset_bytes"] / new["keys"], usual["dataset_bytes"] / usual["keys"])


class Events(Runs):
    def test_tenacity_trades_a_stall_for_time_over_the_limit(self):
        gentle, eager = (self.simulate(*LRU, "--maxmemory", "9mb", "--at", "20s:maxmemory=1mb",
                                       "--maxmemory-eviction-tenacity", tenacity)
                         for tenacity in (10, 100))
        for run in gentle, eager:
            self.assertEqual(at(run, 19)["evicted_keys"], 0)
            self.assertAlmostEqual(at(run, 21)["used_memory"], 2**20, delta=500)
        self.assertLess(gentle["summary"]["longest_eviction_round"], 0.0006)
        self.assertGreater(gentle["summary"]["time_over_limit"], 0.01)
        self.assertGreater(eager["summary"]["longest_eviction_round"], 0.01)

    def test_a_scan_deletes_stale_keys_at_its_pace(self):
        full, paced = (self.with_stale_keys("--at", f"5s:scan={pace}") for pace in ("full", "150/s"))
        self.assertEqual([at(full, time)["stale_keys"] for time in (4, 6)], [1000, 0])
        self.assertAlmostEqual(at(paced, 10)["stale_keys"], 500, delta=100)
        self.assert_summary(paced, expired_lazy=1000, keys=500)

    def test_a_flush_counts_no_expiry(self):
        self.assert_summary(self.with_stale_keys("--at", "5s:flush", reads=[(6, 1200)]),
                            keys=0, expired_keys=0, deleted_keys=1500, misses_deleted=1)

    def test_client_buffers_push_keys_out(self):
        run = self.simulate(*LRU, "--at", "20s:client-memory=512kb")
        key_bytes = run["summary"]["dataset_bytes"] / run["summary"]["keys"]
        self.assertAlmostEqual(at(run, 19)["keys"] - at(run, 21)["keys"], 2**19 / key_bytes, delta=50)

    def test_many_clients_quicken_cron_under_dynamic_hz(self):
        for dynamic, ticks in ("yes", 100 + 400), ("no", 200):
            run = self.with_stale_keys("--expiry", "redis", "--at", "10s:clients=8000",
                                       "--dynamic-hz", dynamic)
            self.assertAlmostEqual(run["summary"]["slow_cycles"], ticks, delta=5)

    def test_valkey_keeps_its_hz_under_many_clients(self):
        run = self.with_stale_keys("--expiry", "redis", "--server", "valkey-9.1", "--clients", 5000)
        self.assertAlmostEqual(run["summary"]["slow_cycles"], 200, delta=5)

    def test_events_are_named_and_one_that_comes_too_late_gets_a_warning(self):
        done = self.call("run", *CACHE, "--at", "10s:hz=50", "--at", "50s:flush", "--out", "out")
        self.assertIn("Timed events: hz=50 at 10 s.", done.stdout)
        for text in done.stderr, (self.folder / "out/report.html").read_text():
            self.assertRegex(" ".join(text.split()), "before the timed event .*flush.* at 50 s")

    def test_misses_from_replica_lag_are_no_first_uses(self):
        alone = self.simulate(*CACHE)["summary"]
        lagging = self.simulate(*CACHE, "--replica-read-share", 0.5, "--replica-lag", "5s")["summary"]
        self.assertEqual(lagging["misses_first_use"], alone["misses_first_use"])
        self.assertGreater(lagging["misses_replica_lag"], 0)
        self.assertEqual(lagging["misses_replica_lag"],
                         lagging["keyspace_misses"] - alone["keyspace_misses"])

    def test_a_files_events_join_those_given_and_are_marked_on_the_charts(self):
        workload = {"schema": 1, "duration": "20s", "events": ["12s:flush"],
                    "classes": [{"name": "key", "popularity": "new", "rate": 2000}]}
        run = self.simulate("--workload", self.write("w.json", json.dumps(workload)),
                            "--at", "4s:hz=50", "--out", "out")
        self.assertEqual([(event["time"], event["kind"], event["label"]) for event in run["events"]
                          if event["kind"] != "growth"],
                         [(4, "setting", "hz=50"), (12, "action", "flush")])
        self.assertIn("db0 grows to 32,768 buckets", [event["label"] for event in run["events"]])
        for label in "hz=50", "flush":
            self.assertIn(label, (self.folder / "out/memory.svg").read_text())
        self.assertIn("where a hash table grew", (self.folder / "out/report.html").read_text())

    def test_a_wrong_event_is_refused_with_its_cause(self):
        for event, cause in (("hz=5", "TIME:NAME=VALUE"), ("soon:flush", "'soon' is not a time"),
                             ("1s:flash", "flush"), ("1s:scan=1000", "1000/s"),
                             ("1s:restart=disk", "aof-rewritten"), ("1s:save=-1", "how long"),
                             ("1s:server=redis-7.2", "cannot change"), ("1s:maxmemory", "maxmemory")):
            with self.subTest(event):
                self.assert_refused(["run", *CACHE, "--at", event], event, cause, status=2)


class Persistence(Runs):
    def test_each_restart_writes_and_drops_its_own_keys(self):
        for words, saved, dropped, keys in (
                ("--at 5s:restart=rdb", 1500, 1000, 500),
                ("--at 5s:restart=rdb --save-skips-expired yes", 500, 0, 500),
                ("--at 2s:save=1s --at 4s:flush --at 5s:restart=crash", 1500, 1000, 500),
                ("--at 5s:restart=aof", 0, 0, 1500), ("--at 5s:restart=empty", 0, 0, 0)):
            with self.subTest(words):
                self.assert_summary(self.with_stale_keys(*words.split()), rdb_saved_keys=saved,
                                    rdb_last_load_keys_expired=dropped, keys=keys, expired_keys=0)

    def test_lost_lfu_counters_cost_hits(self):
        def misses(*events):
            return self.simulate(*LRU, "--maxmemory", "1100kb", "--maxmemory-policy", "allkeys-lfu",
                                 "--warmup", "20s", "--duration", "23s",
                                 *events)["summary"]["keyspace_misses"]
        kept = misses("--at", "20s:restart=rdb")
        for event in "20s:restart=aof", "20s:failover", "0s:save=20s":
            with self.subTest(event):
                self.assertGreater(misses("--at", event), 1.03 * kept)

    def test_each_expiry_and_eviction_sends_one_del(self):
        series = self.simulate(*LRU, "--ttl", "15s")["series"]
        self.assertGreater(min(series[-1]["evicted_keys"], series[-1]["expired_keys"]), 100)
        for point in series:
            self.assertEqual(point["propagated_dels"], point["evicted_keys"] + point["expired_keys"])


class Replicas(Runs):
    def test_a_replica_keeps_stale_keys_for_its_lag_and_hides_them(self):
        for serves, hits in ("no", 1), ("yes", 3):
            run = self.with_stale_keys("--replica-lag", "2.5s", "--replica-read-share", 1, "--at",
                                       "5s:scan", "--replica-serves-expired", serves,
                                       reads=[(4, 0), (4, 1200), (7, 1), (9, 2)])
            self.assert_summary(run, keyspace_hits=hits, replica_reads=4, replica_stale_reads=2)
            lagging, level = at(run, 7), at(run, 8)
            self.assertEqual([lagging["keys"], lagging["replica_stale_keys"], level["replica_keys"]],
                             [500, 1000, 500])
            self.assertGreater(lagging["replica_used_memory"] - level["replica_used_memory"], 100_000)

    def test_it_serves_its_share_of_the_reads(self):
        summary = self.simulate(*CACHE, "--replica-read-share", 0.25)["summary"]
        self.assertAlmostEqual(summary["replica_reads"] / summary["requests"], 0.25, delta=0.01)
        self.assertIsNone(self.simulate(*CACHE)["summary"]["replica_reads"])

    def test_promotion_purges_nothing_but_lets_keys_expire(self):
        self.assert_summary(self.with_stale_keys("--at", "5s:failover", reads=[(6, 0)]),
                            keys=1499, expired_keys=1, replica_keys=None)


class LazyFreeing(Runs):
    SETTINGS = "eviction", "expire", "user-del", "server-del", "user-flush"

    def stalls(self, script, *words):
        """At this cost, only freeing the whole set in line takes a second."""
        members = " ".join(f"member-{number}" for number in range(1000))
        trace = self.write("capture", capture(f"SADD big {members}; {script}; wait 5; PING"))
        return self.simulate("--trace", trace, "--cost-free", "1ms",
                             *words)["summary"]["longest_stall"] >= 1

    def test_each_setting_spares_its_own_kind_of_removal(self):
        shrink = "--maxmemory-policy", "allkeys-lru", "--at", "1s:maxmemory=1"
        for script, words, setting in (("PING", shrink, "eviction"), ("EXPIRE big 1", (), "expire"),
                                       ("EXPIRE big -1", (), "expire"), ("DEL big", (), "user-del"),
                                       ("SET big 1", (), "server-del"),
                                       ("SET a 1; RENAME a big", (), "server-del"),
                                       ("FLUSHALL", (), "user-flush")):
            with self.subTest(script):
                self.assertEqual([name for name in self.SETTINGS if not self.stalls(
                    script, *words, f"--lazyfree-lazy-{name}", "yes")], [setting])
                self.assertFalse(self.stalls(script, *words, "--server", "valkey-9.1"))

    def test_some_commands_never_free_in_line(self):
        for script in "UNLINK big", "FLUSHDB ASYNC", "RENAME big other", "MOVE big 1":
            with self.subTest(script):
                self.assertFalse(self.stalls(script))
        self.assertFalse(self.stalls("PING", "--at", "1s:restart=rdb"))
